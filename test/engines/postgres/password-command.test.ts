import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { openClient } from "../../../src/engines/postgres/wire/open-client.ts";
import { passwordFromCommand } from "../../../src/engines/server/password-command.ts";
import { query } from "../../../src/gateway/operations/query.ts";
import { connect, run } from "../../support/command.ts";
import { tempFolder, writePolicy, writeSqlite } from "../../support/files.ts";
import { allPublic, open } from "../../support/gateway.ts";
import { describePostgres, PASSWORD, runSql, writePostgres } from "../../support/postgres.ts";
import { eventually, hasEnded, onLinux } from "../../support/processes.ts";

const onWindows = process.platform === "win32";
const print = (command) => passwordFromCommand(command, { limitMs: 60_000 });

/** A command that starts a process which ignores polite signals, and then does `rest`. */
function withChild(rest) {
  const file = join(tempFolder(), "pid");
  const started = () => eventually(() => Number(/\d+(?=\n)/.exec(readFileSync(file, "utf8"))[0]));
  return {
    command: `trap '' TERM HUP INT; sleep 600 & echo $! > ${file}; ${rest}`,
    started,
    untilEnded: () => started().then((pid) => eventually(() => expect(hasEnded(pid)).toBe(true))),
  };
}

describe.skipIf(onWindows)("the password command", () => {
  test.each([
    ["echo 'a b' | tr a-z A-Z", "A B"],
    [String.raw`printf ' é \r\n'`, " é "],
    [String.raw`printf 'a\n\n'`, "a\n"],
    ["cat; printf x # a comment", "x"],
  ])("%s gives %j", async (command, password) => expect(await print(command)).toBe(password));

  test.each([
    ["echo SECRET; echo SECRET >&2; exit 3", "ended with status 3"],
    ["no-such-SECRET", "ended with status 127"],
    ["echo", "printed nothing"],
    ["yes SECRET | head -c 65536", "printed more than 65535 bytes"],
    [String.raw`printf 'SECRET\0'`, "printed a zero byte, which no password holds"],
  ])("%s is refused: %s", (command, cause) =>
    expect(print(command)).rejects.toThrow(new Error(`--password-command ${cause}. Try it in a terminal.`)),
  );

  test.runIf(onLinux)("leaves nothing in the background", async () => {
    const { command, untilEnded } = withChild("echo x");
    expect(await print(command)).toBe("x");
    await untilEnded();
  });
});

describePostgres.skipIf(onWindows)("--password-command", () => {
  let db;
  beforeAll(async () => {
    db = await writePostgres(
      `CREATE TABLE t AS SELECT 1 AS id; CREATE ROLE token SUPERUSER LOGIN PASSWORD '${PASSWORD}'`,
    );
  });
  const dropConnections = async () => {
    const ours = "FROM pg_stat_activity WHERE application_name = 'private-db-mcp'";
    await eventually(async () => expect(await runSql(db, `SELECT pg_terminate_backend(pid) ${ours}`)).toEqual([]));
  };
  /** A command that works until `become` gives it something else to do. */
  function changeable() {
    const script = join(tempFolder(), "script");
    writeFileSync(script, `echo ${PASSWORD}`);
    const become = (text) => {
      writeFileSync(script, text);
      return dropConnections();
    };
    return { passwordCommand: `. ${script}`, become };
  }

  test("beats the URL and PGPASSWORD, and keeps off the protocol's pipe and the log", async () => {
    const passwordCommand = `cat; echo ${PASSWORD}; echo ${PASSWORD} >&2`;
    const args = ["--db", db.replace(PASSWORD, "wrong"), "--policy", writePolicy(allPublic("t"))];
    const server = await connect([...args, "--password-command", passwordCommand], { env: { PGPASSWORD: "wrong" } });
    expect((await server.call("execute_safe_query", { query: "TABLE t" })).data.rows).toEqual([[1]]);
    expect(server.stderr()).not.toContain(PASSWORD);
  });

  test("serves a scratch connection too", async () => {
    const client = await openClient({ address: db.replace(PASSWORD, "wrong"), passwordCommand: `echo ${PASSWORD}` });
    expect((await client.query("TABLE t")).rows).toEqual([{ id: 1 }]);
    await client.end();
  });

  test("is run for each new connection, and not for each call", async () => {
    const { passwordCommand, become } = changeable();
    const server = await open(db.replace("postgres:pw", "token:pw"), allPublic("t"), { passwordCommand });
    const runs = join(tempFolder(), "runs");
    await runSql(db, "ALTER ROLE token PASSWORD 'renewed'");
    await become(`printf x >> ${runs}; echo renewed`);
    for (let call = 0; call < 3; call++) expect(await server.rows("TABLE t")).toEqual([[1]]);
    expect(readFileSync(runs, "utf8")).toBe("x");
  });

  test("is named at start-up when it fails", async () => {
    const args = ["query", "TABLE t", "--db", db, "--policy", writePolicy(allPublic("t"))];
    const { status, stdout, stderr } = await run([
      ...args,
      "--password-command",
      "echo SECRET; echo SECRET >&2; false",
    ]);
    expect([status, stderr]).toEqual([2, expect.stringContaining("--password-command ended with status 1")]);
    expect(stdout + stderr).not.toContain("SECRET");
  });

  describe.runIf(onLinux)("leaves no process", () => {
    test.each([
      ["fails", "echo SECRET; exit 1", "ended with status 1"],
      ["floods", "yes SECRET", "printed more than"],
      ["hangs", "echo SECRET; wait", "did not finish"],
    ])("when it %s, and only the owner is told why", async (_, rest, cause) => {
      const { passwordCommand, become } = changeable();
      const server = await open(db, { ...allPublic("t"), limits: { timeout_ms: 2000 } }, { passwordCommand });
      const { command, untilEnded } = withChild(rest);
      await become(command);
      const reply = await server.ask("TABLE t");
      expect(reply.error).toMatchObject({
        code: "DATABASE_UNAVAILABLE",
        message: "The database cannot be read right now.",
      });
      expect(server.messages.join()).toContain(cause);
      expect(JSON.stringify([reply, server.messages, server.audit()])).not.toContain("SECRET");
      await untilEnded();
    });

    test.each(["the call is cancelled", "the server closes"])("when %s", async (how) => {
      const { passwordCommand, become } = changeable();
      const policy = { ...allPublic("t"), limits: { timeout_ms: 600_000 } };
      const server = await open(`${db}?connect_timeout=600`, policy, { passwordCommand });
      const { command, started, untilEnded } = withChild("wait");
      await become(command);
      const controller = new AbortController();
      const reply = server.call(query({ query: "TABLE t" }), { signal: controller.signal });
      await started();
      await (how === "the server closes" ? server.gateway.close() : controller.abort());
      expect((await reply).ok).toBe(false);
      await untilEnded();
    });

    test("when the server is killed", async () => {
      const { passwordCommand, become } = changeable();
      const policy = writePolicy({ ...allPublic("t"), limits: { timeout_ms: 600_000 } });
      const server = await connect(["--db", db, "--policy", policy, "--password-command", passwordCommand]);
      await server.call("execute_safe_query", { query: "TABLE t" });
      const { command, started, untilEnded } = withChild("wait");
      await become(command);
      server.call("execute_safe_query", { query: "TABLE t" }).catch(() => {});
      await started();
      process.kill(server.pid, "SIGKILL");
      await untilEnded();
    });
  });
});

test("a database that has no password refuses the flag", async () => {
  const opening = open(writeSqlite("CREATE TABLE t (id)"), allPublic("t"), { passwordCommand: "echo x" });
  await expect(opening).rejects.toThrow("--password-command has no use here");
});
