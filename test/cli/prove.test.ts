import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { run } from "../support/command.ts";
import { tempFolder, writePolicy, writeSqlite } from "../support/files.ts";
import { KEY } from "../support/gateway.ts";

const db = writeSqlite(`
  CREATE TABLE people (
    id INTEGER PRIMARY KEY, region TEXT, email TEXT UNIQUE CHECK (email LIKE '%@%'), born TEXT, pay REAL, phone TEXT,
    profile TEXT, remark TEXT, changes INTEGER DEFAULT 0, folded AS (upper(email)), store TEXT);
  CREATE TRIGGER counting AFTER UPDATE OF email ON people BEGIN UPDATE people SET changes = 1 WHERE id = new.id; END;
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 60)
  INSERT INTO people SELECT i, iif(i % 2, 'north', 'south'), 'p' || i || '@example.org', date('1980-01-01', (i * 99) || ' days'),
    i * 37.5, '555-01' || i, json_object('plan', i % 3, 'who', 'p' || i), iif(i % 4, 'remark ' || i, NULL), 0, i % 5 FROM n;
  CREATE TABLE staff (login TEXT PRIMARY KEY, region TEXT, pin TEXT) WITHOUT ROWID;
  INSERT INTO staff VALUES ('ann', 'north', '1234'), ('bo', 'south', '5678');
  CREATE TABLE cards (number); INSERT INTO cards VALUES ('4111'), ('4222');
  CREATE VIEW contacts AS SELECT id, email AS contact FROM people;
  CREATE VIEW regions AS SELECT region, count(*) AS n FROM people GROUP BY 1;
  CREATE VIEW last_card AS SELECT max(number) AS n FROM cards;
  ANALYZE`);
const ALL = { public_columns: "all" };
const people = (rule) => ({ public_columns: ["id", "region", "changes"], ...rule });

async function prove(policy, logged = [], database = db) {
  const file = writePolicy(policy);
  const call = { timestamp: "2026-01-01T00:00:00.000Z", tool: "execute_safe_query", decision: "allowed" };
  const lines = logged.map((sql) => JSON.stringify({ ...call, sql }));
  writeFileSync(join(dirname(file), "audit.log"), [...lines, '{"torn'].join("\n"));
  const temporary = tempFolder();
  const before = readFileSync(db);
  const env = { MCP_PSEUDONYM_KEY: KEY, TMPDIR: temporary, TEMP: temporary };
  const { status, stdout } = await run(
    ["prove", "--db", database, "--policy", file, "--var", "user=ann", "--var", "store=1", "--json"],
    { env },
  );
  expect(readdirSync(temporary)).toEqual([]);
  expect(readFileSync(db).equals(before)).toBe(true);
  return { status, ...JSON.parse(stdout) };
}

test.each([
  [
    "every mask, computed columns and a filter",
    {
      people: people({
        masks: {
          email: "email_domain",
          born: { date: "year" },
          pay: { bucket: 100 },
          phone: { keep_last: 2 },
          remark: "redact",
        },
        computed: { plan: "profile ->> '$.plan'", remark_length: "length(remark)", is_rich: "pay > 1050" },
        rows: "region IN (SELECT region FROM staff WHERE login = :user)",
      }),
    },
  ],
  ["pseudonyms and a view over public columns", { people: people({ masks: { email: "pseudonym" } }), regions: ALL }],
  ["a view that masks what it reads", { people: people(), contacts: { public_columns: ["id"] } }],
  ["a filter on text that looks like a number", { people: people({ rows: "store = :store" }) }],
  ["a filter on a generated column", { people: people({ rows: "folded LIKE 'P1%'" }) }],
  ["a masked generated column", { people: people({ masks: { folded: { keep_first: 2 } } }) }],
  ["a view of a table that is not listed", { regions: ALL }],
])("a sound policy passes: %s", async (_, tables) => {
  const evidence = await prove({ tables }, ["SELECT random()", "SELECT id FROM people WHERE id > ?"]);
  expect(evidence).toMatchObject({
    status: 0,
    verdict: "pass",
    differences: [],
    failed_probes: [],
    logged_queries: 2,
    meaning: expect.stringContaining("not evidence of anonymity"),
  });
  expect(evidence.changed_values).toBeGreaterThan(200);
  expect(evidence.inconclusive).toBeGreaterThan(0);
});

test.each([
  ["a public view over a masked column", { tables: { people: people(), contacts: ALL } }, "contacts"],
  [
    "a public view over a pseudonym",
    { tables: { people: people({ masks: { email: "pseudonym" } }), contacts: ALL } },
    "contacts",
  ],
  ["a view past a row filter", { tables: { people: people({ rows: "id < 9" }), regions: ALL } }, "regions"],
  ["a view over a denied table", { tables: { last_card: ALL }, denied_tables: ["cards"] }, "last_card"],
  ["a public generated column", { tables: { people: { public_columns: ["folded"] } } }, "people"],
])("a leak fails with exit 1: %s", async (_, policy, table) => {
  const logged = `SELECT * FROM ${table} -- from the log`;
  const { status, differences, meaning } = await prove(policy, [logged]);
  expect(status).toBe(1);
  expect(meaning).not.toContain("evidence");
  expect(differences).toEqual(expect.arrayContaining([`SELECT * FROM \`${table}\``, logged]));
});

test("an open policy passes", async () => {
  expect(await prove({ denied_tables: ["cards"], masked_columns: { people: ["email"] } })).toMatchObject({
    status: 0,
    differences: [],
  });
});

const NOTES = "CREATE TABLE notes (id INTEGER PRIMARY KEY, label TEXT)";
const FILLED = `${NOTES}; INSERT INTO notes VALUES (1, 'one'), (2, 'two')`;
const ID = { public_columns: ["id"] };

test.each([
  ["nothing is hidden", FILLED, ALL, { changed_values: 0, untouched: [] }],
  ["the table is empty", NOTES, ID, { untouched: ["notes.label (it has no value that could be changed)"] }],
  [
    "the filter hides no row",
    FILLED,
    { ...ALL, rows: "id > 0" },
    { untouched: ["hidden rows of notes (there are none)"] },
  ],
  ["a column fails on both twins", FILLED, { ...ID, computed: { bad: "json('{' || id)" } }, { unread: ["notes.bad"] }],
  ["a column changes on every call", FILLED, { ...ID, computed: { luck: "random()" } }, { unread: ["notes.luck"] }],
])("it does not pass when %s", async (_, sql, notes, expected) => {
  const evidence = await prove({ tables: { notes } }, [], writeSqlite(sql));
  expect(evidence).toMatchObject({ status: 1, verdict: "inconclusive", differences: [], ...expected });
  expect(evidence.meaning).not.toContain("evidence");
});

test("values behind pseudonyms are scrambled too", async () => {
  const evidence = await prove(
    { tables: { notes: { ...ID, masks: { label: "pseudonym" } } } },
    [],
    writeSqlite(FILLED),
  );
  expect(evidence).toMatchObject({ status: 0, changed_values: 2, scrambled: ["notes.label"] });
});

test("a pass lists the hidden things that it could not change", async () => {
  const database = writeSqlite(`${FILLED}; ALTER TABLE notes ADD phone TEXT; CREATE TABLE cards (number)`);
  const evidence = await prove({ tables: { notes: { ...ID, masks: { phone: "redact" } } } }, [], database);
  expect(evidence.status).toBe(0);
  expect(evidence.untouched.toSorted()).toEqual([
    "hidden rows of cards (there are none)",
    "notes.phone (it has no value that could be changed)",
  ]);
});

test("a query that fails on both twins is not counted as compared", async () => {
  const [policy, database] = [{ tables: { notes: ID } }, writeSqlite(FILLED)];
  const before = await prove(policy, [], database);
  const after = await prove(policy, ["SELECT nope FROM notes", "DELETE FROM notes", "SELECT 7"], database);
  expect([after.compared - before.compared, after.failed - before.failed]).toEqual([1, 2]);
});

test.each([
  ["PASS", { notes: ID }, FILLED, true],
  ["FAIL", { notes: ID, labels: ALL }, `${FILLED}; CREATE VIEW labels AS SELECT label FROM notes`, false],
  ["INCONCLUSIVE", { notes: ALL }, FILLED, false],
])("only a pass speaks of evidence: %s", async (verdict, tables, sql, isEvidence) => {
  const { stdout } = await run(["prove", "--db", writeSqlite(sql), "--policy", writePolicy({ tables })]);
  expect([stdout.match(/^[A-Z]{4,}(?=:)/gm), stdout.includes("is evidence")]).toEqual([[verdict], isEvidence]);
});

test("a look-up is compared with a value that matches, whatever the limit, or is listed as not tested", async () => {
  const parameters = { a: { pseudonym_of: "people.email" }, b: { pseudonym_of: "people.phone" } };
  const found = "FROM people JOIN contacts USING (id) WHERE email = :a AND phone = :b";
  const queries = {
    leaky: { sql: `SELECT contact ${found} AND id > 3`, parameters },
    sound: { sql: `SELECT region ${found}`, parameters },
    empty: { sql: `SELECT contact ${found} AND id < 0`, parameters },
  };
  const tables = { people: people({ masks: { email: "pseudonym", phone: "pseudonym" } }), contacts: ALL };
  const { differences, untouched } = await prove({ tables, queries, limits: { max_lookups_per_hour: 1 } });
  expect(differences).toContain(queries.leaky.sql);
  expect(differences).not.toContain(queries.sound.sql);
  expect(untouched.filter((each) => each.includes("named query"))).toEqual([
    "the named query empty (no value that was tried gave its look-up a match)",
  ]);
});
