import { once } from "node:events";
import { mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { dirname, join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe, expect, test } from "vitest";
import { run } from "../../support/command.ts";
import { atEnd, readAudit, tempFolder, writePolicy, writeSqlite } from "../../support/files.ts";
import { KEY } from "../../support/gateway.ts";
import { serve, TEAM_POLICY } from "../../support/http.ts";
import { describePostgres, startPostgres, writePostgres } from "../../support/postgres.ts";
import { childrenOf, eventually, onLinux, stateOf } from "../../support/processes.ts";
import { ENDLESS, SHOP, SHOP_POLICY } from "../../support/shop.ts";
import { canMount, smallDiskLauncher } from "../../support/small-disk.ts";

const READY = [200, '{"status":"ok"}'];
const NOT_READY = [503, '{"status":"unavailable"}'];

async function probe(server, headers) {
  const { status, body } = await server.get("/readyz", headers);
  return [status, body];
}
const becomes = (server, expected) => eventually(async () => expect(await probe(server)).toEqual(expected));
const told = (server, pattern) => server.stderr().match(new RegExp(pattern, "g")) ?? [];
const auditFileOf = ({ policyFile }) => join(dirname(policyFile), "audit.log");

/** Every probe gets `expected` until the server has made a new check, which notices an edit and says so. */
async function staysThroughACheck(server, expected) {
  const edits = told(server, "was read again").length;
  writeFileSync(server.policyFile, "\n", { flag: "a" });
  const answers = [];
  await eventually(async () => {
    answers.push(await probe(server));
    expect(told(server, "was read again").length).toBeGreaterThan(edits);
  });
  answers.push(await probe(server));
  expect(answers).toEqual(answers.map(() => expected));
}

/** Returns the function that puts it back. */
function moveAway(file) {
  renameSync(file, `${file}.away`);
  return () => {
    rmSync(file, { recursive: true, force: true });
    renameSync(`${file}.away`, file);
  };
}

function replace(file, put) {
  const mend = moveAway(file);
  put(file);
  return mend;
}

test("answers a probe by any name, with no token, and audits none", async () => {
  const server = await serve(TEAM_POLICY);
  expect(await probe(server, { host: "10.1.2.3:8080" })).toEqual(READY);
  expect((await server.send(undefined, undefined, { path: "/readyz?from=lb", method: "HEAD" })).status).toBe(200);
  expect(server.audit()).toEqual([]);
  expect(told(server, "[Rr]eady")).toEqual([]);
});

describe.concurrent("is 503, says why once, and recovers with no call, when", () => {
  const edit = (policy) => (server) => replace(server.policyFile, (file) => writePolicy(policy, file));
  const pseudonyms = { tables: { customers: { public_columns: ["id"], masks: { email: "pseudonym" } } } };
  test.each([
    ["the SQLite file disappears", ({ db }) => moveAway(db), "there is no such file"],
    ["the file is no database", ({ db }) => replace(db, (file) => writeFileSync(file, "x".repeat(4096))), "data.db"],
    [
      "a program keeps the file locked",
      ({ db }) => {
        const writer = new DatabaseSync(db, { timeout: 5000 });
        writer.exec("BEGIN EXCLUSIVE");
        return () => writer.close();
      },
      "database is locked",
    ],
    ["the policy is broken", edit("tabels: {}"), "tabels"],
    ["the policy is missing", ({ policyFile }) => moveAway(policyFile), "policy.yaml"],
    ["the pseudonym key is missing", edit(pseudonyms), "no pseudonym key"],
    [
      "a migration breaks the only role",
      ({ db }) => {
        writeSqlite("ALTER TABLE customers RENAME city TO town", db);
        return () => writeSqlite("ALTER TABLE customers RENAME town TO city", db);
      },
      "city",
    ],
    ["the audit log cannot be opened", (server) => replace(auditFileOf(server), mkdirSync), "the audit log"],
    [
      "an edit names an audit key that is not there yet",
      ({ policyFile }) => {
        writePolicy({ ...SHOP_POLICY, audit_key_file: "audit.key" }, policyFile);
        return () => writeFileSync(join(dirname(policyFile), "audit.key"), KEY);
      },
      "audit_key_file",
    ],
    [
      "the token file is damaged",
      ({ policyFile }) => {
        writeFileSync(`${policyFile}.tokens.json`, "{");
        return () => rmSync(`${policyFile}.tokens.json`);
      },
      "cannot read the tokens",
    ],
  ])("%s", async (_, damage, cause) => {
    const server = await serve(SHOP_POLICY);
    await becomes(server, READY);
    const mend = damage(server);
    await becomes(server, NOT_READY);
    expect((await server.get("/healthz")).status).toBe(200);
    mend();
    await becomes(server, READY);
    await eventually(() => expect(told(server, "Ready again")).toHaveLength(1));
    expect(told(server, "Not ready.*")).toEqual([expect.stringContaining(cause)]);
    expect(server.audit()).toEqual([]);
  });
});

test("a fault that lasts is told once", async () => {
  const server = await serve(TEAM_POLICY);
  moveAway(server.db);
  await becomes(server, NOT_READY);
  await staysThroughACheck(server, NOT_READY);
  await staysThroughACheck(server, NOT_READY);
  expect(told(server, "no such file")).toHaveLength(1);
});

test("a drifted pin is 503 until the owner pins the new structure", async () => {
  const [db, policyFile] = [writeSqlite(SHOP), writePolicy("tables:\n  orders: { public_columns: all }\n")];
  const pin = () => run(["check", "--pin", "--policy", policyFile, "--db", db]);
  await pin();
  const server = await serve(undefined, { db, policyFile });
  await becomes(server, READY);
  writeSqlite("ALTER TABLE orders ADD note TEXT", db);
  await becomes(server, NOT_READY);
  await eventually(() => expect(told(server, "Not ready.*not the pinned")).toHaveLength(1));
  await pin();
  await becomes(server, READY);
});

test("one broken role leaves the server ready, and is named", async () => {
  const server = await serve(TEAM_POLICY);
  writeSqlite("ALTER TABLE orders RENAME customer_id TO buyer", server.db);
  await staysThroughACheck(server, READY);
  await eventually(() => expect(told(server, "Calls of role customer are refused")).toHaveLength(1));
  expect(told(server, "role support")).toEqual([]);
});

test("with several databases, it is ready while one answers", async () => {
  const other = writeSqlite(SHOP);
  const server = await serve({ ...SHOP_POLICY, roles: { acme: { extends: "base", database: other } } });
  const mend = moveAway(other);
  await staysThroughACheck(server, READY);
  await eventually(() => expect(told(server, "Calls of role acme are refused.*no such file")).toHaveLength(1));
  mend();
  await staysThroughACheck(server, READY);
  await eventually(() => expect(told(server, "Calls of role acme are served again")).toHaveLength(1));
  for (const file of [other, server.db]) moveAway(file);
  await becomes(server, NOT_READY);
});

test.runIf(onLinux)("stays ready while every worker is busy", async () => {
  const server = await serve({ ...SHOP_POLICY, limits: { workers: 1, timeout_ms: 100_000 } });
  const token = await server.token("ada");
  const cancel = new AbortController();
  const calls = [1, 2].map(() => server.ask(token, ENDLESS, { signal: cancel.signal }).catch(() => "cancelled"));
  await eventually(() => expect(childrenOf(server.child.pid).map(stateOf)).toContain("R"));
  await staysThroughACheck(server, READY);
  cancel.abort();
  expect(await Promise.all(calls)).toEqual(["cancelled", "cancelled"]);
});

describe("the audit log", () => {
  test.runIf(canMount)("on a full disk is 503 before any call has failed, and 200 once there is room", async () => {
    const disk = tempFolder();
    const args = ["--audit", join(disk, "audit.log")];
    const server = await serve(SHOP_POLICY, { args, launcher: smallDiskLauncher(disk) });
    const onDisk = (name) => join(`/proc/${server.child.pid}/root`, disk, name);
    const token = await server.token("ada");
    await becomes(server, READY);
    expect(() => writeFileSync(onDisk("filler"), Buffer.alloc(2 ** 21))).toThrow("ENOSPC");
    await becomes(server, NOT_READY);
    expect((await server.ask(token)).reply.error.code).toBe("INTERNAL_ERROR");
    rmSync(onDisk("filler"));
    await becomes(server, READY);
    expect(readAudit(onDisk("audit.log"))).toMatchObject([{ tool: "audit_gap" }]);
    expect((await server.ask(token)).rows).toEqual([[1]]);
  });

  test.runIf(onLinux)("that opens but takes no line is 503 until one line has been written", async () => {
    const server = await serve(SHOP_POLICY);
    const token = await server.token("ada");
    const mend = replace(auditFileOf(server), (file) => symlinkSync("/dev/full", file));
    for (const _ of [1, 2]) expect((await server.ask(token)).reply.ok).toBe(false);
    await becomes(server, NOT_READY);
    await staysThroughACheck(server, NOT_READY);
    mend();
    await becomes(server, READY);
    await staysThroughACheck(server, READY);
    expect(server.audit()).toMatchObject([{ tool: "audit_gap", reason: expect.stringContaining("lost: 2.") }]);
  });

  test.runIf(canMount)("still verifies, when it is chained, after a torn line and its gap", async () => {
    const disk = tempFolder();
    const policyFile = writePolicy({ ...SHOP_POLICY, audit_key_file: "audit.key" });
    writeFileSync(join(dirname(policyFile), "audit.key"), KEY);
    const args = ["--audit", join(disk, "audit.log")];
    const server = await serve(undefined, { policyFile, args, launcher: smallDiskLauncher(disk) });
    const onDisk = (name) => join(`/proc/${server.child.pid}/root`, disk, name);
    const token = await server.token("ada");
    await server.ask(token);
    expect(() => writeFileSync(onDisk("filler"), Buffer.alloc(2 ** 21))).toThrow("ENOSPC");
    // Longer than what is left of the log's last block.
    expect((await server.ask(token, "SELECT 2".padEnd(9000))).reply.ok).toBe(false);
    await becomes(server, NOT_READY);
    rmSync(onDisk("filler"));
    await becomes(server, READY);
    await server.ask(token);
    expect(readFileSync(onDisk("audit.log"), "utf8")).toContain("audit_gap");
    const { status, stdout } = await run(["audit", "--verify", "--policy", policyFile, "--audit", onDisk("audit.log")]);
    expect(status, stdout).toBe(0);
  });

  test("is not needed when it is off", async () => {
    expect(await probe(await serve(SHOP_POLICY, { args: ["--audit", "off"] }))).toEqual(READY);
  });
});

describePostgres("on PostgreSQL", () => {
  const TABLE = "CREATE TABLE orders (id int)";
  const POLICY = { tables: { orders: { public_columns: "all" } } };

  /** A way to the database that counts transactions, and that can hold back all that is sent to it. */
  async function relayTo(database) {
    const url = new URL(database);
    const { port } = url;
    const relay = { transactions: 0, connections: 0, held: undefined };
    const listener = createServer((client) => {
      relay.connections++;
      const upstream = connect(Number(port), "127.0.0.1");
      for (const socket of [client, upstream]) socket.on("error", () => {});
      upstream.pipe(client);
      client.on("close", () => upstream.destroy());
      client.on("data", (chunk) => {
        if (chunk.includes("BEGIN ISOLATION")) relay.transactions++;
        if (relay.held) relay.held.push(() => upstream.write(chunk));
        else upstream.write(chunk);
      });
    });
    await once(listener.listen(0, "127.0.0.1"), "listening");
    atEnd(() => void listener.close());
    url.port = listener.address().port;
    const release = () => {
      for (const send of relay.held) send();
      relay.held = undefined;
    };
    return Object.assign(relay, { url: url.href, hold: () => Object.assign(relay, { held: [] }), release });
  }

  test("follows a server that is stopped and started", async () => {
    const cluster = await startPostgres();
    const server = await serve(POLICY, { db: await cluster.database(TABLE) });
    await becomes(server, READY);
    await cluster.stop();
    await becomes(server, NOT_READY);
    await cluster.start();
    await becomes(server, READY);
    await eventually(() => expect(server.stderr()).toMatch(/Not ready. PostgreSQL: .*Ready again/s));
    expect(server.audit()).toEqual([]);
  });

  test("a flood of probes asks the database once for each check, whatever the number of roles", async () => {
    const relay = await relayTo(await writePostgres(TABLE));
    const roles = Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`role${at}`, { extends: "base" }]));
    const server = await serve({ ...POLICY, roles }, { db: relay.url });
    const [before, startedAt] = [relay.transactions, performance.now()];
    const flood = async () => {
      for (let sent = 0; sent < 50; sent++) expect(await probe(server)).toEqual(READY);
    };
    await Promise.all(Array.from({ length: 10 }, flood));
    const mostChecks = Math.ceil((performance.now() - startedAt) / 1000);
    expect(relay.transactions - before).toBeGreaterThan(0);
    expect(relay.transactions - before).toBeLessThanOrEqual(mostChecks);
  });

  test("a server that hangs is 503, is asked only once, and is ready when it answers", async () => {
    const relay = await relayTo(await writePostgres(TABLE));
    const server = await serve(POLICY, { db: relay.url });
    const { transactions, connections } = relay.hold();
    expect(await probe(server)).toEqual(NOT_READY);
    await staysThroughACheck(server, NOT_READY);
    expect(relay).toMatchObject({ transactions: transactions + 1, connections });
    relay.release();
    await becomes(server, READY);
    expect(told(server, "Not ready.*")).toEqual([expect.stringContaining("did not answer within 2 seconds")]);
  });

  test("one that hangs does not hold up the answer for another", async () => {
    const relay = await relayTo(await writePostgres(TABLE));
    const server = await serve({ ...POLICY, roles: { acme: { extends: "base", database: relay.url } } });
    relay.hold();
    expect(await probe(server)).toEqual(READY);
    relay.release();
    await staysThroughACheck(server, READY);
    expect(told(server, "did not answer")).toEqual([]);
  });

  test.skipIf(process.platform === "win32")("a probe that is in when the server stops gets 503", async () => {
    const relay = await relayTo(await writePostgres(TABLE));
    const server = await serve(POLICY, { db: relay.url });
    relay.hold();
    const answer = probe(server);
    await eventually(() => expect(relay.held).not.toEqual([]));
    server.child.kill("SIGTERM");
    await eventually(() => expect(server.stderr()).toMatch(/Finishing/));
    relay.release();
    expect([await answer, await server.exited]).toEqual([NOT_READY, 0]);
  });
});
