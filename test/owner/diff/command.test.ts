import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { diff } from "../../../src/owner/diff/diff.ts";
import { run } from "../../support/command.ts";
import { tempFolder, writePolicy, writeSqlite } from "../../support/files.ts";
import { describePostgres, runSql, writePostgres } from "../../support/postgres.ts";

const DATABASE = `
  CREATE TABLE people (id INTEGER PRIMARY KEY, town TEXT, contact TEXT, pay INTEGER, photo BLOB, born TEXT);
  CREATE TABLE notes (id INTEGER PRIMARY KEY, person_id INTEGER REFERENCES people, sender TEXT);
  CREATE VIEW towns AS SELECT id, town AS place FROM people;`;
const db = writeSqlite(DATABASE);

const people = (rule, more) => ({ tables: { people: { public_columns: ["id"], ...rule }, ...more } });
const masked = (masks) => people({ masks });
const summary = (rule) => ({
  summaries: { pay: { from: "people", by: ["town"], measures: { total: { sum: "pay" } }, ...rule } },
});
const lookup = (sql, limits) => ({
  ...masked({ contact: "pseudonym" }),
  queries: sql && { find: { sql, parameters: { x: { pseudonym_of: "people.contact" } } } },
  limits,
});
const FIND = "SELECT id FROM people WHERE contact = :x";
const following = (rows) => people({ rows }, { notes: { public_columns: ["id"], rows: { via: "person_id" } } });
const signIn = (jwt) => ({
  roles: { a: people(), b: people() },
  http: jwt && { jwt: { issuer: "https://id.example", audience: "x", jwks_url: "https://id.example/keys", ...jwt } },
});

/** One line for each change, with + for a gain, - for a loss and ~ for any other. */
async function linesOf(old, now, on = db) {
  const { gains, losses, other } = await diff(old, { db: on, policy: writePolicy(now), tell() {} });
  const line = (sign) => (change) => [sign, change.table, change.column, change.message].filter(Boolean).join(" ");
  return [...gains.map(line("+")), ...losses.map(line("-")), ...other.map(line("~"))];
}

async function saved(policy, on = db) {
  const file = join(tempFolder(), "saved.json");
  writeFileSync(file, (await run(["check", "--db", on, "--policy", writePolicy(policy), "--json"])).stdout);
  return file;
}

test.each([
  [people(), people({ public_columns: ["ID"], descriptions: { id: "A number" } }), []],
  [people({ rows: "pay > 1" }), people({ rows: "(PAY>1) -- why" }), []],
  [people(), people({ public_columns: ["id", "town"] }), ["+ people town was hidden, now public"]],
  [masked({ town: "hide" }), masked({ town: { constant: "x" } }), ["~ people town was hidden, now constant"]],
  [masked({ born: { date: "day" } }), masked({ born: { date: "year" } }), [/^- people born/]],
  [masked({ pay: { bucket: 5 } }), masked({ pay: { bucket: 15 } }), [/^- people pay/]],
  [masked({ pay: { bucket: 0.1 } }), masked({ pay: { bucket: 1 } }), [/^\+ people pay/]],
  [masked({ town: "pseudonym" }), masked({ town: { pseudonym: "folded" } }), [/^\+ .* differ in letter case/]],
  [{ ...people(), pseudonym_key_file: "a" }, { ...people(), pseudonym_key_file: "b" }, [/^\+ pseudonym_key_file/]],
  [{ ...people(), http: {} }, { ...people(), http: { allowed_hosts: ["a"] } }, ["~ http.allowed_hosts changed"]],
  [masked({ pay: { bucket: 10 } }), masked({ pay: { bucket: 25 } }), [/^\+ people pay/]],
  [masked({ town: { json_keys: ['"a,b"'] } }), masked({ town: { json_keys: ["a"] } }), [/^\+ people town/]],
  [masked({ town: { json_keys: ["a"] } }), masked({ town: { json_keys: ["ab"] } }), [/^\+ people town/]],
  [masked({ town: { json_keys: ["a"] } }), masked({ town: { json_keys: ["a.b"] } }), [/^- people town/]],
  [masked({ town: { keep_last: 4 } }), masked({ town: { keep_last: 2 } }), [/^\+ .* a part of short values/]],
  [masked({ town: { keep_last: 4 } }), masked({ town: "redact" }), [/^- people town/]],
  [masked({ photo: { keep_last: 4 } }), masked({ photo: "redact" }), [/^\+ .* where the old mask gave NULL/]],
  [people({ public_columns: ["id", "town"] }), masked({ town: "pseudonym" }), [/^- people town/]],
  [
    people({ public_columns: ["id", "town"], masks: { contact: "pseudonym" } }),
    masked({ town: "pseudonym", contact: "pseudonym" }),
    [/^\+ people town .* other pseudonyms, such as people.contact$/, /^- people town/],
  ],
  [people({ computed: { x: "1" } }), people({ computed: { x: "pay" } }), ["+ people x computed by other SQL"]],
  [people({ computed: { x: "1" } }), people(), ["- people x gone, was computed"]],
  [people({ rows: "pay > 1" }), people({ rows: "true" }), ["+ people may show more rows, as its filter changed"]],
  [following("pay > 1"), following("pay > 0"), [/^\+ notes .* a filter that it follows changed/, /^\+ people/]],
  [following("pay > 1"), following("pay > 1 AND id > 1"), [/^- notes fewer rows/, /^- people fewer rows/]],
  [people({ sealed: true }), people(), [/^\+ people no longer sealed/]],
  [people(), people({}, { notes: { public_columns: [] } }), [/^\+ notes now visible, with no column .*; all rows/]],
  [summary(), summary({ min_group: 4 }), ["+ pay needed 5 people for a figure, now 4"]],
  [summary(), summary({ min_group: 6, measures: {} }), [/^- pay needed 5/, "- pay no longer gives the sum of pay"]],
  [summary(), summary({ by: [] }), ["+ pay was grouped by town, now by nothing"]],
  [summary(), summary({ person: "contact" }), ["+ pay told people apart by id, now by contact"]],
  [summary(), summary({ rows: "id > 1" }), ["+ pay sums up other rows, as its filter is new"]],
  [summary(), summary({ measures: { total: { sum: "id" } } }), [/^\+ pay now gives the sum of id/, /^- pay/]],
  [
    summary({ by: ["x"], computed: { x: "town" } }),
    summary({ by: ["x"], computed: { x: "contact" } }),
    ["+ pay works out x by other SQL"],
  ],
  [lookup(), lookup(FIND), ["+ can now test guesses at people.contact through find"]],
  [lookup(FIND), lookup("SELECT :x"), [/^\+ tests guesses .* with other SQL/]],
  [lookup(FIND), lookup(FIND, { max_lookups_per_hour: 61 }), ["+ max_lookups_per_hour was 60, now 61"]],
  [people(), { ...people(), queries: { ids: { sql: "SELECT id FROM people" } } }, ["~ has the new named query ids"]],
  [people(), { ...people(), limits: { max_rows: 1000, workers: 3 } }, [/^\+ max_rows .* 1,000/, /^~ workers/]],
  [{ ...people(), database: "a.db" }, { ...people(), database: "b.db" }, ["+ reads another database or schema"]],
  [{ ...people(), database: "postgres://u:a@h/d" }, { ...people(), database: "postgres://u:b@h/d" }, []],
  [{ roles: { a: people() } }, { roles: { b: people() } }, ["+ is new, and sees 1 table: people", "- is gone"]],
  [{ ...people(), audit_key_file: "audit.key" }, people(), ["~ audit_key_file is gone"]],
  [signIn(), signIn({}), ["+ an identity provider's users can now sign in", "~ http is new"]],
  [signIn({ roles: { staff: "a" } }), signIn({ roles: { staff: "b" } }), [/^\+ http.jwt.roles changed/]],
  [{ denied_tables: ["notes"] }, { denied_tables: [] }, [/^\+ notes now visible, with id, person_id, sender/]],
])("from %j to %j", async (old, now, expected) => {
  const wanted = expected.map((line) => (line instanceof RegExp ? expect.stringMatching(line) : line));
  expect(await linesOf(writePolicy(old), now)).toEqual(wanted);
});

test("prints gains first, says once what roles share, and exits with 1 only on a gain", async () => {
  const roles = { eu: { extends: "base" }, us: { extends: "base", tables: { people: { masks: { town: "hide" } } } } };
  const old = writePolicy({ ...people({ public_columns: ["id", "born"], rows: "pay > 1" }), roles });
  const now = writePolicy({ ...people({ public_columns: ["id", "town", "pay"], rows: "pay > 0" }), roles });
  const { status, stdout } = await run(["diff", old, "--db", db, "--policy", now]);
  expect([status, stdout.split("\n")]).toEqual([
    1,
    [
      "Gains for the top level, role eu, role us:",
      "+ people: may show more rows, as its filter changed",
      "    was: pay > 1",
      "    now: pay > 0",
      "+ people.pay: was hidden, now public",
      "Gains for the top level, role eu:",
      "+ people.town: was hidden, now public",
      "Losses for the top level, role eu, role us:",
      "- people.born: was public, now hidden",
      expect.stringMatching(/^Not compared: What a migration changed/),
      "",
    ],
  ]);
  expect(readdirSync(dirname(now))).toEqual(["policy.yaml"]);

  const ofOne = await run(["diff", old, "--db", db, "--policy", now, "--role", "us", "--json"]);
  expect(JSON.parse(ofOne.stdout).gains).toEqual([
    { role: "us", table: "people", message: expect.any(String), old_sql: "pay > 1", new_sql: "pay > 0" },
    { role: "us", table: "people", column: "pay", message: "was hidden, now public" },
  ]);
  const narrower = writePolicy(people({ rows: "pay > 1" }));
  const piped = await run(["diff", "-", "--db", db, "--policy", narrower], { input: readFileSync(old) });
  expect(piped).toMatchObject({ status: 0, stdout: expect.stringMatching(/^No gain.\nLosses/) });
});

describe("after a migration", () => {
  const ALL = {
    tables: { people: { public_columns: "all", masks: { contact: "hide" } }, towns: { public_columns: "all" } },
  };

  test("check says how to see what changed, and diff shows it", async () => {
    const [own, policy] = [writeSqlite(DATABASE), writePolicy(ALL)];
    const command = (...args) => run([...args, "--db", own, "--policy", policy]);
    expect((await command("check", "--pin")).stdout).toContain("Keep the output of `check --json`");
    const before = await saved(ALL, own);
    writeSqlite(
      `ALTER TABLE people ADD ward TEXT; ALTER TABLE people ADD password TEXT; ALTER TABLE people DROP born;
       DROP VIEW towns; CREATE VIEW towns AS SELECT id, contact AS place FROM people`,
      own,
    );
    for (const flags of [[], ["--risky"]])
      expect((await command("check", ...flags)).stdout).toContain("run `diff OLD`");
    // Neither the policy of before, nor a file that is saved now, can tell what the migration added.
    writeFileSync(`${policy}.json`, (await command("check", "--json")).stdout);
    for (const old of [policy, `${policy}.json`])
      expect(await linesOf(old, ALL, own)).toEqual([expect.stringMatching(/^\+ its old pin does not fit/)]);
    expect(await linesOf(before, ALL, own)).toEqual([
      "+ people ward new, public",
      "+ towns now reads people.contact",
      "- people born gone, was public",
      "~ people password new, hidden",
    ]);
    expect((await command("diff", before)).stdout).toMatch(/Not compared: The SQL of views.*: towns/);
  });

  test("an old policy may list what the database has lost", async () => {
    const old = people({ public_columns: ["id", "fax"] }, { gone: { public_columns: "all" } });
    expect(await linesOf(writePolicy(old), people({ public_columns: ["id", "town"] }))).toEqual([
      "+ people town was hidden, now public",
      "- people fax no longer in the database",
      "- gone no longer in the database",
    ]);
  });

  test("a masked column that may have been renamed is not taken for one that was public", async () => {
    const rules = (role) => ({ ...people({ public_columns: "all" }), roles: { a: { extends: "base", ...role } } });
    const old = writePolicy(rules({ tables: { PEOPLE: { masks: { old_name: "hide" } } } }));
    expect(await linesOf(old, rules())).toEqual([expect.stringMatching(/^\+ PEOPLE old_name was masked, and is gone/)]);
  });

  test("a role whose old rules cannot be applied counts as a gain", async () => {
    const [old, now] = [summary({ by: ["old_name"] }), summary()].map((policy) => writePolicy(policy));
    const { status, stdout, stderr } = await run(["diff", old, "--db", db, "--policy", now]);
    expect([status, stdout]).toEqual([1, expect.stringContaining("the old policy does not fit")]);
    expect(stderr).toMatch(/old_name.*check --json/);
  });

  const table = (rule) => ({ tables: { t: { public_columns: ["id"], ...rule } } });
  const generated = (from) => `CREATE TABLE t (id INTEGER PRIMARY KEY, a, b, g AS (${from}))`;
  const view = (select) => `CREATE TABLE u (id, a, b); CREATE VIEW t AS ${select}`;
  const acl = (column) => `CREATE TABLE t (id, k); CREATE TABLE acl (${column})`;
  const allowed = (from) => `${acl("k")}; CREATE VIEW allowed AS SELECT k FROM ${from}`;
  test.each([
    [table(), view("SELECT id FROM u WHERE a"), view("SELECT id FROM u"), /no longer reads u.a/],
    [table({ rows: "k IN (SELECT k FROM acl)" }), acl("k"), acl("renamed"), /rules read acl.k,/],
    [table({ rows: "k IN (SELECT k FROM allowed)" }), allowed("acl"), allowed("t"), /rules read allowed,/],
    [table({ computed: { x: "upper(g)" } }), generated("a"), generated("b"), /rules read t.g,/],
    [{ summaries: { s: { from: "t", by: ["g"] } } }, generated("a"), generated("b"), /rules read t.g,/],
    [table({ public_columns: ["g"] }), generated("a"), generated("b"), /now generated from b/],
    [table({ masks: { a: "scrub" } }), "CREATE TABLE t (id, a BLOB)", "CREATE TABLE t (id, a TEXT)", /may show more/],
  ])("%j gains from %s to %s", async (policy, before, after, cause) => {
    const lines = await linesOf(await saved(policy, writeSqlite(before)), policy, writeSqlite(after));
    expect(lines.filter((line) => line.startsWith("+"))).toEqual([expect.stringMatching(cause)]);
  });
});

test("takes what the first release saved, and counts SQL that it left out as a gain", async () => {
  const column = (name, shows, rule) => ({ name, type: rule === "computed" ? "ANY" : "INTEGER", shows, rule });
  const columns = [column("id", "public", "public_columns"), column("person_id", "hide", "not listed")];
  const table = { name: "notes", rows: "id > 1", columns: [...columns, column("x", "public", "computed")] };
  const role = { role: null, fingerprint: "0".repeat(64), pin: null, drifted: false, tables: [table] };
  const roles = [{ ...role, denied_tables: [], queries: [], variables: [], warnings: [] }];
  const old = writePolicy({ drifted: false, lost: [], roles, warnings: [], advice: [] });
  const now = { tables: { notes: { public_columns: ["id"], rows: "id > 1", computed: { x: "1" } } } };
  expect(await linesOf(old, now)).toEqual([
    "+ notes x computed by SQL that the old file does not record",
    "~ notes sender new, hidden",
  ]);
});

test("a saved file reads the same with a BOM and CRLF, and any other gets a message that names the cause", async () => {
  const [file, policy] = [await saved(people()), writePolicy(people())];
  const text = readFileSync(file, "utf8");
  const risky = (await run(["check", "--db", db, "--policy", policy, "--json", "--risky"])).stdout;
  for (const [content, status, message] of [
    [`\uFEFF${text.replaceAll("\n", "\r\n")}`, 0, "No change."],
    [Buffer.from(`\uFEFF${text}`, "utf16le"), 2, "not UTF-8"],
    [text.slice(0, 300), 2, "not valid JSON"],
    [risky, 2, "without --risky"],
    ["", 2, "empty"],
  ]) {
    writeFileSync(file, content);
    const result = await run(["diff", file, "--db", db, "--policy", policy]);
    expect([result.status, result.stdout + result.stderr]).toEqual([status, expect.stringContaining(message)]);
  }
});

describePostgres("on PostgreSQL", () => {
  test("a new column that a computed one takes in with the whole row is a gain", async () => {
    const url = await writePostgres("CREATE TABLE t (id int)");
    const policy = { tables: { t: { computed: { whole: "to_jsonb(t)" } } } };
    const before = await saved(policy, url);
    await runSql(url, "ALTER TABLE t ADD ward text");
    expect(await linesOf(before, policy, url)).toEqual([
      "+ t its rules read t.ward, which the database has changed",
      "~ t ward new, hidden",
    ]);
  });

  test("functions, extensions and a redefined view are gains", async () => {
    const url = await writePostgres(`${DATABASE.replace("BLOB", "bytea")} CREATE EXTENSION pg_trgm;
      CREATE FUNCTION pay_of(int) RETURNS int LANGUAGE sql AS 'SELECT pay FROM people WHERE id = $1'`);
    const policy = { tables: { towns: { public_columns: "all" } } };
    const before = await saved(policy, url);
    expect(await linesOf(before, policy, url)).toEqual([]);
    await runSql(url, "CREATE OR REPLACE VIEW towns AS SELECT id, contact AS place FROM people");
    expect(await linesOf(before, { ...policy, functions: ["pay_of"], extensions: ["pg_trgm"] }, url)).toEqual([
      "+ towns now reads people.contact",
      "+ may now call the function pay_of",
      "+ may now use the extension pg_trgm",
    ]);
  });
});
