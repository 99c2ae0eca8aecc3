import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { describeTable } from "../../src/gateway/operations/listings.ts";
import { statistics } from "../../src/gateway/operations/statistics.ts";
import { connect } from "../support/command.ts";
import { readAudit, tempFolder, writePolicy, writeSqlite } from "../support/files.ts";
import { open } from "../support/gateway.ts";
import { SHOP, SHOP_POLICY } from "../support/shop.ts";

const db = writeSqlite(SHOP);
const newLog = () => join(tempFolder(), "audit.log");

test("each call has one line, with its decision and no value", async () => {
  const served = await open(db, { roles: { analyst: SHOP_POLICY } }, { role: "analyst" });
  await served.ask("SELECT name FROM customers JOIN orders USING (id)");
  await served.ask("SELECT * FROM cards");
  await served.ask("SELECT nope");
  await served.call(describeTable("orders"));
  await served.call(statistics("orders"));
  const lines = served.audit();
  expect(lines[0]).toEqual({
    timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
    tool: "test",
    decision: "allowed",
    sql: "SELECT name FROM customers JOIN orders USING (id)",
    row_count: 3,
    tables: ["customers", "orders"],
    columns: ["customers.id", "customers.name", "orders.id"],
    duration_ms: expect.any(Number),
    policy: expect.stringMatching(/^[0-9a-f]{64}$/),
    role: "analyst",
  });
  expect(lines.slice(1)).toMatchObject([
    { decision: "denied", code: "QUERY_REJECTED", reason: expect.stringContaining("restricted") },
    { decision: "error", code: "QUERY_FAILED" },
    { decision: "allowed", tables: ["orders"] },
    { decision: "allowed", tables: ["orders"] },
  ]);
});

test.each([
  ["SELECT json_extract('{}', ?)", ["MARKER"], "MARKER"],
  ["SELECT json_extract('{}', city) FROM customers", [], "Leeds"],
])(
  "an error that quotes a value keeps it from the log and the owner's messages: %s",
  async (sql, parameters, value) => {
    const served = await open(db, SHOP_POLICY);
    expect((await served.ask(sql, parameters)).error.message).toContain(value);
    expect(JSON.stringify([served.audit(), served.messages])).not.toContain(value);
  },
);

test("no data is given while the log cannot be written", async () => {
  const audit = newLog();
  const served = await open(db, SHOP_POLICY, { audit });
  rmSync(audit);
  mkdirSync(audit);
  expect(await served.ask("SELECT 1")).toMatchObject({ ok: false, data: null, error: { code: "INTERNAL_ERROR" } });
  expect(served.messages).toEqual([expect.stringContaining(audit)]);
  rmSync(audit, { recursive: true });
  expect(await served.rows("SELECT 1")).toEqual([[1]]);
});

test("a log that cannot be opened, or that is the database, stops start-up", async () => {
  await expect(open(db, SHOP_POLICY, { audit: join(tempFolder(), "no", "audit.log") })).rejects.toThrow(
    /cannot write the audit log/,
  );
  await expect(open(db, SHOP_POLICY, { audit: db })).rejects.toThrow(/it is the database/);
});

test("a torn last line does not swallow the next", async () => {
  const audit = newLog();
  appendFileSync(audit, '{"timestamp":"20');
  await (await open(db, SHOP_POLICY, { audit })).ask("SELECT 1");
  expect(JSON.parse(readFileSync(audit, "utf8").split("\n")[1]).sql).toBe("SELECT 1");
});

test.skipIf(process.platform === "win32")("only the owner can read it, also after rotation", async () => {
  const audit = newLog();
  writeFileSync(audit, "", { mode: 0o644 });
  const served = await open(db, SHOP_POLICY, { audit });
  expect(statSync(audit).mode & 0o777).toBe(0o600);
  renameSync(audit, `${audit}.1`);
  await served.ask("SELECT 1");
  expect([readAudit(audit).length, statSync(audit).mode & 0o777]).toEqual([1, 0o600]);
});

test("it can be turned off", async () => {
  const served = await open(db, SHOP_POLICY, { audit: "off" });
  await served.rows("SELECT 1");
  expect(existsSync(join(dirname(served.policyFile), "audit.log"))).toBe(false);
});

test("two servers share one file without tearing a line", async () => {
  const flags = ["--db", db, "--policy", writePolicy(SHOP_POLICY), "--audit", newLog()];
  const servers = await Promise.all([connect(flags), connect(flags)]);
  const query = `SELECT 1 -- ${"x".repeat(600)}`;
  await Promise.all(Array.from({ length: 200 }, (_, at) => servers[at % 2].call("execute_safe_query", { query })));
  expect(readAudit(flags.at(-1)).map(({ sql }) => sql)).toEqual(Array(200).fill(query));
});
