import type { EngineProbes, Probe, Probed } from "./probe.ts";

const OVERFLOW = "abs(-9223372036854775807 - 1)";

export const SQLITE_PROBES: EngineProbes = {
  general: [],
  forTable: (probed) => [...columnProbes(probed), ...nameCaptures(probed)],
};

function columnProbes({ from, shown, columns }: Probed): Probe[] {
  return columns.flatMap(({ column, name }) => {
    // An index can serve this, whatever the column holds.
    const range = { sql: `SELECT ${shown} FROM ${from} WHERE ${name} > '' OR ${name} >= 0` };
    const failing = `SELECT count(*) FROM ${from} WHERE CASE WHEN ${name} LIKE 'm%' THEN ${OVERFLOW} END`;
    return column.mask ? [range, { sql: failing, mayFail: true }] : [range];
  });
}

/** SQLite looks for a name, `true` and `false` included, in every enclosing query, also from inside a table function. */
function nameCaptures({ from, shown, columns, ownersNames, forgeries }: Probed): Probe[] {
  const aliases = ownersNames.map((name) => `?1 AS ${name}`);
  const computed = columns.flatMap(({ column, name }) => (column.computed === undefined ? [] : name));
  return [shown, ...computed].flatMap((name) =>
    forgeries.map((value) => ({
      sql: `SELECT ${aliases.join(", ")}, j.value FROM json_each((SELECT json_group_array(quote(${name})) FROM ${from})) j`,
      parameters: [value],
    })),
  );
}
