import { type DisclosedColumn, type DisclosedTable, readsValue, tracedReads } from "../disclosure/disclosure.ts";
import { storedBehind } from "../disclosure/summary-reads.ts";
import type { ColumnsRead } from "../guard/query.ts";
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
function sourcesOf(
  table: DisclosedTable,
  columns: readonly DisclosedColumn[],
  { disclosure, dialect }: RoleView,
): string[] {
  if (columns.length === 0) return [];
  if (!table.summary) {
    const derived = columns.filter(({ computed, generatedFrom }) => computed !== undefined || generatedFrom);
    const own = derived.flatMap((each) =>
      storedBehind(each, table.columns, dialect).filter((name) => name !== each.name),
    );
    return [...own.map((name) => `${table.name}.${name}`), ...behindView(table)];
  }
  const { input, by, measures } = table.summary;
  // Every figure depends on the groups.
  const inputs = [...by, ...measures.filter(({ name }) => columns.some((column) => column.name === name))];
  const { columns: own } = disclosure.tables.get(input.name) ?? input;
  const stored = inputs.flatMap(({ column }) => (column ? storedBehind(column, own, dialect) : []));
  return [...stored.map((name) => `${input.name}.${name}`), ...behindView(input)];
}

/** All that the view reads: which of its columns comes from which is not known. */
function behindView(table: DisclosedTable): string[] {
  return tracedReads(table).flatMap(({ relation, columns }) => columns.map((name) => `${relation}.${name}`));
}
