import { beforeAll, describe, expect, test } from "vitest";
import { namedQuery } from "../../../src/gateway/operations/named-query.ts";
import { inspectSchema } from "../../../src/gateway/operations/schema.ts";
import { statistics } from "../../../src/gateway/operations/statistics.ts";
import { allPublic, open } from "../../support/gateway.ts";
import { SHOP, SHOP_POLICY } from "../../support/shop.ts";
import { asOwner } from "./as-owner.ts";
import { ANY_NAMES, STANDARD_SPELLING } from "./harness.ts";

const numbers = (count) =>
  `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count}) SELECT i FROM n`;

export function answerTests(harness) {
  const { write, spelling, lacksConstraints, nearestNames = ANY_NAMES } = harness;
  let shopDb;
  let shop;
  beforeAll(async () => {
    shopDb = await write(SHOP);
    shop = await open(shopDb, SHOP_POLICY);
  });
  const withCustomers = (rule, more, options) =>
    open(shopDb, { tables: { ...SHOP_POLICY.tables, customers: rule }, ...more }, options);

  describe("the owner's SQL", () => {
    const shown = { public_columns: ["id", "city"] };

    test("a computed column reads raw values", async () => {
      const server = await withCustomers({ ...shown, computed: { size: "length(email) -- bytes" } });
      expect(await server.rows("SELECT email, size FROM customers WHERE size > 0 AND id = 1")).toEqual([[null, 20]]);
    });

    test.each([
      ["city = :city", [1, 3]],
      ["id = :id OR email LIKE 'a.%'", [2, 3]],
      ["id IN (SELECT customer_id FROM cards)", [1]],
      ["EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = customers.id AND total < 10)", [2]],
    ])("the filter %s leaves %j", async (rows, ids) => {
      const server = await withCustomers({ ...shown, rows }, {}, { variables: { city: "Leeds", id: "2" } });
      expect((await server.rows("SELECT id FROM customers ORDER BY id")).flat()).toEqual(ids);
      expect((await server.call(statistics("customers"))).data.row_count).toBe(ids.length);
    });

    test.each([
      ["SELECT id FROM orders WHERE customer_id NOT IN (SELECT id FROM customers WHERE city = 'York')", [1, 2]],
      [
        "SELECT id FROM orders WHERE total > 15 OR customer_id IN (SELECT id FROM customers WHERE city = 'York')",
        [2, 3],
      ],
      ["SELECT id FROM orders WHERE customer_id NOT IN (SELECT id FROM customers WHERE id * 15 > total)", [2]],
    ])("behind a filter, a subquery keeps its condition: %s", async (sql, ids) => {
      const server = await withCustomers({ ...shown, rows: "id > 0" });
      expect((await server.rows(`${sql} ORDER BY id`)).flat()).toEqual(ids);
    });

    test("behind a filter, a table can be compared with a figure of its own", async () => {
      const kinds = [..."abccbaccbabbcba"].map((kind, id) => `(${id}, '${kind}')`);
      const db = await write(`CREATE TABLE t (id INTEGER PRIMARY KEY, kind VARCHAR(15));
        INSERT INTO t VALUES ${kinds}`);
      const server = await open(db, { tables: { t: { public_columns: "all", rows: "id >= 0" } } });
      const commonest = "SELECT kind FROM t GROUP BY kind ORDER BY count(*) DESC LIMIT 1";
      expect(await server.rows(`SELECT max(kind), count(*) FROM t WHERE kind = (${commonest})`)).toEqual([["b", 6]]);
    });

    test("a variable stays a value", async () => {
      const server = await withCustomers({ ...shown, rows: "city = :c" }, {}, { variables: { c: "' OR ''='" } });
      expect(await server.rows("SELECT id FROM customers")).toEqual([]);
    });

    test("a CTE cannot stand in for a filter's table", async () => {
      const server = await withCustomers({ ...shown, rows: "id IN (SELECT customer_id FROM cards)" });
      expect(await server.rows("WITH cards(customer_id) AS (SELECT 2) SELECT id FROM customers")).toEqual([[1]]);
    });

    test("a condition never runs on a hidden row", async () => {
      const server = await withCustomers({ ...shown, rows: "lower(upper(lower(city))) = 'leeds'" });
      const fails = "abs(-9223372036854775807 - (id - id + 1)) > 0";
      const sql = (city) => `SELECT id FROM customers WHERE CASE WHEN city = '${city}' THEN ${fails} END`;
      expect(await server.rows(sql("York"))).toEqual([]);
      expect((await server.ask(sql("Leeds"))).error.code).toBe("QUERY_FAILED");
    });

    test.each([
      [{ rows: `${spelling.name("ctiy")} = 1` }, /rows.*ctiy/],
      [{ rows: "id = 1) OR (1 = 1" }, /one SQL expression/],
      [{ rows: "id IN (SELECT id FROM nowhere)" }, /nowhere/],
      [{ computed: { n: "count(*)" } }, /computed/],
      [{ computed: { n: ":city" } }, /:city cannot be used/],
    ])("%j stops start-up", async (rule, message) => {
      await expect(withCustomers({ ...shown, ...rule })).rejects.toThrow(message);
    });
  });

  describe("statements", () => {
    test.each([
      ["/* a */ SELECT 1; -- b", [[1]]],
      [`SELECT replace('a;b', 'a', 'drop') AS ${spelling.name("delete")}`, [["drop;b"]]],
      ["SELECT 'é😀?', id FROM customers WHERE city = 'York'", [["é😀?", 2]]],
      ["WITH customers AS (SELECT 5 AS id) SELECT id FROM customers", [[5]]],
      [
        `SELECT c.name, count(*) FROM customers c JOIN orders ON customer_id = c.id AND c.id = 1 GROUP BY c.id${lacksConstraints ? ", c.name" : ""}`,
        [["Ada", 2]],
      ],
      [
        `SELECT sum(id) OVER (ORDER BY id) FROM orders ORDER BY 1 ${spelling.page?.(1, 2) ?? "LIMIT 1 OFFSET 2"}`,
        [[6]],
      ],
    ])("%s runs", async (sql, rows) => {
      expect(await shop.rows(sql)).toEqual(rows);
    });

    test("two columns may have one name", async () => {
      const { columns } = await shop.data("SELECT a.name, b.name FROM customers a JOIN customers b ON a.id < b.id");
      expect(columns).toEqual(["name", "name"]);
    });

    test("parameters bind", async () => {
      const sql = "SELECT id, ?, ? FROM orders WHERE total>? AND id=?";
      expect(await shop.rows(sql, ["a'?", null, 10.25, 1])).toEqual([[1, "a'?", null]]);
      expect((await shop.ask(sql, [1])).error.code).toBe("INVALID_INPUT");
    });

    test.each([
      ["DELETE FROM orders", "QUERY_REJECTED"],
      ["WITH x AS (SELECT 1) DELETE FROM orders", "QUERY_REJECTED"],
      ["DROP TABLE orders", "QUERY_REJECTED"],
      ["SELECT 1; DELETE FROM orders", "QUERY_REJECTED"],
      ["EXPLAIN SELECT * FROM customers", "QUERY_REJECTED"],
      ["SELECT * FROM cards", "QUERY_REJECTED"],
      ["SELECT 1 FROM orders NATURAL JOIN cards", "QUERY_REJECTED"],
      [`SELECT * FROM ${spelling.catalog}`, "QUERY_REJECTED"],
      ["SELECT * FROM information_schema.tables", "QUERY_REJECTED"],
      [`SELECT ${spelling.systemFunction}`, "QUERY_REJECTED"],
      ["SELECT ctiy FROM customers", "QUERY_FAILED"],
      ["SELEC 1", "QUERY_FAILED"],
      ["SELECT 'open", "QUERY_FAILED"],
      [" ; -- nothing", "INVALID_INPUT"],
    ])("%s gives %s", async (sql, code) => {
      const { error } = await shop.ask(sql);
      expect(error).toMatchObject({ code, hint: expect.any(String) });
      expect(JSON.stringify(error)).not.toMatch(/secret/i);
      expect(await shop.rows("SELECT count(*) FROM orders")).toEqual([[3]]);
    });

    test("an invisible table is answered like a missing one, and a typo gets the nearest name", async () => {
      const replyTo = async (name) => JSON.stringify(await shop.ask(`SELECT * FROM ${name}`)).replace(name, "");
      expect(await replyTo("unlisted_secret")).toBe(await replyTo("unlisted_terces"));
      expect(await replyTo("custmers")).toContain('Did you mean \\"customers\\"');
      expect((await shop.ask("SELECT c.ctiy FROM customers c")).error.hint).toContain('Did you mean "city"');
    });

    test("a failing query's parameter reaches neither the audit log nor the owner", async () => {
      expect((await shop.ask(spelling.failsOnParameter, ["MARKER"])).error.code).toBe("QUERY_FAILED");
      expect(JSON.stringify([shop.audit(), shop.messages])).not.toContain("MARKER");
    });

    test("any name that the engine allows works", async () => {
      const table = nearestNames.table('[a]/b "Ж"');
      const db = await write(`CREATE TABLE ${STANDARD_SPELLING.name(table)} ("Rep's Town" TEXT, "x.y" TEXT);
        INSERT INTO ${STANDARD_SPELLING.name(table)} VALUES ('Omsk', 'abc')`);
      const rule = { public_columns: ["Rep's Town"], masks: { "x.y": { keep_first: 1 } } };
      const server = await open(db, { tables: { [table]: rule } });
      expect(await server.rows(`SELECT * FROM ${spelling.name(table)}`)).toEqual([["Omsk", "a***"]]);
      expect((await server.call(statistics(table))).data.row_count).toBe(1);
    });
  });

  test.each([
    [
      "9007199254740991, 9007199254740993, -9223372036854775807",
      [9007199254740991, "9007199254740993", "-9223372036854775807"],
    ],
    spelling.infinity
      ? [`${spelling.infinity}, -${spelling.infinity}, 0.1`, ["Infinity", "-Infinity", 0.1]]
      : ["1.7976931348623157e308, -1.7976931348623157e308, 0.1", [Number.MAX_VALUE, -Number.MAX_VALUE, 0.1]],
    [`${spelling.blob}, NULL, ''`, ["x'00ff'", null, ""]],
  ])("%s is spelled as the contract says", async (values, row) => {
    expect(await shop.rows(`SELECT ${values}`)).toEqual([row]);
  });

  describe("limits", () => {
    const limited = (limits) => open(shopDb, { ...SHOP_POLICY, limits });

    test.each([
      [5, false, numbers(5)],
      [6, true, numbers(6)],
      [1e12, true, spelling.trillionRows ?? numbers(1e12)],
    ])("%d rows under a cap of 5: truncated is %s", async (_, truncated, sql) => {
      const data = await shop.data(sql, [], 5);
      expect(data).toMatchObject({ row_count: 5, truncated });
      expect(/incomplete/.test(data.notes)).toBe(truncated);
    });

    test("a long value is cut, and a reply keeps to its budget", async () => {
      const server = await limited({ max_cell_bytes: 100, max_response_bytes: 2000 });
      const reply = await server.ask(`SELECT ? FROM (${(spelling.numbers ?? numbers)(100)}) n`, ["é".repeat(5000)]);
      expect(reply.data.rows[0]).toEqual([`${"é".repeat(48)}…`]);
      expect(reply.data.truncated).toBe(true);
      expect(Buffer.byteLength(JSON.stringify(reply))).toBeLessThanOrEqual(2000);
    });
  });

  describe("a migration is noticed by the next call", () => {
    const OPEN_FORM = { allowed_statements: ["SELECT"], denied_tables: ["cards"] };
    const after = async (policy, sql, before = "") => {
      const db = await write(SHOP + before);
      const server = await open(db, policy);
      await server.rows("SELECT * FROM customers");
      await asOwner(harness).run(db, sql);
      return server;
    };

    test("a new column is hidden", async () => {
      const server = await after(SHOP_POLICY, "ALTER TABLE customers ADD COLUMN pin TEXT DEFAULT 'SECRET'");
      expect((await server.rows("SELECT * FROM customers WHERE id = 1"))[0]).toEqual([
        1,
        "Ada",
        null,
        "Leeds",
        "active",
        null,
      ]);
    });

    test("a new table is there in the open form", async () => {
      const server = await after(OPEN_FORM, "CREATE TABLE fresh (a INTEGER); INSERT INTO fresh VALUES (1)");
      expect(await server.rows("SELECT a FROM fresh")).toEqual([[1]]);
    });

    test("a view that now reads a denied table is gone", async () => {
      const view = "CREATE VIEW v AS SELECT city AS x FROM customers;";
      const server = await after(OPEN_FORM, "DROP VIEW v; CREATE VIEW v AS SELECT number AS x FROM cards", view);
      expect((await server.ask("SELECT x FROM v")).error.message).toBe('There is no table "v".');
    });

    test("a lost column is a policy mismatch", async () => {
      const server = await after(SHOP_POLICY, "ALTER TABLE customers DROP COLUMN city");
      expect((await server.ask("SELECT id FROM customers")).error.code).toBe("POLICY_MISMATCH");
    });

    test("a pinned schema that drifts is refused", async () => {
      const { fingerprint } = (await shop.call(inspectSchema({}))).data;
      const server = await after({ ...SHOP_POLICY, fingerprint }, "ALTER TABLE orders ADD COLUMN extra TEXT");
      expect((await server.ask("SELECT id FROM orders")).error.code).toBe("SCHEMA_MISMATCH");
    });
  });

  test("the schema has keys, masks and restricted tables, and nothing invisible", async () => {
    const { data } = await shop.call(inspectSchema({}));
    expect(data.tables.map(({ name }) => name)).toEqual(["customers", "orders"]);
    expect(data.restricted_tables).toEqual(["cards"]);
    expect(data.tables[0].columns.slice(0, 3)).toMatchObject([
      { name: "id", affinity: "INTEGER", primary_key_position: lacksConstraints ? 0 : 1, masked: false },
      { name: "name", affinity: "TEXT", nullable: Boolean(lacksConstraints) },
      { name: "email", masked: true },
    ]);
    expect(data.tables[1].foreign_keys).toEqual(
      lacksConstraints ? [] : [{ column: "customer_id", referenced_table: "customers", referenced_column: "id" }],
    );
    expect(JSON.stringify(data)).not.toMatch(/secret/i);
  });

  test("statistics count what is public only", async () => {
    const { columns } = (await shop.call(statistics("customers"))).data;
    expect(columns[2]).toEqual({ column: "email", masked: true, null_count: null });
    expect(columns[3]).toMatchObject({ null_count: 0, distinct_count: 2, min: "Leeds", max: "York" });
    expect(columns[3].top_values[0]).toEqual({ value: "Leeds", count: 2 });
  });

  test("a named query binds its parameters", async () => {
    const queries = {
      big: { sql: "SELECT id FROM orders WHERE total > :n AND :n > 0 AND ':n' <> ''", parameters: { n: "number" } },
    };
    const server = await open(shopDb, { ...allPublic("orders"), queries });
    expect((await server.call(namedQuery("big", { n: 10.75 }))).data.rows).toEqual([[2]]);
  });
}
