import { expect, test } from "vitest";
import { openSqlite } from "../../support/gateway.ts";
import { ENDLESS, SHOP, SHOP_POLICY } from "../../support/shop.ts";

const serve = (limits) => openSqlite(SHOP, { ...SHOP_POLICY, limits: { workers: 1, ...limits } });
const slowView = (rows) =>
  `CREATE VIEW slow AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${rows}) SELECT count(*) AS n FROM n`;
const COPIED = { tables: { slow: { public_columns: "all", rows: "n > 0" } } };

test("a query past the deadline is stopped, and the only worker answers the next", async () => {
  const served = await serve({ timeout_ms: 1000 });
  expect((await served.ask(ENDLESS)).error).toMatchObject({
    code: "RESOURCE_LIMIT",
    message: expect.stringContaining("1000 ms"),
  });
  expect(await served.rows("SELECT 1")).toEqual([[1]]);
});

test("a query past the memory cap is stopped, and the next is answered", async () => {
  const served = await serve({ max_memory_mb: 150, timeout_ms: 100_000 });
  const { error } = await served.ask(
    "SELECT length(group_concat(hex(zeroblob(500000)))) FROM (WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 900) SELECT i FROM n)",
  );
  expect(error).toMatchObject({ code: "RESOURCE_LIMIT", message: expect.stringContaining("150 MB") });
  expect(await served.rows("SELECT 1")).toEqual([[1]]);
});

test("an endless result is cut by reading no further", async () => {
  const sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n";
  expect(await (await serve()).data(sql)).toMatchObject({ row_count: 100, truncated: true });
});

test("building a copy is not charged to the query's deadline", async () => {
  const served = await openSqlite(slowView(12_000_000), { ...COPIED, limits: { timeout_ms: 700 } });
  expect(await served.rows("SELECT n FROM slow")).toEqual([[12_000_000]]);
});

test("building a copy has a deadline of its own", async () => {
  const served = await openSqlite(slowView(-1), { ...COPIED, limits: { seal_timeout_ms: 300 } });
  expect((await served.ask("SELECT n FROM slow")).error.hint).toContain("seal_timeout_ms");
});
