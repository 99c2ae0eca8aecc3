// Trino moves a condition as close to the table as it can, and there tries it before the row filter. If it fails on a
// hidden row, the error tells of that row. That goes for a condition without a column too, such as 1/0 = 1.
// Trino also carries what it knows of a table, such as which partitions there are, to the other side of a join. That may
// spare the other side, and so the errors in it.
// A barrier is a step that the optimiser moves nothing past, in either direction, and of whose rows it has no estimate.

const ONE_ROW = "UNNEST(ARRAY[1]) AS constant(one)";

/**
 * Each row stays on its node. The optimiser leaves what is inside as it is, so that must be one scan. A join there
 * would also take its sides from the statistics of hidden rows.
 * `columns` are the SELECT's own, as SQL.
 */
export function streamingBarrier(select: string, columns: readonly string[]): string {
  return `SELECT ${disguised(columns)} FROM (${select}) AS shown RIGHT JOIN ${ONE_ROW} ON TRUE`;
}

/**
 * The rows pass through one node, and what is inside is optimised as usual. The LIMIT lets no condition in. The union,
 * whose second part gives no row, lets none out. Each join hides how many rows there are, so that neither is dropped.
 */
export function gatheringBarrier(select: string, columns: readonly string[]): string {
  const limited = `${withoutEstimates(select)} UNION ALL SELECT ${columns.map(() => "NULL")} WHERE random() < 0 LIMIT 9223372036854775807`;
  return `SELECT ${disguised(columns)} FROM (${limited}) AS shown CROSS JOIN ${ONE_ROW}`;
}

/** Gives no row. Unlike a constant, it is planned for all nodes, as a table is. */
export const EMPTY_SCAN = "FROM system.metadata.catalogs WHERE random() < 0";

/**
 * The same values, in an expression that the planner does not see through. Else it knows that a column is constant where
 * only one partition is read, and spares a sort by it. Each has a number of its own, or two would be known to be equal.
 * Each takes a second column, since Trino runs an expression of one alone on all of a file's dictionary, and so on the
 * values of rows that are left out.
 */
function disguised(columns: readonly string[]): string[] {
  return columns.map((column, at) => `IF(constant.one <= ${at + 1}, shown.${column}) AS ${column}`);
}

/** The same rows, of which the planner has no estimate: not of their number, nor of their size. Conditions still pass. */
export function withoutEstimates(select: string): string {
  return `SELECT shown.* FROM (${select}) AS shown CROSS JOIN ${ONE_ROW}`;
}

/** Like `withoutEstimates`, but a condition on one of `hidden` stays outside. */
export function withValuesDisguised(select: string, open: readonly string[], hidden: readonly string[]): string {
  const columns = [...open.map((column) => `shown.${column}`), ...disguised(hidden)];
  return `SELECT ${columns} FROM (${select}) AS shown CROSS JOIN ${ONE_ROW}`;
}

/** Gives one row of zeros on a version of Trino whose optimiser keeps to both barriers, and reads no table. */
export function barrierTrial(): string {
  const counts = [streamingBarrier, gatheringBarrier].flatMap((barrier) => {
    const rows = (values: string, filter: string): string =>
      `(${barrier(`SELECT n FROM UNNEST(ARRAY[${values}]) AS hidden(n) WHERE ${filter}`, ["n"])})`;
    return [
      `SELECT count(*) FROM ${rows("2", "n > 3")} WHERE 1 / 0 = 1`,
      `SELECT count(*) FROM (SELECT 1 / (n - 2) > 0 AS passes FROM ${rows("2", "n > 3")}) WHERE passes`,
      `SELECT count(*) FROM ${rows("2", "n > 3")}`,
      `SELECT count(m) FROM ${rows("1", "1 / (n - 2) < 0")} LEFT JOIN (SELECT * FROM UNNEST(ARRAY[2]) AS other(m)) ON n = m`,
    ];
  });
  return `SELECT ${counts.map((count) => `(${count})`)}`;
}
