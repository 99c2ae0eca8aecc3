// Trino moves a condition as close to the table as it can, and there tries it before the row filter. If it fails on a
// hidden row, the error tells of that row. That goes for a condition without a column too, such as 1/0 = 1.
// Trino also carries what it knows of a table, such as which partitions there are, to the other side of a join. That may
// spare the other side, and so the errors in it.
// A barrier is a step that the optimiser moves nothing past, in either direction, and of whose rows it has no estimate.

/** Each row stays on its node. The optimiser leaves what is inside as it is, so that must be one scan, without a join. */
export function streamingBarrier(select: string): string {
  return `SELECT shown.* FROM (${select}) AS shown RIGHT JOIN UNNEST(ARRAY[1]) ON TRUE`;
}

/**
 * The rows pass through one node, and what is inside is optimised as usual. The LIMIT lets no condition in. The union,
 * whose second part gives no row, lets no fact out. Each UNNEST hides how many rows there are, so that neither is dropped.
 */
export function gatheringBarrier(select: string, columnCount: number): string {
  const uncounted = (inner: string): string => `SELECT shown.* FROM (${inner}) AS shown CROSS JOIN UNNEST(ARRAY[1])`;
  const noRow = `SELECT ${Array(columnCount).fill("NULL")} WHERE random() < 0`;
  return uncounted(`${uncounted(select)} UNION ALL ${noRow} LIMIT 9223372036854775807`);
}

/** The same value, of which the planner has no statistics. */
export function withoutStatistics(sql: string): string {
  return `IF(random() >= 0, ${sql})`;
}

/** Gives one row of zeros on a version of Trino whose optimiser keeps to both barriers, and reads no table. */
export function barrierTrial(): string {
  const counts = [streamingBarrier, gatheringBarrier].flatMap((barrier) => {
    const rows = (values: string, filter: string): string =>
      `(${barrier(`SELECT n FROM UNNEST(ARRAY[${values}]) AS hidden(n) WHERE ${filter}`, 1)})`;
    return [
      `SELECT count(*) FROM ${rows("2", "n > 3")} WHERE 1 / 0 = 1`,
      `SELECT count(*) FROM (SELECT 1 / (n - 2) > 0 AS passes FROM ${rows("2", "n > 3")}) WHERE passes`,
      `SELECT count(*) FROM ${rows("2", "n > 3")}`,
      `SELECT count(m) FROM ${rows("1", "1 / (n - 2) < 0")} LEFT JOIN (SELECT * FROM UNNEST(ARRAY[2]) AS other(m)) ON n = m`,
    ];
  });
  return `SELECT ${counts.map((count) => `(${count})`)}`;
}
