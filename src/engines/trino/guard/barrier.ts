// Trino moves a condition as close to the table as it can, and there tries it before the row filter, or beside it. If it
// fails on a hidden row, the error tells of that row. That goes for a condition without a column too, such as 1/0 = 1.
// A barrier is a step that Trino's optimiser moves no condition past, and of whose rows it has no estimate: not even
// that there are none, which would spare the other side of a join and so the errors in it.

/** Each row stays on its node. The optimiser leaves what is inside as it is, so that must be one scan, without a join. */
export function streamingBarrier(select: string): string {
  return `SELECT shown.* FROM (${select}) AS shown RIGHT JOIN UNNEST(ARRAY[1]) ON TRUE`;
}

/**
 * The rows pass through one node, and what is inside is optimised as usual. The inner UNNEST keeps the LIMIT from being
 * dropped as needless, or merged with a sort. The outer one hides the estimates.
 */
export function gatheringBarrier(select: string): string {
  const once = (inner: string): string => `SELECT shown.* FROM (${inner}) AS shown CROSS JOIN UNNEST(ARRAY[1])`;
  return once(`${once(select)} LIMIT 9223372036854775807`);
}

/** The same value, of which the planner has no statistics. */
export function withoutStatistics(sql: string): string {
  return `IF(random() >= 0, ${sql})`;
}

/** Gives one row of zeros on a version of Trino whose optimiser keeps to both barriers, and reads no table. */
export function barrierTrial(): string {
  const filtered = "SELECT n FROM UNNEST(sequence(1, 3)) AS hidden(n) WHERE n > 3";
  const counts = [streamingBarrier, gatheringBarrier].flatMap((barrier) => [
    `SELECT count(*) FROM (${barrier(filtered)})`,
    `SELECT count(*) FROM (${barrier(filtered)}) WHERE 1 / 0 = 1`,
    `SELECT count(*) FROM (SELECT 1 / (n - 2) > 0 AS passes FROM (${barrier(filtered)})) WHERE passes`,
  ]);
  return `SELECT ${counts.map((count) => `(${count})`)}`;
}
