import { beforeAll, describe, expect, test } from "vitest";
import { openSqlite } from "../support/gateway.ts";
import { SHOP, SHOP_POLICY } from "../support/shop.ts";

const counting = (count, columns = "i") =>
  `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${count}) SELECT ${columns} FROM n`;
const bytesOf = (reply) => Buffer.byteLength(JSON.stringify(reply));

let shop;
let refusing;
beforeAll(async () => {
  shop = await openSqlite(SHOP, SHOP_POLICY);
  refusing = await openSqlite(SHOP, { ...SHOP_POLICY, on_masked_use: "refuse" });
});

test.each([
  [100, undefined, { row_count: 100, effective_limit: 100, truncated: false }],
  [101, undefined, { row_count: 100, truncated: true, notes: [expect.stringMatching(/incomplete.*raise row_limit/)] }],
  [200, 999, { row_count: 200, effective_limit: 200, truncated: false }],
  [201, 999, { row_count: 200, truncated: true, notes: [expect.not.stringContaining("raise")] }],
  [5, 0, { row_count: 1, effective_limit: 1, truncated: true }],
  [5, -3, { effective_limit: 1 }],
  [0, 5, { row_count: 0, columns: ["i"], truncated: false }],
])("%i rows with row_limit %s", async (count, rowLimit, expected) => {
  expect(await shop.data(counting(count), [], rowLimit)).toMatchObject(expected);
});

test.each([
  ["many long rows", counting(200, "hex(zeroblob(500))"), true],
  ["text that grows when escaped", counting(200, "replace(hex(zeroblob(200)), '0', char(1))"), true],
  ["one row larger than a reply", `SELECT ${Array(20).fill("hex(zeroblob(9000))")}`, false],
  ["two such rows", counting(2, Array(20).fill("hex(zeroblob(9000))")), true],
])("%s stay within the byte budget, and the reply says what was cut", async (_, sql, truncated) => {
  const reply = await shop.ask(sql, [], 200);
  expect(bytesOf(reply)).toBeLessThanOrEqual(32_000);
  expect(bytesOf(reply)).toBeGreaterThan(29_000);
  expect(reply.data).toMatchObject({ truncated, row_count: reply.data.rows.length });
  expect(reply.data.notes[0]).toContain("incomplete");
});

test.each(["replace(hex(zeroblob(3000)), '0', '😀')", "zeroblob(9000)"])(
  "a long cell is cut whole characters: %s",
  async (value) => {
    const { rows, truncated, notes } = await shop.data(`SELECT ${value}`);
    expect(rows[0][0]).toMatch(/^(😀+|x'0+)…$/u);
    expect(Buffer.byteLength(rows[0][0])).toBeLessThanOrEqual(4000);
    expect({ truncated, notes }).toEqual({ truncated: false, notes: [expect.stringContaining("values were cut")] });
  },
);

test("input up to the limits is accepted, and input past them is refused", async () => {
  const marks = (count) => [`SELECT ${Array(count).fill("?")}`, Array(count).fill(1)];
  expect((await shop.ask("SELECT 1".padEnd(16_384))).ok).toBe(true);
  expect((await shop.ask(...marks(128))).ok).toBe(true);
  for (const input of [["SELECT 1".padEnd(16_385)], marks(129), ["SELECT 1\0; x"], ["SELECT ?", ["a\0b"]]]) {
    expect((await shop.ask(...input)).error.code).toBe("INVALID_INPUT");
  }
});

test("an error stays short, whatever it quotes", async () => {
  expect(bytesOf(await shop.ask(`SELECT ${"x".repeat(16_000)}`))).toBeLessThan(1000);
});

describe("masked use", () => {
  test.each([
    "SELECT id FROM customers WHERE email LIKE '%gmail%'",
    "SELECT email FROM customers WHERE email IS NOT NULL",
    "SELECT * FROM customers WHERE email = 'a'",
    "SELECT * FROM customers WHERE email IN ('a', 'b', 'c')",
    "SELECT email FROM customers WHERE email > 'a'",
    "SELECT id FROM customers ORDER BY email",
    "SELECT id, email FROM customers ORDER BY 2",
    "SELECT email, count(*) FROM customers GROUP BY email",
    "SELECT DISTINCT email FROM customers",
    "SELECT count(email) FROM customers",
    "SELECT email, length(email) FROM customers",
    "SELECT email || '' AS email FROM customers",
    "SELECT email AS contact FROM customers",
    "SELECT a.id FROM customers a JOIN customers b USING (email)",
    "WITH w(x) AS (SELECT email FROM customers) SELECT x FROM w",
    "SELECT city FROM customers UNION ALL SELECT email FROM customers",
    "SELECT id FROM customers WHERE city IN (SELECT email FROM customers)",
    "SELECT id FROM (SELECT *, row_number() OVER (ORDER BY id) n FROM customers) WHERE n = 1 AND email LIKE 'a%'",
    "SELECT rank() OVER (ORDER BY email) FROM customers",
    "SELECT CASE WHEN email THEN 1 END FROM customers",
  ])("is noted, or refused: %s", async (sql) => {
    expect((await shop.data(sql)).notes).toEqual([
      expect.stringMatching(/^customers\.email is masked: the query saw NULL/),
    ]);
    expect((await refusing.ask(sql)).error).toMatchObject({
      code: "QUERY_REJECTED",
      message: expect.stringContaining("customers.email"),
    });
  });

  test.each([
    "SELECT email FROM customers",
    "SELECT * FROM customers WHERE id = 1",
    "SELECT c.email, c.name FROM customers c ORDER BY city DESC LIMIT 2",
    "SELECT c.*, o.total FROM customers c LEFT JOIN orders o ON o.customer_id = c.id",
    "SELECT c.email, sum(total) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY c.id ORDER BY 2",
    "WITH w AS MATERIALIZED (SELECT * FROM customers) SELECT email FROM w",
    "SELECT count(*) FROM (SELECT * FROM customers)",
    "SELECT * FROM customers UNION ALL SELECT * FROM customers",
    "SELECT email, row_number() OVER (ORDER BY city) FROM customers",
    "SELECT id FROM (SELECT *, row_number() OVER (PARTITION BY city ORDER BY id) n FROM customers) WHERE n = 1",
    "SELECT 'email' AS email FROM customers",
  ])("is not seen in %s", async (sql) => {
    const { notes, masked_columns } = await refusing.data(sql);
    expect({ notes, masked_columns }).toEqual({ notes: undefined, masked_columns: ["customers.email"] });
  });

  test("of a mask that keeps meaning is never refused, and its note says what the answer is not", async () => {
    const policy = { tables: { orders: { masks: { total: { bucket: 10 } } } }, on_masked_use: "refuse" };
    const { rows, notes } = await (await openSqlite(SHOP, policy)).data("SELECT sum(total) FROM orders");
    expect({ rows, notes }).toEqual({ rows: [[30]], notes: [expect.stringMatching(/Sums.* are not the real ones/)] });
  });
});
