import { othersBehind, type StoredColumn, sourcesOf } from "../../disclosure/column-sources.ts";
import { type DisclosedColumn, type DisclosedTable, readsValue } from "../../disclosure/disclosure.ts";
import type { ColumnsRead } from "../../guard/query.ts";
import type { RoleView } from "../enforcer.ts";
import type { AuditFacts } from "../operation.ts";

/** Adds one query's columns to those of its call. */
export function noteColumnsRead(facts: AuditFacts, read: readonly ColumnsRead[], view: RoleView): void {
  facts.columns ??= new Set();
  for (const { table: tableName, columns } of read) {
    for (const name of columns) facts.columns.add(`${tableName}.${name}`);
    const table = view.disclosure.tables.get(tableName) as DisclosedTable;
    const names = new Set(columns);
    const withValues = table.columns.filter((column) => names.has(column.name) && readsValue(column));
    for (const source of behind(table, withValues, view)) {
      facts.source_columns ??= new Set();
      facts.source_columns.add(`${source.table}.${source.column}`);
    }
  }
}

/** The stored columns that these are worked out from. */
function behind(table: DisclosedTable, columns: readonly DisclosedColumn[], view: RoleView): StoredColumn[] {
  if (!table.summary) return columns.flatMap((column) => othersBehind(table, column, view));
  const { input, by, person, measures } = table.summary;
  // Every figure depends on the groups and on who is in them, even `count(*)`.
  const inputs = [...by, ...person, ...measures.filter(({ name }) => columns.some((column) => column.name === name))];
  return inputs.flatMap(({ column }) => (column ? sourcesOf(input, column, view).columns : []));
}
