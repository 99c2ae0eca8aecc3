import { isPublic } from "../../../disclosure/disclosure.ts";
import type { BoundValue } from "../file/driver.ts";
import type { Constant, Lookup, WantedRows } from "../key-lookups.ts";
import { projectColumn } from "./projection.ts";
import type { StoredTable } from "./storage.ts";

// The barrier: a filtered table, read in place. Three things keep its hidden rows from showing.
// 1. SQLite neither merges a subquery that has an OFFSET into the caller's query, nor moves a condition into it. So
//    nothing of the caller's runs on a hidden row, except the key look-ups that we write here.
// 2. Its rows are sorted as they are stored, so it does not matter which index finds them.
// 3. The caller's plan gets one estimate of their number, whatever the statistics say.

const OPERATORS = ["=", "<", ">", "<=", ">="];
export const OFFSET = "LIMIT -1 OFFSET 0";

export interface BarrierRequest {
  /** The row filter, as `filterInPlace` wrote it. */
  readonly condition: string;
  readonly wanted: WantedRows;
  /** The caller's. */
  readonly parameters: readonly BoundValue[];
  /** The query reads this table once and nothing else, so no estimate can change its plan. */
  readonly isAlone: boolean;
}

/** Adds the values of its look-ups to `lookedUp`. */
export function barrierSelect(
  stored: StoredTable,
  { condition, wanted, parameters, isAlone }: BarrierRequest,
  lookedUp: (BoundValue | Uint8Array)[],
): string {
  const { table, source, storage } = stored;
  const bind = (constant: Constant): string =>
    `(${source.boundValues.lookedUpSql(lookedUp.push(constant.valueIn(parameters)) - 1)})`;
  const lookupSql = ({ column, operator, values }: Lookup): string => {
    // No stored value can make a comparison fail. A generated column may be worked out as it is read.
    if (!isPublic(column) || column.generatedFrom || !OPERATORS.includes(operator)) return "1";
    // In a subquery, each value is fetched once.
    return `${projectColumn(stored, column)} ${values.length > 1 ? "IN" : operator} (VALUES ${values.map(bind)})`;
  };
  const lookups = wanted.map((list) => `(${list.map(lookupSql).join(" AND ")})`).join(" OR ") || "1";

  const own = source.schemaName;
  const columns = table.columns.map((column, at) => `${projectColumn(stored, column)} AS ${own}_${at}`);
  const visible =
    `SELECT ${columns} FROM ${source.relationSql(table.name)} WHERE (${lookups}) AND ${condition} ` +
    `ORDER BY ${storage.storedOrder} ${OFFSET}`;
  const key = table.columns.findIndex(({ name }) => name === storage.publicRowidAlias);
  return isAlone ? visible : withFixedEstimate(visible, own, key);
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
