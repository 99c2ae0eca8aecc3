import { connect, createServer } from "node:net";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { allPublic, open } from "../../support/gateway.ts";
import { asRole, describePostgres, writePostgres } from "../../support/postgres.ts";

const TABLES = "CREATE TABLE busy AS SELECT 1 AS id; CREATE TABLE free AS SELECT 2 AS id";
const rule = { public_columns: "all", rows: "id > 0" };

/** Holds a migration's lock on `busy` until the function that it returns is called. */
async function lock(url) {
  const client = new pg.Client(url);
  await client.connect();
  onTestFinished(() => client.end());
  await client.query("BEGIN; LOCK TABLE busy");
  return () => client.query("COMMIT");
}

/** A proxy on loopback that can stop passing bytes on, and keep its sockets open. */
async function unreliableNetwork(url) {
  const target = new URL(url);
  const sockets = [];
  const network = { isStalled: false, sockets };
  const proxy = createServer((near) => {
    const far = connect(Number(target.port), target.hostname);
    sockets.push(near, far);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on("data", (bytes) => network.isStalled || to.write(bytes)).on("error", () => {});
    }
  });
  await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    proxy.close();
  });
  return Object.assign(network, { url: url.replace(`:${target.port}/`, `:${proxy.address().port}/`) });
}

describePostgres("one caller on PostgreSQL", () => {
  test("is not served a table whose rules could not be checked while it was locked", async () => {
    const url = await writePostgres(TABLES);
    const unlock = await lock(url);
    const busy = { ...rule, computed: { n: "count(*) OVER ()" } };
    const server = await open(url, { tables: { busy, free: rule }, limits: { timeout_ms: 2000 } });
    expect((await server.ask("TABLE busy")).error.message).toMatch(/locked|time limit/);
    await unlock();
    expect((await server.ask("TABLE busy")).error.code).toBe("POLICY_MISMATCH");
    expect(await server.rows("TABLE free")).toEqual([[2]]);
  });

  test("is answered by the deadline when the network stalls", async () => {
    const network = await unreliableNetwork(`${await writePostgres(TABLES)}?connect_timeout=600`);
    const server = await open(network.url, { ...allPublic("free"), limits: { timeout_ms: 300 } });
    network.isStalled = true;
    // A query, a refusal that reads the schema again, and a query that needs a new connection.
    for (const sql of ["TABLE nowhere", "TABLE free", "TABLE free"]) {
      expect((await server.ask(sql)).error.message).toContain("time limit of 300 ms");
    }
    const { length: connections } = network.sockets;
    for (let call = 0; call < 3; call++) await server.ask("TABLE nowhere");
    expect(network.sockets).toHaveLength(connections);
    network.isStalled = false;
    await expect.poll(async () => (await server.ask("TABLE free")).data?.rows, { timeout: 20_000 }).toEqual([[2]]);
  });

  test("is held to the role's own statement_timeout, if that is the smaller", async () => {
    const url = await writePostgres(
      "CREATE ROLE hasty LOGIN PASSWORD 'hasty'; ALTER ROLE hasty SET statement_timeout = '200ms'",
    );
    const server = await open(asRole(url, "hasty"), { allowed_statements: ["SELECT"], limits: { timeout_ms: 20_000 } });
    const endless = "WITH RECURSIVE r AS (SELECT 1 UNION ALL SELECT 1 FROM r) SELECT count(*) FROM r";
    expect((await server.ask(endless)).error.message).toContain("time limit of 200 ms");
  });

  describe("cannot make the guard's work double with each line", () => {
    const chain = (body) =>
      `WITH c0 AS (SELECT * FROM free), ${Array.from({ length: 30 }, (_, at) => `c${at + 1} AS (${body(`c${at}`)})`)} TABLE c30`;

    test("by UNION", async () => {
      const server = await open(await writePostgres(TABLES), allPublic("free"));
      expect(await server.rows(chain((before) => `SELECT * FROM ${before} UNION SELECT * FROM ${before}`))).toEqual([
        [2],
      ]);
    });

    test("by stars", async () => {
      const server = await open(await writePostgres(TABLES), allPublic("free"));
      expect((await server.ask(chain((before) => `SELECT *, * FROM ${before}`))).error.code).toBe("RESOURCE_LIMIT");
      expect(server.audit()).toHaveLength(1);
    });
  });
});
