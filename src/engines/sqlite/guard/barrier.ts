import { isPublic } from "../../../disclosure/disclosure.ts";
import type { BoundValue } from "../file/driver.ts";
import type { Lookup, WantedRows } from "../key-lookups.ts";
import type { WantedOrder } from "../wanted-order.ts";
import { projectColumn } from "./projection.ts";
import type { StoredTable } from "./storage.ts";

// The barrier: a filtered table, read in place. Three things keep its hidden rows from showing.
// 1. SQLite neither merges a subquery that has an OFFSET into the caller's query, nor moves a condition into it. So
//    nothing of the caller's runs on a hidden row, except the key look-ups that we write here.
// 2. Its rows are sorted by their stored order, after any public column that the query sorts by. So it does not matter
//    which index finds them.
// 3. The caller's plan gets one estimate of their number, whatever the statistics say.

const OPERATORS = ["=", "<", ">", "<=", ">="];
/** Each lowers the estimate that `withFixedEstimate` must lift. */
const MOST_LOOKUPS = 16;
export const OFFSET = "LIMIT -1 OFFSET 0";

export interface BarrierRequest {
  /** The row filter, as `filterInPlace` wrote it. */
  readonly condition: string;
  readonly wanted: WantedRows;
  /** The caller's. */
  readonly parameters: readonly BoundValue[];
  /** The query reads this table once and nothing else, so no estimate can change its plan. */
  readonly isAlone: boolean;
  readonly order?: WantedOrder;
}

/** Adds the values of its look-ups to `lookedUp`. */
export function barrierSelect(
  stored: StoredTable,
  { condition, wanted, parameters, isAlone, order }: BarrierRequest,
  lookedUp: (BoundValue | Uint8Array)[],
): string {
  const { table, source, storage } = stored;
  const own = source.schemaName;
  const lookupSql = ({ column, operator, values }: Lookup): string => {
    const first = lookedUp.length;
    const last = lookedUp.push(...values.map((constant) => constant.valueIn(parameters))) - 1;
    // In a subquery, the values are fetched once, and a long list makes no long program.
    const positions = `WITH RECURSIVE ${own}_n (at) AS (SELECT ${first} UNION ALL SELECT at + 1 FROM ${own}_n WHERE at < ${last})`;
    const test =
      first === last
        ? `${operator} (SELECT ${source.boundValues.lookedUpSql(String(first))})`
        : `IN (${positions} SELECT ${source.boundValues.lookedUpSql("at")} FROM ${own}_n)`;
    return `${projectColumn(stored, column)} ${test}`;
  };
  // No stored value can make such a comparison fail, and a table with a virtual column has no barrier.
  const isSafe = ({ column, operator }: Lookup): boolean => isPublic(column) && OPERATORS.includes(operator);
  const allOf = (list: readonly Lookup[]): string =>
    list.filter(isSafe).slice(0, MOST_LOOKUPS).map(lookupSql).join(" AND ") || "1";
  const lookups = wanted.map((list) => `(${allOf(list)})`).join(" OR ") || "1";

  const columns = table.columns.map((column, at) => `${projectColumn(stored, column)} AS ${own}_${at}`);
  const visible =
    `SELECT ${columns} FROM ${source.relationSql(table.name)} WHERE (${lookups}) AND ${condition} ` +
    `ORDER BY ${orderSql(stored, order)} ${OFFSET}`;
  const key = table.columns.findIndex(({ name }) => name === storage.publicRowidAlias);
  return isAlone ? visible : withFixedEstimate(visible, own, key);
}

function orderSql(stored: StoredTable, wanted: WantedOrder | undefined): string {
  const { storedOrder, publicRowidAlias } = stored.storage;
  const isSortedFirst = wanted && isPublic(wanted.column) && wanted.column.name !== publicRowidAlias;
  const first = isSortedFirst ? [{ sql: projectColumn(stored, wanted.column), isDescending: false }] : [];
  // All terms turn together, so that an index can be read backwards.
  const isReversed = wanted?.isDescending ?? false;
  return [...first, ...storedOrder]
    .map(({ sql, isDescending }) => `${sql} ${isDescending === isReversed ? "ASC" : "DESC"}`)
    .join();
}

/**
 * SQLite's estimates are logarithms, which a join adds up. It expects at most 320 of a subquery, and exactly that of a
 * recursive CTE. So joining one such row twice lifts any estimate from -320 up to that limit. A condition lowers the
 * estimate by about 1. Every name here starts with `own`.
 */
export function withFixedEstimate(select: string, own: string, keyColumn = -1): string {
  const oneRow = `WITH RECURSIVE ${own}_row AS (SELECT 1 UNION ALL SELECT 1 FROM ${own}_row WHERE 0)`;
  const joined = `(${select}) AS ${own}_rows CROSS JOIN ${own}_row AS ${own}_a CROSS JOIN ${own}_row AS ${own}_b`;
  // The rows are in this order already. Saying so spares the caller's ORDER BY a sort.
  const order = keyColumn < 0 ? "" : `ORDER BY ${keyColumn + 1}`;
  return `${oneRow} SELECT ${own}_rows.* FROM ${joined} ${order} ${OFFSET}`;
}
