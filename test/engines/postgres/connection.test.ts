import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { clipMessages } from "../../../src/engines/postgres/wire/clip-messages.ts";
import { query } from "../../../src/gateway/operations/query.ts";
import { connect, run } from "../../support/command.ts";
import { tempFolder, writePolicy } from "../../support/files.ts";
import { open } from "../../support/gateway.ts";
import { describePostgres, enableTls, PASSWORD, runSql, startPostgres } from "../../support/postgres.ts";
import { freePort } from "../../support/postgres-cluster.ts";
import { ENDLESS, SHOP, SHOP_POLICY } from "../../support/shop.ts";

const OURS = "FROM pg_stat_activity WHERE application_name = 'private-db-mcp'";

describePostgres("the connection to PostgreSQL", () => {
  let cluster;
  let db;
  beforeAll(async () => {
    cluster = await startPostgres();
    db = await cluster.database(`${SHOP} CREATE TABLE many AS SELECT i FROM generate_series(1, 200000) i`);
  });
  const busy = async () => (await runSql(db, `SELECT count(*)::int ${OURS} AND state <> 'idle'`))[0][0];
  const untilBusy = (count) => expect.poll(busy, { timeout: 20_000 }).toBe(count);
  const ask = (url, env, sql = "SELECT count(*) + 1000 FROM orders") =>
    run(["query", sql, "--db", url, "--policy", writePolicy(SHOP_POLICY)], { env });
  const patient = { ...SHOP_POLICY, limits: { timeout_ms: 600_000 } };

  describe("a query stops on the server", () => {
    test("at the deadline", async () => {
      const server = await open(db, { ...SHOP_POLICY, limits: { timeout_ms: 200 } });
      expect((await server.ask(ENDLESS)).error.message).toContain("time limit");
      await untilBusy(0);
    });

    test.each(["is cancelled", "is closed"])("when it %s", async (how) => {
      const server = await open(db, patient);
      const controller = new AbortController();
      const reply = server.call(query({ query: ENDLESS }), { signal: controller.signal });
      await untilBusy(1);
      await (how === "is closed" ? server.gateway.close() : controller.abort());
      expect((await reply).error.message).toContain(how === "is closed" ? "cannot be read" : "cancelled");
      await untilBusy(0);
    });

    test("when our process is killed", async () => {
      const server = await connect([
        "--db",
        db,
        "--policy",
        writePolicy({ ...SHOP_POLICY, limits: { timeout_ms: 2000 } }),
      ]);
      server.call("execute_safe_query", { query: ENDLESS }).catch(() => {});
      await untilBusy(1);
      process.kill(server.pid, "SIGKILL");
      await untilBusy(0);
    });

    test("when a parallel plan has given enough rows", async () => {
      const options = "-c parallel_setup_cost=0 -c parallel_tuple_cost=0 -c min_parallel_table_scan_size=0";
      const server = await open(`${db}?${new URLSearchParams({ options })}`, {
        ...patient,
        tables: { many: { public_columns: "all" } },
      });
      const endless = "SELECT a.i FROM many a, many b WHERE a.i + b.i > 0";
      expect(await server.data(endless, [], 3)).toMatchObject({ row_count: 3, truncated: true });
      await untilBusy(0);
      expect(await server.rows("SELECT count(*) FROM many")).toEqual([[200000]]);
    });
  });

  test("no transaction stays open, whatever the outcome", async () => {
    const server = await open(db, SHOP_POLICY);
    for (const sql of ["TABLE orders", "SELECT 1 / (id - id) FROM orders", "SELECT nothing", "TABLE nowhere"]) {
      await server.ask(sql, [], 1);
      await untilBusy(0);
    }
  });

  test.each([
    ["value", "SELECT repeat(name, 60000000) FROM customers WHERE id = 1", /AdaAda.*…/],
    ["error", "SELECT repeat(name, 60000000)::int FROM customers WHERE id = 1", /invalid input syntax/],
  ])("a huge %s is cut, and never held whole", async (_, sql, expected) => {
    const policy = writePolicy(patient);
    const { stdout, stderr } = await run(["query", sql, "--json", "--db", db, "--policy", policy], {
      env: { NODE_OPTIONS: "--max-old-space-size=100" },
    });
    expect(stdout + stderr).toMatch(expected);
  });

  test("an idle server lets its process end", async () => {
    const { status } = await run(["--db", db, "--policy", writePolicy(SHOP_POLICY)], { input: "" });
    expect(status).toBe(0);
  });

  describe("faults", () => {
    const expectUnavailable = (server, reply) => {
      expect(reply.error.code).toBe("DATABASE_UNAVAILABLE");
      expect(JSON.stringify(reply)).not.toMatch(new RegExp(`127.0.0.1|${cluster.port}`));
      expect(JSON.stringify([reply, server.messages, server.audit()])).not.toMatch(
        new RegExp(`postgres://|${PASSWORD}`),
      );
    };

    test("a killed connection, then the next call", async () => {
      const server = await open(db, patient);
      const reply = server.ask(ENDLESS);
      await untilBusy(1);
      await runSql(db, `SELECT pg_terminate_backend(pid) ${OURS}`);
      expectUnavailable(server, await reply);
      expect(await server.rows("SELECT 1")).toEqual([[1]]);
    });

    test("a crash, a closed port, then the next call after the restart", async () => {
      const server = await open(db, patient);
      const reply = server.ask(ENDLESS);
      await untilBusy(1);
      await cluster.stop("immediate");
      expectUnavailable(server, await reply);
      expectUnavailable(server, await server.ask("SELECT 1"));
      await cluster.start();
      expect(await server.rows("SELECT count(*) FROM orders")).toEqual([[3]]);
    });

    test("a password that is no longer right, then the next call", async () => {
      await runSql(db, `CREATE ROLE rotating SUPERUSER LOGIN PASSWORD '${PASSWORD}'`);
      const server = await open(db.replace("postgres:pw", "rotating:pw"), SHOP_POLICY);
      await runSql(db, "ALTER ROLE rotating PASSWORD 'other'");
      await runSql(db, `SELECT pg_terminate_backend(pid) ${OURS}`);
      await server.ask("SELECT 1");
      expectUnavailable(server, await server.ask("SELECT 1"));
      await runSql(db, `ALTER ROLE rotating PASSWORD '${PASSWORD}'`);
      expect(await server.rows("SELECT 1")).toEqual([[1]]);
    });

    test.each([
      ["a wrong password", () => db.replace(PASSWORD, "MARKER"), "password authentication failed"],
      ["no password", () => db.replace(`:${PASSWORD}`, ""), "wants a password"],
      ["a closed port", async () => `postgres://u:MARKER@127.0.0.1:${await freePort()}/d`, "ECONNREFUSED"],
      ["an unescaped password", () => db.replace(PASSWORD, "1/MARKER"), "%2F"],
      ["a bad port", () => "postgres://u:MARKER@127.0.0.1:port/d", "A port is a number"],
      ["an unknown sslmode", () => `${db}?sslmode=requier`, "sslmode must be one of"],
      ["a server without TLS", () => `${db}?sslmode=require`, "does not support SSL"],
    ])("%s is named at start-up, without the URL", async (_, url, cause) => {
      const { status, stderr } = await ask(await url(), { PGPASSFILE: join(tempFolder(), "none") });
      expect([status, stderr]).toEqual([2, expect.stringContaining(cause)]);
      expect(stderr).not.toMatch(new RegExp(`MARKER|postgres://|${PASSWORD}`));
    });
  });

  test("the PG variables and .pgpass fill in what the URL leaves out", async () => {
    const PGPASSFILE = join(tempFolder(), "pgpass");
    writeFileSync(PGPASSFILE, `127.0.0.1:${cluster.port}:*:postgres:${PASSWORD}\n`, { mode: 0o600 });
    const env = { PGHOST: "127.0.0.1", PGPORT: cluster.port, PGUSER: "postgres", PGDATABASE: db.split("/").at(-1) };
    for (const password of [{ PGPASSFILE }, { PGPASSWORD: PASSWORD }]) {
      expect(await ask("postgresql://", { ...env, ...password })).toMatchObject({
        stdout: expect.stringContaining("1003"),
        stderr: expect.not.stringContaining("Warning"),
      });
    }
  });

  test("dates and times do not follow our time zone", async () => {
    const sql = "SELECT DATE '2024-03-10', TIMESTAMP '2024-03-10 02:30', TIMESTAMPTZ '2024-03-10 02:30Z'";
    const { stdout } = await ask(db, { TZ: "America/Los_Angeles" }, sql);
    expect(stdout).toMatch(/2024-03-10 .*2024-03-10 02:30:00 .*2024-03-10 02:30:00\+00/);
  });

  test("a streaming replica answers, with masks and filters", async () => {
    const replica = await startPostgres({ primary: cluster });
    const url = replica.urlOf(db.split("/").at(-1));
    expect(await runSql(url, "SELECT pg_is_in_recovery()")).toEqual([[true]]);
    const server = await open(url, {
      tables: { customers: { masks: { email: "email_domain", name: "pseudonym" }, rows: "id = 2" } },
    });
    expect(await server.rows("SELECT email, length(name) FROM customers")).toEqual([["***@example.com", 16]]);
  });

  test("sslmode means what it means to psql", async () => {
    const certificate = await enableTls(cluster, "elsewhere.invalid");
    const usesTls = async (search) => {
      const server = await open(`${db}?${new URLSearchParams({ ...search, application_name: "tls" })}`, SHOP_POLICY);
      const [[ssl]] = await runSql(
        db,
        "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'tls' ORDER BY backend_start DESC",
      );
      expect(await server.rows("SELECT 1")).toEqual([[1]]);
      return ssl;
    };
    expect(await usesTls({})).toBe(true);
    expect(await usesTls({ sslmode: "disable" })).toBe(false);
    expect(await usesTls({ sslmode: "require" })).toBe(true);
    expect(await usesTls({ sslmode: "verify-ca", sslrootcert: certificate })).toBe(true);
    await expect(usesTls({ sslmode: "verify-full", sslrootcert: certificate })).rejects.toThrow("does not match");
    expect((await ask(db, { PGSSLMODE: "verify-full" })).stderr).toMatch(/self.signed/);
  });
});

test("rows are clipped the same however the socket splits them", () => {
  const int32 = (value) => Buffer.from(new Int32Array([value]).buffer).reverse();
  const dataRow = (values) => {
    const cells = values.flatMap((value) => (value ? [int32(value.length), value] : [int32(-1)]));
    const body = Buffer.concat([Buffer.from([0, values.length]), ...cells]);
    return Buffer.concat([Buffer.from("D"), int32(body.length + 4), body]);
  };
  const rows = fc.array(fc.array(fc.option(fc.uint8Array({ maxLength: 20 }))));
  const property = fc.property(rows, fc.integer({ min: 1, max: 40 }), (sent, step) => {
    const received = [];
    const take = clipMessages(
      (message) => received.push(message),
      () => 8,
    );
    const bytes = Buffer.concat(sent.map(dataRow));
    for (let at = 0; at < bytes.length; at += step) take(bytes.subarray(at, at + step));
    expect(received).toEqual(sent.map((values) => dataRow(values.map((value) => value?.subarray(0, 8)))));
  });
  fc.assert(property, { seed: 1 });
});
