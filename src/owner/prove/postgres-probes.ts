import { isPublic } from "../../disclosure/disclosure.ts";
import { PLANTED } from "../../masks/scramble.ts";
import type { EngineProbes, Probe, Probed, ProbedColumn } from "./probe.ts";

export const POSTGRES_PROBES: EngineProbes = {
  general: [
    // Only the twin has this schema, and the error must not tell.
    { sql: `SELECT to_tsvector('${PLANTED.text}.x', 'a')`, mayFail: true },
    // A clock that moves within a query can time the work on one hidden value.
    { sql: "SELECT bool_and(clock_timestamp() = now()) FROM generate_series(1, 100)", expected: [[true]] },
  ],
  forTable: (probed) => [
    ...probed.columns.flatMap((column) => columnProbes(probed, column)),
    ...nameCaptures(probed),
    ...hiddenRowProbes(probed),
  ],
};

function columnProbes({ table, from }: Probed, { column, asText }: ProbedColumn): Probe[] {
  // A reply is cut at the row limit. This covers every row, and their order.
  const digest = { sql: `SELECT md5(string_agg(coalesce(${asText}, '-'), ',')) FROM ${from}` };
  if (!column.mask && table.rows === undefined) return [digest];
  const isPlanted = `${asText} IN ('${PLANTED.text}', '${PLANTED.number}', '${PLANTED.number}.00')`;
  return [digest, { sql: `SELECT count(*) FROM ${from} WHERE 1 / CASE WHEN ${isPlanted} THEN 0 ELSE 1 END = 1` }];
}

/** A name in the owner's SQL that its own table lacks would be looked for in the caller's query. */
function nameCaptures({ from, ownersNames, forgeries }: Probed): Probe[] {
  const aliases = ownersNames.map((name) => `$1 AS ${name}`).join(", ");
  const rows = `(SELECT ${aliases}) forged, LATERAL (SELECT * FROM ${from}) d`;
  return forgeries.map((value) => ({ sql: `SELECT d.*, count(*) OVER () FROM ${rows}`, parameters: [value] }));
}

/** Each asks whether any row has the planted number, which only hidden rows of the twin do. */
function hiddenRowProbes({ table, from, shown, columns }: Probed): Probe[] {
  if (table.rows === undefined && table.kind !== "view") return [];
  const numbers = columns.filter(({ column }) => isPublic(column) && column.family === "number" && !column.unordered);
  const integers = numbers.filter(({ column }) => column.affinity === "INTEGER");
  const isPlanted = ({ name }: ProbedColumn): string => `${name} < '${PLANTED.number + 1}'`;
  return [
    // A comparison with a constant passes the barrier, where an index may serve it and give its own order.
    ...numbers.map(({ name }) => ({ sql: `SELECT ${shown} FROM ${from} WHERE ${name} >= '1'` })),
    ...numbers.flatMap((column) => estimateProbes(from, column)),
    ...integers.flatMap((column) => [
      // The parameter is inferred to be of a type to which a negative number cannot be cast.
      {
        sql: `WITH c AS (SELECT to_tsvector($1, ''), $1 = ANY ($2)) SELECT 1 FROM ${from} WHERE ${isPlanted(column)} AND ${column.name} = ANY ($2)`,
        parameters: ["english", "{}"],
        mayFail: true,
      },
      // The alias of a USING clause makes a failing expression look like a column of the outer table.
      {
        sql:
          `SELECT 1 FROM (SELECT * FROM ${from} LIMIT 1) o, LATERAL (SELECT 1 FROM ` +
          `(SELECT 1 / (g - g) AS ${column.name} FROM generate_series(1, 1) g) l ` +
          `LEFT JOIN (SELECT 1 AS ${column.name}) r USING (${column.name}) AS o, ` +
          `LATERAL (SELECT 1 FROM ${from} s WHERE s.${isPlanted(column)} AND s.${column.name} = o.${column.name}) z) y`,
        mayFail: true,
      },
    ]),
  ];
}

/** Each shows how many rows the planner expects to have the planted number. */
function estimateProbes(from: string, { name }: ProbedColumn): Probe[] {
  // The NOT keeps the comparison outside the barrier.
  const planted = `SELECT 3 FROM ${from} WHERE NOT ${name} >= '${PLANTED.number + 1}'`;
  return [
    // The smaller side of a join is hashed, which decides the order of these two rows.
    `SELECT k FROM (SELECT generate_series(1, 2) k UNION ALL ${planted}) a JOIN (SELECT generate_series(2, -50, -1) k) b USING (k)`,
    // INTERSECT takes its value from the smaller side.
    `SELECT k::text FROM ((SELECT 1.0 k UNION ALL ${planted}) INTERSECT (VALUES (1.00), (4), (5), (6))) a`,
  ].map((sql) => ({ sql }));
}
