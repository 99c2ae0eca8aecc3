import { beforeAll, describe, expect, test } from "vitest";
import { inspectSchema } from "../../../../src/gateway/operations/schema.ts";
import { statistics } from "../../../../src/gateway/operations/statistics.ts";
import { open } from "../../../support/gateway.ts";
import { SHOP, SHOP_POLICY } from "../../../support/shop.ts";
import { twinsOn } from "../../../support/twins.ts";

export async function expectCardsRestricted(shop, sql) {
  expect((await shop.ask(sql)).error).toMatchObject({
    code: "QUERY_REJECTED",
    message: expect.stringMatching(/restricted/),
  });
  expect(shop.audit().at(-1)).toMatchObject({ decision: "denied", tables: ["cards"] });
}

export function hiddenDataTests({ write, spelling, shufflesTiesInWindows, shufflesRows }) {
  const openTwins = twinsOn(write);
  let shop;
  beforeAll(async () => {
    shop = await open(await write(SHOP), SHOP_POLICY);
  });

  describe("a masked column is masked wherever it is used", () => {
    let twins;
    beforeAll(async () => {
      const sqlFor = ([one, two, three]) => `
        CREATE TABLE people (id INTEGER PRIMARY KEY, status TEXT, email TEXT UNIQUE, filler TEXT);
        INSERT INTO people (id, status, email) VALUES (1, 'on', ${one}), (2, 'on', ${two}), (3, 'on', ${three})`;
      const emails = [
        ["'a'", "'b'", "'c'"],
        ["'z'", "'y'", "'x'"],
        ["'longer'", "NULL", "NULL"],
      ];
      twins = await openTwins(sqlFor, emails, { tables: { people: { public_columns: ["id", "status"] } } });
    });

    test.each([
      "SELECT * FROM people",
      `SELECT status FROM people UNION SELECT email FROM people${shufflesRows ? " ORDER BY 1" : ""}`,
      "WITH w(contact) AS (SELECT email FROM people) SELECT contact FROM w",
      "SELECT id, email FROM people ORDER BY 2",
      "SELECT upper(email), length(email) FROM people",
      "SELECT id FROM people WHERE email < 'm'",
      `SELECT min(email), count(email), count(DISTINCT email), ${spelling.listOf("email")} FROM people`,
      "SELECT count(*) FROM people GROUP BY email",
      `SELECT id, rank() OVER (ORDER BY email) FROM people${shufflesTiesInWindows ? " ORDER BY 2, 1" : ""}`,
      "SELECT a.id FROM people a JOIN people b USING (email)",
      `SELECT id FROM people WHERE ${spelling.failsOn("email", "a")}`,
    ])("%s", async (sql) => expect((await twins.ask(sql)).error).toBeNull());

    test("in statistics and the schema", async () => {
      expect((await twins.call(statistics("people"))).data.row_count).toBe(3);
      expect((await twins.call(inspectSchema({}))).data.tables).toHaveLength(1);
    });
  });

  describe("nothing of the caller's runs between the parts of a computed column", () => {
    const computed = {
      ranged: "age >= 18 AND lower(tier) = 'gold'",
      equal: "lower(tier) = 'gold' AND age = 30",
      between: "age BETWEEN 18 AND length(tier)",
      neither: "NOT (age <> 30 OR lower(tier) <> 'gold')",
      far: "age = 30 AND id < 0",
    };
    const fails = spelling.failsOn("t.code", "SECRET");
    let twins;
    beforeAll(async () => {
      const sqlFor = (age) => `CREATE TABLE t (id INTEGER PRIMARY KEY, code TEXT, age INTEGER, tier TEXT);
        INSERT INTO t VALUES (1, 'a', 5, 'gold'), (2, 'SECRET', ${age}, 'basic')`;
      twins = await openTwins(sqlFor, [30, 10], { tables: { t: { public_columns: ["id", "code"], computed } } });
    });

    // Whether the failure is reached is the engine's choice. It must be the same for both.
    test.each(Object.keys(computed).map(spelling.name))("%s", async (column) => {
      expect((await twins.ask(`SELECT count(*) FROM t WHERE ${column}`)).data.rows).toEqual([[0]]);
      for (const condition of [
        `${fails} AND ${column}`,
        `${column} AND ${fails}`,
        `${fails} AND ${column} = true`,
        `${fails} AND (${column} OR id < 0)`,
        `NOT (NOT (${fails}) OR NOT ${column})`,
      ])
        await twins.ask(`SELECT id FROM t WHERE ${condition}`);
    });
  });

  describe("a row that a filter hides is nowhere", () => {
    const sqlFor = (hiddenRows) => `
      CREATE TABLE t (id INTEGER PRIMARY KEY, region TEXT, city TEXT);
      INSERT INTO t VALUES (1, 'north', 'Leeds'), (5, 'north', 'York') ${hiddenRows}`;
    const filtered = (rows) => ({ tables: { t: { public_columns: "all", rows } } });
    let twins;
    beforeAll(async () => {
      const hiddenRows = ["", ", (2, 'south', 'Bath'), (3, NULL, NULL), (9, 'south', 'York')"];
      twins = await openTwins(sqlFor, hiddenRows, filtered("region = 'north'"));
    });

    test.each([
      ["SELECT id FROM t ORDER BY id", [[1], [5]]],
      ["SELECT count(*), max(id), min(city) FROM t", [[2, 5, "Leeds"]]],
      ["SELECT city FROM t WHERE id = 2", []],
      ["SELECT id FROM t WHERE region <> 'north' OR region IS NULL", []],
      ["SELECT b.id FROM t a LEFT JOIN t b ON b.id = a.id + 1", [[null], [null]]],
      ["SELECT (SELECT id FROM t WHERE city = 'York')", [[5]]],
    ])("%s", async (sql, rows) => expect((await twins.ask(sql)).data.rows).toEqual(rows));

    test("in statistics", async () => expect((await twins.call(statistics("t"))).data.row_count).toBe(2));

    test.each([[{}], [{ region: "" }], [{ region: "north\0" }]])(
      "also with the variables %j, which are refused",
      async (variables) => {
        const policy = filtered(`region = :region OR CAST(:region AS ${spelling.textType}) IS NULL`);
        const served = await open(await write(sqlFor("")), policy, { variables });
        expect((await served.ask("SELECT * FROM t")).error.code).toBe("QUERY_REJECTED");
      },
    );
  });

  describe("an invisible table gives the reply of one that does not exist", () => {
    let twins;
    beforeAll(async () => {
      const sqlFor = (more) => `${more} CREATE TABLE t (id INTEGER)`;
      twins = await openTwins(sqlFor, ["", "CREATE TABLE hidden (id INTEGER);"], { tables: { t: {} } });
    });

    test.each(["SELECT * FROM hidden", "SELECT * FROM hiden", "SELECT * FROM t NATURAL JOIN hidden"])(
      "%s",
      async (sql) => expect((await twins.ask(sql)).error.code).toBe("QUERY_FAILED"),
    );

    test("in statistics and the schema", async () => {
      expect((await twins.call(statistics("hidden"))).error.code).toBe("QUERY_FAILED");
      expect((await twins.call(inspectSchema({}))).data.tables).toHaveLength(1);
    });
  });

  test.each([
    "SELECT * FROM cards",
    `SELECT * FROM ${spelling.name("cards")}`,
    "SELECT c.id FROM customers c JOIN cards k ON k.customer_id = c.id",
    "SELECT * FROM customers NATURAL JOIN cards",
    "SELECT (SELECT count(*) FROM cards)",
    "WITH w AS (SELECT * FROM cards) SELECT * FROM w",
    "WITH customers AS (SELECT number FROM cards) SELECT * FROM customers",
    "SELECT name FROM customers UNION SELECT number FROM cards",
  ])("a denied table is called restricted: %s", (sql) => expectCardsRestricted(shop, sql));

  test.each([
    ["SELECT 'cards', 'FROM cards' -- cards", [["cards", "FROM cards"]]],
    ["SELECT count(*) AS cards FROM orders", [[3]]],
    ["WITH cards AS (SELECT 7) SELECT * FROM cards", [[7]]],
    ["WITH unlisted_SECRET(id) AS (SELECT 7) SELECT * FROM unlisted_SECRET", [[7]]],
  ])("its name alone is harmless: %s", async (sql, rows) => expect(await shop.rows(sql)).toEqual(rows));

  describe("an error", () => {
    const fails = spelling.failsOn("code", "SECRET");
    let db;
    beforeAll(async () => {
      db = await write(`CREATE TABLE t (id INTEGER PRIMARY KEY, code TEXT); INSERT INTO t VALUES (1, 'SECRET');
        CREATE VIEW v AS SELECT id, ${fails} AS odd FROM t`);
    });

    test.each([
      ["a computed column", "t", { computed: { odd: fails } }],
      ["a computed column of a sealed table", "t", { computed: { odd: fails }, sealed: true }],
      ["a row filter", "t", { rows: fails }],
      ["a view", "v", { public_columns: "all" }],
    ])("does not quote the raw value behind %s", async (_, table, rule) => {
      const served = await open(db, { tables: { [table]: { public_columns: ["id"], ...rule } } });
      const reply = await served.ask(`SELECT ${rule.rows ? "id" : "odd"} FROM ${table}`);
      expect(reply.error.code).toBe("QUERY_FAILED");
      expect(JSON.stringify([reply, served.audit()])).not.toContain("SECRET");
    });

    test("quotes a public value", async () => {
      const served = await open(db, { tables: { t: { public_columns: "all" } } });
      const sql = spelling.quotesValue?.("t", "code") ?? `SELECT ${fails} FROM t`;
      expect((await served.ask(sql)).error.message).toContain("SECRET");
    });
  });
}
