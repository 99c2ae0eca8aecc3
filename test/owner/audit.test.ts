import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, onTestFinished, test } from "vitest";
import { matcherOf } from "../../src/owner/audit/filter.ts";
import { LineParser } from "../../src/owner/audit/line-parser.ts";
import { LogReader } from "../../src/owner/audit/log-reader.ts";
import { Summariser } from "../../src/owner/audit/summary.ts";
import { CLEAN_ENV, CLI, connect, run } from "../support/command.ts";
import { tempFolder, writePolicy, writeSqlite } from "../support/files.ts";
import { report } from "../support/report.ts";
import { SHOP, SHOP_POLICY } from "../support/shop.ts";

const entry = (tool, more) => ({ timestamp: "2025-03-01T10:00:00.000Z", tool, decision: "allowed", ...more });
const line = (tool, more) => `${JSON.stringify(entry(tool, more))}\n`;

function writeLog(text) {
  const file = join(tempFolder(), "audit.log");
  writeFileSync(file, text);
  return file;
}

const ENTRIES = [
  entry("a", { tables: ["Orders", "customers"], row_count: 3, role: "sales", subject: "ada" }),
  entry("b", { timestamp: "2025-03-02T23:30:00.000Z", decision: "denied", tables: ["cards"], code: "QUERY_REJECTED" }),
  entry("c", { timestamp: "2025-03-03T00:00:00.000Z", decision: "error", role: "sales", code: "QUERY_FAILED" }),
  entry("d", { timestamp: new Date().toISOString(), tables: ["Orders"], row_count: 4, added_later: true }),
];
const LOG = writeLog(ENTRIES.map((each) => `${JSON.stringify(each)}\n`).join(""));

describe("filters", () => {
  test.each([
    [{}, "abcd"],
    [{ decision: "denied" }, "b"],
    [{ table: "orders" }, "ad"],
    [{ role: "sales" }, "ac"],
    [{ role: "sales", decision: "error" }, "c"],
    [{ subject: "ada" }, "a"],
    [{ tool: "d" }, "d"],
    [{ since: "2025-03-03" }, "cd"],
    [{ until: "2025-03-02" }, "ab"],
    [{ since: "2025-03-01 10:00:01", until: "2025-03-03T00:45+01:00" }, "b"],
    [{ since: "2h" }, "d"],
    [{ until: "1w" }, "abc"],
  ])("%j keeps %s", (filter, kept) => {
    expect(ENTRIES.filter(matcherOf(filter)).map(({ tool }) => tool)).toEqual([...kept]);
  });

  test.each(["01/02/2025", "2025-02-31", "2025-03-01T25:00", "7", ""])("the time %j is refused", (since) => {
    expect(() => matcherOf({ since })).toThrow("--since takes a date");
  });
});

describe("columns and variables", () => {
  const entries = [
    entry("a", { columns: ["Orders.Total", "orders.id"], variables: { tenant: "7" } }),
    entry("b", { columns: ["sales.orders.total"], variables: { tenant: "8" } }),
    entry("c", { columns: ["by_day.sum"], source_columns: ["orders.total"] }),
    entry("d", { columns: ["old_orders.total"] }),
    entry("e", { tables: ["orders"] }),
    entry("f", { tables: ["customers"] }),
    entry("g", { decision: "error", code: "RESOURCE_LIMIT", sql: "SELECT total FROM orders" }),
    entry("h", { decision: "error", code: "QUERY_FAILED", sql: "SELECT nope", columns: [] }),
    entry("describe_table", { tables: ["orders"] }),
  ];
  const audit = (...args) =>
    run(["audit", "--audit", writeLog(entries.map((each) => line("", each)).join("")), ...args]);

  test.each([
    [{ column: "ORDERS.total" }, "abc"],
    [{ column: 'public."orders".total' }, "ac"],
    [{ column: "by_day.sum" }, "c"],
    [{ column: "orders.tot" }, ""],
    [{ var: { tenant: "8" } }, "b"],
  ])("%j keeps %s", (filter, kept) => {
    expect(entries.filter(matcherOf(filter)).map(({ tool }) => tool)).toEqual([...kept]);
  });

  test("are listed, and --column counts the released lines that may have read it", async () => {
    const { stdout, stderr } = await audit("--column", "orders.total");
    expect(stdout).toMatch(/for tenant=7\n {4}read Orders.Total, orders.id\n/);
    expect(stdout).toContain("read by_day.sum; worked out from orders.total");
    expect(stderr).toContain("2 calls that may have read orders.total");
    expect((await audit("--column", "orders.total", "--var", "tenant=7")).stderr).toContain("2 calls that may have");
    expect((await audit("--var", "tenant=9")).stderr).toMatch(/calls that may have read such rows/);
    expect((await audit("--column", "total")).stderr).toContain("--column takes TABLE.COLUMN");
  });

  test("are counted by --summary", async () => {
    const { by } = JSON.parse((await audit("--summary", "--json", "--var", "tenant=7")).stdout);
    const names = (groups) => groups.map(({ name }) => name);
    expect([names(by.column), names(by.variable)]).toEqual([["Orders.Total", "orders.id"], ["tenant=7"]]);
  });
});

describe("a damaged log", () => {
  const torn = line("torn").slice(0, 50);
  test.each([
    ["a torn last line", line("a") + torn, "a", [2]],
    ["a torn line in the middle", `${line("a")}${torn}\n${line("b")}`, "ab", [2]],
    ["a torn line that another server went on from", torn + line("a"), "a", [1]],
    [
      "a BOM, CRLF, blank lines and no final line end",
      `\uFEFF${line("é").trim()}\r\n\r\n${line("b").trim()}`,
      "éb",
      [],
    ],
    ["JSON of another kind", `null\n${line("x", { tables: 7 })}${line("x", { timestamp: "" })}`, "", [1, 2, 3]],
  ])("%s loses no whole entry", (_, text, tools, damaged) => {
    const lines = [];
    const parser = new LineParser((number) => lines.push(number));
    const entries = [...Buffer.from(text)].flatMap((byte) => parser.push(Uint8Array.of(byte)));
    expect([...entries, ...parser.end()].map(({ tool }) => tool)).toEqual([...tools]);
    expect(lines).toEqual(damaged);
  });

  test("is listed, with the place of the damage", async () => {
    const file = writeLog(`${"x".repeat(3_000_000)}\n${line("a")}${torn}`);
    const { status, stdout, stderr } = await run(["audit", "--audit", file, "--json"]);
    expect({ status, stdout }).toEqual({ status: 0, stdout: line("a") });
    expect(stderr).toContain(`${file}: line 1 is not a whole audit entry and was skipped, as were 1 more.`);
  });
});

describe("the command", () => {
  test("lists a real server's calls from the policy's place, with neither policy nor database", async () => {
    const [policy, db] = [writePolicy(SHOP_POLICY), writeSqlite(SHOP)];
    const { client, call } = await connect(["--policy", policy, "--db", db]);
    await call("execute_safe_query", { query: "SELECT id\n  FROM orders" });
    await call("execute_safe_query", { query: "SELECT * FROM cards" });
    await client.close();
    for (const file of [policy, db]) rmSync(file);
    const { stdout } = await run(["audit", "--policy", policy]);
    expect(stdout.replace(/^\d[-\d :]+Z/gm, "TIME").replace(/[\d.]+ ms/g, "N ms")).toBe(
      `TIME  allowed  execute_safe_query    on orders  3 rows  N ms
    SELECT id FROM orders
    read orders.id
TIME  denied   execute_safe_query    on cards  N ms
    SELECT * FROM cards
    QUERY_REJECTED: Table "cards" is restricted by the owner's policy.
`,
    );
  });

  test("--json keeps each line as it is, and --last the last that match", async () => {
    const { stdout } = await run(["audit", "--decision", "allowed", "--last", "1", "--json"], {
      env: { MCP_AUDIT_PATH: LOG },
    });
    expect(JSON.parse(stdout)).toEqual(ENTRIES[3]);
  });

  test("--summary counts by decision, tool, table, role, subject and code", async () => {
    const summary = JSON.parse((await run(["audit", "--audit", LOG, "--summary", "--json"])).stdout);
    expect(summary).toMatchObject({ calls: 4, allowed: 2, denied: 1, error: 1, rows: 7, first: ENTRIES[0].timestamp });
    expect(summary.by.table[0]).toEqual({ name: "Orders", allowed: 2, denied: 0, error: 0 });
    expect(summary.by.role).toEqual([{ name: "sales", allowed: 1, denied: 0, error: 1 }]);
    const { stdout } = await run(["audit", "--audit", LOG, "--summary", "--role", "sales"]);
    expect(stdout).toMatch(/^2 calls from 2025-03-01 10:00:00Z to .*\n1 allowed, 0 denied, 1 error; 3 rows\n/);
    expect(stdout).toMatch(/^QUERY_FAILED +0 +0 +1$/m);
  });

  test("a look at the schema is no read of a table, in the summary, the filter, the listing or the report", async () => {
    const policy = writePolicy({ ...SHOP_POLICY, database: writeSqlite(SHOP) });
    const { call } = await connect(["--policy", policy, "--toolset", "all"]);
    await call("inspect_schema");
    await call("describe_table", { table_name: "customers" });
    await call("describe_table", { table_name: "cards" });
    await call("get_table_statistics", { table: "orders" });
    const audit = async (...args) => (await run(["audit", "--policy", policy, ...args])).stdout;
    expect(JSON.parse(await audit("--summary", "--json")).by.table).toEqual([
      { name: "cards", allowed: 0, denied: 1, error: 0 },
      { name: "orders", allowed: 1, denied: 0, error: 0 },
    ]);
    expect(await audit("--table", "customers")).toBe("");
    expect(await audit("--table", "customers", "--tool", "describe_table")).toContain("on the schema of customers");
    expect((await report(policy)).texts("#calls .charts th")).toEqual(["cards", "orders"]);
  });

  test("a caller who makes up tool names cannot make the summary grow without bound", () => {
    const summariser = new Summariser();
    for (let at = 0; at < 6000; at++) summariser.add(entry(`tool ${at}`));
    expect(summariser.summary.by.tool[0]).toMatchObject({ name: "(others)", allowed: 1000 });
  });

  test.each([[[]], [["--json"]], [["--summary"]]])("logged text cannot drive the terminal %j", async (args) => {
    const text = "\x1b]0;title\x07\x9b2J\r\u202e\n2025-03-01 10:00:00Z  allowed";
    const file = writeLog(line(text, { sql: text, reason: text, role: text, subject: text, tables: [text] }));
    const { stdout } = await run(["audit", "--audit", file, ...args]);
    expect(stdout).toContain("\\u001b]0;title");
    expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(stdout).not.toMatch(/^2025-03-01 10:00:00Z {2}allowed$/m);
  });

  test.each([
    [[], "--audit FILE"],
    [["--audit", "off"], "is off"],
    [["--audit", `${LOG}.missing`], "there is no audit log"],
    [["--audit", dirname(LOG)], "it is a folder"],
    [["--audit", LOG, "--last", "0"], "--last must be"],
    [["--audit", LOG, "--summary", "--follow"], "cannot be used with"],
  ])("a mistake is named (%#)", async (args, cause) => {
    expect(await run(["audit", ...args])).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(cause) });
  });
});

describe("--follow", () => {
  test("misses and repeats nothing through half-written lines and both kinds of rotation", async () => {
    const file = join(tempFolder(), "audit.log");
    const batches = new LogReader(file).follow();
    onTestFinished(() => batches.return());
    const news = async () => {
      const { value } = await batches.next();
      return value === "caught up" ? "" : value.map(({ tool }) => tool).join("") + (await news());
    };
    expect(await news()).toBe("");
    writeFileSync(file, line("a") + line("b").slice(0, 20));
    expect(await news()).toBe("a");
    appendFileSync(file, line("b").slice(20) + line("c"));
    renameSync(file, `${file}.1`);
    writeFileSync(file, line("d"));
    expect(await news()).toBe("bcd");
    writeFileSync(file, line("e") + line("f"));
    expect(await news()).toBe("ef");
    writeFileSync(file, "");
    expect(await news()).toBe("");
    appendFileSync(file, line("g"));
    expect(await news()).toBe("g");
  });

  test("shows the last lines, then new ones, and ends when its reader leaves", async () => {
    const file = writeLog(line("a") + line("b"));
    const args = [CLI, "audit", "--audit", file, "--follow", "--last", "1", "--json"];
    const child = spawn(process.execPath, args, { env: CLEAN_ENV });
    onTestFinished(() => child.kill());
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    expect(JSON.parse((await lines.next()).value).tool).toBe("b");
    appendFileSync(file, line("c"));
    expect(JSON.parse((await lines.next()).value).tool).toBe("c");
    await once(child.stdout.destroy(), "close");
    appendFileSync(file, line("d"));
    expect(await once(child, "exit")).toEqual([0, null]);
  });
});

test("audit_sql: blanked keeps what people type out of the log, and the query's shape in it", async () => {
  const policy = writePolicy({ ...SHOP_POLICY, audit_sql: "blanked" });
  const { call } = await connect(["--policy", policy, "--db", writeSqlite(SHOP)]);
  for (const query of [
    `SELECT "city" FROM customers WHERE email = 'TYPED@example.org' OR id = 98765 -- TYPED`,
    `SELECT id FROM customers WHERE name = "TYPED" /* TYPED */`,
    "SELECT * FROM cards WHERE number = 'TYPED''s'",
    "SELECT id FROM customers WHERE 'TYPED' 'TYPED",
    "SELECT json_extract('{}', 'TYPED')",
  ]) {
    await call("execute_safe_query", { query });
  }
  const log = readFileSync(join(dirname(policy), "audit.log"), "utf8");
  expect(log).not.toContain("TYPED");
  const { stdout } = await run(["audit", "--policy", policy]);
  expect(stdout).toContain('    SELECT "city" FROM customers WHERE email = ? OR id = ?\n');
  expect(stdout.match(/^ {4}SELECT/gm)).toHaveLength(5);
});
