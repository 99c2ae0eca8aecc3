import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { run } from "../../support/command.ts";
import { writePolicy, writeSqlite } from "../../support/files.ts";
import { KEY } from "../../support/gateway.ts";
import {
  asRole,
  describePostgres,
  needPostgis,
  PASSWORD,
  runSql,
  sharedPostgres,
  startPostgres,
  writePostgres,
} from "../../support/postgres.ts";
import { ALL, CLINIC, ID, SOUND, VARIABLES } from "./clinic.ts";

describePostgres("prove on PostgreSQL", () => {
  let cluster;
  let replica;
  let db;
  let scratch;
  beforeAll(async () => {
    cluster = await sharedPostgres();
    db = await writePostgres(
      `${CLINIC}; CREATE ROLE maker LOGIN CREATEDB PASSWORD 'maker'; CREATE ROLE reader LOGIN PASSWORD 'reader'`,
    );
    scratch = asRole(cluster.urlOf("postgres"), "maker");
    const leaky = writePolicy({ tables: { ...SOUND, best: ALL } });
    const { stdout } = await run(["check", "--db", db, "--policy", leaky]);
    await runSql(
      db,
      stdout
        .match(/GRANT .*;/g)
        .join("")
        .replaceAll("private_db_mcp", "reader"),
    );
    replica = await startPostgres({ primary: cluster });
  });
  const asReader = () => asRole(replica.urlOf("db1"), "reader");

  async function command(policy, flags, { logged = [], env } = {}) {
    const file = writePolicy(policy);
    const call = { timestamp: "2026-01-01T00:00:00.000Z", tool: "execute_safe_query", decision: "allowed" };
    writeFileSync(
      join(dirname(file), "audit.log"),
      logged.map((sql) => `${JSON.stringify({ ...call, sql })}\n`).join(""),
    );
    const result = await run(["prove", "--policy", file, ...VARIABLES, ...flags], {
      env: { MCP_PSEUDONYM_KEY: KEY, ...env },
    });
    expect(await runSql(db, "SELECT datname FROM pg_database WHERE datname LIKE 'private%'")).toEqual([]);
    expect(result.stdout + result.stderr).not.toMatch(new RegExp(`${PASSWORD}|secret\\d`));
    return result;
  }

  async function prove(policy, flags = [], options = {}) {
    const { status, stdout, stderr } = await command(
      policy,
      ["--db", db, "--scratch", scratch, "--json", ...flags],
      options,
    );
    expect(stdout, stderr).not.toBe("");
    return { status, ...JSON.parse(stdout) };
  }

  test("a sound policy passes, with every probe run and every hidden column scrambled", async () => {
    const logged = ["SELECT id FROM drugs WHERE words @@ 'pill'", "SELECT id FROM visits WHERE fee > $1"];
    const proof = await prove({ tables: SOUND }, [], { logged });
    expect(proof).toMatchObject({
      status: 0,
      differences: [],
      failed_probes: [],
      not_rebuilt: [],
      cut_tables: [],
      made_up: [],
    });
    const hidden = [
      "email",
      "born",
      "income",
      "phone",
      "profile",
      "mood",
      "tags",
      "extras",
      "bed",
      "token",
      "photo",
      "is_vip",
      'odd "name"',
    ];
    expect(proof.scrambled).toEqual(
      expect.arrayContaining([
        ...hidden.map((column) => `patients.${column}`),
        ...["hidden rows of visits", "Back office.staff.gender", "private_notes.body", "hidden rows of cards"],
      ]),
    );
    expect(proof.untouched).toContain("logins.region (a filter, a computed column or a listed view reads it)");
    expect(proof.probes).toBeGreaterThan(300);
    expect(readFileSync(cluster.log, "utf8")).not.toMatch(/secret\d/);
  });

  test("a look-up is compared with a value that matches", async () => {
    const parameters = { a: { pseudonym_of: "patients.email" } };
    const found = "FROM patients JOIN contacts USING (id) WHERE email = :a";
    const queries = {
      leaky: { sql: `SELECT contact ${found}`, parameters },
      sound: { sql: `SELECT id ${found}`, parameters },
    };
    const tables = { patients: { ...ID, masks: { email: { pseudonym: "folded" } } }, contacts: ALL };
    const { differences, untouched } = await prove({ tables, queries, limits: { max_lookups_per_hour: 1 } });
    expect(differences).toContain(queries.leaky.sql);
    expect(differences).not.toContain(queries.sound.sql);
    expect(untouched.join()).not.toContain("named query");
  });

  test("each leak fails, and nothing else does", async () => {
    const leaks = { contacts: ALL, whos: ALL, visit_count: ALL, last_card: ALL, best: ALL, payroll: ALL };
    const patients = { public_columns: ["id", "region"] };
    const tables = { patients, visits: SOUND.visits, scores: ID, "Back office.staff": ID, ...leaks };
    const { status, differences } = await prove({ tables, denied_tables: ["cards"] });
    const leaking = differences.flatMap((sql) => /^SELECT \* FROM "[^"]+"\."(\w+)"$/.exec(sql)?.[1] ?? []);
    expect([status, leaking.toSorted()]).toEqual([1, Object.keys(leaks).toSorted()]);
  });

  test("a second round finds the leak of a value behind a pseudonym", async () => {
    const url =
      await writePostgres(`CREATE TABLE users (id int PRIMARY KEY); INSERT INTO users SELECT generate_series(1, 9);
      CREATE TABLE posts (author int REFERENCES users); INSERT INTO posts VALUES (1), (1), (7);
      CREATE VIEW newest AS SELECT max(id) AS id FROM users;
      CREATE VIEW written AS SELECT count(*) AS n FROM users JOIN posts ON author = id`);
    const tables = {
      users: { masks: { id: "pseudonym" } },
      posts: { masks: { author: "pseudonym" } },
      newest: ALL,
      written: ALL,
    };
    const { differences } = await prove({ tables }, ["--db", url]);
    expect(differences).toContain('SELECT * FROM "public"."newest"');
    expect(differences.filter((sql) => !sql.includes("newest"))).toEqual([]);
  });

  test("on a replica, as the role that check recommends, it makes up what it cannot read", async () => {
    const { patients, roster, "Back office.staff": staff, notes } = SOUND;
    const proof = await prove({ tables: { patients, roster, "Back office.staff": staff, notes } }, [
      "--db",
      asReader(),
    ]);
    expect(proof).toMatchObject({ status: 0, failed_probes: [], not_rebuilt: [] });
    const unreadable = ["patients.mood", "patients.extras", "patients.bed", "Back office.staff.gender"];
    expect(proof.made_up).toEqual(expect.arrayContaining([...unreadable, "all rows of cards"]));
    expect(proof.scrambled).toEqual(expect.arrayContaining(unreadable));
  });

  test("a leak of made-up values fails too", async () => {
    expect(await prove({ tables: { scores: ID, best: ALL } }, ["--db", asReader()])).toMatchObject({ verdict: "fail" });
  });

  test("a sample has both kinds of row, and a view that it empties does not pass", async () => {
    const url = await writePostgres(`
      CREATE TABLE orders AS SELECT i AS id, CASE WHEN i > 990 THEN 'north' ELSE 'south' END AS region FROM generate_series(1, 1000) i;
      CREATE TABLE members AS SELECT i AS id, CASE i WHEN 900 THEN 'ann' END AS login FROM generate_series(1, 1000) i;
      CREATE TABLE desks AS SELECT i AS id FROM generate_series(1, 1000) i;
      CREATE VIEW late AS SELECT id FROM members WHERE id > 990`);
    const tables = {
      orders: { ...ALL, rows: "region = :region" },
      desks: { ...ALL, rows: "id IN (SELECT id FROM members WHERE login = :user)" },
      late: ALL,
    };
    expect(await prove({ tables }, ["--db", url, "--sample-rows", "9"])).toMatchObject({
      verdict: "inconclusive",
      cut_tables: ["desks", "members", "orders"],
      removed_rows: 6,
      unread: ["late.id"],
      untouched: expect.arrayContaining(["visible rows of late (the sample has none)"]),
    });
  });

  test("what leads to another server is not rebuilt, and does not pass", async () => {
    const url = await writePostgres(`CREATE EXTENSION dblink; CREATE EXTENSION postgres_fdw;
      CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '${cluster.port}');
      CREATE FOREIGN TABLE abroad (id int) SERVER far;
      CREATE VIEW linked AS SELECT * FROM dblink('far', 'SELECT 1') AS t (id int);
      CREATE VIEW above AS SELECT id FROM linked;
      CREATE TABLE people (id int, pay int); INSERT INTO people VALUES (1, 2);
      CREATE MATERIALIZED VIEW stamped AS SELECT now() AS at`);
    const tables = { people: ID, abroad: ALL, above: ALL, stamped: ALL };
    const proof = await prove({ tables }, ["--db", url, "--scratch", url]);
    expect(proof).toMatchObject({
      verdict: "inconclusive",
      differences: [],
      unread: ["above.id", "abroad.id", "stamped.at"],
    });
    expect(proof.not_rebuilt.map((line) => line.split(" (")[0]).toSorted()).toEqual([
      "the extension dblink",
      "the extension postgres_fdw",
      "the foreign table abroad",
      "the view public.linked",
    ]);
  });

  test("a policy that lists a function which was not rebuilt does not pass", async () => {
    const url = await writePostgres("CREATE EXTENSION dblink; CREATE TABLE people AS SELECT 1 AS id, 2 AS pay");
    const proof = await prove({ tables: { people: ID }, functions: ["dblink"] }, ["--db", url]);
    expect(proof).toMatchObject({ verdict: "inconclusive", compared: 0, unread: ["people.id", "people.pay"] });
  });

  test("the policy's schema, row security and the session's settings carry over", async () => {
    const url = await writePostgres(`CREATE SCHEMA app; GRANT USAGE ON SCHEMA app TO reader;
      CREATE TABLE app.docs AS SELECT i AS id, i % 2 AS tenant, 'text ' || i AS body FROM generate_series(1, 20) i;
      GRANT SELECT ON app.docs TO reader; ALTER TABLE app.docs ENABLE ROW LEVEL SECURITY;
      CREATE POLICY few ON app.docs USING (id <= 6); ALTER ROLE reader SET app.tenant = 1`);
    const docs = { ...ID, rows: "tenant = current_setting('app.tenant')::int" };
    expect(await prove({ schema: "app", tables: { docs } }, ["--db", asRole(url, "reader")])).toMatchObject({
      status: 0,
      removed_rows: 1,
      untouched: expect.arrayContaining(["rows of docs that row security withholds (they cannot be read)"]),
    });
  });

  test("PostGIS needs a scratch role that may install it", async (context) => {
    await needPostgis(context);
    const url =
      await writePostgres(`CREATE EXTENSION postgis; CREATE TABLE sites (id int, place geometry(Point, 4326), home geography);
      INSERT INTO sites SELECT i, ST_Point(i, 2), ST_Point(i, 3) FROM generate_series(1, 9) i`);
    const policy = { tables: { sites: { public_columns: ["id", "place"] } } };
    expect(await prove(policy, ["--db", url, "--scratch", url])).toMatchObject({
      status: 0,
      scrambled: ["sites.home"],
    });
    expect(await prove(policy, ["--db", url])).toMatchObject({ verdict: "inconclusive", unread: ["sites.place"] });
  });

  test.each([
    ["no scratch server", () => ["--db", db], "Pass --scratch URL"],
    ["a role without CREATEDB", () => ["--db", db, "--scratch", asRole(db, "reader")], 'ALTER ROLE "reader" CREATEDB'],
    ["a replica", () => ["--db", db, "--scratch", replica.urlOf("postgres")], "is a read replica"],
    ["a file", () => ["--db", db, "--scratch", "twins.db"], "must be a URL"],
    ["a sample of no rows", () => ["--db", db, "--scratch", db, "--sample-rows", "0"], "whole number"],
    [
      "a scratch server for SQLite",
      () => ["--db", writeSqlite("CREATE TABLE notes (id)"), "--scratch", db],
      "for PostgreSQL",
    ],
  ])("it refuses %s", async (_, flags, message) => {
    const { status, stderr } = await command({ tables: { notes: ID } }, flags());
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
  });

  test("the served database's password goes to no other server", async () => {
    // The replica would take that password.
    const flags = [
      "--db",
      cluster.urlOf("db1", "postgres", ""),
      "--scratch",
      replica.urlOf("postgres", "postgres", ""),
    ];
    const { stderr } = await command({ tables: { notes: ID } }, [...flags, "--password-command", `echo ${PASSWORD}`], {
      env: { PGPASSWORD: PASSWORD },
    });
    expect(stderr).toContain("Cannot connect to the scratch server");
    expect(stderr).toContain("neither its URL nor .pgpass has one");
  });
});
