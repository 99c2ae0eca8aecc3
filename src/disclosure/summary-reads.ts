import type { Dialect } from "../sql/dialect.ts";
import { unquote } from "../sql/tokens.ts";
import type { DisclosedColumn, DisclosedTable, Summary } from "./disclosure.ts";
import { NameIndex } from "./name-index.ts";
import type { SourceColumn } from "./source-schema.ts";

// What goes into a summary. It goes by names, so no query's privacy rests on it.

/** The stored columns of a table that `column` is, or is worked out from. */
export function storedBehind(
  { name, computed, generatedFrom = [] }: Pick<DisclosedColumn, "name" | "computed" | "generatedFrom">,
  stored: readonly Pick<SourceColumn, "name" | "generatedFrom">[],
  dialect: Dialect,
): string[] {
  if (computed === undefined) return [name, ...generatedFrom];
  const columns = new NameIndex(stored, dialect);
  return dialect.tokenize(computed).flatMap((token) => {
    const column = token.kind === "word" || token.kind === "quoted" ? columns.find(unquote(token)) : undefined;
    return column ? [column.name, ...(column.generatedFrom ?? [])] : [];
  });
}

/** The conditions of `table`'s filter that `input`'s does not repeat. */
export function conditionsLacking(input: DisclosedTable, table: DisclosedTable): string[] {
  const conditionsOf = ({ filters }: DisclosedTable): string[] =>
    filters.flatMap((filter) => (filter.kind === "all" ? [] : filter.sql));
  return conditionsOf(table).filter((sql) => !conditionsOf(input).includes(sql));
}

/** Each column of the summary that shows something of an input, by the summary's name for it. */
function shownInputs({ by, measures }: Summary): { name: string; column: DisclosedColumn }[] {
  return [
    ...measures.flatMap(({ name, column }) => (column ? { name, column } : [])),
    ...by.map(({ column }) => ({ name: column.name, column })),
  ];
}

/** Tells each masked column of `table` which summaries are worked out from it. */
export function withPointersToSummaries(
  table: DisclosedTable,
  summaries: readonly DisclosedTable[],
  dialect: Dialect,
): DisclosedTable {
  const covered = summaries.flatMap(({ name: summaryName, summary }) =>
    summary?.input.name === table.name
      ? shownInputs(summary).map(({ name, column }) => ({
          pointer: `${summaryName}.${name}`,
          sources: storedBehind(column, table.columns, dialect),
        }))
      : [],
  );
  if (covered.length === 0) return table;
  const columns = table.columns.map((column) => {
    const summarisedIn = covered.flatMap(({ pointer, sources }) => (sources.includes(column.name) ? pointer : []));
    return column.mask && summarisedIn.length > 0 ? { ...column, summarisedIn } : column;
  });
  return { ...table, columns };
}
