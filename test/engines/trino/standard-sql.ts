import { quoteText } from "../../../src/engines/trino/tokens.ts";

const QUOTED = /(?:'[^']*')+|(?:"[^"]*")+/g;
const CREATE = /^CREATE TABLE (\S+) \((.*)\)$/s;
const INSERT = /^INSERT INTO (\S+) (?:\(([^)]*)\) )?VALUES (.*)$/s;
const VIEW = /^CREATE (?:OR REPLACE )?VIEW /;
const ADD = /^ALTER TABLE (\S+) ADD COLUMN (\S+) (.*?)(?: DEFAULT (\S+))?$/s;
const HAS_NO_COUNTERPART = /^(?:$|BEGIN$|COMMIT$|CREATE (?:UNIQUE )?INDEX )/;
const TABLE_CONSTRAINT = /^(?:PRIMARY KEY|FOREIGN KEY|UNIQUE)\b/;
const COLUMN_CONSTRAINTS = / (?:PRIMARY KEY|NOT NULL|UNIQUE|REFERENCES)\b.*/s;
const TYPES = { TEXT: "VARCHAR", UUID: "VARCHAR", NUMERIC: "DECIMAL(38, 10)" };

const typeOf = (declared) => TYPES[declared] ?? declared;
const itemsOf = (list) => list.split(/,(?![^(]*\))/).map((item) => item.trim());

/**
 * The shared suite's statements, for a Hive catalog. Keys, constraints and indexes are left out. `tables` make the new
 * tables with their rows, and do not depend on each other. `others` follow them, in order. `schema` has its catalog.
 */
export function fromStandardSql(sql, schema) {
  // Set aside, so that no pattern looks inside them.
  const quoted = [];
  const bare = sql.replace(QUOTED, (text) => `§${quoted.push(text) - 1}§`);
  const restored = (text) => text.replace(/§(\d+)§/g, (_, at) => quoted[at]);
  const textOf = (literal) =>
    /^null$/i.test(literal) ? null : restored(literal).replace(/^'(.*)'$/s, (_, text) => text.replaceAll("''", "'"));

  const tables = new Map();
  const others = [];
  for (const statement of bare.split(";").map((each) => each.trim())) {
    const [, created, definitions] = CREATE.exec(statement) ?? [];
    const [, filled, listed, rows] = INSERT.exec(statement) ?? [];
    const table = filled && tables.get(restored(filled));
    if (created) {
      const columns = columnsOf(definitions).map(({ name, type }) => ({ name: restored(name), type }));
      tables.set(restored(created), { columns, rows: [] });
    } else if (table) {
      const names = table.columns.map(({ name }) => name);
      const given = listed ? itemsOf(listed).map(restored) : names;
      for (const [, row] of rows.matchAll(/\(([^)]*)\)/g)) {
        const values = itemsOf(row).map(textOf);
        table.rows.push(names.map((name) => values[given.indexOf(name)] ?? null));
      }
    } else if (!HAS_NO_COUNTERPART.test(statement)) others.push(...respelled(statement, schema).map(restored));
  }
  return { tables: [...tables].map(([name, table]) => creation(name, table)), others };
}

function columnsOf(definitions) {
  return itemsOf(definitions)
    .filter((definition) => !TABLE_CONSTRAINT.test(definition))
    .map((definition) => /^(\S+) (.*)$/s.exec(definition.replace(COLUMN_CONSTRAINTS, "")))
    .map(([, name, declared]) => ({ name, type: typeOf(declared) }));
}

/** The rows go as one JSON text, since Trino plans and compiles each value of a VALUES list. They make one file. */
function creation(table, { columns, rows }) {
  if (rows.length === 0) return `CREATE TABLE ${table} (${columns.map(({ name, type }) => `${name} ${type}`)})`;
  const values = columns.map(({ name, type }, at) => `CAST(cells[${at + 1}] AS ${type}) AS ${name}`);
  return `CREATE TABLE ${table} AS SELECT ${values}
    FROM UNNEST(CAST(json_parse(${quoteText(JSON.stringify(rows))}) AS array(array(varchar)))) AS t(cells)`;
}

function respelled(statement, schema) {
  // The product knows what a view reads only if each table has its whole name.
  if (VIEW.test(statement)) return [statement.replace(/\b(FROM|JOIN) (?=\w)/g, `$1 ${schema}.`)];
  const [, table, column, declared, value] = ADD.exec(statement) ?? [];
  if (!table) return [statement];
  if (!value) return [`ALTER TABLE ${table} ADD COLUMN ${column} ${typeOf(declared)}`];
  // Hive has no defaults, so only a new table gives old rows a value in a new column.
  return [
    `CREATE TABLE widened AS SELECT *, CAST(${value} AS ${typeOf(declared)}) AS ${column} FROM ${table}`,
    `DROP TABLE ${table}`,
    `ALTER TABLE widened RENAME TO ${table}`,
  ];
}
