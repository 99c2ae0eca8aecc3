import { MASKS } from "../masks/table.ts";
import type { Dialect } from "../sql/dialect.ts";
import { variablesIn } from "../sql/variables.ts";
import {
  type DisclosedColumn,
  type DisclosedTable,
  isPublic,
  readsValue,
  type Summary,
  tracedReads,
} from "./disclosure.ts";
import type { NameIndex } from "./name-index.ts";
import type { SourceRelation } from "./source-schema.ts";
import { storedBehind } from "./summary-reads.ts";
import { type Warning, warning, withoutRepeats } from "./warning.ts";

export interface Applied {
  readonly granted: readonly DisclosedTable[];
  readonly summaries: readonly DisclosedTable[];
  readonly relations: NameIndex<SourceRelation>;
  readonly dialect: Dialect;
}

type Expression = Pick<DisclosedColumn, "name" | "computed" | "generatedFrom">;

/** Something that a caller can read, with the stored values that it rests on, each as `table.column`. */
interface Reading {
  readonly label: string;
  readonly table: DisclosedTable;
  readonly of: Expression;
  /** Set on a summary's measure. */
  readonly aggregate?: string;
  readonly values: readonly string[];
}

/** Where one figure less another could be that of fewer people than a summary's minimum. */
export function subtractionWarnings(applied: Applied): Warning[] {
  const { granted, summaries, dialect } = applied;
  const shown = new Set(
    granted.flatMap(({ name, columns }) => columns.filter(isPublic).map((c) => `${name}.${c.name}`)),
  );
  const reading = (table: DisclosedTable, name: string, of: Expression, aggregate?: string): Reading => {
    const values = valuesBehind(of, table.summary?.input.name ?? table.name, shown, applied);
    return { label: `${table.name}.${name}`, table, of, aggregate, values };
  };
  const ofSummaries = summaries.flatMap((table) => {
    const { measures, by, input } = table.summary as Summary;
    // A table's filter, or one with a variable, only keeps callers apart.
    const conditions = input.filters.flatMap((filter) =>
      filter.kind === "condition" && filter.path.includes("summaries") && variablesIn(filter.sql, dialect).length === 0
        ? filter.sql
        : [],
    );
    return [
      ...measures.flatMap(({ name, column, aggregate }) => (column ? reading(table, name, column, aggregate) : [])),
      ...by.map(({ column }) => reading(table, column.name, column)),
      ...conditions.map((computed) => reading(table, "people", { name: "", computed })),
    ];
  });
  const ofTables = granted.flatMap((table) =>
    table.columns.filter(readsValue).map((column) => ({ ...reading(table, column.name, column), column })),
  );
  const warnings = ofSummaries.flatMap((one, at) => [
    ...ofSummaries.slice(0, at).flatMap((other) => besideSummary(one, other, shown)),
    ...(one.aggregate ? ofTables.flatMap((other) => besideColumn(one, other, other.column)) : []),
  ]);
  return withoutRepeats(warnings);
}

/** A view's column is taken for the one of its name beneath it. If there is none, it may rest on any that is not `shown`. */
function valuesBehind(of: Expression, table: string, shown: ReadonlySet<string>, applied: Applied): string[] {
  const relation = applied.relations.get(table) as SourceRelation;
  const beneath = tracedReads(relation).flatMap((read) =>
    read.columns.map((name) => ({ name, value: `${read.relation}.${name}` })),
  );
  return storedBehind(of, relation.columns, applied.dialect).flatMap((name) => {
    const namesakes = beneath.filter((each) => each.name === name);
    const sources = namesakes.length > 0 ? namesakes : beneath.filter(({ value }) => !shown.has(value));
    return [`${table}.${name}`, ...sources.map(({ value }) => value)];
  });
}

const written = ({ name, computed }: Expression): string => computed ?? name;

function groupsOf({ summary }: DisclosedTable): string {
  const { input, by, person, minGroup } = summary as Summary;
  const [groups, persons] = [by, person].map((some) => some.map(({ column }) => written(column)).sort());
  return JSON.stringify([input.name, input.rows, groups, persons, minGroup]);
}

function besideSummary(one: Reading, other: Reading, shown: ReadonlySet<string>): Warning[] {
  // In the same groups, only two measures of different things leave a difference.
  const areTwoMeasures = one.aggregate && other.aggregate && written(one.of) !== written(other.of);
  if (groupsOf(one.table) === groupsOf(other.table) && !areTwoMeasures) return [];
  const value = one.values.find((each) => other.values.includes(each) && !shown.has(each));
  if (!value) return [];
  return [
    warning(
      "subtraction",
      value,
      `${other.label} and ${one.label} both rest on ${value}. Subtracting one from the other can give a figure for ` +
        "fewer people than the minimum, even for one. Keep one of the two, or give them to different roles.",
    ),
  ];
}

function besideColumn(measure: Reading, other: Reading, column: DisclosedColumn): Warning[] {
  const value = measure.values.find((each) => other.values.includes(each));
  // A count of what is public keeps nothing secret.
  if (!value || (measure.aggregate === "count" && isPublic(column))) return [];
  const isPresence = column.mask && MASKS[column.mask.kind].reveals === "presence";
  const what = isPublic(column) ? "it" : isPresence ? "who has a value" : "a part of it";
  return [
    warning(
      "subtraction",
      value,
      `${measure.label} rests on ${value}, and ${other.label} shows ${what} row by row. ` +
        `With that, subtraction can undo the minimum. Hide ${other.label}, or drop the measure.`,
    ),
  ];
}
