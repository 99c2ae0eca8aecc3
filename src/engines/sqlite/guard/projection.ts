import type { DisclosedColumn } from "../../../disclosure/disclosure.ts";
import { columnSql } from "../../../guard/column-sql.ts";
import { isWord, withDepth } from "../../../sql/tokens.ts";
import { quoteName } from "../dialect.ts";
import { foldCase, tokenize } from "../tokens.ts";
import { SQLITE_MASKS } from "./mask-sql.ts";
import { ownerExpression } from "./owner-sql.ts";
import type { StoredTable } from "./storage.ts";
import { viewOrder } from "./view-order.ts";

const MOST_ARGUMENTS = 1000;

export function projectColumn({ source, storage }: StoredTable, column: DisclosedColumn): string {
  const stored = (name: string): string => quoteName(name) + (storage.uncollatable.has(name) ? " COLLATE BINARY" : "");
  return columnSql(column, {
    masks: SQLITE_MASKS,
    rawOf: ({ name }) => ({ raw: stored(name), functions: source.maskFunctions }),
    public: ({ name }) => stored(name),
    computed: ownerExpression,
  });
}

/** The masked table, read in place. It has no WHERE: a caller's predicate could run before it, on a hidden row. */
export function liveSelect(stored: StoredTable, useIndexes: boolean): string {
  const { table, source } = stored;
  const columns = table.columns.map((column) => projectColumn(stored, column));
  return `SELECT ${columns} FROM ${source.schemaName}.${table.sqlName}${useIndexes ? "" : " NOT INDEXED"}`;
}

/** The masked view, with its own SELECT inside, where the tables it names are the masked views. */
export function inlinedSelect(stored: StoredTable, needsIndex = false): string {
  const { table: view, source } = stored;
  const definition = source.catalog.get(foldCase(view.name))?.sql ?? "";
  const tokens = withDepth(tokenize(definition));
  const body = tokens[tokens.findIndex((token) => token.depth === 0 && isWord(token, "as")) + 1];
  const last = tokens.at(-1);
  const select = definition.slice(body?.start, (last?.start ?? 0) + (last?.text.length ?? 0));
  const ownColumns = view.columns.filter(({ computed }) => computed === undefined).map(({ name }) => quoteName(name));
  const columns = view.columns.map((column) => projectColumn(stored, column));
  const { schemaName: inner } = source;
  const named = columns.map((sql, at) => ({ sql: `${sql} AS ${inner}_${at}`, name: `${inner}_${at}`, type: "" }));
  const masked = `WITH ${inner} (${ownColumns}) AS (${select}) SELECT ${named.map(({ sql }) => sql)} FROM ${inner} AS ${view.sqlName}`;
  // The OFFSET keeps the rows whole, so that SQLite can index a derived column of them for a join.
  if (!view.sealed) return needsIndex ? `${masked} LIMIT -1 OFFSET 0` : masked;
  // Sorted as a copy would be. A copy would run the view on the source's tables, where an index may decide its values.
  const own = viewOrder(view, source).terms.map(
    ({ column, direction }) => `${inner}_${view.columns.indexOf(column)}${direction}`,
  );
  // Without `+`, SQLite takes these rows to be sorted by each column's own collation, and splits a caller's groups.
  const order = [...own, ...valueOrder(named)].map((term) => `+${term}`);
  return `SELECT * FROM (${masked}) ORDER BY ${order} LIMIT -1 OFFSET 0`;
}

/** Sorts rows by their values alone. Ties such as 'a' and 'A' under NOCASE, 1 and 1.0, or 0.0 and -0.0 would keep a hidden order. */
export function valueOrder(fields: readonly { readonly name: string; readonly type: string }[]): string[] {
  const kinds = fields
    .filter(({ type }) => type !== "TEXT")
    .map(({ name }) => `iif(typeof(${name}) = 'real', 1 + (atan2(${name}, -1) > 0), 0)`);
  const order = fields.map(({ name }) => `${name} COLLATE BINARY`);
  // A digit for each column in a few terms, since SQLite sorts by at most 2,000.
  while (kinds.length > 0) order.push(`concat(${kinds.splice(0, MOST_ARGUMENTS)})`);
  return order;
}
