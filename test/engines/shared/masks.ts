import { createHmac } from "node:crypto";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { query } from "../../../src/gateway/operations/query.ts";
import { toMask } from "../../../src/masks/syntax.ts";
import { MASKS as DEFINITIONS } from "../../../src/masks/table.ts";
import { KEY, open } from "../../support/gateway.ts";
import { SHOP, SHOP_POLICY } from "../../support/shop.ts";

const pseudonym = (value, key = KEY) => createHmac("sha256", key).update(value).digest("hex").slice(0, 16);
const literal = (value) => (typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : String(value));

/** The mask, the column's type, and stored values with what each must become. */
// biome-ignore format: a table
const MASKS = [
  ["hide", "TEXT", [["a", null]]],
  [{ constant: "it's \\ hidden" }, "TEXT", [["a", "it's \\ hidden"], [null, "it's \\ hidden"]]],
  [{ constant: -7 }, "INTEGER", [[1, -7]]],
  ["redact", "TEXT", [["a", "***"], ["", "***"]]],
  ["redact", "INTEGER", [[0, "***"]]],
  ["pseudonym", "TEXT", ["ada@example.org", "Żółć 😀", ""].map((value) => [value, pseudonym(value)])],
  ["pseudonym", "BIGINT", [42, -1, 9007199254740993n].map((value) => [value, pseudonym(String(value))])],
  [{ pseudonym: "folded" }, "TEXT", [["  Ada@Example.ORG ", "ada@example.org"], ["ÉI İ\tZ\n", "Éi İ\tz\n"], ["  ", ""],
    ["@[`{", "@[`{"]].map(([value, form]) => [value, pseudonym(form)])],
  [{ pseudonym: "folded" }, "BIGINT", [[42, pseudonym("42")]]],
  [{ keep_first: 2 }, "TEXT", [["abc", "ab***"], ["ab", "***"], ["", "***"], ["😀éx", "😀é***"]]],
  [{ keep_last: 4 }, "TEXT", [["4111 1234", "***1234"], ["1234", "***"]]],
  [{ keep_last: 2 }, "INTEGER", [[12345, "***45"]]],
  ["email_domain", "TEXT", [["a@example.org", "***@example.org"], ["a@bücher.de ", "***@bücher.de"], ["nobody", null],
    ["a@", null], ["a@b.org, c@d.org", null], ["<a@b.org> Ada", null], ["a@b.org\nAda", null]]],
  ["scrub", "TEXT", [["Ada (ada@example.org), 555-123-4567", "Ada ([email]), [number]"], ["", ""]]],
  ["scrub", "BIGINT", [[5551234567, "[number]"], [42, "42"]]],
  [{ date: "year" }, "DATE", [["2024-02-29", "2024-01-01"]]],
  [{ date: "month" }, "TIMESTAMP", [["2024-02-29 23:59:59", "2024-02-01"]]],
  [{ date: "day" }, "TEXT", [["2024-02-29T10:00", "2024-02-29"], ["2023-02-29", null], ["2024-13-01", null],
    ["2024-01-00", null], ["2024-01-011", null], ["soon", null], ["", null]]],
  [{ bucket: 10 }, "INTEGER", [[39, 30], [30, 30], [-1, -10], [-2147483648, -2147483650]]],
  [{ bucket: 10 }, "BIGINT", [[-9223372036854775807n, null]]],
  [{ bucket: 10 }, "NUMERIC", [[39.99, 30], [-0.5, -10]]],
  [{ bucket: 0.1 }, "DOUBLE PRECISION", [[0.3, 0.3], [0.39, 0.3], [-0.01, -0.1], [1e300, null]]],
  [{ bucket: 5 }, "TEXT", [["12", 10], ["1.2e1", 10], ["12 Main St", null], ["", null], ["1e999", null], ["NaN", null]]],
  [{ json_keys: ["plan"] }, "INTEGER", [[1, null]]],
];

export function maskTests({ write, spelling, lacksConstraints, lacksNaturalJoin }) {
  let masked;
  let shopDb;
  let shop;
  beforeAll(async () => {
    shopDb = await write(SHOP);
    shop = await open(shopDb, SHOP_POLICY);
    const tables = MASKS.map(([, type, cases], at) => {
      const rows = [...cases, [null]].map(([value], id) => `(${id}, ${literal(value)})`);
      return `CREATE TABLE t${at} (id INTEGER, v ${type}); INSERT INTO t${at} VALUES ${rows};`;
    });
    const rules = MASKS.map(([v], at) => [`t${at}`, { public_columns: ["id"], masks: { v } }]);
    masked = await open(await write(tables.join("")), { tables: Object.fromEntries(rules) });
  });

  test.each(MASKS.map(([mask, type, cases], at) => [JSON.stringify(mask), type, mask, cases, at]))(
    "%s on %s",
    async (_, __, mask, cases, at) => {
      const expected = [...cases.map(([, shown]) => [shown]), [mask.constant ?? null]];
      expect(await masked.rows(`SELECT v FROM t${at} ORDER BY id`)).toEqual(expected);
    },
  );

  test("every mask has cases above", () => {
    expect(new Set(MASKS.map(([mask]) => toMask(mask).kind))).toEqual(new Set(Object.keys(DEFINITIONS)));
  });

  test("each mask gives what its reference function does, on texts that are nearly dates, numbers and addresses", async () => {
    const pieces = [
      "2024-02-",
      "1999-12-31",
      "0000-",
      "29",
      "3",
      "-",
      ".",
      "e2",
      "T",
      " ",
      "@",
      "a.org",
      "é",
      "😀",
      "'",
      "+",
    ];
    const unit = fc.constantFrom(...pieces);
    const texts = fc.sample(fc.string({ unit, maxLength: 4 }), { seed: 1, numRuns: 2000 });
    const rows = texts.map((text, id) => `(${id}, ${literal(text)})`);
    const db = await write(`CREATE TABLE t (id INTEGER, v TEXT); INSERT INTO t VALUES ${rows}`);
    const written = [...new Map(MASKS.map(([mask]) => [JSON.stringify(mask), mask])).values()];
    const roles = written.map((v, at) => [at, { tables: { t: { public_columns: ["id"], masks: { v } } } }]);
    const limits = { max_rows: texts.length, max_response_bytes: 1_000_000 };
    const server = await open(db, { roles: Object.fromEntries(roles), limits });
    for (const [at, { kind, setting }] of written.map(toMask).entries()) {
      const all = query({ query: "SELECT v FROM t ORDER BY id", row_limit: texts.length });
      const { data } = await server.call(all, { role: String(at) });
      const expected = texts.map((text) => [text, DEFINITIONS[kind].reference(text, setting, KEY)]);
      expect(
        data.rows.map(([shown], id) => [texts[id], shown]),
        `${kind} ${setting}`,
      ).toEqual(expected);
    }
  });

  test("a key longer than a hash block gives HMAC's pseudonyms too", async () => {
    const key = "é".repeat(50);
    const server = await open(
      shopDb,
      { tables: { customers: { masks: { name: "pseudonym" } } } },
      { env: { MCP_PSEUDONYM_KEY: key } },
    );
    expect(await server.rows("SELECT name FROM customers")).toContainEqual([pseudonym("Ada", key)]);
  });

  test("a key under a folded pseudonym is no longer taken to be unique", async () => {
    const db = await write(`CREATE TABLE t (k ${spelling.exactTextType} PRIMARY KEY, n INTEGER);
      INSERT INTO t VALUES ('a', 1), ('A ', 2)`);
    for (const sealed of [false, true]) {
      const server = await open(db, {
        tables: { t: { public_columns: ["n"], masks: { k: { pseudonym: "folded" } }, sealed } },
      });
      expect(await server.rows("SELECT k, sum(n) FROM t GROUP BY k")).toEqual([[pseudonym("a"), 3]]);
      expect(await server.rows("SELECT count(*) FROM t a JOIN t b ON a.k = b.k")).toEqual([[4]]);
      // PostgreSQL refuses this, and SQLite picks a row. Neither may split the group.
      expect((await server.ask("SELECT k, n FROM t GROUP BY k")).data?.rows.length ?? 1).toBe(1);
    }
  });

  test("pseudonyms join and group", async () => {
    const tables = {
      customers: { public_columns: ["city"], masks: { id: "pseudonym" } },
      orders: { public_columns: ["total"], masks: { customer_id: "pseudonym" } },
    };
    const server = await open(shopDb, { tables });
    const sql = `SELECT c.city, sum(total) FROM customers c JOIN orders ON customer_id = c.id
      GROUP BY c.id${lacksConstraints ? ", c.city" : ""} ORDER BY 1`;
    expect(await server.rows(sql)).toEqual([
      ["Leeds", 30.5],
      ["York", 5],
    ]);
  });

  test.each([
    "SELECT * FROM customers",
    "SELECT city FROM customers UNION SELECT email FROM customers",
    "WITH c(a, b, d, e, f) AS (SELECT * FROM customers) SELECT d FROM c",
    "SELECT id, email FROM customers ORDER BY 2",
    "SELECT (SELECT max(upper(email)) FROM customers)",
    `WITH customers2 AS (SELECT email FROM customers) SELECT * FROM customers2 ${lacksNaturalJoin ? "JOIN customers USING (email)" : "NATURAL JOIN customers"}`,
  ])("a hidden value is not in the answer to %s", async (sql) => {
    expect(JSON.stringify(await shop.data(sql))).not.toMatch(/secret/i);
  });

  test.each([
    ["SELECT email FROM customers", false],
    ["SELECT * FROM (SELECT * FROM customers) c", false],
    ["SELECT count(*) FROM customers", false],
    ["SELECT id FROM customers WHERE email LIKE '%example%'", true],
    ["SELECT email AS contact FROM customers", true],
    ["SELECT id, email FROM customers ORDER BY 2", true],
    ["SELECT DISTINCT email FROM customers", true],
    ["WITH c AS (SELECT * FROM customers) SELECT length(email) FROM c", true],
    ["SELECT a.id FROM customers a JOIN customers b USING (email)", true],
  ])("%s: masked use is %s, noted or refused", async (sql, isUse) => {
    const { notes = [], masked_columns } = await shop.data(sql);
    expect(masked_columns).toEqual(["customers.email"]);
    expect(notes.some((note) => note.startsWith("customers.email is masked"))).toBe(isUse);
    const strict = await open(shopDb, { ...SHOP_POLICY, on_masked_use: "refuse" });
    expect((await strict.ask(sql)).error?.code).toBe(isUse ? "QUERY_REJECTED" : undefined);
  });
}
