import { type DisclosedColumn, type DisclosedTable, readsValue, tracedReads } from "../disclosure/disclosure.ts";
import { storedBehind } from "../disclosure/summary-reads.ts";
import type { ColumnsRead } from "../guard/query.ts";
import { type Token, unquote } from "../sql/tokens.ts";
import type { RoleView } from "./enforcer.ts";
import type { AuditFacts } from "./operation.ts";

/** Adds one query's columns to those of its call. */
export function noteColumnsRead(facts: AuditFacts, read: readonly ColumnsRead[], view: RoleView): void {
  facts.columns ??= new Set();
  for (const { table: tableName, columns } of read) {
    for (const name of columns) facts.columns.add(`${tableName}.${name}`);
    const table = view.disclosure.tables.get(tableName) as DisclosedTable;
    const names = new Set(columns);
    const withValues = table.columns.filter((column) => names.has(column.name) && readsValue(column));
    for (const source of sourcesOf(table, withValues, view)) {
      facts.source_columns ??= new Set();
      facts.source_columns.add(source);
    }
  }
}

/** The stored columns that these are worked out from, as `table.column`. */
function sourcesOf(table: DisclosedTable, columns: readonly DisclosedColumn[], view: RoleView): string[] {
  if (!table.summary) {
    if (columns.length === 0) return [];
    const derived = columns.filter(({ computed, generatedFrom }) => computed !== undefined || generatedFrom);
    const own = derived.flatMap((each) => behind(each, table, view).filter((name) => name !== each.name));
    return [...own.map((name) => `${table.name}.${name}`), ...behindView(table)];
  }
  const { input, by, person, measures } = table.summary;
  // Every figure depends on the groups and on who is in them, even `count(*)`.
  const inputs = [...by, ...person, ...measures.filter(({ name }) => columns.some((column) => column.name === name))];
  const stored = inputs.flatMap(({ column }) => (column ? behind(column, input, view) : []));
  return [...stored.map((name) => `${input.name}.${name}`), ...behindView(input)];
}

/** On PostgreSQL a table's name, alone or before `.*`, is its whole row. */
function behind(column: DisclosedColumn, { name }: DisclosedTable, { schema, dialect }: RoleView): string[] {
  const columns = schema.relations.find((relation) => relation.name === name)?.columns ?? [];
  const tokens = dialect.tokenize(column.computed ?? "");
  const isWholeRow = (token: Token, at: number): boolean =>
    (token.kind === "word" || token.kind === "quoted") &&
    `.${name}`.toLowerCase().endsWith(`.${unquote(token).toLowerCase()}`) &&
    (tokens[at + 1]?.text !== "." || tokens[at + 2]?.text === "*");
  return tokens.some(isWholeRow) ? columns.map((each) => each.name) : storedBehind(column, columns, dialect);
}

/** All that the view reads: which of its columns comes from which is not known. */
function behindView(table: DisclosedTable): string[] {
  return tracedReads(table).flatMap(({ relation, columns }) => columns.map((name) => `${relation}.${name}`));
}
