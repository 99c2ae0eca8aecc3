// Fills both twins: the same disclosed values in the same order, and hidden ones that differ.
import { referenceMaker } from "./links.ts";
import { withoutVariables } from "./owner-sql.ts";
import { hiddenValue, NEVER_DISCLOSED } from "./values.ts";

export const HIDDEN_TABLES = ["secrets", "only_here", "grants", "allowed"];

/** The owner's SQL relies on `allowed`, and on the row of `grants` that is ours. */
export function hiddenTables(random, side) {
  const rows = random.many(1, 5, () => `(${random.below(4)}, ${hiddenValue(random, side)})`);
  return `
    ${side === 1 ? "CREATE TABLE only_here (id, c0); INSERT INTO only_here VALUES (1, 'a');" : ""}
    CREATE TABLE secrets (id, c0); INSERT INTO secrets VALUES ${rows};
    CREATE TABLE allowed (item); INSERT INTO allowed VALUES (1), (3), ('a'), ('B');
    CREATE TABLE grants (who, tenant); INSERT INTO grants VALUES ('me', 1), ('other', ${random.between(1, 3)})`;
}

/** A table's parents must have been filled. */
export function fill(random, drawn, databases) {
  const table = { ...drawn, drawReferences: referenceMaker(random, drawn, databases[0]) };
  for (let count = table.size; count > 0; count--) {
    if (table.hasTraps) addHiddenRows(random, table, databases);
    addSharedRow(random, table, databases);
  }
  if (table.hasTraps && random.chance(50)) addSkewedRows(random, table, databases);
  for (const { shows } of table.computed) if (shows) varyWithheldValues(random, table, shows, databases);
  // Some of the shared rows fail the filter. Only one twin keeps those as they are.
  if (table.links.length > 0 && random.chance(60)) moveHiddenRows(random, table, databases[1]);
  else if (table.filter) {
    const isHidden = `(${withoutVariables(table.filter)}) IS NOT TRUE`;
    random
      .pick(databases)
      .exec(`DELETE FROM ${table.name} WHERE ${table.hasTenants ? "tenant = 1 AND" : ""} ${isHidden}`);
  }
}

export function countRows(database, { name, filter }) {
  const sql = `SELECT count(*) FILTER (WHERE ${withoutVariables(filter)}) AS visible, count(*) AS stored FROM ${name}`;
  return database.prepare(sql).get();
}

/** Gives the second twin's hidden rows other references, under which they stay hidden. */
function moveHiddenRows(random, { name, filter, drawReferences }, database) {
  for (const remainder of random.some([0, 1, 2], 1, 3)) {
    const changes = [...drawReferences(true)].map(([column, pair]) => `${column} = ${pair[1]}`);
    database.exec(
      `UPDATE OR IGNORE ${name} SET ${changes} WHERE id % 3 = ${remainder} AND (${withoutVariables(filter)}) IS NOT TRUE`,
    );
  }
}

/** False if a constraint refuses the row. */
function insert(database, { name, stored }, values) {
  const sql = `INSERT OR IGNORE INTO ${name} (${stored.map((column) => column.name)}) VALUES (${values})`;
  return database.prepare(sql).run().changes > 0;
}

/** It goes into both twins or, if a constraint refuses it in one, into neither. */
function addSharedRow(random, table, databases) {
  const references = table.drawReferences(false);
  const pairs = table.stored.map((column) => references.get(column.name) ?? column.pair(random));
  for (const database of databases) database.exec("SAVEPOINT one");
  const rowOf = (side) => pairs.map((pair) => pair[side]);
  const isKept = databases.every((database, side) => insert(database, table, rowOf(side)));
  for (const database of databases) database.exec(isKept ? "RELEASE one" : "ROLLBACK TO one; RELEASE one");
}

/** Another tenant's row, or one without a visible parent. Columns that the owner's SQL parses keep well-formed values. */
function hiddenRow(random, { stored, hasTenants, drawReferences }, side) {
  const references = drawReferences(!hasTenants);
  return stored.map(({ name, secret, pair }) => {
    if (references.has(name)) return references.get(name)[side];
    if (name === "tenant") return random.between(2, 3);
    return !secret && !/^(id|flag|tags)$/.test(name) && random.chance(50)
      ? random.pick(NEVER_DISCLOSED)
      : pair(random)[side];
  });
}

function addHiddenRows(random, table, databases) {
  for (const [side, database] of databases.entries()) {
    for (let count = random.below(side === 0 ? 2 : 5); count > 0; count--) {
      insert(database, table, hiddenRow(random, table, side));
    }
  }
}

/** Many hidden rows that are alike but for their key, so that this twin's statistics favour another plan. */
function addSkewedRows(random, table, databases) {
  const database = random.pick(databases);
  // A reference that is hidden in one twin may lead to a visible row in the other.
  const [, ...rest] = hiddenRow(random, table, table.links.length > 0 ? databases.indexOf(database) : 1);
  const names = table.stored.map((column) => column.name);
  database.exec(`
    WITH RECURSIVE ids (n) AS (SELECT 1000 UNION ALL SELECT n + 1 FROM ids LIMIT 300)
    INSERT OR IGNORE INTO ${table.name} (${names}) SELECT n, ${rest} FROM ids`);
}

function varyWithheldValues(random, { name }, { column, condition }, databases) {
  for (const [side, database] of databases.entries()) {
    const values = random.many(4, 4, (at) => `WHEN ${at} THEN ${hiddenValue(random, side)}`);
    const value = `CASE id % 4 ${values.join(" ")} END`;
    database.exec(`UPDATE OR IGNORE ${name} SET ${column} = ${value} WHERE (${condition}) IS NOT TRUE`);
  }
}
