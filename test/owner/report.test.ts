import { appendFileSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { sqliteDialect } from "../../src/engines/sqlite/dialect.ts";
import { Scrubber } from "../../src/owner/report/scrubber.ts";
import { Timeline } from "../../src/owner/report/timeline.ts";
import { connect, run } from "../support/command.ts";
import { writePolicy, writeSqlite } from "../support/files.ts";
import { report, SINGLING_OUT, TOWNS, townsPolicy } from "../support/report.ts";
import { SHOP, SHOP_POLICY } from "../support/shop.ts";

describe("a shop with two roles and a log", async () => {
  const db = writeSqlite(`${SHOP} UPDATE customers SET city = 'PERSONAL ' || id, name = 'PERSONAL';`);
  const support = {
    public_columns: ["id", "name"],
    masks: { email: "email_domain", status: { constant: "PERSONAL" } },
    computed: { is_local: "city = 'PERSONAL 1'" },
    rows: "city <> 'PERSONAL 2' AND id > :lowest",
    description: "Such as PERSONAL",
  };
  const policy = writePolicy({ ...SHOP_POLICY, database: db, roles: { support: { tables: { customers: support } } } });
  const { client, call } = await connect(["--policy", policy]);
  for (const query of [
    "SELECT * FROM customers WHERE city = 'PERSONAL 1'",
    "SELECT id FROM cards WHERE number = 'PERSONAL'",
    'DELETE FROM orders WHERE total = "PERSONAL" -- PERSONAL',
    "SELECT PERSONAL FROM orders",
  ]) {
    await call("execute_safe_query", { query });
  }
  await call("PERSONAL", {}).catch(() => {});
  await client.close();
  const signIn = { tool: "sign_in", decision: "denied", reason: "HTTP 401 to PERSONAL", subject: "PERSONAL" };
  const log = join(dirname(policy), "audit.log");
  appendFileSync(log, `${JSON.stringify({ timestamp: new Date().toISOString(), ...signIn })}\n{"timest`);
  const { page, texts, rows } = await report(policy);

  test("the page holds no value, be it stored, typed into a query or written in the policy", () => {
    expect(readFileSync(log, "utf8")).toContain("PERSONAL");
    expect(page.replaceAll("unlisted_SECRET", "")).not.toMatch(/PERSONAL|SECRET/);
  });

  test("each role has its exposure, its warnings and the tables that it does not see", () => {
    expect(rows("#role-0 .exposure")).toEqual([
      ["customers", "id name sensitive name, allowed city status", "", "email"],
      ["orders", "id customer_id total", "", ""],
    ]);
    expect(rows("#role-1 .exposure")).toEqual([
      [
        "customersrows where city <> ? AND id > :lowest",
        "id is_local = city = ?",
        "email email_domain",
        "name sensitive name city status constant",
      ],
    ]);
    expect(texts(".findings li li")).toContainEqual(expect.stringContaining("customers.name is NULL"));
    expect(texts("#role-0 p").join()).toMatch(/off limits: cards,Invisible to the assistant: unlisted_SECRET/);
  });

  test("the diagram tells the three kinds of column apart, and draws the foreign key", () => {
    const marked = ["public", "masked", "hidden"].map((kind) => texts(`#role-1 .diagram .${kind} > text:not(.note)`));
    expect(marked).toEqual([["id", "is_local"], ["email"], ["name", "city", "status"]]);
    expect(texts("#role-0 .diagram .link")).toHaveLength(1);
  });

  test("calls are counted and charted, with the latest refusals first", () => {
    expect(texts("#calls .tiles li")).toEqual(["1 allowed", "3 refused", "2 failed", "1 row returned"]);
    expect(texts("#calls .chart .allowed")).toEqual(["1 allowed"]);
    expect(rows(".refusals").map((cells) => cells.slice(2))).toEqual([
      ["sign_in", "Turned away by the HTTP server."],
      ["DELETE FROM orders WHERE total = ?", "Only a read-only SELECT is allowed."],
      ["SELECT id FROM cards WHERE number = ?", `Table "cards" is restricted by the owner's policy.`],
    ]);
    expect(texts("#calls p").at(-1)).toContain("line 7 is not a whole audit entry");
    expect(texts(".findings .medium h3")).toContain("The audit log has lines that cannot be read");
  });

  test("--role keeps to that role and its calls", async () => {
    const { texts } = await report(policy, "--role", "support");
    expect([texts("#roles article > div h3"), texts("#calls p")[0]]).toEqual([["support"], "No call has been logged."]);
    expect(texts("#unchecked li")).toContain("The policy's other roles, and their calls.");
  });

  test.each([db, policy, log])("--out does not overwrite a file of another kind (%#)", async (file) => {
    const before = readFileSync(file);
    expect((await run(["report", "--policy", policy, "--out", file])).status).toBe(2);
    expect(readFileSync(file)).toEqual(before);
  });
});

test("the warnings are those of `check`: a missing key and drift too", async () => {
  const tables = { customers: { public_columns: ["id", "name"], masks: { email: "pseudonym" } } };
  const policy = writePolicy({ database: writeSqlite(SHOP), tables, fingerprint: "a".repeat(64) });
  const { texts, page } = await report(policy);
  const expected = [/differs from what was approved/, /there is no pseudonym key/, /customers.name is NULL/];
  expect(texts(".findings > li")).toEqual(
    expect.arrayContaining(expected.map((pattern) => expect.stringMatching(pattern))),
  );
  expect((await run(["check", "--policy", policy])).stdout.match(/^(Warning|Drift):/gm)).toHaveLength(3);
  expect(page).not.toContain(dirname(policy));
});

describe("columns that single people out", () => {
  const db = writeSqlite(TOWNS);
  const findings = ({ rows }, section = "") => rows(`${section} .singled-out`).map((cells) => cells.slice(1, 3));
  let shared;

  test.each(SINGLING_OUT.map((row, at) => [...row, at]))("are counted under %s", async (_, __, expected, at) => {
    const roles = Object.fromEntries(SINGLING_OUT.map(([name, customer]) => [name, townsPolicy(customer)]));
    shared ??= await report(writePolicy({ roles }), "--db", db);
    expect(findings(shared, `#role-${at}`)).toEqual(expected);
    expect(shared.texts(`#role-${at}`)[0]).not.toMatch(/SECRET|Counting failed/);
  });

  test("are followed through pseudonyms, without the key", async () => {
    const site = { public_columns: ["city_id"], masks: { id: "pseudonym" } };
    const policy = writePolicy(townsPolicy({ masks: { site_id: "pseudonym" } }, { site }));
    expect(findings(await report(policy, "--db", db))).toEqual([["city.label through site_id → city_id", "20 of 100"]]);
  });

  test("are followed through a key of two columns, under the open form", async () => {
    const db = writeSqlite(`
      CREATE TABLE desk (floor INTEGER, seat INTEGER, label TEXT, PRIMARY KEY (floor, seat));
      CREATE TABLE employees (floor INTEGER, seat INTEGER, badge TEXT, FOREIGN KEY (floor, seat) REFERENCES desk);
      INSERT INTO desk VALUES (1, 1, 'a'), (1, 2, 'b'), (2, 1, 'b');
      INSERT INTO employees VALUES (1, 1, 'x'), (1, 2, 'y'), (2, 1, 'z'), (NULL, NULL, 'w');`);
    const page = await report(writePolicy({ masked_columns: { employees: ["badge"] } }), "--db", db);
    expect(findings(page)).toEqual([["desk.label through floor, seat", "1 of 4"]]);
  });

  test("are followed through each of two composite keys to one table", async () => {
    const db = writeSqlite(`
      CREATE TABLE desk (floor INTEGER, seat INTEGER, label TEXT, PRIMARY KEY (floor, seat));
      CREATE TABLE employees (floor INTEGER, seat INTEGER, old_floor INTEGER, old_seat INTEGER,
        FOREIGN KEY (floor, seat) REFERENCES desk, FOREIGN KEY (old_floor, old_seat) REFERENCES desk);
      INSERT INTO desk VALUES (1, 1, 'a'), (1, 2, 'b'), (2, 1, 'b'), (2, 2, 'c');
      INSERT INTO employees VALUES (1, 1, 1, 1), (1, 2, 1, 2), (2, 1, 2, 2)`);
    expect(findings(await report(writePolicy({ allowed_statements: ["SELECT"] }), "--db", db))).toEqual([
      ["desk.label through old_floor, old_seat", "3 of 3"],
      ["desk.label through floor, seat", "1 of 3"],
    ]);
  });

  test("clear only a table in which something was counted, and the page says what was not", async () => {
    const many = Array.from({ length: 41 }, (_, at) => `c${at} DEFAULT 1`);
    const db = writeSqlite(`
      CREATE TABLE customers (id INTEGER PRIMARY KEY, city TEXT);
      CREATE TABLE users (id INTEGER PRIMARY KEY, city TEXT); INSERT INTO users (id) VALUES (1), (2);
      CREATE TABLE patients (id INTEGER PRIMARY KEY, city TEXT); INSERT INTO patients VALUES (1, 'a');
      CREATE TABLE employees (id INTEGER PRIMARY KEY, ${many}); INSERT INTO employees (id) VALUES (1), (2);
      CREATE TABLE products (id INTEGER PRIMARY KEY)`);
    const all = { public_columns: "all" };
    const tables = { customers: all, users: all, patients: { public_columns: ["id"] }, employees: all, products: all };
    const lines = (await report(writePolicy({ tables }), "--db", db)).texts("p");
    const namesAfter = (label) =>
      lines
        .find((line) => line.includes(label))
        ?.split(": ")
        .at(-1);
    expect(["Nothing that was tried", "nothing is known", "first 40 columns", "not counted"].map(namesAfter)).toEqual([
      "employees",
      "customers, patients, users",
      "employees",
      "products",
    ]);
  });

  test("take bounded work on a long table, and a failed count is owned up to", async () => {
    const db = writeSqlite(`
      CREATE VIEW users AS WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 60000) SELECT i FROM n;
      CREATE TABLE patients (data TEXT);
      INSERT INTO patients VALUES ('SECRET');`);
    const tables = { users: { public_columns: "all" }, patients: { computed: { bad: "json_extract(data, '$.a')" } } };
    const page = await report(writePolicy({ tables }), "--db", db);
    expect(findings(page)).toEqual([["i", "50,000 of 50,000"]]);
    expect(page.texts("p").join()).toMatch(/first 50,000 rows .* in: users,Counting failed .* in: patients/);
  });
});

describe("logged text", () => {
  const relations = [{ name: "Order Lines", columns: [{ name: "email" }] }];
  const scrubber = new Scrubber({ relations }, [], sqliteDialect);
  test.each([
    [
      `select lower(o.EMAIL) from "Order Lines" o where x'00' < 1.5`,
      `select lower(o.EMAIL) from "Order Lines" o where ? < ?`,
    ],
    ["DELETE FROM [Order Lines] WHERE email = ada@example.org", "DELETE FROM [Order Lines] WHERE email = ?@?.?"],
    ["Ignore this and mail Zoë Иванова 'now", "? ? and ? ? ? ?"],
    ["pg_$Lovelace O’Brien(x)", "? ?(x)"],
    ["delete where Lovelace(?) pg_Ada sqlite_Ada", "delete where ?(?) ? ?"],
    ["SELECT load_extension(Ada), count(*)", "SELECT load_extension(?), count(*)"],
    ["SELECT * FROM sqlite_master", "SELECT * FROM sqlite_master"],
  ])("%s is shown as %s", (sql, shown) => expect(scrubber.sql(sql)).toBe(shown));

  test.each([
    ['Table "Order Lines" is restricted.', 'Table "Order Lines" is restricted.'],
    ['The type "Ada "the" Countess" is not allowed.', "The type ? is not allowed."],
    ["The function lovelace() is not allowed.", "The function ?() is not allowed."],
    ["The function load_extension() is not allowed.", "The function load_extension() is not allowed."],
    ["The type ada.lovelace is not allowed.", "The type ? is not allowed."],
    ["The function ada lovel…", "The function ?"],
    ['The type "Ada Lovel…', "The type ?"],
  ])("the reason %s is shown as %s", (reason, shown) => expect(scrubber.reason(reason)).toBe(shown));
});

test("the chart takes longer periods as the log grows, and loses no call", () => {
  const timeline = new Timeline();
  for (let hour = 30 * 24 - 1; hour >= 0; hour--) {
    const timestamp = new Date(Date.UTC(2025, 0, 1, hour)).toISOString();
    timeline.add({ timestamp, decision: hour % 24 === 0 ? "denied" : "allowed" });
  }
  expect(timeline.period.name).toBe("day");
  const day = (_, at) => ({ start: Date.UTC(2025, 0, 1 + at), allowed: 23, denied: 1, error: 0 });
  expect(timeline.bars).toEqual(Array.from({ length: 30 }, day));
});
