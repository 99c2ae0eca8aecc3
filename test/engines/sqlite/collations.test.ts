import { DatabaseSync } from "@photostructure/sqlite";
import { beforeAll, describe, expect, test } from "vitest";
import { run } from "../../support/command.ts";
import { writePolicy, writeSqlite } from "../../support/files.ts";
import { allPublic, open } from "../../support/gateway.ts";
import { asTwins } from "../../support/twins.ts";

/** The driver cannot define a collation, so the file is written with NOCASE, which is then renamed. */
function write(secrets = ["x", "y", "z"], more = "") {
  const file = writeSqlite(`
    CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE, remark TEXT COLLATE NOCASE, tag COLLATE RTRIM);
    CREATE INDEX by_name ON people (name); CREATE INDEX by_remark ON people (remark);
    INSERT INTO people VALUES (1, 'bo', '${secrets[0]}', 't '), (2, 'Cy', '${secrets[1]}', 't'), (3, 'al', '${secrets[2]}', 'u');
    CREATE TABLE pets (owner, pet); INSERT INTO pets VALUES (1, 'cat'), (3, 'Dog');
    CREATE VIEW names AS SELECT id, name, tag FROM people;
    CREATE VIEW whole AS SELECT * FROM people ORDER BY remark;
    CREATE VIEW sorted (who) AS SELECT name FROM names ORDER BY name DESC;
    CREATE VIEW owners AS SELECT p.name, pet FROM people p JOIN pets ON owner = id WHERE name <> "al" -- why
    ; CREATE VIEW spelt AS SELECT pet FROM pets ORDER BY pet COLLATE NOCASE DESC;
    CREATE INDEX by_both ON pets (owner, pet COLLATE NOCASE);
    CREATE VIEW kept AS SELECT id, id + 0 IN (SELECT owner FROM pets) AS has_pet FROM people;
    CREATE VIEW ids AS SELECT id FROM people; ${more}; ANALYZE`);
  const database = new DatabaseSync(file, { defensive: false });
  database.exec(`PRAGMA writable_schema = ON;
    UPDATE sqlite_schema SET sql = replace(sql, 'NOCASE', iif(type = 'view', 'UNICODE', 'LOCALIZED'))`);
  database.close();
  return file;
}

const POLICY = {
  tables: {
    ...allPublic("names", "sorted", "owners", "spelt", "kept", "ids", "pets").tables,
    people: { public_columns: ["id", "name", "tag"], allow_sensitive: ["name"] },
    whole: {
      public_columns: ["name"],
      allow_sensitive: ["name"],
      rows: "id < :most",
      computed: { loud: "upper(name)" },
    },
  },
};
const OPTIONS = { variables: { most: "3" } };

let served;
beforeAll(async () => {
  served = await open(write(), POLICY, OPTIONS);
});

test.each([
  ["SELECT name FROM names WHERE id = '2'", [["Cy"]]],
  ["SELECT name FROM names ORDER BY name", [["Cy"], ["al"], ["bo"]]],
  ["SELECT id FROM names WHERE name = 'cy'", []],
  ["SELECT id FROM names WHERE name = 'cy' COLLATE NOCASE", [[2]]],
  ["SELECT count(*) FROM names WHERE tag = 't'", [[2]]],
  ["SELECT who FROM sorted", [["bo"], ["al"], ["Cy"]]],
  ["SELECT * FROM owners", [["bo", "cat"]]],
  ["SELECT pet FROM spelt ORDER BY pet", [["Dog"], ["cat"]]],
  [
    "SELECT remark, loud FROM whole ORDER BY loud",
    [
      [null, "BO"],
      [null, "CY"],
    ],
  ],
  ["SELECT id FROM people WHERE name = 'cy'", []],
])("%s compares bytes, and says so", async (sql, expected) => {
  const { rows, notes } = await served.data(sql);
  expect(rows).toEqual(expected);
  expect(notes.join()).toContain("byte by byte");
});

test.each(["SELECT id, tag FROM people", "SELECT * FROM pets", "SELECT * FROM ids"])(
  "%s needs no such note",
  async (sql) => {
    expect((await served.data(sql)).notes?.join() ?? "").not.toContain("byte by byte");
  },
);

test("a view works over an index with such a collation", async () => {
  expect(await served.rows("SELECT has_pet FROM kept ORDER BY id")).toEqual([[1], [0], [1]]);
});

test("a view that sorts by a hidden column of such a collation does not show that order", async () => {
  const other = await open(write(["z", "y", "x"]), POLICY, OPTIONS);
  for (const view of ["whole", "names"]) {
    expect((await asTwins([served, other]).ask(`SELECT * FROM ${view}`)).ok).toBe(true);
  }
});

test.each([
  "pseudonym",
  "redact",
  "email_domain",
  { keep_first: 1 },
  { keep_last: 1 },
  { date: "year" },
  { bucket: 5 },
])("such a column takes the mask %j", async (mask) => {
  const policy = { tables: { people: { masks: { name: mask } } } };
  const [lacking, plain] = await Promise.all([
    open(served.db, policy),
    open(writeSqlite("CREATE TABLE people (name TEXT); INSERT INTO people VALUES ('bo'), ('Cy'), ('al')"), policy),
  ]);
  const sql = "SELECT name FROM people ORDER BY name";
  expect(await lacking.rows(sql)).toEqual(await plain.rows(sql));
});

test("a filter must say how to compare such a column", async () => {
  const policyWith = (rows) => ({ tables: { people: { public_columns: ["id"], rows } } });
  await expect(open(served.db, policyWith("name = 'cy'"))).rejects.toThrow("Write COLLATE BINARY or COLLATE NOCASE");
  const own = await open(served.db, policyWith("name COLLATE NOCASE = 'cy'"));
  expect(await own.rows("SELECT id FROM people")).toEqual([[2]]);
});

test("the open form leaves such views out, so that its fingerprint holds", async () => {
  const own = await open(served.db, { denied_tables: [] });
  expect((await own.ask("SELECT * FROM names")).error.hint).toContain("Available tables: ids, people, pets.");
});

test("check names the collation and what a view reads, and prove changes the hidden column", async () => {
  const files = ["--db", served.db, "--policy", writePolicy(POLICY)];
  const [checked, proved] = await Promise.all([run(["check", ...files]), run(["prove", ...files, "--var", "most=3"])]);
  const said = (checked.stdout + checked.stderr).replace(/\s+/g, " ");
  expect(said).toContain("names needs the collation LOCALIZED");
  expect(said).toContain("its own WHERE may let more rows through");
  expect(said).toContain("whole reads masked people.remark");
  expect(said).not.toContain("names reads masked");
  expect(proved.stderr).not.toContain("cannot build");
  expect(proved.status).toBe(0);
  expect(proved.stdout).not.toContain("SQLite refused the change");
});

const withView = (select, more = "") => write(undefined, `${more}; CREATE VIEW v AS ${select}`);

test.each([
  ["SELECT pet, (SELECT name FROM people WHERE rowid = owner ORDER BY name) AS who FROM plain", "rowid"],
  ["SELECT (SELECT name FROM people p WHERE p._ROWID_ = 3 ORDER BY name) AS who FROM plain p", "_rowid_"],
  ["SELECT (SELECT name FROM people WHERE oid = 3 ORDER BY name) AS who FROM orders", "oid"],
  ['SELECT name, "rowid" AS n FROM people', "rowid"],
  ["SELECT name, 3 AS oid FROM people WHERE oid = 3", "oid"],
  ["SELECT * FROM numbered", "rowid"],
  ["SELECT tone FROM flags WHERE true", "true"],
])("%s is refused, as a name in it would change its meaning", async (select, name) => {
  const more = `CREATE TABLE plain (owner, pet); CREATE TABLE orders (oid); CREATE TABLE flags ("true", tone COLLATE NOCASE);
    CREATE VIEW numbered AS SELECT (SELECT name FROM people WHERE rowid = owner ORDER BY name) AS who FROM plain`;
  await expect(open(withView(select, more), allPublic("v"))).rejects.toThrow(
    new RegExp(`cannot be read: .*LOCALIZED.* ${name} `),
  );
});

test.each([
  ["SELECT (SELECT tone FROM tones WHERE oid = 7 ORDER BY tone) AS x FROM orders", [["low"]]],
  ["SELECT oid, name AS x FROM orders JOIN people ON id = oid", [[3, "al"]]],
  ["SELECT id AS oid, 'rowid' AS y, name AS x FROM people WHERE id = 1", [[1, "rowid", "bo"]]],
  ["SELECT f.*, name AS x FROM f JOIN people ON id = 1 WHERE f MATCH 'fox'", [["fox", "bo"]]],
])("%s keeps its meaning", async (select, expected) => {
  const more = `CREATE TABLE orders (oid); INSERT INTO orders VALUES (3);
    CREATE TABLE tones (oid, tone COLLATE NOCASE); INSERT INTO tones VALUES (7, 'low');
    CREATE VIRTUAL TABLE f USING fts4 (word COLLATE NOCASE); INSERT INTO f VALUES ('fox'), ('dog')`;
  expect(await (await open(withView(select, more), allPublic("v"))).rows("SELECT * FROM v")).toEqual(expected);
});

describe("the policy's SQL on such a view", () => {
  const select = "SELECT id, name AS who, tag, lower(name) AS low, id || '' COLLATE NOCASE AS spelt FROM names";
  const openWith = (rule) => open(withView(select), { tables: { v: { public_columns: ["id"], ...rule } } });

  test.each([
    { rows: "who <> 'cy'" },
    { rows: "v.who NOT IN ('cy', 'x', 'y')" },
    { rows: "spelt > 'a'" },
    { rows: "EXISTS (SELECT 1 FROM pets WHERE who = pet || '')" },
    { computed: { c: "CASE who WHEN 'cy' THEN 1 END" } },
    { computed: { c: "max(who, 'b')" } },
  ])("must say how to compare: %j", async (rule) => {
    await expect(openWith(rule)).rejects.toThrow("Write COLLATE BINARY or COLLATE NOCASE");
  });

  test.each(["who COLLATE NOCASE = 'cy'", "who = 'Cy' COLLATE BINARY", "low = 'cy' AND tag = 't '", "who LIKE 'c%'"])(
    "may be %s",
    async (rows) => {
      expect(await (await openWith({ rows })).rows("SELECT id FROM v")).toEqual([[2]]);
    },
  );
});
