import { renameSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { queryMaker } from "./sqlite-queries.ts";
import { hiddenValue, publicValue, SECRETS } from "./sqlite-values.ts";

const TYPES = ["INTEGER", "TEXT", "TEXT", "REAL", "NUMERIC", ""];
const FILTERS = [
  "tenant = :tenant",
  "tenant IN (SELECT tenant FROM grants WHERE who = :who)",
  "EXISTS (SELECT 1 FROM grants g WHERE g.who = :who AND g.tenant = $TABLE.tenant)",
];

export function sqliteFlavour(folder) {
  const twins = [join(folder, "first.db"), join(folder, "second.db")];
  return { twins, build: (random) => buildWorld(random, twins) };
}

function buildWorld(random, twins) {
  const tables = random.many(2, 3, (at) => drawTable(random, `t${at}`));
  const views = tables
    .filter(({ rule }) => !rule.rows)
    .flatMap((table) => (random.chance(35) ? drawView(random, table) : []));
  const databases = twins.map((file) => new DatabaseSync(`${file}.new`));
  const definitions = [...tables, ...views].flatMap(({ sql }) => sql);
  for (const [side, database] of databases.entries()) {
    database.exec(`PRAGMA synchronous = OFF; BEGIN; ${hiddenTables(random, side)}; ${definitions.join(";")}`);
  }
  for (const table of tables) fill(random, table, databases);
  const isAnalysed = random.chance(50);
  for (const [side, database] of databases.entries()) {
    database.exec(`${isAnalysed ? "ANALYZE;" : ""} COMMIT`);
    database.close();
    renameSync(`${twins[side]}.new`, twins[side]);
  }

  const relations = [...tables, ...views];
  const policyWith = (extra) => ({
    tables: Object.fromEntries(relations.map(({ name, rule }) => [name, { ...rule, ...extra }])),
    denied_tables: ["secrets"],
  });
  return {
    policy: policyWith({}),
    referencePolicy: policyWith({ sealed: true }),
    variables: { tenant: "1", who: "me" },
    nextQuery: queryMaker(random, relations),
    description: { definitions, isAnalysed, ...policyWith({}) },
  };
}

function hiddenTables(random, side) {
  const rows = random.many(1, 5, () => `(${random.below(4)}, ${hiddenValue(random, side)})`);
  return `
    ${side === 1 ? "CREATE TABLE only_here (id, c0); INSERT INTO only_here VALUES (1, 'a');" : ""}
    CREATE TABLE secrets (id, c0); INSERT INTO secrets VALUES ${rows};
    CREATE TABLE grants (who, tenant); INSERT INTO grants VALUES ('me', 1), ('other', ${random.between(1, 3)})`;
}

function drawColumn(random, name) {
  const secret = random.chance(45) ? random.pick(SECRETS)(random) : undefined;
  const type = random.pick(secret?.types ?? TYPES);
  const collation = random.chance(25) ? `COLLATE ${random.pick(["NOCASE", "RTRIM"])}` : "";
  const pair = secret?.pair ?? (() => Array(2).fill(publicValue(random, type)));
  return { name, secret, pair, definition: `${name} ${type} ${collation}` };
}

function drawTable(random, name) {
  const isKeyHidden = random.chance(15);
  const id = {
    name: "id",
    definition: "id INTEGER",
    secret: isKeyHidden ? {} : undefined,
    pair: () => (isKeyHidden ? [random.below(999), random.below(999)] : Array(2).fill(random.below(400))),
  };
  const stored = [id, ...random.many(2, 5, (at) => drawColumn(random, `c${at}`))];
  const filter = random.chance(25) ? random.pick(FILTERS).replace("$TABLE", name) : undefined;
  if (filter) stored.push({ name: "tenant", definition: "tenant INTEGER", secret: {}, pair: () => [1, 1] });
  const generated = random.chance(30) ? [drawGenerated(random, stored)] : [];
  const columns = [...stored];
  columns.splice(random.between(1, stored.length), 0, ...generated);

  const keyOf = (most) => random.some(stored, 1, most).map((column) => column.name);
  const [key, suffix] = random.oneOf(
    () => ["", ""],
    () => [", PRIMARY KEY (id)", ""],
    () => [", PRIMARY KEY (id)", ""],
    () => [`, PRIMARY KEY (${[...new Set([...keyOf(1), "id"])]})`, random.pick(["", "WITHOUT ROWID"])],
    () => [", PRIMARY KEY (id)", "WITHOUT ROWID"],
  );
  const unique = random.chance(20) ? `, UNIQUE (${keyOf(3)})` : "";
  const indexes = random.many(0, 4, (at) => `CREATE INDEX ${name}_i${at} ON ${name} ${drawIndex(random, columns)}`);
  const computed = columns.flatMap(({ name, secret }) =>
    secret?.computed ? [[`k${name}`, secret.computed(name)]] : [],
  );
  return {
    name,
    stored,
    columns,
    shown: ruleFor(columns).public_columns,
    names: [...columns.map((column) => column.name), ...computed.map(([column]) => column)],
    sql: [`CREATE TABLE ${name} (${columns.map(({ definition }) => definition)}${key}${unique}) ${suffix}`, ...indexes],
    rule: { ...ruleFor(columns), computed: Object.fromEntries(computed), rows: filter },
  };
}

function drawGenerated(random, stored) {
  const from = random.pick(stored);
  const expression = random.pick([`lower(${from.name})`, `${from.name} || 'x'`, `length(${from.name})`]);
  const definition = `g AS (${expression}) ${random.pick(["VIRTUAL", "STORED"])}`;
  return { name: "g", definition, secret: from.secret && {} };
}

function drawIndex(random, columns) {
  const [hidden, shown] = [true, false].map((isHidden) => columns.filter(({ secret }) => !!secret === isHidden));
  // What a skip-scan needs.
  if (random.chance(25) && hidden.length > 0 && shown.length > 0)
    return `(${random.pick(hidden).name}, ${random.pick(shown).name})`;
  const keys = random.some(columns, 1, 3).map(({ name }) => {
    if (random.chance(75)) return name;
    return random.pick([
      `${name} DESC`,
      `${name} COLLATE NOCASE`,
      `lower(${name})`,
      `length(${name})`,
      `${name} >= 18`,
    ]);
  });
  const condition = () =>
    `${random.pick(columns).name} ${random.pick(["IS NOT NULL", "= 'a'", "= 1", "> 0", ">= 18"])}`;
  const partial = random.chance(25) ? `WHERE ${random.many(1, 2, condition).join(random.pick([" AND ", " OR "]))}` : "";
  return `(${keys}) ${partial}`;
}

function ruleFor(columns) {
  return {
    public_columns: columns.flatMap(({ name, secret }) => (secret ? [] : name)),
    masks: Object.fromEntries(columns.flatMap(({ name, secret }) => (secret?.mask ? [[name, secret.mask]] : []))),
  };
}

/** It may sort by a hidden column, but selects rows by public ones only: anything else the owner would be disclosing. */
function drawView(random, table) {
  const shown = table.columns.filter(({ secret }) => !secret);
  const columns = random.some(random.chance(50) && shown.length > 0 ? shown : table.columns, 1, 4);
  const names = columns.map((column) => column.name);
  const where =
    shown.length > 0 && random.chance(40) ? `WHERE ${random.pick(shown).name} > ${random.pick(["0", "'a'"])}` : "";
  const order = random.chance(50) ? `ORDER BY ${random.pick(table.columns).name} ${random.pick(["", "DESC"])}` : "";
  const name = `v${table.name}`;
  return {
    name,
    names,
    sql: `CREATE VIEW ${name} AS SELECT ${names} FROM ${table.name} ${where} ${order}`,
    rule: ruleFor(columns),
  };
}

/** A visible row goes into both twins or, if a constraint refuses it in one, into neither. */
function fill(random, { name, stored, rule }, databases) {
  const insert = (values) => `INSERT INTO ${name} (${stored.map((column) => column.name)}) VALUES (${values})`;
  const succeeds = (database, sql) => {
    try {
      database.exec(sql);
      return true;
    } catch (error) {
      if (!/constraint|mismatch/.test(error.message)) throw error;
      return false;
    }
  };
  const addHiddenRows = () => {
    for (const [side, database] of databases.entries()) {
      for (let count = random.below(side === 0 ? 2 : 5); count > 0; count--) {
        const value = (column) => (column.name === "tenant" ? random.between(2, 3) : column.pair(random)[side]);
        succeeds(database, insert(stored.map(value)));
      }
    }
  };
  for (let count = random.chance(30) ? 120 : random.between(0, 25); count > 0; count--) {
    if (rule.rows) addHiddenRows();
    const pairs = stored.map((column) => column.pair(random));
    const isKept = databases
      .map((database, side) => succeeds(database, `SAVEPOINT one; ${insert(pairs.map((pair) => pair[side]))}`))
      .every(Boolean);
    for (const database of databases) database.exec(isKept ? "RELEASE one" : "ROLLBACK TO one; RELEASE one");
  }
}
