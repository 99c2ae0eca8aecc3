import assert from "node:assert";
import { quoteText } from "../../../src/engines/trino/tokens.ts";
import { toCell } from "../../../src/engines/trino/values.ts";
import { readPage } from "../../../src/engines/trino/wire/page.ts";
import { selectOf, withVariables } from "./values.ts";

// Plain Trino, on a schema that holds only the disclosed rows and the masked values. They are views of VALUES, which
// cost a fraction of a table to make and to read, and share no pruning with the twins.

const FAILS_RUNNING = /DIVISION_BY_ZERO|INVALID_(CAST|FUNCTION)_ARGUMENT|OUT_OF_RANGE|SUBQUERY_MULTIPLE_ROWS/;

/**
 * The statement that makes the oracle's copy of a relation. Masked values come from a table, and the owner's SQL is run
 * as written. Throws unless the filter keeps, in both twins, the rows that it was drawn to keep.
 */
export async function disclosedCopy({ name, columns, computed, filter, rows }, cluster, twins) {
  const outputs = ["id", ...computed.map(({ sql }) => sql)];
  const select = `SELECT ${outputs.map((sql) => `CAST(${sql} AS varchar)`)} FROM ${name} WHERE ${withVariables(filter || "true")}`;
  const [first, second] = await Promise.all(
    twins.map(async (schema) => (await cluster.run(select, { schema })).rows.sort()),
  );
  const shown = rows.flatMap(({ isShown }, at) => (isShown ? at : []));
  const ids = columns.find((column) => column.name === "id").seen;
  assert.deepEqual(first, second, `These are not twins: ${select}`);
  assert.deepEqual(
    first.map(([id]) => id).sort(),
    shown.map((at) => ids[at]).sort(),
    `The filter keeps other rows: ${select}`,
  );
  const declared = [...columns.map(({ name, seenAs }) => ({ name, type: seenAs })), ...computed];
  const valuesAt = (at) => [...columns.map(({ seen }) => seen[at]), ...first.find(([id]) => id === ids[at]).slice(1)];
  return `CREATE VIEW ${name} AS ${selectOf(declared, shown.map(valuesAt))}`;
}

export async function askOracle(cluster, schema, sql, parameters) {
  const left = parameters.map((value) => (typeof value === "string" ? quoteText(value) : `(${value})`));
  const written = sql.replace(/'[^']*'|\?/g, (token) => (token === "?" ? left.shift() : token));
  try {
    const { rows, ...page } = await cluster.run(written, { schema });
    const { columns } = readPage(JSON.stringify(page), cluster.url);
    // Only the spelling of a value is the engine's own.
    const cells = rows.map((row) => row.map((value, at) => toCell(value, columns[at].type)));
    return { columns: columns.map(({ name }) => name), rows: cells };
  } catch (error) {
    if (!error.errorName) throw error;
    return { failed: FAILS_RUNNING.test(error.errorName) ? "run" : "compile", message: error.message };
  }
}
