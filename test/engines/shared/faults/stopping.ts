import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { query } from "../../../../src/gateway/operations/query.ts";
import { connect } from "../../../support/command.ts";
import { readAudit, writePolicy } from "../../../support/files.ts";
import { open } from "../../../support/gateway.ts";
import { eventually, rawServer } from "../../../support/processes.ts";
import { SHOP, SHOP_POLICY } from "../../../support/shop.ts";

export function stoppingDrills({ write, workers, spelling: { endless }, malformed, isSlow }) {
  let db;
  beforeAll(async () => {
    db = await write(SHOP);
  });
  /** Time enough to answer a simple query, and twice that to see a busy worker. */
  const short = isSlow ? 3000 : 1000;
  const limited = (limits) => ({ ...SHOP_POLICY, limits: { timeout_ms: 600_000, workers: 1, ...limits } });

  test("a query stops at the deadline, and the only worker answers the next", async () => {
    const server = await open(db, limited({ timeout_ms: short }));
    expect((await server.ask(endless)).error).toMatchObject({
      code: "RESOURCE_LIMIT",
      message: expect.stringContaining(`${short} ms`),
    });
    expect(await server.rows("SELECT 1")).toEqual([[1]]);
  });

  test("a cancelled query gives up its worker", async () => {
    const server = await open(db, limited());
    const { error } = await server.call(query({ query: endless }), { signal: AbortSignal.timeout(200) });
    expect(error.message).toContain("cancelled");
    expect(await server.rows("SELECT 1")).toEqual([[1]]);
  });

  test.skipIf(process.platform === "win32")("a server that is told twice to stop logs the call in flight", async () => {
    const policy = writePolicy({ ...SHOP_POLICY, limits: { timeout_ms: 600_000 } });
    const { child, exited, query, replyTo } = await rawServer(["--db", db, "--policy", policy]);
    query(1, endless);
    query(2, "SELECT 2");
    await replyTo(2);
    const signalling = setInterval(() => child.kill("SIGINT"), 50);
    await exited.finally(() => clearInterval(signalling));
    expect(readAudit(join(dirname(policy), "audit.log")).map(({ sql }) => sql)).toEqual(["SELECT 2", endless]);
  });

  describe.runIf(workers)("the database's work really ends", () => {
    /** A server in the middle of an endless query, on a database of its own. */
    async function busyServer(limits) {
      const db = await write(SHOP);
      const server = await connect(["--db", db, "--policy", writePolicy(limited(limits))]);
      const ask = (sql, options) => server.call("execute_safe_query", { query: sql }, options);
      const busy = async () => {
        const ids = await workers.list(db, server.pid);
        const states = await Promise.all(ids.map((id) => workers.stateOf(db, id)));
        return ids.filter((_, at) => states[at] === "busy");
      };
      // A worker that is only starting would look busy too.
      await ask("SELECT 1");
      await eventually(async () => expect(await busy()).toEqual([]));
      const cancelling = new AbortController();
      const reply = ask(endless, { signal: cancelling.signal }).catch((error) => error);
      const [worker] = await eventually(async () => {
        const ids = await busy();
        expect(ids).toHaveLength(1);
        return ids;
      });
      return {
        db,
        pid: server.pid,
        worker,
        reply,
        cancel: () => cancelling.abort(),
        untilStopped: () => eventually(async () => expect(await workers.stateOf(db, worker)).not.toBe("busy")),
        expectNextAnswered: async () => expect((await ask("SELECT count(*) FROM orders")).data.rows).toEqual([[3]]),
      };
    }

    test("at the deadline", async () => {
      const server = await busyServer({ timeout_ms: 2 * short });
      expect((await server.reply).error.code).toBe("RESOURCE_LIMIT");
      await server.untilStopped();
    });

    test("when the client cancels", async () => {
      const server = await busyServer();
      server.cancel();
      await server.untilStopped();
      await server.expectNextAnswered();
    });

    test("when the server is killed", async () => {
      // A database's server may notice only at the query's time limit.
      const server = await busyServer({ timeout_ms: 2 * short });
      process.kill(server.pid, "SIGKILL");
      await server.untilStopped();
    });

    test("when its worker is killed, and the caller is told so", async () => {
      const server = await busyServer();
      await workers.kill(server.db, server.worker);
      const reply = await server.reply;
      expect(reply.error.code).toBe("DATABASE_UNAVAILABLE");
      expect(JSON.stringify(reply)).not.toMatch(malformed.internals);
      await server.expectNextAnswered();
    });
  });
}
