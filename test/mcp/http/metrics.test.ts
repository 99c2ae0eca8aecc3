import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { createServer, request } from "node:http";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { CLI, run } from "../../support/command.ts";
import { atEnd, writePolicy, writeSqlite } from "../../support/files.ts";
import { serve, startIssuer, TEAM_POLICY, toolCall } from "../../support/http.ts";
import { eventually } from "../../support/processes.ts";
import { ENDLESS, SHOP, SHOP_POLICY } from "../../support/shop.ts";

const PREFIX = "private_db_mcp_";
const calls = (tool, role, decision) => `calls_total{tool="${tool}",role="${role}",decision="${decision}"}`;
const callTo = (name, args = {}) => ({ ...toolCall(""), params: { name, arguments: args } });

async function serveWithMetrics(policy) {
  const server = await serve(policy, { args: ["--metrics", "0"] });
  const [, metricsUrl] = /Metrics are at (\S+)/.exec(server.stderr());
  const fetchMetrics = async ({ path = "/metrics", ...options } = {}) => {
    const [response] = await once(request(new URL(path, metricsUrl), options).end(), "response");
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  };
  /** Our own series, without their prefix. */
  const scrape = async () => {
    const samples = (await fetchMetrics()).body.matchAll(new RegExp(`^${PREFIX}(.+) (\\S+)$`, "gm"));
    return Object.fromEntries([...samples].map(([, series, value]) => [series, Number(value)]));
  };
  return { ...server, metricsUrl, fetchMetrics, scrape };
}

test("the series that alerts need start at 0, and the deployment page names exactly the metrics there are", async () => {
  const server = await serveWithMetrics(TEAM_POLICY);
  expect(await server.scrape()).toMatchObject({
    [calls("execute_safe_query", "(top level)", "allowed")]: 0,
    [calls("inspect_schema", "customer", "denied")]: 0,
    'call_errors_total{code="DATABASE_UNAVAILABLE"}': 0,
    'call_duration_seconds_count{tool="execute_safe_query"}': 0,
    'http_rejections_total{status="401"}': 0,
    'queue_wait_seconds_bucket{le="1"}': 0,
    queue_waiting: 0,
    queue_running: 0,
    audit_failures_total: 0,
    ready: 1,
    'role_ready{role="support"}': 1,
  });
  const namesIn = (page) =>
    new Set(page.match(/private_db_mcp_\w+/g).map((name) => name.replace(/_(bucket|sum|count)$/, "")));
  expect(namesIn(readFileSync("docs/deployment.md", "utf8"))).toEqual(namesIn((await server.fetchMetrics()).body));
});

test("counts calls and rejections, and shows nothing that a caller sent or was given", async () => {
  const server = await serveWithMetrics(TEAM_POLICY);
  const ada = await server.token("SECRET-subject");
  const acme = await server.token("SECRET-tenant", "--role", "customer", "--var", "customer=SECRET-variable");
  const before = await server.scrape();
  await server.ask(ada, "SELECT city, 'SECRET-literal' FROM customers");
  await server.ask(ada, "SELECT * FROM cards");
  await server.ask(ada, "SELECT SECRET_column FROM orders");
  for (const _ of [1, 2]) await server.ask(acme, "SELECT * FROM orders");
  for (const name of ["SECRET_tool", "SECRET_other", "run_query"]) await server.send(acme, callTo(name));
  await server.ask("SECRET-token");
  const after = await server.scrape();
  expect(after).toMatchObject({
    [calls("execute_safe_query", "(top level)", "allowed")]: 1,
    [calls("execute_safe_query", "(top level)", "denied")]: 1,
    [calls("execute_safe_query", "(top level)", "error")]: 1,
    [calls("execute_safe_query", "customer", "allowed")]: 2,
    [calls("(unknown)", "customer", "error")]: 3,
    'call_errors_total{code="QUERY_REJECTED"}': 1,
    'call_duration_seconds_count{tool="execute_safe_query"}': 5,
    'http_rejections_total{status="401"}': 1,
    queue_wait_seconds_count: 8,
    queue_running: 0,
  });
  expect(after['call_duration_seconds_sum{tool="execute_safe_query"}']).toBeGreaterThan(0);
  expect(Object.keys(after)).toEqual(Object.keys(before));
  expect((await server.fetchMetrics()).body).not.toMatch(/SECRET|SELECT|Leeds|customers|data\.db|policy\.yaml/);
});

test("a role that a JWT makes up adds no series", async () => {
  const issuer = await startIssuer();
  const server = await serveWithMetrics({ ...TEAM_POLICY, http: { jwt: issuer.settings } });
  const before = await server.scrape();
  for (const role of ["invented", "support"]) await server.ask(await issuer.sign({ role }));
  const after = await server.scrape();
  expect(Object.keys(after)).toEqual(Object.keys(before));
  expect(after).toMatchObject({
    'http_rejections_total{status="403"}': 1,
    [calls("execute_safe_query", "support", "allowed")]: 1,
  });
});

test("follows an edit, keeps its counts, and quotes a role's name", async () => {
  const server = await serveWithMetrics(TEAM_POLICY);
  const token = await server.token("ada");
  await server.ask(token);
  const queries = { totals: { description: "The totals", sql: "SELECT total FROM orders" } };
  writePolicy({ ...SHOP_POLICY, queries, roles: { 'a"b\\': { extends: "base" } } }, server.policyFile);
  await server.send(token, callTo("totals"));
  await eventually(async () => expect(Object.keys(await server.scrape())).not.toContain('role_ready{role="support"}'));
  expect(await server.scrape()).toMatchObject({
    [calls("totals", "(top level)", "allowed")]: 1,
    [calls("totals", 'a\\"b\\\\', "allowed")]: 0,
    'call_duration_seconds_count{tool="execute_safe_query"}': 1,
  });
});

test("shows the queue, also while the server finishes its calls", async () => {
  const server = await serveWithMetrics({ ...SHOP_POLICY, limits: { workers: 1, timeout_ms: 100_000 } });
  const token = await server.token("ada");
  const send = () => {
    const cancel = new AbortController();
    server.ask(token, ENDLESS, { signal: cancel.signal }).catch(() => {});
    return cancel;
  };
  const shows = (expected) => eventually(async () => expect(await server.scrape()).toMatchObject(expected));
  const running = send();
  await shows({ queue_running: 1, queue_waiting: 0, queue_wait_seconds_sum: 0 });
  const [leaving, next] = [send(), send()];
  await shows({ queue_running: 1, queue_waiting: 2, ready: 1 });
  leaving.abort();
  await shows({ queue_running: 1, queue_waiting: 1 });
  running.abort();
  await shows({ queue_running: 1, queue_waiting: 0, queue_wait_seconds_count: 3 });
  expect((await server.scrape()).queue_wait_seconds_sum).toBeGreaterThan(0);
  if (process.platform === "win32") return;
  server.child.kill("SIGTERM");
  await shows({ queue_running: 1, ready: 0 });
  next.abort();
  expect(await server.exited).toBe(0);
});

test("a call whose audit line is lost counts as an error", async () => {
  const server = await serveWithMetrics(SHOP_POLICY);
  const log = join(dirname(server.policyFile), "audit.log");
  rmSync(log);
  mkdirSync(log);
  await server.ask(await server.token("ada"));
  expect(await server.scrape()).toMatchObject({
    audit_failures_total: 1,
    [calls("execute_safe_query", "(top level)", "allowed")]: 0,
    [calls("execute_safe_query", "(top level)", "error")]: 1,
    'call_errors_total{code="INTERNAL_ERROR"}': 1,
    ready: 0,
  });
});

test("names the role whose database is down", async () => {
  const database = writeSqlite(SHOP);
  const server = await serveWithMetrics({ ...SHOP_POLICY, roles: { acme: { extends: "base", database } } });
  renameSync(database, `${database}.away`);
  expect(await server.scrape()).toMatchObject({
    ready: 1,
    'role_ready{role="(top level)"}': 1,
    'role_ready{role="acme"}': 0,
  });
});

test("the port is on loopback, serves only the metrics, and keeps web pages out", async () => {
  const server = await serveWithMetrics(SHOP_POLICY);
  const statusOf = async (options) => (await server.fetchMetrics(options)).status;
  expect(server.metricsUrl).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/metrics$/);
  expect((await server.fetchMetrics()).headers["content-type"]).toMatch(/^text\/plain; version=0\.0\.4/);
  expect(await statusOf({ path: "/mcp" })).toBe(404);
  expect(await statusOf({ method: "POST" })).toBe(405);
  expect(await statusOf({ headers: { host: "rebound.example" } })).toBe(403);
  expect((await server.get("/metrics")).status).toBe(404);
});

test("the library is in a file that only --metrics loads", () => {
  const folder = dirname(CLI);
  const scripts = readdirSync(folder).filter((name) => name.endsWith("js"));
  const holding = (text) => scripts.filter((name) => readFileSync(join(folder, name), "utf8").includes(text));
  const [chunk, ...others] = holding("node_modules/prom-client/");
  expect([holding(`import("./${chunk}")`).length, holding(`from "./${chunk}"`), others]).toEqual([1, [], []]);
});

describe("start-up stops, and says what to do, for", async () => {
  const other = createServer().listen(0, "127.0.0.1");
  await once(other, "listening");
  atEnd(() => void other.close());
  const taken = String(other.address().port);
  test.each([
    ["no --http", ["--metrics", "0"], /--metrics needs --http/],
    ["an address that is none", ["--http", "0", "--metrics", "nine"], /--metrics takes PORT or HOST:PORT/],
    ["the port of --http", ["--http", taken, "--metrics", taken], /--metrics needs a port of its own/],
    ["a port that is taken", ["--http", "0", "--metrics", taken], /EADDRINUSE.*Choose another with --metrics/],
    ["a taken port for --http", ["--http", taken, "--metrics", "0"], /EADDRINUSE.*Choose another with --http/],
  ])("%s", async (_, args, message) => {
    // `run` returns only when the server and its query process have both closed stderr.
    const { status, stderr } = await run([
      "serve",
      "--policy",
      writePolicy(SHOP_POLICY),
      "--db",
      writeSqlite(SHOP),
      ...args,
    ]);
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
    expect(stderr).not.toMatch(/Listening|Metrics are at/);
  });
});
