import assert from "node:assert";
import pg from "pg";
import { literal } from "../twin-values.ts";
import { withVariables } from "./owner-sql.ts";

// The plain engine, on a database that holds only the disclosed rows and the masked values. It shares no code with
// the server: masked values come from a table, and the owner's SQL is run as written.

const { BOOL, INT2, INT4, INT8, NUMERIC, FLOAT4, FLOAT8, JSON: JSON_OID, JSONB } = pg.types.builtins;
const [INT4_ARRAY, TEXT_ARRAY] = [1007, 1009];

function getTypeParser(oid) {
  if ([INT2, INT4, INT8, NUMERIC, FLOAT4, FLOAT8].includes(oid)) return Number;
  return [BOOL, JSON_OID, JSONB, INT4_ARRAY, TEXT_ARRAY].includes(oid) ? pg.types.getTypeParser(oid) : String;
}

/** A parameter has the type that it would have as a literal. */
const typeOf = (value) => ({ number: INT4, boolean: BOOL })[typeof value] ?? 0;

export async function askOracle(client, sql, parameters) {
  // The driver takes both the parameters' types and the parsers from `types`.
  const types = Object.assign(parameters.map(typeOf), { getTypeParser });
  try {
    const { fields, rows } = await client.query({ text: sql, values: parameters, types, rowMode: "array" });
    return { columns: fields.map(({ name }) => name), rows };
  } catch (error) {
    if (!(error instanceof pg.DatabaseError)) throw error;
    return { failed: /^(42|3F)/.test(error.code) ? "compile" : "run", message: error.message };
  }
}

/** The statements that make the oracle's copy of a relation. `twins` are clients of the filled twins. */
export async function disclosedCopy(relation, twins) {
  const { name, columns, computed, rows, hasKey } = relation;
  const computedValues = await runOwnersSql(relation, twins);
  const declared = [...columns, ...computed].map((column) => `${column.name} ${column.seenAs}`);
  const insert = (target, isOwn) => {
    const values = rows.flatMap((row, at) => {
      if (!row.isShown || row.isOwn !== isOwn) return [];
      const more = computedValues.get(`${columns[0].seen[at]} ${isOwn}`) ?? [];
      return `(${[...columns.map(({ seen }) => seen[at]), ...more].map(literal)})`;
    });
    return values.length > 0 ? [`INSERT INTO ${target} VALUES ${values}`] : [];
  };
  const create = `CREATE TABLE ${name} (${declared}${hasKey ? ", PRIMARY KEY (id)" : ""})`;
  if (rows.every(({ isOwn }) => isOwn)) return [create, ...insert(name, true)];
  return [
    create,
    `CREATE TABLE ${name}_rest () INHERITS (${name})`,
    ...insert(name, true),
    ...insert(`${name}_rest`, false),
  ];
}

/** The computed values of each disclosed row. Throws unless the filter keeps the rows that it was drawn to keep. */
async function runOwnersSql({ name, columns, computed, filter, rows }, twins) {
  if (!filter && computed.length === 0) return new Map();
  const values = [`id || ' ' || (tableoid = '${name}'::regclass)`, ...computed.map(({ sql }) => `(${sql})::text`)];
  const text = `SELECT ${values} FROM ${name} WHERE ${withVariables(filter || "true")} ORDER BY 1`;
  const [first, second] = await Promise.all(twins.map((twin) => twin.query({ text, rowMode: "array" })));
  const meant = rows.flatMap(({ isShown, isOwn }, at) => (isShown ? `${columns[0].seen[at]} ${isOwn}` : []));
  assert.deepEqual(first.rows, second.rows, `These are not twins: ${text}`);
  assert.deepEqual(first.rows.map(([key]) => key).sort(), meant.sort(), `The filter keeps other rows: ${text}`);
  return new Map(first.rows.map(([key, ...rest]) => [key, rest]));
}
