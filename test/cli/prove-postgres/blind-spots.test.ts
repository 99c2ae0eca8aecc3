import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { run } from "../../support/command.ts";
import { writePolicy, writeSqlite } from "../../support/files.ts";
import { KEY } from "../../support/gateway.ts";
import { describePostgres, writePostgres } from "../../support/postgres.ts";
import { ALL, ID } from "./clinic.ts";

const rows = Array.from({ length: 12 }, (_, i) => `(${i}, '${"ns"[i % 2]}', 'user${i}@ex.org', '2020-01-01')`);
const PEOPLE = `CREATE TABLE people (id int PRIMARY KEY, region text, email text, day date); INSERT INTO people VALUES ${rows}`;
const people = { public_columns: ["id", "region", "day"], masks: { email: "email_domain" } };

async function prove(databaseFlags, sql, policy, logged = []) {
  const file = writePolicy(policy);
  const call = { timestamp: "2026-01-01T00:00:00.000Z", tool: "execute_safe_query", decision: "allowed" };
  writeFileSync(
    join(dirname(file), "audit.log"),
    logged.map((sql) => `${JSON.stringify({ ...call, sql })}\n`).join(""),
  );
  const flags = await databaseFlags(`${PEOPLE}; ${sql}`);
  const { stdout, stderr } = await run(["prove", ...flags, "--policy", file, "--json"], {
    env: { MCP_PSEUDONYM_KEY: KEY },
  });
  expect(stdout, stderr).not.toBe("");
  return JSON.parse(stdout);
}
const onSqlite = (sql) => ["--db", writeSqlite(sql)];
const onPostgres = (sql) => writePostgres(sql).then((url) => ["--db", url, "--scratch", url]);
const placesOf = ({ untouched }) => untouched.map((line) => line.split(" (")[0]);

function onEitherEngine(engine) {
  test("a view of hidden rows that a filter relies on does not pass", async () => {
    const sql = `CREATE TABLE orders AS SELECT id FROM people; CREATE VIEW everyone AS SELECT id, region FROM people;
      CREATE VIEW total AS SELECT count(*) AS n FROM people; CREATE VIEW dated AS SELECT count(day) AS n FROM people`;
    const orders = { ...ALL, rows: "id IN (SELECT id FROM people WHERE region = 'n')" };
    const tables = { people: { ...people, rows: "region = 'n'" }, orders, everyone: ALL, total: ALL, dated: ALL };
    const proof = await prove(engine, sql, { tables });
    expect(proof).toMatchObject({ verdict: "inconclusive", meaning: expect.stringContaining("everyone") });
    expect(proof.unread.toSorted()).toEqual(["dated.n", "everyone.id", "everyone.region", "total.n"]);
    expect(placesOf(proof)).toContain("people.region in hidden rows");
  });

  test("a view of a masked column that a computed one relies on does not pass", async () => {
    const computed = { twice: "(SELECT count(p.id) FROM people p WHERE p.email = people.email)" };
    const tables = { people: { ...people, public_columns: ["id"], computed }, emails: ALL };
    const proof = await prove(engine, "CREATE VIEW emails AS SELECT email FROM people", { tables });
    expect(proof).toMatchObject({ verdict: "inconclusive", unread: ["emails.email"] });
    expect(proof.untouched).toContainEqual(expect.stringMatching(/^people.email .*computed column/));
  });

  test("a view of a masked key that via follows does not pass", async () => {
    const sql = `CREATE TABLE visits (id int, person int REFERENCES people); INSERT INTO visits VALUES (1, 0), (2, 1);
      CREATE VIEW first_visit AS SELECT person FROM visits WHERE id = 1`;
    const tables = { people: { ...people, rows: "id = 0" }, visits: { ...ID, rows: { via: "person" } } };
    expect(await prove(engine, sql, { tables })).toMatchObject({ verdict: "pass" });
    const proof = await prove(engine, sql, { tables: { ...tables, first_visit: ALL } });
    expect(proof).toMatchObject({ verdict: "inconclusive", unread: ["first_visit.person"] });
  });

  test.each(["hide", "pseudonym"])("nor does it where only some keys can change, under %s", async (mask) => {
    const sql = `CREATE TABLE owners (id int PRIMARY KEY, org int); CREATE TABLE visits (id int, owner int REFERENCES owners);
      INSERT INTO owners VALUES ${Array.from({ length: 100 }, (_, i) => `(${i + 1}, ${1 + ((i + 1) % 4)})`)};
      INSERT INTO visits VALUES ${Array.from({ length: 300 }, (_, i) => `(${i + 1}, ${i < 200 ? 8 : 1 + ((i * 7) % 100)})`)};
      CREATE VIEW first_visit AS SELECT owner FROM visits WHERE id = 1`;
    const owners = { public_columns: ["org"], masks: { id: mask }, rows: "org = 1" };
    const tables = { owners, visits: { ...ID, masks: { owner: mask }, rows: { via: "owner" } }, first_visit: ALL };
    expect(["inconclusive", "fail"]).toContain((await prove(engine, sql, { tables })).verdict);
  });

  test("a view of a masked value's length fails", async () => {
    const masks = { a: "email_domain", b: { keep_first: 2 }, c: { keep_last: 2 }, d: "pseudonym", e: "hide" };
    const names = Object.keys(masks);
    const sql = `CREATE TABLE texts AS SELECT ${names.map((name) => `email AS ${name}`)} FROM people;
      CREATE VIEW lengths AS SELECT ${names.map((name) => `length(${name}) AS ${name}`)} FROM texts`;
    const { differences } = await prove(engine, sql, { tables: { texts: { masks }, lengths: ALL } });
    const leaking = differences.flatMap((each) => /^SELECT .(\w). FROM \S*lengths.$/.exec(each)?.[1] ?? []);
    expect([...new Set(leaking)].toSorted()).toEqual(names);
  });

  test("a view that joins on redacted text still passes", async () => {
    const sql = `CREATE TABLE codes (code text PRIMARY KEY); INSERT INTO codes VALUES ('abcde'), ('fghij');
      CREATE TABLE uses (code varchar(5)); INSERT INTO uses VALUES ('abcde');
      CREATE VIEW used AS SELECT count(*) AS n FROM codes JOIN uses ON uses.code = codes.code`;
    const redacted = { masks: { code: "redact" } };
    expect(await prove(engine, sql, { tables: { codes: redacted, uses: redacted, used: ALL } })).toMatchObject({
      verdict: "pass",
    });
  });

  test.each(["hide", "redact"])("a view of a field in JSON text under %s fails", async (mask) => {
    const field = engine === onSqlite ? "body ->> 'ssn'" : "body::json ->> 'ssn'";
    const sql = `CREATE TABLE forms (body text); INSERT INTO forms VALUES ('{"ssn": "123"}');
      CREATE VIEW numbers AS SELECT ${field} AS n FROM forms`;
    const proof = await prove(engine, sql, { tables: { forms: { masks: { body: mask } }, numbers: ALL } });
    expect(proof.verdict).toBe("fail");
  });

  test("a view that would leak only other values than the twins hold is named", async () => {
    const sql = "CREATE VIEW watched AS SELECT id, email = 'ann@ex.org' AS is_ann FROM people";
    const proof = await prove(engine, sql, { tables: { people, watched: ALL } });
    expect(proof.untouched).toEqual([expect.stringMatching(/^the view watched on other values .*masked people.email/)]);
  });

  test("a view without rows is named", async () => {
    const sql = "CREATE VIEW nobody AS SELECT email FROM people WHERE id < 0";
    expect(placesOf(await prove(engine, sql, { tables: { people, nobody: ALL } }))).toContain("the view nobody");
  });

  test("a policy of views alone is told why nothing was scrambled", async () => {
    const proof = await prove(engine, "CREATE VIEW shown AS SELECT * FROM people", { tables: { shown: people } });
    expect(proof).toMatchObject({ verdict: "inconclusive", meaning: expect.stringContaining("List those tables") });
    expect(placesOf(proof)).toContain("the masks and filter of shown");
  });
}

describe("what prove could miss on SQLite", () => {
  onEitherEngine(onSqlite);

  test.each([
    ["", "'abc'"],
    ["STRING", "'abc'"],
    ["BLOB", "x'aabb'"],
    ["TEXT", "'[1,2]'"],
  ])("a view of the length of a column of type '%s' that holds %s fails", async (type, value) => {
    const sql = `CREATE TABLE kept (id int, body ${type}); INSERT INTO kept VALUES (1, ${value});
      CREATE VIEW lengths AS SELECT length(body) AS n FROM kept`;
    expect(await prove(onSqlite, sql, { tables: { kept: ID, lengths: ALL } })).toMatchObject({ verdict: "fail" });
  });
});

describePostgres("what prove could miss on PostgreSQL", () => {
  onEitherEngine(onPostgres);

  test("listed functions are called, or named", async () => {
    const sql = `CREATE FUNCTION email_of(int) RETURNS text LANGUAGE sql STABLE AS 'SELECT email FROM people WHERE id = $1';
      CREATE FUNCTION first_in(text) RETURNS text LANGUAGE sql STABLE AS 'SELECT min(email) FROM people WHERE region = $1';
      CREATE FUNCTION twice(int) RETURNS int LANGUAGE sql AS 'SELECT 2 * $1';
      CREATE FUNCTION odd(point) RETURNS int LANGUAGE sql AS 'SELECT 1'`;
    const proof = await prove(onPostgres, sql, {
      tables: { people },
      functions: ["email_of", "first_in", "twice", "odd"],
    });
    const leaking = proof.differences.map((each) => /email_of|first_in|twice/.exec(each)?.[0]);
    expect(new Set(leaking)).toEqual(new Set(["email_of", "first_in"]));
    expect(placesOf(proof).toSorted()).toEqual([
      "the function public.email_of(integer) on other values",
      "the function public.first_in(text) on other values",
      "the function public.odd(point)",
    ]);
  });

  test("a function's defaults are overridden, and it is asked for a hidden value", async () => {
    const sql = `CREATE FUNCTION shown(int, raw bool DEFAULT false) RETURNS text LANGUAGE sql STABLE
        AS 'SELECT CASE WHEN raw THEN email END FROM people WHERE id = $1';
      CREATE FUNCTION is_known(text) RETURNS bool LANGUAGE sql STABLE AS 'SELECT $1 IN (SELECT email FROM people)'`;
    const { differences } = await prove(onPostgres, sql, { tables: { people: ID }, functions: ["shown", "is_known"] });
    expect(new Set(differences.map((each) => /shown|is_known/.exec(each)?.[0]))).toEqual(
      new Set(["shown", "is_known"]),
    );
  });

  test("a listed function of hidden rows that a filter relies on does not pass", async () => {
    const sql = `CREATE TABLE orders AS SELECT id FROM people;
      CREATE FUNCTION region_of(int) RETURNS text LANGUAGE sql STABLE AS 'SELECT region FROM people WHERE id = $1'`;
    const tables = { people: { ...people, rows: "region = 'n'" }, orders: { ...ALL, rows: "region_of(id) = 'n'" } };
    expect(await prove(onPostgres, sql, { tables })).toMatchObject({ verdict: "pass" });
    expect(await prove(onPostgres, sql, { tables, functions: ["region_of"] })).toMatchObject({
      verdict: "inconclusive",
      unread: ["region_of()"],
    });
  });

  test("a leakproof function is rebuilt, and one that sets a setting of the owner's is named", async () => {
    const sql = `CREATE FUNCTION next_of(int) RETURNS int LANGUAGE sql IMMUTABLE STRICT LEAKPROOF AS 'SELECT $1 + 1';
      CREATE FUNCTION mode() RETURNS int LANGUAGE sql SET app.mode = 'r' AS 'SELECT 1';
      CREATE VIEW nexts AS SELECT next_of(id) AS n FROM people; CREATE VIEW modes AS SELECT public.mode() AS n`;
    const proof = await prove(onPostgres, sql, { tables: { people, nexts: ALL, modes: ALL } });
    expect(proof).toMatchObject({ verdict: "inconclusive", unread: ["modes.n"] });
    expect(proof.not_rebuilt).toContainEqual(expect.stringMatching(/mode.*app.mode/));
    expect(placesOf(proof)).not.toContain("the view modes");
  });

  test("parameters get values that fit, and a named query that cannot run is named", async () => {
    const queries = {
      mixed: {
        sql: "SELECT id FROM people WHERE region > :region AND day > :day AND id > :id AND :flag",
        parameters: { region: "string", day: "string", id: "integer", flag: "boolean" },
      },
      dates: {
        sql: "SELECT id FROM people WHERE day BETWEEN :a AND :b OR day BETWEEN :c AND :d",
        parameters: { a: "string", b: "string", c: "string", d: "string" },
      },
      broken: { sql: "SELECT id / (id - id) FROM people WHERE id > :id", parameters: { id: "integer" } },
    };
    const logged = ["SELECT id FROM people WHERE region = $1", "SELECT id FROM people WHERE day > $1 AND id > $2"];
    const before = await prove(onPostgres, "", { tables: { people: ID } });
    const proof = await prove(onPostgres, "", { tables: { people }, queries }, logged);
    expect([proof.failed - before.failed, placesOf(proof)]).toEqual([1, ["the named query broken"]]);
  });

  test("a view of the catalog and a materialised view are named", async () => {
    const sql = `CREATE VIEW sizes AS SELECT relnatts FROM pg_class WHERE relname = 'people';
      CREATE MATERIALIZED VIEW ids AS SELECT id FROM people`;
    const proof = await prove(onPostgres, sql, { tables: { people, sizes: ALL, ids: ALL } });
    expect([proof.verdict, placesOf(proof).toSorted()]).toEqual([
      "pass",
      ["the sources of sizes", "what ids holds today"],
    ]);
  });
});
