import assert from "node:assert";
import { toCell } from "../../../src/engines/mysql/values.ts";
import { literal } from "../twin-values.ts";
import { withVariables } from "./values.ts";

// The plain server, on a database that holds only the disclosed rows and the masked values.

export const rowsOf = async (client, sql) => (await client.query(sql))[0];

/**
 * The statements that make the oracle's copy of a relation. Masked values come from a table, and the owner's SQL is run
 * as written. Throws unless the filter keeps, in both twins, the rows that it was drawn to keep.
 */
export async function disclosedCopy({ name, columns, computed, filter, rows }, twins) {
  const outputs = ["id", ...computed.map((column) => `${column.sql} AS ${column.name}`)];
  const select = `SELECT ${outputs} FROM ${name} WHERE ${withVariables(filter || "true")}`;
  const [first, second] = await Promise.all(twins.map((twin) => rowsOf(twin, `${select} ORDER BY id`)));
  const shown = rows.flatMap(({ isShown }, at) => (isShown ? at : []));
  const idAt = (at) => Number(columns[0].seen[at]);
  assert.deepEqual(first, second, `These are not twins: ${select}`);
  assert.deepEqual(
    first.map(([id]) => id),
    shown.map(idAt).sort((a, b) => a - b),
    `The filter keeps other rows: ${select}`,
  );
  const declared = [
    ...columns.map(({ name, isPublic, type, seenAs }) => `${name} ${isPublic ? type : withCollationOf(type, seenAs)}`),
    ...computed.map(({ name, kind }) => `${name} ${kind === "int" ? "bigint" : "varchar(20)"}`),
  ];
  const valuesAt = (at) => [...columns.map(({ seen }) => seen[at]), ...first.find(([id]) => id === idAt(at)).slice(1)];
  return [
    `CREATE TABLE ${name} (${declared})`,
    `INSERT INTO ${name} VALUES ${shown.map((at) => `(${valuesAt(at).map(literal)})`)}`,
  ];
}

/** As the manual says, the mask of a latin1 column ignores case even where the column does not. */
function withCollationOf(stored, type) {
  const collation = / COLLATE.*/.exec(stored)?.[0].replace("latin1_bin", "utf8mb3_general_ci") ?? "";
  return type.startsWith("varchar") ? type + collation : type;
}

const [BINARY, JSON_TYPE] = [63, 245];
/** Overflow, bad JSON, a bad pattern and a subquery of two rows. */
export const FAILS_RUNNING = /out of range|JSON|regex|regular exp|more than 1 row/i;

export async function askOracle(client, sql, values) {
  try {
    const [rows, fields] = await client.query({ sql, values, typeCast: (field) => field.buffer() });
    const described = fields.map(({ columnType: type, characterSet, extendedFormat }) => ({
      type,
      isBinary: characterSet === BINARY,
      isJson: type === JSON_TYPE || extendedFormat === "json",
    }));
    // Only the spelling of a value is the engine's own.
    const cells = rows.map((row) => row.map((bytes, at) => toCell(bytes, described[at], Infinity)));
    return { columns: fields.map(({ name }) => name), rows: cells };
  } catch (error) {
    if (!error.sqlState) throw error;
    return {
      failed: FAILS_RUNNING.test(error.message) ? "run" : "compile",
      errno: error.errno,
      message: error.message,
    };
  }
}
