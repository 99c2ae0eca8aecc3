import { type DisclosedColumn, isPublic } from "../../../disclosure/disclosure.ts";
import type { BoundValue } from "../file/driver.ts";
import type { Constant, Lookup, WantedRows } from "../key-lookups.ts";
import type { WantedOrder } from "../wanted-order.ts";
import { projectColumn } from "./projection.ts";
import type { StoredTable } from "./storage.ts";

// The barrier: a filtered table, read in place. Three things keep its hidden rows from showing.
// 1. SQLite neither merges a subquery that has an OFFSET into the caller's query, nor moves a condition into it. So
//    nothing of the caller's runs on a hidden row, except the key look-ups that we write here.
// 2. Its rows are sorted as they are stored, or by a public column and then so. It does not matter which index finds them.
// 3. The caller's plan gets one estimate of their number, whatever the statistics say.

const OPERATORS = ["=", "<", ">", "<=", ">="];
export const OFFSET = "LIMIT -1 OFFSET 0";

/** No value can make a comparison of such a column fail. A generated one may be worked out as it is read. */
const isPublicAndStored = (column: DisclosedColumn): boolean => isPublic(column) && !column.generatedFrom;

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
  const bind = (constant: Constant): string =>
    `(${source.boundValues.lookedUpSql(lookedUp.push(constant.valueIn(parameters)) - 1)})`;
  const lookupSql = ({ column, operator, values }: Lookup): string => {
    if (!isPublicAndStored(column) || !OPERATORS.includes(operator)) return "1";
    // In a subquery, each value is fetched once.
    return `${projectColumn(stored, column)} ${values.length > 1 ? "IN" : operator} (VALUES ${values.map(bind)})`;
  };
  const lookups = wanted.map((list) => `(${list.map(lookupSql).join(" AND ")})`).join(" OR ") || "1";

  const own = source.schemaName;
  const columns = table.columns.map((column, at) => `${projectColumn(stored, column)} AS ${own}_${at}`);
  const visible =
    `SELECT ${columns} FROM ${source.relationSql(table.name)} WHERE (${lookups}) AND ${condition} ` +
    `ORDER BY ${orderSql(stored, order)} ${OFFSET}`;
  const key = table.columns.findIndex(({ name }) => name === storage.publicRowidAlias);
  return isAlone ? visible : withFixedEstimate(visible, own, key);
}

function orderSql(stored: StoredTable, wanted: WantedOrder | undefined): string {
  const { storedOrder, publicRowidAlias } = stored.storage;
  const isSortedFirst = wanted && isPublicAndStored(wanted.column) && wanted.column.name !== publicRowidAlias;
  const first = isSortedFirst ? [{ sql: projectColumn(stored, wanted.column), isDescending: false }] : [];
  // All terms turn together, so that an index can be read backwards.
  const isReversed = wanted?.isDescending ?? false;
  return [...first, ...storedOrder]
    .map(({ sql, isDescending }) => `${sql} ${isDescending === isReversed ? "ASC" : "DESC"}`)
    .join();
}

/**
 * SQLite takes a recursive CTE for four billion rows, which is also the most that it expects of a subquery. Joining
 * one such row twice lifts any estimate to that. Every name in it starts with `own`.
 */
export function withFixedEstimate(select: string, own: string, keyColumn = -1): string {
  const oneRow = `WITH RECURSIVE ${own}_row AS (SELECT 1 UNION ALL SELECT 1 FROM ${own}_row WHERE 0)`;
  const joined = `(${select}) AS ${own}_rows CROSS JOIN ${own}_row AS ${own}_a CROSS JOIN ${own}_row AS ${own}_b`;
  // The rows are in this order already. Saying so spares the caller's ORDER BY a sort.
  const order = keyColumn < 0 ? "" : `ORDER BY ${keyColumn + 1}`;
  return `${oneRow} SELECT ${own}_rows.* FROM ${joined} ${order} ${OFFSET}`;
}
