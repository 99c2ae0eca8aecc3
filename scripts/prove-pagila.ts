// Loads Pagila into a throwaway cluster, and runs `prove` with a sound policy and with one that lists a leaking view.
// Each runs as a superuser, and as the role that `check` recommends. Further arguments go to `prove`.
// npm run build && npx tsx scripts/prove-pagila.ts pagila-schema.sql pagila-data.sql
import { execFile, execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";
import { CLI, ENV } from "../bench/servers.ts";
import { onStopSignals } from "../src/owner/signals.ts";
import { POSTGRES_BIN, runSql, startCluster } from "../test/support/postgres-cluster.ts";

const [schema, data, ...flags] = process.argv.slice(2);
if (!data) throw new Error("Give the paths of Pagila's schema and of its data.");
const sound = parse(readFileSync(new URL("pagila/policy.yaml", import.meta.url), "utf8"));
// It gives the names and phone numbers of both stores' customers.
const customer_list = { public_columns: "all", allow_sensitive: "all" };
const policies = { pass: sound, fail: { ...sound, tables: { ...sound.tables, customer_list } } };
const analystQueries = readFileSync(new URL("postgres-queries/pagila.sql", import.meta.url), "utf8")
  .split("\n")
  .filter((line) => line && !line.startsWith("--"));

const folder = mkdtempSync(join(tmpdir(), "private-db-mcp-pagila-"));
const policy = join(folder, "policy.yaml");
const env = { ...ENV, MCP_PSEUDONYM_KEY: "k".repeat(32) };
let running;
let stoppedWith;
// The command drops its databases and ends, and then the cluster is removed.
onStopSignals((status) => {
  stoppedWith ??= status;
  running?.kill();
});
const command = (...args) =>
  new Promise((resolve, reject) => {
    if (stoppedWith) return reject();
    const all = [CLI, ...args, "--policy", policy, "--var", "store=1"];
    running = execFile(process.execPath, all, { env, maxBuffer: 2 ** 28 }, (_, stdout, stderr) =>
      resolve({ stdout, stderr }),
    );
  });
const cluster = await startCluster();
try {
  const url = cluster.urlOf("pagila");
  await runSql(cluster.urlOf("postgres"), "CREATE DATABASE pagila");
  const input = `${readFileSync(schema, "utf8")}\n${readFileSync(data, "utf8")}\nANALYZE;`;
  execFileSync(join(POSTGRES_BIN, "psql"), ["-qX", "-v", "ON_ERROR_STOP=1", url], { input });
  await runSql(url, "CREATE ROLE scratch LOGIN CREATEDB PASSWORD 'pw'; CREATE ROLE private_db_mcp LOGIN PASSWORD 'pw'");
  const call = { timestamp: "2026-01-01T00:00:00.000Z", tool: "execute_safe_query", decision: "allowed" };
  writeFileSync(
    join(folder, "audit.log"),
    analystQueries.map((sql) => `${JSON.stringify({ ...call, sql })}\n`).join(""),
  );

  for (const [wanted, rules] of Object.entries(policies)) {
    writeFileSync(policy, JSON.stringify(rules));
    await runSql(url, (await command("check", "--db", url)).stdout.match(/GRANT .*;/g).join("\n"));
    const roles = { "a superuser": url, "the least role": cluster.urlOf("pagila", "private_db_mcp", "pw") };
    for (const [role, db] of Object.entries(roles)) {
      const startedAt = performance.now();
      const scratch = cluster.urlOf("postgres", "scratch", "pw");
      const { stdout, stderr } = await command("prove", "--db", db, "--scratch", scratch, "--json", ...flags);
      if (!stdout) throw new Error(stderr);
      const { meaning, differences, scrambled, made_up, ...proof } = JSON.parse(stdout);
      const counts = { differences: differences.length, scrambled: scrambled.length, made_up: made_up.length };
      const seconds = Math.round((performance.now() - startedAt) / 1000);
      console.log(`Should ${wanted}, as ${role}:`, { ...proof, ...counts, seconds });
      const stray = differences.filter((sql) => !sql.includes("customer_list"));
      if (stray.length > 0) console.log("Differences that do not come from the leaking view:", stray);
      if (proof.verdict !== wanted || proof.failed_probes.length + stray.length > 0) process.exitCode = 1;
    }
  }
} catch (error) {
  if (!stoppedWith) throw error;
  process.exitCode = stoppedWith;
} finally {
  await cluster.remove();
  rmSync(folder, { recursive: true });
}
