import { execFile, execFileSync, execSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { CLI, spawnHttpServer } from "../test/support/http-process.ts";

// Runs the MCP conformance suite against the built server, on loopback. The suite needs Node 22 or newer.

/** The first line of releases that knows the 2026-07-28 revision. */
const SUITE = "@modelcontextprotocol/conformance@0.2.0-alpha.12";

const SCENARIOS = {
  "2025-11-25": ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"],
  "2026-07-28": [
    "server-stateless",
    "tools-list",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
    "http-header-validation",
    "caching",
  ],
};

/** Checks within those scenarios that call the suite's fixture tools, or need prompts or resources. */
const NOT_APPLICABLE = new Set([
  "sep-2575-server-rejects-undeclared-capability",
  "sep-2575-missing-capability-http-400",
  "sep-2575-http-server-no-independent-requests-on-stream",
  "sep-2575-server-no-log-without-loglevel",
  "sep-2549-prompts-list-caching-hints",
  "sep-2549-resources-list-caching-hints",
  "sep-2549-resources-templates-list-caching-hints",
]);

/** The suite cannot sign in. Everything else, Host and Origin included, passes through unchanged. */
async function startSigningProxy(url, token) {
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    const forwarded = request(url, { method: incoming.method, headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return proxy.unref();
}

async function passes(folder, url, revision, scenario) {
  const results = mkdtempSync(join(folder, "results-"));
  const suite = join(folder, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
  const args = ["server", "--url", url, "--spec-version", revision, "--scenario", scenario, "--output-dir", results];
  // Its exit status also counts the checks that do not apply, so the verdict comes from its results.
  const stderr = await new Promise((resolve) =>
    execFile(process.execPath, [suite, ...args], (_, __, text) => resolve(text)),
  );
  const [run] = readdirSync(results);
  if (!run) throw new Error(`The suite did not run ${scenario}:\n${stderr}`);
  const checks = JSON.parse(readFileSync(join(results, run, "checks.json"), "utf8"));
  const passed = checks.filter(({ status }) => status === "SUCCESS");
  const failed = checks.filter(({ id, status }) => ["FAILURE", "WARNING"].includes(status) && !NOT_APPLICABLE.has(id));
  const excused = checks.filter(({ id }) => NOT_APPLICABLE.has(id));
  console.log(
    `${revision} ${scenario}: ${passed.length} passed, ${failed.length} failed, ${excused.length} not applicable`,
  );
  for (const { id, errorMessage } of failed) console.log(`  ${id}: ${errorMessage}`);
  return passed.length > 0 && failed.length === 0;
}

const folder = mkdtempSync(join(tmpdir(), "private-db-mcp-conformance-"));
let server;
try {
  writeFileSync(join(folder, "package.json"), "{}");
  execSync(`npm install --ignore-scripts --no-audit --no-fund --loglevel=error ${SUITE}`, {
    cwd: folder,
    stdio: "inherit",
  });
  const database = new DatabaseSync(join(folder, "data.db"));
  database.exec("CREATE TABLE items (id INTEGER PRIMARY KEY)");
  database.close();
  const policy = join(folder, "policy.yaml");
  writeFileSync(policy, "database: data.db\ntables: { items: { public_columns: all } }");
  const create = [CLI, "token", "create", "--policy", policy, "--subject", "conformance"];
  const token = execFileSync(process.execPath, create, { encoding: "utf8", stdio: "pipe" }).trim();
  server = await spawnHttpServer(["--policy", policy, "--toolset", "all"], { env: {} });
  const url = `http://127.0.0.1:${(await startSigningProxy(server.url, token)).address().port}/mcp`;
  for (const [revision, scenarios] of Object.entries(SCENARIOS)) {
    for (const scenario of scenarios) if (!(await passes(folder, url, revision, scenario))) process.exitCode = 1;
  }
} finally {
  await server?.stop();
  rmSync(folder, { recursive: true, force: true });
}
