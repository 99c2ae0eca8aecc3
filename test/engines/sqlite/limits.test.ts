import { ChildProcess } from "node:child_process";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished, test, vi } from "vitest";
import { query } from "../../../src/gateway/operations/query.ts";
import { writePolicy } from "../../support/files.ts";
import { openSqlite } from "../../support/gateway.ts";
import { eventually, onLinux } from "../../support/processes.ts";
import { SHOP, SHOP_POLICY } from "../../support/shop.ts";
import { filesOpenInChildren } from "./open-files.ts";

const serve = (limits) => openSqlite(SHOP, { ...SHOP_POLICY, limits: { workers: 1, ...limits } });
const slowView = (rows) =>
  `CREATE VIEW slow AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${rows}) SELECT count(*) AS n FROM n`;
const COPIED = { tables: { slow: { public_columns: "all", rows: "n > 0", sealed: true } } };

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

const blobs = (rows) =>
  `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${rows}) SELECT i, zeroblob(100000) AS b FROM n`;
const blobView = (rows) => `CREATE VIEW big AS ${blobs(rows)}`;
const BIG = { big: { public_columns: "all", rows: "i <> :tenant", sealed: true } };
const temporaryMegabytes = () =>
  filesOpenInChildren().reduce((sum, { path, size }) => sum + (path.includes("etilqs") ? size : 0), 0) / 2 ** 20;

test.each([
  ["a sort", `${blobs(5000)} ORDER BY i DESC`],
  ["an intermediate result", `WITH m AS MATERIALIZED (${blobs(5000)}) SELECT max(b) FROM m`],
  ["a copy", "SELECT count(*) FROM big"],
])("%s stops at max_temp_mb, and the next query is answered", async (_, sql) => {
  const limits = { max_temp_mb: 50, timeout_ms: 100_000 };
  const served = await openSqlite(blobView(5000), { tables: BIG, limits }, { variables: { tenant: "0" } });
  expect((await served.ask(sql)).error).toMatchObject({
    code: "RESOURCE_LIMIT",
    message: expect.stringContaining("50 MB of temporary files"),
    hint: expect.stringContaining("max_temp_mb"),
  });
  expect(await served.rows("SELECT 1")).toEqual([[1]]);
});

test("other tenants' copies give way before max_temp_mb is reached", async () => {
  const served = await openSqlite(blobView(600), { tables: BIG, limits: { max_temp_mb: 150, timeout_ms: 100_000 } });
  for (const tenant of "12345678") {
    const reply = await served.call(query({ query: "SELECT count(*) FROM big" }), { variables: { tenant } });
    expect(reply.data?.rows).toEqual([[599]]);
  }
});

test.runIf(onLinux)("a policy edit frees the copies that were made before it", async () => {
  const served = await openSqlite(blobView(600), { tables: BIG }, { variables: { tenant: "0" } });
  await served.rows("SELECT count(*) FROM big");
  expect(temporaryMegabytes()).toBeGreaterThan(20);
  writePolicy({ tables: { big: { ...BIG.big, rows: "i = 1" } } }, served.policyFile);
  await eventually(async () => expect(await served.rows("SELECT count(*) FROM big")).toEqual([[1]]));
  expect(temporaryMegabytes()).toBeLessThan(1);
});

test("a copy of 1,500 columns keeps each column's collation", async () => {
  const collations = ["BINARY", "NOCASE", "RTRIM"];
  const columns = Array.from({ length: 1500 }, (_, at) => `c${at} DEFAULT 'a' COLLATE ${collations[at % 3]}`);
  const computed = { first: "max('a', 'b' COLLATE NOCASE) || ''", last: "c0 COLLATE RTRIM" };
  const served = await openSqlite(`CREATE TABLE wide (${columns}); INSERT INTO wide DEFAULT VALUES`, {
    tables: { wide: { public_columns: "all", sealed: true, computed } },
  });
  const compared = ["c0", "c1", "c2", "c1497", "c1498", "c1499", "last"].map(
    (name) => `2 * (${name} = 'A') + (${name} = 'a ')`,
  );
  expect(await served.rows(`SELECT ${compared} FROM wide`)).toEqual([[0, 2, 1, 0, 2, 1, 1]]);
});

test.each([
  ["UNION", (previous) => `SELECT * FROM ${previous} UNION SELECT * FROM ${previous}`],
  ["*, *", (previous) => `SELECT *, * FROM ${previous}`],
])("a query that doubles 30 times by %s is refused, and the next is answered", async (_, step) => {
  const steps = Array.from({ length: 30 }, (_, at) => `c${at + 1} AS (${step(`c${at}`)})`);
  const served = await serve({ timeout_ms: 2000 });
  const { error } = await served.ask(`WITH c0 AS (SELECT * FROM customers), ${steps} SELECT * FROM c30`);
  expect(["QUERY_FAILED", "RESOURCE_LIMIT"]).toContain(error.code);
  expect(await served.rows("SELECT 1")).toEqual([[1]]);
});

test("column names that cannot fit in a reply are refused before they leave the query's process", async () => {
  const { error } = await (await serve()).ask(
    `WITH c(${"a".repeat(4000)}) AS (SELECT 1) SELECT ${Array(100).fill("*")} FROM c`,
  );
  expect(error).toMatchObject({ code: "RESOURCE_LIMIT", message: expect.stringContaining("names") });
});

test("an error that quotes a long value is cut before it leaves the query's process", async () => {
  const served = await serve();
  const received = vi.spyOn(ChildProcess.prototype, "emit");
  onTestFinished(() => received.mockRestore());
  const { error } = await served.ask("SELECT json_extract('{}', printf('%.*c', 1000000, 'x'))");
  expect(error.message).toContain("bad JSON path");
  const sizes = received.mock.calls.flatMap(([event, sent]) =>
    event === "message" ? JSON.stringify(sent).length : [],
  );
  expect(sizes).not.toEqual([]);
  expect(Math.max(...sizes)).toBeLessThan(10_000);
});

test("a copy that is larger than max_memory_mb is built again after a write", async () => {
  const served = await openSqlite(`${blobView(2000)}; CREATE TABLE other (a)`, {
    tables: { big: { public_columns: "all", sealed: true } },
    limits: { max_memory_mb: 200 },
  });
  expect(await served.rows("SELECT count(*) FROM big")).toEqual([[2000]]);
  const writer = new DatabaseSync(served.db, { timeout: 5000 });
  writer.exec("INSERT INTO other VALUES (1)");
  writer.close();
  expect(await served.rows("SELECT count(*) FROM big")).toEqual([[2000]]);
});

test("a row far wider than a reply is cut before it leaves the query's process", async () => {
  const served = await serve();
  const received = vi.spyOn(ChildProcess.prototype, "emit");
  onTestFinished(() => received.mockRestore());
  const data = await served.data(
    `WITH c(a) AS (SELECT printf('%.*c', 4000, 'x')) SELECT ${Array(500).fill("a")} FROM c`,
  );
  expect(data.rows).toEqual([Array(500).fill(expect.stringMatching(/^x{40,}…$/))]);
  expect(data.notes.join()).toContain("cut");
  const sizes = received.mock.calls.flatMap(([event, sent]) =>
    event === "message" ? JSON.stringify(sent).length : [],
  );
  expect(Math.max(...sizes)).toBeLessThan(1_000_000);
});
