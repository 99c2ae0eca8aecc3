import { beforeAll, describe, expect, test } from "vitest";
import { statistics } from "../../../src/gateway/operations/statistics.ts";
import { openSqlite } from "../../support/gateway.ts";
import { SHOP, SHOP_POLICY } from "../../support/shop.ts";
import { openTwins } from "../../support/twins.ts";

const OPPOSITE_ORDERS = [
  ["a", "b", "c"],
  ["z", "y", "x"],
];
const people = (definition, extra = "") => {
  return ([one, two, three]) => `
    CREATE TABLE people ${definition};
    INSERT INTO people (id, status, email) VALUES (1, 'on', '${one}'), (2, 'on', '${two}'), (3, 'on', '${three}');
    ${extra}`;
};
const PLAIN = "(id INTEGER PRIMARY KEY, status TEXT, email TEXT, filler BLOB)";
const shown = (rule = {}) => ({ tables: { people: { public_columns: ["id", "status"], ...rule } } });

describe("hidden values do not decide the order of rows", () => {
  test.each([
    ["a covering unique index", PLAIN, "CREATE UNIQUE INDEX i ON people (email)", "SELECT id FROM people"],
    [
      "an expression index",
      PLAIN,
      "CREATE INDEX i ON people (status, lower(email))",
      "SELECT id FROM people WHERE status = 'on'",
    ],
    ["a mixed index", PLAIN, "CREATE INDEX i ON people (status, email)", "SELECT id FROM people WHERE status = 'on'"],
    [
      "an index that spares a sort",
      PLAIN,
      "CREATE INDEX i ON people (status, email)",
      "SELECT id FROM people ORDER BY status",
    ],
    [
      "a partial index",
      PLAIN,
      "CREATE INDEX i ON people (email) WHERE status = 'on'",
      "SELECT id FROM people WHERE status = 'on'",
    ],
    ["a masked key without rowid", "(id, status, email PRIMARY KEY) WITHOUT ROWID", "", "SELECT id FROM people"],
    [
      "an index of a table without rowid",
      "(id PRIMARY KEY, status, email, filler BLOB) WITHOUT ROWID",
      "CREATE INDEX i ON people (email)",
      "SELECT id FROM people",
    ],
    [
      "an index on a generated column",
      "(id INTEGER PRIMARY KEY, status TEXT, email TEXT, folded AS (lower(email)))",
      "CREATE INDEX i ON people (status, folded)",
      "SELECT id FROM people WHERE status = 'on'",
    ],
  ])("%s", async (_, definition, index, sql) => {
    const twins = await openTwins(people(definition, index), OPPOSITE_ORDERS, shown());
    expect((await twins.ask(sql)).data.rows).toEqual([[1], [2], [3]]);
  });

  test("a partial index that is chosen only once a value is bound", async () => {
    const index = "CREATE INDEX i ON people (email) WHERE status = 'on'";
    const twins = await openTwins(people(PLAIN, index), OPPOSITE_ORDERS, shown());
    // The harmless value goes first, so that a verdict kept by SQL text would be reused.
    expect((await twins.ask("SELECT id FROM people WHERE status = ?", ["off"])).data.rows).toEqual([]);
    expect((await twins.ask("SELECT id FROM people WHERE status = ?", ["on"])).data.rows).toEqual([[1], [2], [3]]);
  });

  test("a partial index that one integer chooses and another does not", async () => {
    const index = "CREATE INDEX i ON people (email) WHERE status <> 7";
    const twins = await openTwins(people(PLAIN, index), OPPOSITE_ORDERS, shown());
    for (const integer of [8, 8, 7, 8, 7]) {
      expect((await twins.ask(`SELECT id FROM people WHERE status <> ${integer}`)).data.rows).toEqual([[1], [2], [3]]);
    }
  });

  test("an automatic index, which covers the raw value behind a mask", async () => {
    const twins = await openTwins(people(PLAIN), OPPOSITE_ORDERS, shown({ masks: { email: "redact" } }));
    const sql = "SELECT b.id, b.email FROM people a CROSS JOIN people b ON a.status = b.status";
    expect((await twins.ask(sql)).data.row_count).toBe(9);
  });

  test("statistics of a hidden column, which decide a skip-scan", async () => {
    const sqlFor = (email) => `
      CREATE TABLE people (status INTEGER, email TEXT, n INTEGER, kind INTEGER);
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400)
      INSERT INTO people SELECT 400 - i, ${email}, i, i % 2 FROM n;
      CREATE INDEX mixed ON people (email, status); CREATE INDEX by_kind ON people (kind); ANALYZE`;
    const twins = await openTwins(sqlFor, ["'same'", "i"], shown({ public_columns: ["status", "n", "kind"] }));
    expect((await twins.ask("SELECT n FROM people WHERE status IN (3, 5, 7) AND kind = 1")).data.row_count).toBe(3);
  });

  test("a masked INTEGER PRIMARY KEY", async () => {
    const sqlFor = ([one, two]) =>
      `CREATE TABLE t (ssn INTEGER PRIMARY KEY, n); INSERT INTO t VALUES (${one}, 'a'), (${two}, 'b')`;
    const twins = await openTwins(
      sqlFor,
      [
        [1, 2],
        [2, 1],
      ],
      { tables: { t: { public_columns: ["n"] } } },
    );
    expect((await twins.ask("SELECT * FROM t")).data.rows).toEqual([
      [null, "a"],
      [null, "b"],
    ]);
  });

  test.each([
    ["letter case", "TEXT COLLATE NOCASE", "'a'", "'A'"],
    ["trailing spaces", "TEXT COLLATE RTRIM", "'a'", "'a '"],
    ["an integer and a real", "", "1", "1.0"],
    ["signed zero", "", "0.0", "-0.0"],
  ])("ties in a sealed copy: %s", async (_, type, one, other) => {
    const sqlFor = (values) => `CREATE TABLE t (v ${type}); INSERT INTO t VALUES (${values.join("), (")})`;
    const twins = await openTwins(
      sqlFor,
      [
        [one, other],
        [other, one],
      ],
      { tables: { t: { public_columns: "all", sealed: true } } },
    );
    expect((await twins.ask("SELECT v, typeof(v), atan2(v, -1) FROM t")).data.row_count).toBe(2);
  });

  test("a view that sorts by a masked column", async () => {
    const view = "CREATE VIEW ranked AS SELECT id FROM people ORDER BY email";
    const policy = { tables: { ...shown().tables, ranked: { public_columns: "all" } } };
    const { data } = await (await openTwins(people(PLAIN, view), OPPOSITE_ORDERS, policy)).ask("SELECT * FROM ranked");
    expect(data.notes).toEqual([expect.stringContaining("no particular order")]);
  });

  test.each([
    ["sealed", { sealed: true }, {}],
    ["over a table with a computed column", {}, { computed: { n: "length(email)" } }],
  ])("a view whose values depend on the order of rows, %s", async (_, viewRule, tableRule) => {
    const more = "CREATE INDEX i ON people (email); CREATE VIEW v AS SELECT group_concat(id) AS ids FROM people";
    const policy = { tables: { ...shown(tableRule).tables, v: { public_columns: "all", ...viewRule } } };
    const twins = await openTwins(people(PLAIN, more), OPPOSITE_ORDERS, policy);
    expect((await twins.ask("SELECT * FROM v")).data.rows).toEqual([["1,2,3"]]);
  });

  test("the size of hidden values, when a sort spills to disk", async () => {
    const sqlFor = (bytes) => `
      CREATE TABLE people (id INTEGER PRIMARY KEY, status INTEGER, email TEXT);
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 600)
      INSERT INTO people SELECT i, i % 2, hex(zeroblob(${bytes})) FROM n`;
    const twins = await openTwins(sqlFor, [1, 20_000], shown({ masks: { email: "redact" } }));
    const sql = "SELECT status, group_concat(id || email) FROM people GROUP BY status";
    expect((await twins.ask(sql)).data.row_count).toBe(2);
  });
});

describe("a masked column is masked wherever it is used", () => {
  let twins;
  beforeAll(async () => {
    twins = await openTwins(people(PLAIN, "CREATE UNIQUE INDEX i ON people (email)"), OPPOSITE_ORDERS, shown());
  });
  test.each([
    "SELECT status FROM people UNION SELECT email FROM people",
    "WITH w(contact) AS (SELECT email FROM people) SELECT contact FROM w",
    "SELECT id, email FROM people ORDER BY 2",
    "SELECT j.value FROM people, json_each(json_array(email)) j",
    "SELECT hex(email), length(email), typeof(email), octet_length(email) FROM people",
    "SELECT id FROM people WHERE email < 'm'",
    "SELECT min(email), count(DISTINCT email), group_concat(email) FROM people",
    "SELECT id, rank() OVER (ORDER BY email) FROM people",
    "SELECT CASE WHEN email = 'a' THEN abs(-9223372036854775808) END FROM people",
    "SELECT a.id FROM people a JOIN people b USING (email)",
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
    "SELECT * FROM cards",
    "SELECT * FROM CaRdS",
    'SELECT * FROM "cards"',
    "SELECT * FROM 'cards'",
    "SELECT * FROM main.cards",
    "SELECT c.id FROM customers c JOIN cards k ON k.customer_id = c.id",
    "SELECT * FROM customers NATURAL JOIN cards",
    "SELECT id FROM customers FULL JOIN cards USING (id)",
    "SELECT (SELECT count(*) FROM cards)",
    "SELECT 1 WHERE (1, 1, 'x') IN cards",
    "WITH w AS (SELECT * FROM cards) SELECT * FROM w",
    "WITH customers AS (SELECT number FROM cards) SELECT * FROM customers",
    "SELECT name FROM customers UNION SELECT number FROM cards",
  ])("a denied table is called restricted: %s", async (sql) => {
    expect((await shop.ask(sql)).error).toMatchObject({
      code: "QUERY_REJECTED",
      message: expect.stringMatching(/restricted/),
    });
    expect(shop.audit().at(-1)).toMatchObject({ decision: "denied", tables: ["cards"] });
  });

  test.each([
    ["SELECT 'cards', 'FROM cards' -- cards", [["cards", "FROM cards"]]],
    ["SELECT count(*) AS cards FROM orders", [[3]]],
    ["WITH cards AS (SELECT 7) SELECT * FROM cards", [[7]]],
    ["WITH unlisted_SECRET(id) AS (SELECT 7) SELECT * FROM unlisted_SECRET", [[7]]],
  ])("its name alone is harmless: %s", async (sql, rows) => expect(await shop.rows(sql)).toEqual(rows));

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

  test.each([
    "SELECT * FROM hidden",
    "SELECT * FROM hiden",
    "SELECT * FROM t NATURAL JOIN hidden",
    "SELECT * FROM main.hidden",
  ])("an invisible table gives the reply of one that does not exist: %s", async (sql) => {
    const twins = await openTwins((more) => `${more}; CREATE TABLE t (id)`, ["", "CREATE TABLE hidden (id)"], {
      tables: { t: {} },
    });
    expect((await twins.ask(sql)).error.code).toBe("QUERY_FAILED");
    expect((await twins.call(statistics("hidden"))).error.code).toBe("QUERY_FAILED");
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

  test.each([false, true])("a failing computed column does not quote the raw value, sealed: %s", async (sealed) => {
    const computed = { odd: "json_extract('{}', email)" };
    const policy = { tables: { customers: { public_columns: ["id"], computed, sealed } } };
    const reply = await (await openSqlite(SHOP, policy)).ask("SELECT odd FROM customers");
    expect(reply.error.code).toBe("QUERY_FAILED");
    expect(JSON.stringify(reply)).not.toContain("SECRET");
  });
});

describe("a row filter", () => {
  const sqlFor = (city) => `
    CREATE TABLE t (id INTEGER PRIMARY KEY, region TEXT, city TEXT); CREATE INDEX by_city ON t (city);
    CREATE TABLE staff (login TEXT, region TEXT); INSERT INTO staff VALUES ('ann', 'north');
    INSERT INTO t VALUES (1, 'north', 'Leeds'), (2, 'south', '${city}')`;
  const filtered = (rows) => ({ tables: { t: { public_columns: "all", rows }, staff: {} } });

  test("runs before any predicate of the caller's, and holds in statistics", async () => {
    const twins = await openTwins(sqlFor, ["X", "Y"], filtered("region = 'north'"));
    const sql = "SELECT id FROM t WHERE city > '' AND CASE WHEN city = 'X' THEN abs(-9223372036854775808) ELSE 1 END";
    expect((await twins.ask(sql)).data).toMatchObject({
      rows: [[1]],
      notes: [expect.stringContaining("only the rows")],
    });
    expect((await twins.call(statistics("t"))).data.row_count).toBe(1);
  });

  test("reads the source's tables, not our masked views or the caller's CTEs", async () => {
    const policy = filtered("region IN (SELECT region FROM staff WHERE login = :user)");
    const served = await openSqlite(sqlFor("X"), policy, { variables: { user: "ann" } });
    expect(await served.rows("SELECT * FROM staff")).toEqual([[null, null]]);
    expect(await served.rows("SELECT id FROM t, staff")).toEqual([[1]]);
    expect(await served.rows("WITH staff(login, region) AS (SELECT 'ann', 'south') SELECT id FROM t")).toEqual([[1]]);
  });

  test("with a misspelt double-quoted name stops start-up, and does not pass every row", async () => {
    await expect(openSqlite(sqlFor("X"), filtered(`"regoin" <> 'south'`))).rejects.toThrow(
      /regoin.*Did you mean "region"/,
    );
  });

  test.each([[{}], [{ region: "" }]])("refuses with the variables %j", async (variables) => {
    const served = await openSqlite(sqlFor("X"), filtered("region = :region OR :region IS NULL"), { variables });
    expect((await served.ask("SELECT * FROM t")).error.code).toBe("QUERY_REJECTED");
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
