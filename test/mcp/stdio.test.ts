import { expect, test } from "vitest";
import { writePolicy, writeSqlite } from "../support/files.ts";
import { childrenOf, eventually, hasEnded, onLinux, rawServer, stateOf } from "../support/processes.ts";
import { ENDLESS, SHOP, SHOP_POLICY } from "../support/shop.ts";

const db = writeSqlite(SHOP);
// A sensitive name in `all` makes the server warn, which must not reach stdout.
const policy = {
  tables: { ...SHOP_POLICY.tables, customers: { public_columns: "all" } },
  limits: { timeout_ms: 600_000 },
};
const start = () => rawServer(["--db", db, "--policy", writePolicy(policy)]);
const rowsOf = (reply) => reply.result.structuredContent.data.rows;

async function startBusy() {
  const server = await start();
  const [worker] = childrenOf(server.child.pid);
  server.query(1, ENDLESS);
  // The second call needs a second process, so the first has its job by now.
  server.query(2, "SELECT 1");
  await server.replyTo(2);
  await eventually(() => expect(stateOf(worker)).toBe("R"));
  return { ...server, worker, workers: childrenOf(server.child.pid) };
}

test("at the end of input it answers what it has and exits, with nothing but JSON-RPC on stdout", async () => {
  const server = await start();
  for (let id = 1; id <= 20; id++) server.query(id, `SELECT ${id}`);
  server.child.stdin.end();
  expect(await server.exited).toBe(0);
  expect(server.lines.map((line) => JSON.parse(line).jsonrpc)).toEqual(Array(21).fill("2.0"));
  expect(rowsOf(await server.replyTo(20))).toEqual([[20]]);
});

test("lines that are no request, however long, stop nothing", async () => {
  const server = await start();
  for (const line of ["not JSON", "[]", "null", '{"id":5}', "\u0000\uFFFF", "[".repeat(200_000)])
    server.child.stdin.write(`${line}\n`);
  server.query(1, "x".repeat(20_000_000));
  server.send({ id: 2, method: "tools/call", params: { name: 7 } });
  server.query(3, "SELECT 3");
  expect(rowsOf(await server.replyTo(3))).toEqual([[3]]);
  expect((await server.replyTo(2)).error).toBeDefined();
  expect((await server.replyTo(undefined)).error.message).toContain("8 MiB");
});

test("a client that does not read is not read from, and is served once it reads again", async () => {
  const server = await start();
  server.output.pause();
  const wide = `SELECT ${Array(7).fill("hex(zeroblob(1900))")}`;
  for (let id = 1; id <= 3000; id++) server.query(id, wide.padEnd(3000));
  server.output.resume();
  await eventually(() => expect(server.lines).toHaveLength(3001));
  server.query(3001, "SELECT 1");
  await eventually(() => expect(rowsOf(JSON.parse(server.lines[3001]))).toEqual([[1]]));
});

test.runIf(onLinux).each([
  ["its input ends", (child) => child.stdin.end()],
  ["it is told to stop", (child) => child.kill("SIGTERM")],
  ["it is killed", (child) => child.kill("SIGKILL")],
])("no process is left when %s in the middle of a query", async (_, end) => {
  const server = await startBusy();
  end(server.child);
  await eventually(() => expect([server.child.pid, ...server.workers].every(hasEnded)).toBe(true));
});

test.runIf(onLinux)("a query process that is killed costs one call", async () => {
  const server = await startBusy();
  process.kill(server.worker, "SIGKILL");
  expect((await server.replyTo(1)).result.structuredContent.error.code).toBe("DATABASE_UNAVAILABLE");
  server.query(3, "SELECT 3");
  expect(rowsOf(await server.replyTo(3))).toEqual([[3]]);
});

test.runIf(onLinux)("a cancelled query really stops", async () => {
  const server = await startBusy();
  server.send({ method: "notifications/cancelled", params: { requestId: 1 } });
  await eventually(() => expect(hasEnded(server.worker)).toBe(true));
});
