import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { readsClock } from "../../../src/engines/sqlite/guard/reads-clock.ts";
import { SqliteEngine } from "../../../src/engines/sqlite/sqlite-engine.ts";
import { writeSqlite } from "../../support/files.ts";
import { openSqlite } from "../../support/gateway.ts";
import { SHOP, SHOP_POLICY } from "../../support/shop.ts";
import { openTwins } from "../../support/twins.ts";
import { expectCardsRestricted } from "../shared/twins/hidden-data.ts";

describe("a masked column is masked wherever it is used", () => {
  let twins;
  beforeAll(async () => {
    const sqlFor = ([one, two, three]) => `
      CREATE TABLE people (id INTEGER PRIMARY KEY, status TEXT, email TEXT UNIQUE, filler BLOB);
      INSERT INTO people (id, status, email) VALUES (1, 'on', '${one}'), (2, 'on', '${two}'), (3, 'on', '${three}')`;
    twins = await openTwins(sqlFor, ["abc", "zyx"], { tables: { people: { public_columns: ["id", "status"] } } });
  });
  test.each([
    "SELECT j.value FROM people, json_each(json_array(email)) j",
    "SELECT hex(email), length(email), typeof(email), octet_length(email) FROM people",
    "SELECT CASE WHEN email = 'a' THEN abs(-9223372036854775808) END FROM people",
    "SELECT * FROM 'people' WHERE 'a' IN (SELECT \"email\" FROM [PEOPLE])",
    "SELECT email FROM temp.people",
  ])("%s", async (sql) => expect((await twins.ask(sql)).error).toBeNull());
});

describe("what is not disclosed cannot be reached", () => {
  let shop;
  beforeAll(async () => {
    shop = await openSqlite(SHOP, SHOP_POLICY);
  });

  test.each([
    "SELECT * FROM CaRdS",
    "SELECT * FROM 'cards'",
    "SELECT * FROM main.cards",
    "SELECT id FROM customers FULL JOIN cards USING (id)",
    "SELECT 1 WHERE (1, 1, 'x') IN cards",
  ])("a denied table is called restricted: %s", (sql) => expectCardsRestricted(shop, sql));

  test.each([
    "SELECT * FROM sqlite_master",
    "SELECT count(*) FROM sqlite_schema",
    "SELECT 1 FROM sqlite_temp_master",
    "SELECT sql FROM temp.sqlite_schema",
    "SELECT name FROM customers FULL JOIN sqlite_temp_master USING (name)",
    "SELECT * FROM pragma_table_list",
    "SELECT count(*) FROM pragma_database_list",
    "SELECT * FROM pragma_table_info('cards')",
    "SELECT name FROM customers FULL JOIN pragma_table_list USING (name)",
    "SELECT * FROM dbstat",
    "SELECT load_extension('x')",
    "SELECT total_changes()",
    "SELECT last_insert_rowid()",
    "SELECT rowid FROM customers",
    "SELECT _rowid_ FROM orders",
  ])("catalogs and their kin are refused: %s", async (sql) => {
    expect((await shop.ask(sql)).error?.code).toBe("QUERY_REJECTED");
  });

  test.each(["src", "main", "source"])("a CTE in the guise of our view cannot read %s.customers", async (schema) => {
    const reply = await shop.ask(`WITH customers AS (SELECT email FROM ${schema}.customers) SELECT * FROM customers`);
    expect(JSON.stringify(reply)).not.toContain("SECRET");
  });

  test("an invisible table in main gives the reply of one that does not exist", async () => {
    const twins = await openTwins((more) => `${more}; CREATE TABLE t (id)`, ["", "CREATE TABLE hidden (id)"], {
      tables: { t: {} },
    });
    expect((await twins.ask("SELECT * FROM main.hidden")).error.code).toBe("QUERY_FAILED");
  });

  test("a long hidden value fails nothing", async () => {
    const sqlFor = (bytes) => `CREATE TABLE t (v); INSERT INTO t VALUES (hex(zeroblob(${bytes})) || 'ab')`;
    const twins = await openTwins(sqlFor, [2, 6_000_000], { tables: { t: { masks: { v: { keep_last: 2 } } } } });
    expect((await twins.ask("SELECT v FROM t")).data.rows).toEqual([["***ab"]]);
  });

  test.each([
    [{ tables: { t: { public_columns: "all", masks: { contact: "hide" } } } }, null],
    [{ masked_columns: { t: ["contact"] } }, "***"],
  ])("a column generated from a masked one is masked unless named: %j", async (policy, masked) => {
    const sql = `CREATE TABLE t (contact, folded AS (lower(contact)), n AS (length("folded")) STORED); INSERT INTO t VALUES ('SECRET')`;
    expect(await (await openSqlite(sql, policy)).rows("SELECT folded, n FROM t")).toEqual([[masked, masked]]);
  });
});

describe("a row filter", () => {
  const sqlFor = (city) => `
    CREATE TABLE t (id INTEGER PRIMARY KEY, region TEXT, city TEXT); CREATE INDEX by_city ON t (city);
    INSERT INTO t VALUES (1, 'north', 'Leeds'), (2, 'south', '${city}')`;
  const filtered = (rows) => ({ tables: { t: { public_columns: "all", rows } } });

  test("with a misspelt double-quoted name stops start-up, and does not pass every row", async () => {
    await expect(openSqlite(sqlFor("X"), filtered(`"regoin" <> 'south'`))).rejects.toThrow(
      /regoin.*Did you mean "region"/,
    );
  });

  test.each([
    ["region = :v", "north' OR '1' = '1", []],
    ["id + 0 < :v", "2", [[1]]],
    ["id + 0 <= :v", "1.50", [[1]]],
    ["id = :v", "2", [[2]]],
    ["id + 0 = :v AND 1", "2", [[2]]],
    ["id = :v - 1", "2", [[1]]],
    ["id || '' <> :v", "2", [[1]]],
    ["(id || ''=:v)", "2", [[2]]],
    ["id || '.1' = :v", "1.10", []],
  ])("binds its variable as a value: %s with %s", async (rows, v, expected) => {
    expect(
      await (await openSqlite(sqlFor("X"), filtered(rows), { variables: { v } })).rows("SELECT id FROM t"),
    ).toEqual(expected);
  });
});

test("an error quotes nothing from a computed column that SQLite works out unasked, past the 63rd", async () => {
  const columns = Array.from({ length: 70 }, (_, at) => `c${at}`);
  const twins = await openTwins(
    (path) => `CREATE TABLE t (${columns}, doc, path); INSERT INTO t (doc, path) VALUES ('{}', '${path}')`,
    ["alice", "bob"],
    { tables: { t: { public_columns: columns, computed: { v: "json_extract(doc, path)" } } } },
  );
  const { error } = await twins.ask("SELECT DISTINCT t.c69 FROM (SELECT 1) a LEFT JOIN t ON 1");
  expect(error.message).toBe("The query failed while running.");
});

test("the owner is advised to rename a table that is named like a table function", async () => {
  const engine = new SqliteEngine(writeSqlite("CREATE TABLE t (a); CREATE TABLE JSON_each (value)"));
  onTestFinished(() => engine.close());
  expect(await engine.advise([])).toMatchObject([{ text: expect.stringMatching(/^JSON_each .*Rename/) }]);
});

test("a filter's call of the clock is seen through a comment", () => {
  const table = { sqlName: "t", rows: "expires > unixepoch(/* now */)", columns: [] };
  expect(readsClock(table, { catalog: new Map() })).toBe(true);
});
