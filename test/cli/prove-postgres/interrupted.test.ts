import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { text } from "node:stream/consumers";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { CLEAN_ENV, CLI } from "../../support/command.ts";
import { writePolicy } from "../../support/files.ts";
import { asRole, describePostgres, runSql, writePostgres } from "../../support/postgres.ts";
import { childrenOf, eventually, onLinux } from "../../support/processes.ts";
import { ID } from "./clinic.ts";

describePostgres("prove on PostgreSQL, interrupted", () => {
  // The databases of another run, which must stay.
  const OTHER = "private_db_mcp_prove_000000000000000000000000";
  const POLICY = {
    tables: { people: ID },
    queries: { slow: { sql: "WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT * FROM n) SELECT count(*) FROM n" } },
    limits: { timeout_ms: 600_000 },
  };
  let db;
  beforeAll(async () => {
    db = await writePostgres(`CREATE TABLE people (id int, pay int); INSERT INTO people VALUES (1, 2);
      CREATE ROLE maker LOGIN CREATEDB PASSWORD 'maker'; CREATE ROLE stranger LOGIN PASSWORD 'stranger';
      CREATE ROLE admin LOGIN CREATEDB CREATEROLE PASSWORD 'admin'`);
    await runSql(db, `CREATE DATABASE ${OTHER} OWNER maker`);
  });
  const copies = async () =>
    (await runSql(db, "SELECT datname FROM pg_database WHERE datname LIKE 'private%' ORDER BY 1")).flat();

  /** Once that many of the scratch role's sessions are busy with a statement like `pattern`. */
  async function started(pattern = "%RECURSIVE n AS%", sessions = 2, scratch = asRole(db, "maker")) {
    const args = ["prove", "--db", db, "--scratch", scratch, "--policy", writePolicy(POLICY)];
    const child = spawn(process.execPath, [CLI, ...args], { env: CLEAN_ENV, detached: true });
    const ended = Promise.all([once(child, "close"), text(child.stderr), text(child.stdout)]);
    onTestFinished(() => child.kill("SIGKILL"));
    const busy =
      "SELECT FROM pg_stat_activity WHERE usename ~ '^(maker|private)' AND state = 'active' AND query LIKE $1";
    await eventually(async () => expect(await runSql(db, busy, [pattern])).toHaveLength(sessions));
    return { child, ended: ended.then(([[status], stderr]) => ({ status, stderr })) };
  }

  test.runIf(onLinux).each(["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])(
    "leaves no database after %s, however often",
    async (signal) => {
      const { child, ended } = await started();
      const isThere = async () => (await copies()).length > 1;
      do process.kill(-child.pid, signal);
      while ((await isThere()) && child.exitCode === null);
      await ended;
      expect(await copies()).toEqual([OTHER]);
    },
  );

  test.runIf(onLinux).each(["waits", "works"])(
    "leaves no database when the process that %s is killed",
    async (which) => {
      const { child, ended } = await started();
      process.kill(which === "waits" ? child.pid : childrenOf(child.pid)[0], "SIGKILL");
      expect((await ended).status).not.toBe(0);
      expect(await copies()).toEqual([OTHER]);
    },
  );

  test.runIf(onLinux).each(["SIGINT", "SIGKILL"])("leaves no throwaway role after %s", async (signal) => {
    const roles = () => runSql(db, "SELECT FROM pg_roles WHERE rolname LIKE 'private%'");
    const { child, ended } = await started(undefined, undefined, asRole(db, "admin"));
    expect(await roles()).toHaveLength(1);
    child.kill(signal);
    await ended;
    expect([await copies(), await roles()]).toEqual([[OTHER], []]);
  });

  test.runIf(onLinux)("leaves no database that the server was still making", async () => {
    // CREATE DATABASE waits for the lock that this takes on its template.
    const holding = runSql(db, "COMMENT ON DATABASE template0 IS 'held'; SELECT pg_sleep(600)").catch(() => {});
    const holder = "FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
    await eventually(async () => expect(await runSql(db, `SELECT ${holder}`)).toHaveLength(1));
    const { child, ended } = await started("CREATE DATABASE%", 1);
    child.kill("SIGINT");
    expect((await ended).status).toBe(128 + constants.signals.SIGINT);
    expect(await runSql(db, "SELECT FROM pg_stat_activity WHERE query LIKE 'CREATE DATABASE%'")).toEqual([]);
    await runSql(db, `SELECT pg_cancel_backend(pid) ${holder}`);
    await holding;
    expect(await copies()).toEqual([OTHER]);
  });

  test.runIf(onLinux)("keeps other roles out, and names the databases that it cannot drop", async () => {
    const { child, ended } = await started();
    const made = (await copies()).slice(1);
    expect(made).toHaveLength(2);
    for (const name of made) {
      await expect(runSql(asRole(db, "stranger").replace(/\w+$/, name), "SELECT 1")).rejects.toThrow(
        "permission denied",
      );
    }
    await runSql(db, "ALTER ROLE maker NOLOGIN");
    child.kill("SIGINT");
    const { stderr } = await ended;
    for (const name of made) expect(stderr).toContain(`DROP DATABASE IF EXISTS ${name};`);
  });
});
