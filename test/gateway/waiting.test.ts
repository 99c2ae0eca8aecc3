import { setTimeout } from "node:timers/promises";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { SqliteEngine } from "../../src/engines/sqlite/sqlite-engine.ts";
import { query } from "../../src/gateway/operations/query.ts";
import { inspectSchema } from "../../src/gateway/operations/schema.ts";
import { PolicyFile } from "../../src/gateway/policy-file.ts";
import { Locked } from "../../src/guard/query.ts";
import { timedOut } from "../../src/guard/refusals.ts";
import { writePolicy, writeSqlite } from "../support/files.ts";
import { openSqlite } from "../support/gateway.ts";
import { eventually } from "../support/processes.ts";

// The engine is real. A test holds up one of its steps, as a lock or a stalled network would.

const TABLES = "CREATE TABLE slow (id); CREATE TABLE quick (id); INSERT INTO quick VALUES (1)";
const policyWith = (limits, rows = "id > 0") => ({
  limits: { workers: 1, timeout_ms: 600_000, ...limits },
  roles: Object.fromEntries(
    ["slow", "quick"].map((name) => [name, { tables: { [name]: { public_columns: "all", rows } } }]),
  ),
});
const count = (table) => query({ query: `SELECT count(*) FROM ${table}` });
const isSlowRole = (disclosure) => disclosure.tables.names.includes("slow");

afterEach(() => vi.restoreAllMocks());

/** Calls of the engine's `method` for which `isHeld` is true wait until `release`. */
function holdUp(method, isHeld = () => true) {
  const real = SqliteEngine.prototype[method];
  const held = { count: 0 };
  const released = new Promise((resolve) => {
    held.release = resolve;
  });
  vi.spyOn(SqliteEngine.prototype, method).mockImplementation(async function (...args) {
    if (isHeld(...args)) {
      held.count++;
      await released;
    }
    return real.apply(this, args);
  });
  return held;
}

describe("while one role's rules are slow to apply", () => {
  test.each([
    ["a policy edit", ({ policyFile }) => writePolicy(policyWith({}, "id > -1"), policyFile)],
    ["a migration", ({ db }) => writeSqlite("CREATE TABLE more (id)", db)],
  ])("after %s, its callers share the work and hold no worker", async (_, change) => {
    const served = await openSqlite(TABLES, policyWith());
    const vetting = holdUp("vet", isSlowRole);
    change(served);
    const waiting = ["ada", "bob", "cyd"].map((subject) => served.call(count("slow"), { role: "slow", subject }));
    await eventually(() => expect(vetting.count).toBeGreaterThan(0));
    expect((await served.call(count("quick"), { role: "quick", subject: "dan" })).data.rows).toEqual([[1]]);
    vetting.release();
    for (const reply of await Promise.all(waiting)) expect(reply.data.rows).toEqual([[0]]);
    expect(vetting.count).toBe(1);
    expect(served.audit().map(({ subject }) => subject)).toEqual(["dan", "ada", "bob", "cyd"]);
  });

  test("a second edit holds for the calls that wait", async () => {
    const served = await openSqlite(`${TABLES}; INSERT INTO slow VALUES (1), (2)`, policyWith());
    const vetting = holdUp("vet", isSlowRole);
    writePolicy(policyWith({}, "id > -1"), served.policyFile);
    const waiting = served.call(count("slow"), { role: "slow" });
    await eventually(() => expect(vetting.count).toBe(1));
    writePolicy(policyWith({}, "id > 1"), served.policyFile);
    vetting.release();
    expect((await waiting).data.rows).toEqual([[1]]);
  });

  test("a call's second wait for a worker is not charged to its deadline", async () => {
    const policy = policyWith();
    policy.roles.slow.limits = { timeout_ms: 2000 };
    const served = await openSqlite(TABLES, policy);
    writeSqlite("CREATE TABLE more (id)", served.db);
    const waiting = served.call(inspectSchema({}), { role: "slow" });
    await served.call({ startsWithQuery: true, perform: () => setTimeout(2100) }, { role: "quick" });
    expect((await waiting).error).toBeNull();
    expect(served.audit().map(({ role }) => role)).toEqual(["quick", "slow"]);
  });

  test("a call can be cancelled", async () => {
    const served = await openSqlite(TABLES, policyWith());
    const vetting = holdUp("vet");
    writeSqlite("CREATE TABLE more (id)", served.db);
    const leaving = new AbortController();
    const waiting = served.call(count("slow"), { role: "slow", signal: leaving.signal });
    await eventually(() => expect(vetting.count).toBe(1));
    leaving.abort();
    expect((await waiting).error.message).toContain("cancelled");
    expect(served.audit()).toHaveLength(1);
  });

  test("closing refuses the calls in flight, each with its audit line", async () => {
    const served = await openSqlite(TABLES, policyWith());
    const vetting = holdUp("vet");
    writeSqlite("CREATE TABLE more (id)", served.db);
    for (const subject of ["ada", "bob"]) served.call(count("slow"), { role: "slow", subject });
    await eventually(() => expect(vetting.count).toBeGreaterThan(0));
    await served.gateway.close();
    expect(served.audit().map(({ code }) => code)).toEqual(["DATABASE_UNAVAILABLE", "DATABASE_UNAVAILABLE"]);
  });
});

test.each([
  ["readSchema", "a look at the schema", inspectSchema({})],
  ["readSchema", "a query", count("slow")],
  ["vet", "a look at the schema", inspectSchema({})],
  ["vet", "a query", count("slow")],
])("the deadline covers a stalled %s, and %s is not blamed", async (method, _, operation) => {
  const served = await openSqlite(TABLES, policyWith({ timeout_ms: 1500 }));
  const stalled = holdUp(method);
  writeSqlite("CREATE TABLE more (id)", served.db);
  const ask = () => served.call(operation, { role: "slow" });
  expect((await ask()).error).toMatchObject({ code: "RESOURCE_LIMIT", hint: expect.stringContaining("not the cause") });
  expect(served.audit()).toMatchObject([{ decision: "error", code: "RESOURCE_LIMIT" }]);
  stalled.release();
  await eventually(async () => expect((await ask()).ok).toBe(true));
});

test("a role whose SQL cannot be checked within the limits is at fault alone", async () => {
  const served = await openSqlite(TABLES, policyWith());
  vi.spyOn(SqliteEngine.prototype, "vet").mockImplementation(async (disclosure) => {
    if (isSlowRole(disclosure)) throw timedOut(60_000);
  });
  writePolicy(policyWith({}, "id > -1"), served.policyFile);
  expect((await served.call(count("slow"), { role: "slow" })).error.code).toBe("POLICY_MISMATCH");
  expect(served.messages.at(-1)).toMatch(/^Calls of role slow are refused\..* could not be checked/);
  expect((await served.gateway.owner.soundViews()).map(({ role }) => role.name)).toEqual(["quick"]);
});

test("a call's audit line names the policy that it ran under, though an edit came meanwhile", async () => {
  const served = await openSqlite(TABLES, policyWith({ workers: 2 }));
  const before = (await served.gateway.owner.policy()).hash;
  const running = holdUp("query", ({ sql }) => sql.includes("slow"));
  const early = served.call(count("slow"), { role: "slow" });
  await eventually(() => expect(running.count).toBe(1));
  writePolicy(policyWith({ workers: 2 }, "id > 1"), served.policyFile);
  await served.call(count("quick"), { role: "quick" });
  running.release();
  await early;
  expect(served.audit().map(({ policy }) => policy)).toEqual([(await served.gateway.owner.policy()).hash, before]);
});

describe("a query on a locked table", () => {
  function lockSlowTable() {
    const real = SqliteEngine.prototype.query;
    const lock = { isHeld: true, tries: 0 };
    vi.spyOn(SqliteEngine.prototype, "query").mockImplementation(async function (request) {
      if (!lock.isHeld || !request.sql.includes("slow")) return real.call(this, request);
      lock.tries++;
      throw new Locked();
    });
    return lock;
  }

  test("waits without a worker, and is answered once, when the lock is gone", async () => {
    const served = await openSqlite(TABLES, policyWith());
    const lock = lockSlowTable();
    const waiting = served.call(count("slow"), { role: "slow" });
    await eventually(() => expect(lock.tries).toBeGreaterThan(1));
    expect((await served.call(count("quick"), { role: "quick" })).ok).toBe(true);
    lock.isHeld = false;
    expect((await waiting).data.rows).toEqual([[0]]);
    expect(served.audit().map(({ role }) => role)).toEqual(["quick", "slow"]);
  });

  test.each([
    ["the worker is free", async () => {}],
    [
      "another call has taken the worker",
      (served) => served.call({ startsWithQuery: true, perform: () => new Promise(() => {}) }, { role: "quick" }),
    ],
  ])("is told of the lock at its deadline, when %s", async (_, meanwhile) => {
    const policy = policyWith();
    policy.roles.slow.limits = { timeout_ms: 500 };
    const served = await openSqlite(TABLES, policy);
    lockSlowTable();
    const waiting = served.call(count("slow"), { role: "slow" });
    meanwhile(served);
    const message = expect.stringContaining("locked");
    expect((await waiting).error).toMatchObject({ code: "DATABASE_UNAVAILABLE", message });
    expect(served.audit()).toHaveLength(1);
  });
});

test("a policy that is rewritten without a pause is refused, not waited for", async () => {
  const policyFile = new PolicyFile(writePolicy(policyWith()));
  let edits = 0;
  const edit = () => writePolicy(policyWith({}, `id > ${++edits}`), policyFile.lastSound.file);
  const editing = setInterval(edit, 5);
  onTestFinished(() => clearInterval(editing));
  edit();
  await expect(policyFile.refresh()).rejects.toThrow(/without a pause/);
});
