import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { readParameters } from "../../../src/engines/trino/wire/parameters.ts";
import { ConfigError } from "../../../src/errors.ts";
import { makeCertificates } from "../../support/certificates.ts";
import { tempFolder } from "../../support/files.ts";
import { bounds, clientOf, failureOf, mockCoordinator, status } from "./mock-coordinator.ts";

const certificates = makeCertificates();
const URL = "trino://me@db.example/lake/shop";
const END = { nextUri: undefined };
const read = (address, { env = {}, ...target } = {}) => readParameters({ address, ...target }, env);
const run = (client) => client.rows("", bounds());
const causeOf = async (client) => (await failureOf(run(client))).details.forOwner;
const sent = ({ seen }) => seen.map(({ headers }) => headers.authorization);

afterEach(() => vi.unstubAllEnvs());

describe("the URL", () => {
  test("has defaults", () => {
    expect(read("TRINO://Me%40x@DB.example/Lake/Shop")).toEqual({
      origin: "https://db.example",
      user: "Me@x",
      catalog: "lake",
      schema: "shop",
      secretTable: ["lake", "private_db_mcp", "secret"],
    });
    expect(read("trino://me@[::1]/a/b?ssl=false&timezone=+01:00&secret_table=A.b.c")).toMatchObject({
      origin: "http://[::1]:8080",
      timeZone: "+01:00",
      secretTable: ["a", "b", "c"],
    });
  });

  test.each([URL, "trino://me@h/lake", "trino://me@h/lake/"])("%s yields to the policy's schema", (address) => {
    expect(read(address, { schema: "Other" })).toMatchObject({ catalog: "lake", schema: "other" });
  });

  test.each([
    ["trino://h/a/b", "names no user"],
    ["trino://a%0Ab@h/a/b", "header cannot hold"],
    ["trino://a%3Ab:hunter2@h/a/b", "colon"],
    ["trino://me@/a/b", "no valid host"],
    ["trino://me@h,i/a/b", "several hosts"],
    ["trino://me@h:70000/a/b", "port"],
    ["trino://me@h/a", "a catalog and a schema"],
    ["trino://me@h/a/b/c", "a catalog and a schema"],
    ["trino://me:hunter2%@h/a/b", "no valid escape"],
    [`${URL}?SSLVerification=NONE`, 'not supported: "SSLVerification"'],
    [`${URL}?password=hunter2`, 'not supported: "password"'],
    [`${URL}?ssl=no`, "neither true nor false"],
    [`${URL}?ssl=true&ssl=false`, "ssl twice"],
    [`${URL}?ssl`, "without a value"],
    [`${URL}?ssl=false&ssl-ca=a`, "would not use"],
    [`${URL}?ssl-ca=${encodeURIComponent(certificates("none"))}`, "no readable PEM"],
    [`${URL}?ssl-ca=${encodeURIComponent(certificates("ca.key"))}`, "no readable PEM"],
    [`${URL}?auth=hunter2`, "neither password nor bearer"],
    [`${URL}?auth=bearer`, "needs TRINO_TOKEN"],
    [`${URL}?timezone=Europe/Nowhere`, "timezone"],
    [`${URL}?secret_table=a.b`, "CATALOG.SCHEMA.TABLE"],
  ])("%s is refused", (address, cause) => {
    expect(() => clientOf(address)).toThrow(ConfigError);
    expect(() => clientOf(address)).toThrow(cause);
    expect(() => clientOf(address)).not.toThrow("hunter2");
  });

  test("the command comes first, then the URL, then the environment", () => {
    const env = { TRINO_PASSWORD: "p", TRINO_TOKEN: "t" };
    const withPassword = URL.replace("@", ":u@");
    expect(read(withPassword, { env, passwordCommand: "c" }).signIn).toEqual({ kind: "password", command: "c" });
    expect(read(withPassword, { env }).signIn).toEqual({ kind: "password", secret: "u" });
    expect(read(`${URL}?auth=password`, { env }).signIn).toEqual({ kind: "password", secret: "p" });
    expect(read(`${URL}?auth=bearer`, { env }).signIn).toEqual({ kind: "bearer", secret: "t" });
    expect(() => read(URL, { env })).toThrow("both TRINO_PASSWORD and TRINO_TOKEN");
  });

  test.each([
    [URL, { env: { TRINO_PASSWORD: "p" } }],
    [URL, { env: { TRINO_TOKEN: "t" } }],
    [URL, { passwordCommand: "c" }],
    [URL.replace("@", ":u@"), {}],
  ])("a credential without TLS stops start-up: %s %j", (address, settings) => {
    expect(() => read(`${address}?ssl=false`, settings)).toThrow("never sent without TLS");
  });
});

describe("a credential", () => {
  test("goes to no server that fails the check, whatever the environment says", async () => {
    vi.stubEnv("TRINO_TOKEN", "t");
    vi.stubEnv("NODE_TLS_REJECT_UNAUTHORIZED", "0");
    const [server, plain] = [await mockCoordinator([END], { certificates }), await mockCoordinator([END])];
    expect(await causeOf(clientOf(server.address.replace(/\?.*/, "")))).toMatch("ssl-ca");
    expect(await causeOf(clientOf(server.address.replace("ca.crt", "other.crt")))).toMatch("ssl-ca");
    expect(await causeOf(clientOf(server.address.replace("localhost", "127.0.0.1")))).toMatch("does not match");
    expect(await causeOf(clientOf(plain.address.replace(/\?.*/, "")))).toMatch("add ssl=false");
    expect([...server.seen, ...plain.seen]).toEqual([]);
  });

  test.each(["port", "port and scheme", "scheme", "host"])("goes to no nextUri with another %s", async (part) => {
    vi.stubEnv("TRINO_TOKEN", "t");
    const other = await mockCoordinator([END], part === "port" ? { certificates } : {});
    const elsewhere = () =>
      ({ scheme: server.origin.replace("https", "http"), host: server.origin.replace("localhost", "127.0.0.1") })[
        part
      ] ?? other.origin;
    const server = await mockCoordinator([(_, send) => send({ nextUri: `${elsewhere()}/next` }), END], {
      certificates,
    });
    const client = clientOf(server.address);
    expect(await causeOf(client)).toMatch("process-forwarded");
    await client.close();
    expect(server.calls()).toEqual(["POST /v1/statement", "DELETE /next"]);
    expect(other.seen).toEqual([]);
  });

  test("from the environment is not tried twice", async () => {
    vi.stubEnv("TRINO_PASSWORD", "p");
    const server = await mockCoordinator([status(401), END], { certificates });
    expect(await causeOf(clientOf(server.address))).toMatch("HTTP 401");
    expect(sent(server)).toEqual([`Basic ${btoa("me:p")}`]);
  });

  test("that no header can hold is not quoted", async () => {
    vi.stubEnv("TRINO_TOKEN", "hunter2\nb");
    const cause = await causeOf(clientOf((await mockCoordinator([END], { certificates })).address));
    expect(cause).toMatch(/^The token holds a space/);
    expect(cause).not.toMatch("hunter2");
  });
});

describe.skipIf(process.platform === "win32")("the password command", () => {
  /** Its command prints x, then xx, and so on. */
  async function counting(steps, end = "") {
    const file = join(tempFolder(), "runs");
    const server = await mockCoordinator(steps, { certificates });
    const passwordCommand = `printf x >> '${file}'; cat '${file}'${end}`;
    const client = clientOf(`${server.address}&auth=bearer`, { passwordCommand });
    return { server, client, runs: () => readFileSync(file).length };
  }

  test("runs when first needed, and once for all requests", async () => {
    const { server, client, runs } = await counting([END, END, {}, END]);
    expect(runs).toThrow("ENOENT");
    await Promise.all([run(client), run(client)]);
    await run(client);
    expect(sent(server)).toEqual(Array(4).fill("Bearer x"));
  });

  test("runs again after a 401, in mid-query too, but once a request", async () => {
    const { server, client } = await counting([{}, status(401), END, status(401), status(401), END]);
    await run(client);
    expect(await causeOf(client)).toMatch("HTTP 401");
    await run(client);
    expect(sent(server)).toEqual(["x", "x", "xx", "xx", "xxx", "xxxx"].map((token) => `Bearer ${token}`));
  });

  test("is tried again after it failed", async () => {
    const { server, client, runs } = await counting([END], "; exit 3");
    for (const _ of [1, 2]) expect(await causeOf(client)).toMatch("ended with status 3");
    expect([runs(), server.seen]).toEqual([2, []]);
  });

  test("does not hold up the deadline", async () => {
    const { client } = await counting([END], "; sleep 1000");
    expect((await failureOf(client.rows("", bounds({ limitMs: 50 })))).message).toMatch("time limit of 50 ms");
  });
});
