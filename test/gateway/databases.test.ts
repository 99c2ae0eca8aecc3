import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { SqliteEngine } from "../../src/engines/sqlite/sqlite-engine.ts";
import { query } from "../../src/gateway/operations/query.ts";
import { targetOf, toSettings } from "../../src/gateway/settings.ts";
import { openPrivateDatabase } from "../../src/index.ts";
import { parsePolicy } from "../../src/policy/policy.ts";
import { connect, run } from "../support/command.ts";
import { atEnd, tempFolder, writePolicy, writeSqlite } from "../support/files.ts";
import { open } from "../support/gateway.ts";
import { connectHttp, serve } from "../support/http.ts";
import { describePostgres, PASSWORD, writePostgres } from "../support/postgres.ts";
import { eventually } from "../support/processes.ts";

const peopleIn = (city) =>
  `CREATE TABLE people (id INTEGER PRIMARY KEY, city TEXT); INSERT INTO people VALUES (1, '${city}');`;
const [leeds, york, hull] = ["Leeds", "York", "Hull"].map((city) => writeSqlite(peopleIn(city)));
const tables = { people: { public_columns: "all" } };
const CITY = "SELECT city FROM people";
const UNSET = `\${${"SOUTH_URL"}}`;

/** A role for each entry, on that database. */
const policyOf = (databases, keys) => ({
  roles: Object.fromEntries(Object.entries(databases).map(([role, database]) => [role, { database, tables }])),
  ...keys,
});

async function serveRoles(policy, options) {
  const server = await serve(policy, { db: "", ...options });
  const as = async (role) => {
    const { client, call } = await connectHttp(server.url, await server.token(role, "--role", role));
    const ask = (sql = CITY) => call("execute_safe_query", { query: sql });
    return { client, call, ask, city: async () => (await ask()).data?.rows[0][0] };
  };
  return { ...server, as };
}

/** The URL of a server that takes connections and says nothing. */
async function stalledServer() {
  const sockets = [];
  const server = createServer((socket) => sockets.push(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  atEnd(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return { url: `postgres://me@127.0.0.1:${server.address().port}/shop?connect_timeout=600`, sockets };
}

afterEach(() => vi.restoreAllMocks());

describe("over HTTP", () => {
  test("each token reads its role's database, though the tables have the same names", async () => {
    const { as } = await serveRoles({
      database: leeds,
      tables,
      roles: { plain: { tables }, north: { database: york, extends: "base" }, heir: { extends: "north" } },
    });
    const clients = [await as("plain"), await as("north"), await as("heir")];
    const round = () => Promise.all(clients.map(({ city }) => city()));
    expect(await Promise.all([round(), round(), round()])).toEqual(Array(3).fill(["Leeds", "York", "York"]));
  });

  test("an edit moves a role from the next call on, and no other", async () => {
    const { as, policyFile } = await serveRoles(policyOf({ north: leeds, south: york }));
    const [north, south] = [await as("north"), await as("south")];
    for (const [databases, cities] of [
      [{ north: york, south: leeds }, ["York", "Leeds"]],
      [{ north: hull, south: leeds }, ["Hull", "Leeds"]],
      [{ north: "missing.db", south: leeds }, [undefined, "Leeds"]],
      [{ north: leeds, south: york }, ["Leeds", "York"]],
    ]) {
      writePolicy(policyOf(databases), policyFile);
      expect([await north.city(), await south.city()]).toEqual(cities);
    }
  });

  test.each([
    ["missing", () => join(tempFolder(), "missing.db"), "DATABASE_UNAVAILABLE", /missing\.db/],
    [
      "behind an unset variable",
      () => UNSET,
      "POLICY_MISMATCH",
      /:\d+: roles\.south\.database: .*SOUTH_URL is not set/,
    ],
    ["stalled", async () => (await stalledServer()).url, "RESOURCE_LIMIT", /not answered yet/],
  ])("a database that is %s stops only its roles, which are named", async (_, address, code, cause) => {
    const policy = policyOf({ south: await address(), north: leeds });
    policy.roles.south.limits = { timeout_ms: 300 };
    const { as, stderr, stop } = await serveRoles(policy);
    expect(stderr()).toMatch(new RegExp(`Calls of role south are refused.*${cause.source}`));
    expect(await (await as("north")).city()).toBe("Leeds");
    const reply = await (await as("south")).ask();
    expect(reply.error.code).toBe(code);
    expect(JSON.stringify(reply)).not.toMatch(/\.db|127\.0|SOUTH_URL|north/);
    expect(await stop()).toBe(0);
  });

  test("a database that was locked at start-up is served once it is free", async () => {
    const file = writeSqlite(peopleIn("Bath"));
    const holder = new DatabaseSync(file);
    holder.exec("BEGIN EXCLUSIVE");
    const { as, stderr } = await serveRoles(policyOf({ south: file, north: leeds }));
    expect(stderr()).toContain("Calls of role south are refused");
    expect(await (await as("north")).city()).toBe("Leeds");
    holder.close();
    expect(await (await as("south")).city()).toBe("Bath");
  });

  test("a server with no database left does not start, and names each", async () => {
    await expect(serveRoles(policyOf({ north: "one.db", south: "other.db" }))).rejects.toThrow(/other\.db.*one\.db/s);
  });
});

describePostgres("with a file and a server", () => {
  test("each role has its own rows, dialect and schema, and the password command goes to the server", async () => {
    const url = await writePostgres(
      `${peopleIn("Paris")} CREATE SCHEMA app; SET search_path = app; ${peopleIn("Lyon")}`,
    );
    const policy = policyOf({ file: leeds, app: url, open: url }, { schema: "app", audit_sql: "blanked" });
    policy.roles.open.schema = "public";
    const { as, audit } = await serveRoles(policy);
    const [file, app, inPublic] = [await as("file"), await as("app"), await as("open")];
    expect([await file.city(), await app.city(), await inPublic.city()]).toEqual(["Leeds", "Lyon", "Paris"]);
    expect(file.client.getInstructions()).toMatch(/^(?!.*PostgreSQL).*SQLite/);
    expect(app.client.getInstructions()).toMatch(/^(?!.*SQLite).*PostgreSQL/);

    await app.ask("SELECT $$secret$$");
    await file.ask("SELECT 'secret'");
    expect(audit().slice(-2)).toMatchObject([{ sql: "SELECT ?" }, { sql: "SELECT ?" }]);

    const withoutPassword = writePolicy(policyOf({ file: leeds, server: url.replace(`:${PASSWORD}`, "") }));
    const library = await openPrivateDatabase({
      policy: withoutPassword,
      passwordCommand: `echo ${PASSWORD}`,
      env: {},
    });
    onTestFinished(() => library.close());
    const cityOf = async (role) => (await library.query({ query: CITY }, { role })).data.rows[0][0];
    expect([await cityOf("file"), await cityOf("server")]).toEqual(["Leeds", "Paris"]);
  });
});

describe("the gateway", () => {
  const cityOf = async ({ call }, role) => (await call(query({ query: CITY }), { role })).data?.rows[0][0];

  test("shares an engine between roles, keeps it through an edit, and closes it when it is left unused", async () => {
    const [asked, closed] = ["query", "close"].map((method) => vi.spyOn(SqliteEngine.prototype, method));
    const served = await open(undefined, policyOf({ a: leeds, b: leeds, c: york }));
    for (const role of ["a", "b", "c"]) await cityOf(served, role);
    const [ofA, ofB, ofC] = asked.mock.contexts;
    expect([ofA === ofB, ofA === ofC]).toEqual([true, false]);
    writePolicy(policyOf({ a: leeds, b: leeds, c: leeds }), served.policyFile);
    await cityOf(served, "c");
    expect(asked.mock.contexts.at(-1)).toBe(ofA);
    expect(closed.mock.contexts.map((engine) => engine === ofC)).toEqual([true]);
    await served.gateway.close();
    expect(closed.mock.contexts.at(-1)).toBe(ofA);
    writePolicy(policyOf({ a: hull }), served.policyFile);
    expect(await cityOf(served, "a")).toBeUndefined();
  });

  test("a database whose workers are all taken holds up no other", async () => {
    const served = await open(undefined, policyOf({ north: leeds, south: york }, { limits: { workers: 1 } }));
    const perform = vi.fn(() => new Promise(() => {}));
    served.call({ perform }, { role: "south" });
    await eventually(() => expect(perform).toHaveBeenCalled());
    expect(await cityOf(served, "north")).toBe("Leeds");
  });

  test("a call that waited in one database's queue runs on the one that its role has by then", async () => {
    const limits = { workers: 1 };
    const served = await open(undefined, policyOf({ north: leeds, south: york }, { limits }));
    let release;
    served.call({ perform: () => new Promise((resolve) => (release = resolve)) }, { role: "north" });
    await eventually(() => expect(release).toBeDefined());
    const waiting = cityOf(served, "north");
    writePolicy(policyOf({ north: york, south: leeds }, { limits }), served.policyFile);
    release();
    expect(await waiting).toBe("York");
  });

  test("while edits swap two databases, each call reads the one that its policy gave its role", async () => {
    const versions = [policyOf({ north: leeds, south: york }), policyOf({ north: york, south: leeds })];
    const served = await open(undefined, versions[0]);
    const firstHash = (await served.gateway.owner.policy()).hash;
    const cities = new Map();
    let isEditing = true;
    const callers = ["north", "south", "north", "south"].map(async (role) => {
      while (isEditing) {
        const subject = String(cities.size);
        cities.set(subject, undefined);
        cities.set(subject, (await served.call(query({ query: CITY }), { role, subject })).data?.rows[0][0]);
      }
    });
    for (let edit = 1; edit <= 8; edit++) {
      writePolicy(versions[edit % 2], served.policyFile);
      const before = cities.size;
      await eventually(() => expect(cities.size).toBeGreaterThan(before + 8));
    }
    isEditing = false;
    await Promise.all(callers);
    for (const { role, subject, policy } of served.audit()) {
      expect(cities.get(subject)).toBe((role === "north") === (policy === firstHash) ? "Leeds" : "York");
    }
  });

  test("the audit log may not be any role's database", async () => {
    const before = readFileSync(york);
    const policy = writePolicy(policyOf({ north: leeds, south: york }));
    const { status, stderr } = await run(["query", CITY, "--policy", policy, "--role", "north", "--audit", york]);
    expect([status, stderr]).toEqual([2, expect.stringContaining("it is the database")]);
    expect(readFileSync(york)).toEqual(before);
  });
});

test("over stdio, no other role's database is opened", async () => {
  const { url, sockets } = await stalledServer();
  const policy = writePolicy(policyOf({ south: url, unset: UNSET, north: york }));
  const { call, stderr } = await connect(["--policy", policy, "--role", "north"]);
  expect((await call("execute_safe_query", { query: CITY })).data.rows).toEqual([["York"]]);
  expect([sockets.length, stderr()]).toEqual([0, ""]);
});

describe("the library", () => {
  test("opens while one database is missing, and serves it when it is back", async () => {
    const file = join(tempFolder(), "late.db");
    const log = vi.fn();
    const library = await openPrivateDatabase({ policy: writePolicy(policyOf({ south: file, north: leeds })), log });
    onTestFinished(() => library.close());
    expect(log).toHaveBeenCalledWith(expect.stringContaining("Calls of role south are refused"));
    const ask = (role) => library.query({ query: CITY }, { role });
    expect([(await ask("north")).data.rows, (await ask("south")).ok]).toEqual([[["Leeds"]], false]);
    writeSqlite(peopleIn("Bath"), file);
    expect((await ask("south")).data.rows).toEqual([["Bath"]]);
  });

  test("does not open on a rule that does not fit its role's database", async () => {
    const policy = writePolicy(policyOf({ north: leeds, south: writeSqlite("CREATE TABLE other (id)") }));
    await expect(openPrivateDatabase({ policy })).rejects.toThrow(/roles\.south\.tables\.people/);
  });
});

describe("a role's target", () => {
  const URL = "postgres://me@/shop";
  const targetFor = (written, options) => {
    const policy = parsePolicy(JSON.stringify(written), join(dirname(leeds), "policy.yaml"));
    const settings = toSettings({ policy: policy.file, env: {}, ...options });
    return targetOf(
      policy,
      settings,
      policy.roles.find(({ name }) => name === "north"),
    );
  };

  test.each([
    ["a path starts at the policy", policyOf({ north: "data.db" }), {}, { address: leeds }],
    [
      "--db is for a role without its own",
      policyOf({ north: undefined }, { database: leeds }),
      { db: york },
      { address: york },
    ],
    ["--db is not for a role with its own", policyOf({ north: leeds }), { db: york }, { address: leeds }],
    ["a file takes no inherited schema", policyOf({ north: leeds }, { schema: "app" }), {}, { address: leeds }],
    [
      "a file takes no command of a server's",
      policyOf({ north: leeds, south: URL }),
      { passwordCommand: "x" },
      { address: leeds },
    ],
    [
      "nor of what may be a server",
      policyOf({ north: leeds, south: UNSET }),
      { passwordCommand: "x" },
      { address: leeds },
    ],
  ])("%s", (_, policy, options, expected) => {
    expect(targetFor(policy, options)).toEqual(expected);
  });

  test.each([
    [
      "a password command that no role can use",
      policyOf({ a: leeds, b: york }),
      { passwordCommand: "x" },
      "has no use",
    ],
    ["a role's own schema on a file", { roles: { a: { database: leeds, schema: "app", tables } } }, {}, "no schemas"],
  ])("%s is refused", async (_, policy, options, cause) => {
    await expect(open(undefined, policy, options)).rejects.toThrow(cause);
  });
});
