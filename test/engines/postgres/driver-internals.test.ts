import { createRequire } from "node:module";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { Client, statement } from "../../../src/engines/postgres/wire/client.ts";
import { openClient } from "../../../src/engines/postgres/wire/open-client.ts";
import { describePostgres, enableTls, runSql, startPostgres } from "../../support/postgres.ts";

test("the installed pg is the one exact version that package.json names", () => {
  const require = createRequire(import.meta.url);
  expect(require("private-db-mcp/package.json").devDependencies.pg).toBe(require("pg/package.json").version);
});

describePostgres("the private members of pg that the client uses", () => {
  let cluster;
  beforeAll(async () => {
    cluster = await startPostgres();
    await enableTls(cluster, "localhost");
  });

  async function rowsOf(client, sql, maxValueBytes) {
    const rows = [];
    await client.exchange(
      statement(sql, (row) => rows.push(row)),
      maxValueBytes,
    );
    return rows;
  }

  describe.each([
    ["without TLS", false],
    ["with TLS", true],
  ])("%s", (_, ssl) => {
    async function connect(more = "") {
      const client = await openClient({
        address: `${cluster.urlOf("postgres")}?sslmode=${ssl ? "require" : "disable"}${more}`,
      });
      onTestFinished(() => client.end());
      return client;
    }

    test("a huge value is cut before the driver parses it", async () => {
      const client = await connect();
      const lengths = [];
      client.connection.on("dataRow", ({ length }) => lengths.push(length));
      const sql = "SELECT repeat('x', 5000000), ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
      const [[value, usesTls]] = await rowsOf(client, sql, 8);
      expect([value.length, usesTls]).toEqual([8, ssl ? "t" : "f"]);
      expect(lengths).toEqual([expect.toSatisfy((length) => length < 100)]);
    });

    test("so is an error that quotes one", async () => {
      const { message } = await rowsOf(await connect(), "SELECT repeat('x', 5000000)::int").catch((error) => error);
      expect(message.slice(0, 20)).toBe("invalid input syntax");
      expect(message.length).toBeLessThan(10_000);
    });

    test("no query runs if the driver goes around the cut", async () => {
      const signIn = Client.prototype.connect;
      vi.spyOn(Client.prototype, "connect").mockImplementationOnce(function () {
        delete this.connection.attachListeners;
        return signIn.call(this);
      });
      onTestFinished(() => vi.restoreAllMocks());
      const client = await connect();
      await expect(rowsOf(client, "SELECT 1")).rejects.toThrow("does not let huge values be cut");
    });

    test("the process id and secret key cancel the running query", async () => {
      const client = await connect();
      const outcome = rowsOf(client, "SELECT pg_sleep(600)").catch((error) => error.cause.code);
      const waiting = "SELECT wait_event FROM pg_stat_activity WHERE pid = $1";
      await expect
        .poll(() => runSql(cluster.urlOf("postgres"), waiting, [client.processID]), { timeout: 20_000 })
        .toEqual([["PgSleep"]]);
      client.requestCancel();
      expect(await outcome).toBe("57014");
    });

    test("the first message is ours, whatever the driver finds in the environment", async () => {
      vi.stubEnv("PGOPTIONS", "-c no_such_setting=1").stubEnv("PGREPLICATION", "true");
      onTestFinished(() => vi.unstubAllEnvs());
      expect(await rowsOf(await connect("&options=&lock_timeout=7"), "SHOW lock_timeout")).toEqual([["7ms"]]);
    });

    test("query_timeout ends the wait for an answer", async () => {
      await expect(rowsOf(await connect("&query_timeout=50"), "SELECT pg_sleep(600)")).rejects.toThrow("read timeout");
    });
  });
});
