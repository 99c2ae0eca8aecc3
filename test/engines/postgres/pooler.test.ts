import pg from "pg";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { statement } from "../../../src/engines/postgres/wire/client.ts";
import { Connections } from "../../../src/engines/postgres/wire/connections.ts";
import { query } from "../../../src/gateway/operations/query.ts";
import { Deadline } from "../../../src/guard/deadline.ts";
import { allPublic, open } from "../../support/gateway.ts";
import { describePooler, startPooler } from "../../support/pooler.ts";
import { enableTls, runSql, startPostgres } from "../../support/postgres.ts";
import { ENDLESS } from "../../support/shop.ts";

const NOTES = "CREATE TABLE notes (id int, tenant text); INSERT INTO notes VALUES (1, 'a'), (2, 'b'), (3, NULL)";
const POLICY = { ...allPublic("notes"), limits: { timeout_ms: 600_000 } };
const SESSION = `SELECT pg_backend_pid(), session_user, current_user, current_setting('app.tenant', true),
  (SELECT json_object_agg(name, setting ORDER BY name) FROM pg_settings),
  (SELECT array_agg(name || statement) FROM pg_prepared_statements), (SELECT array_agg(name) FROM pg_cursors WHERE name <> ''),
  (SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid() AND relation = 'public.notes'::regclass)`;

describePooler("behind a pooler with one server connection", () => {
  let cluster;
  let pooler;
  beforeAll(async () => {
    cluster = await startPostgres();
    await enableTls(cluster, "localhost");
    pooler = await startPooler(cluster, { default_pool_size: 1 });
  });
  const write = async (sql = "") => pooler.pooled(await cluster.database(`${NOTES}; ${sql}`));
  const untilRunning = (count) => {
    const running = "SELECT count(*)::int FROM pg_stat_activity WHERE state = 'active' AND query ~ 'RECURSIVE'";
    const others = async () =>
      (await runSql(cluster.urlOf("postgres"), `${running} AND pid <> pg_backend_pid()`))[0][0];
    return expect.poll(others, { timeout: 20_000 }).toBe(count);
  };
  /** Another client of the pooler, in a transaction until the returned function is called. */
  async function occupy(url) {
    const client = new pg.Client(url).on("error", () => {});
    await client.connect();
    onTestFinished(() => client.end());
    await client.query("BEGIN");
    return () => client.query("COMMIT");
  }

  test("two servers share it, each under its own policy", async () => {
    const url = await write();
    const only = (tenant) =>
      open(url, { ...POLICY, tables: { notes: { public_columns: "all", rows: `tenant = '${tenant}'` } } });
    const servers = await Promise.all([only("a"), only("b")]);
    const turns = Array.from({ length: 20 }, (_, at) => at % 2);
    const answers = await Promise.all(turns.map((turn) => servers[turn].rows("SELECT id FROM notes")));
    expect(answers).toEqual(turns.map((turn) => [[turn + 1]]));
  });

  test.each([
    ["a role", "CREATE ROLE nobody; SET ROLE nobody"],
    ["a user", "CREATE ROLE no_one; SET SESSION AUTHORIZATION no_one"],
    ["a setting that changes answers", "SET transform_null_equals = on"],
    ["a setting that a view reads", "SET app.tenant = 'b'"],
    ["a time limit", "SET statement_timeout = 7000"],
    ["a search path and a temporary table", "CREATE TEMP TABLE notes (id int); SET search_path = pg_temp"],
    ["statements under our names", "PREPARE signatures AS SELECT 1; PREPARE stamps AS SELECT 2"],
  ])("%s that another client left changes no answer, and is still there afterwards", async (_, sql) => {
    const url = await write(
      `CREATE VIEW mine AS SELECT id FROM notes
        WHERE tenant = current_setting('app.tenant', true) OR current_setting('statement_timeout') = '7s'`,
    );
    const server = await open(url, { ...POLICY, ...allPublic("notes", "mine") });
    await runSql(url, sql);
    const session = () => runSql(url, SESSION);
    const before = await session();
    const counts = `SELECT (SELECT count(*) FROM notes), (SELECT count(*) FROM notes WHERE tenant = NULL),
      (SELECT count(*) FROM mine)`;
    for (const each of [server, await open(url, { ...POLICY, ...allPublic("notes", "mine") })]) {
      expect(await each.rows(counts)).toEqual([[3, 0, 0]]);
      expect((await each.ask("SELECT 1 / (id - id) FROM notes")).error.code).toBe("QUERY_FAILED");
      expect((await each.data("TABLE notes", [], 1)).truncated).toBe(true);
    }
    expect(await session()).toEqual(before);
  });

  test("our own time zone holds", async () => {
    vi.stubEnv("PGTZ", "Asia/Tokyo");
    onTestFinished(() => vi.unstubAllEnvs());
    const server = await open(await write(), POLICY);
    expect(await server.rows("SELECT TIMESTAMPTZ '2024-01-01 00:00Z'")).toEqual([["2024-01-01 09:00:00+09"]]);
  });

  test("a call that waits for the connection ends at its deadline, and the next is answered", async () => {
    const url = await write();
    const server = await open(url, { ...POLICY, limits: { timeout_ms: 1000 } });
    const release = await occupy(url);
    expect((await server.ask(ENDLESS)).error.message).toContain("time limit of 1000 ms");
    await release();
    await expect.poll(async () => (await server.ask("SELECT 1")).data?.rows, { timeout: 20_000 }).toEqual([[1]]);
    await untilRunning(0);
  });

  test.each(["disable", "require"])(
    "a cancel stops our query and not the next client's, with sslmode=%s",
    async (mode) => {
      const files = ["key", "certificate"].map((name) => cluster.fileOf(name));
      const tls = { client_tls_sslmode: mode, client_tls_key_file: files[0], client_tls_cert_file: files[1] };
      const { pooled } = await startPooler(cluster, { default_pool_size: 1, ...tls });
      const url = `${pooled(await cluster.database(NOTES))}?sslmode=${mode}`;
      const [first, second] = [await open(url, POLICY), await open(url, POLICY)];
      const controller = new AbortController();
      const cancelled = first.call(query({ query: ENDLESS }), { signal: controller.signal });
      await untilRunning(1);
      const waiting = second.rows("SELECT count(*) FROM generate_series(1, 1000000)");
      controller.abort();
      expect((await cancelled).error.message).toContain("cancelled");
      expect(await waiting).toEqual([[1000000]]);
      await untilRunning(0);
    },
  );

  test("the pooler's own error goes to the owner alone, and the next call is answered", async () => {
    const { pooled } = await startPooler(cluster, { default_pool_size: 1, query_wait_timeout: 1 });
    const url = pooled(await cluster.database(NOTES));
    const server = await open(url, POLICY);
    const release = await occupy(url);
    const reply = await server.ask("TABLE notes");
    expect(reply.error.code).toBe("DATABASE_UNAVAILABLE");
    expect(JSON.stringify(reply)).not.toContain("query_wait_timeout");
    expect(server.messages.join()).toContain("query_wait_timeout");
    await release();
    expect(await server.rows("SELECT 1")).toEqual([[1]]);
  });

  test("a setting that the pooler cannot pass on is refused by name", async () => {
    await expect(open(`${await write()}?options=-c+jit%3Doff`, POLICY)).rejects.toThrow(
      /unsupported startup parameter.*options/,
    );
  });

  test("settings in `options` hold where the pooler drops them", async () => {
    const { pooled } = await startPooler(cluster, { ignore_startup_parameters: "options" });
    const url = await cluster.database(`${NOTES}; CREATE SCHEMA app; CREATE EXTENSION citext SCHEMA app;
      CREATE ROLE tenant; GRANT USAGE ON SCHEMA app TO tenant; GRANT SELECT ON notes TO tenant;
      UPDATE notes SET tenant = 'a b' WHERE id = 2; ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
      CREATE POLICY own ON notes USING (tenant = current_setting('app.tenant'))`);
    const options = encodeURIComponent(String.raw`-c role=tenant -capp.tenant=a\ b --search-path=public,app`);
    for (const address of [url, pooled(url)]) {
      const server = await open(`${address}?options=${options}`, POLICY);
      expect(await server.rows("SELECT id, tenant::citext = 'A B' FROM notes")).toEqual([[2, true]]);
    }
  });

  test.each([
    ["on a direct connection", (url) => pooler.direct(url), [expect.any(String), "kept"]],
    ["nowhere else", (url) => url, []],
  ])("a statement is kept under its name %s", async (_, route, expected) => {
    const connections = new Connections({ address: route(await write()) });
    onTestFinished(() => connections.close());
    const names = [];
    const steps = [
      { kind: "parse", name: "kept", text: "SELECT 1" },
      { kind: "bind", statement: "kept" },
      { kind: "execute" },
    ];
    const run = (more) =>
      Deadline.within(60_000, (deadline) =>
        connections.transaction({ purpose: "query", deadline }, (transaction) => transaction.finish(more)),
      );
    for (let call = 0; call < 3; call++) await run(steps);
    await run(statement("SELECT name FROM pg_prepared_statements ORDER BY 1", ([name]) => names.push(name)));
    expect(names).toEqual(expected);
  });
});
