// Loads Pagila and Chinook into a throwaway cluster, drafts a policy for each with `init`, and checks over MCP that
// analysts' queries give PostgreSQL's own answers, on the primary and on a streaming replica:
// npm run build && npx tsx scripts/compare-postgres-answers.ts pagila-schema.sql pagila-data.sql Chinook_PostgreSql.sql
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import pg from "pg";
import { CLI, ENV, startOurs } from "../bench/servers.ts";
import { POSTGRES_BIN, runSql, startCluster } from "../test/support/postgres-cluster.ts";

const UNCUT = { max_rows: 100_000, max_response_bytes: 1e8, max_cell_bytes: 1e7, timeout_ms: 600_000 };
const RELATIONS =
  "SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p', 'v', 'm')";
const [BYTEA, INT8, NUMERIC] = [17, 20, 1700];
const DATES_AND_TIMES = [1082, 1114, 1184, 1186];

/** The driver's own parsers, but for the types that it turns into objects or strings. */
const types = {
  getTypeParser(oid) {
    if (DATES_AND_TIMES.includes(oid)) return String;
    if (oid === BYTEA) return (text) => `x'${text.slice(2)}'`;
    const isExact = (text) => String(Number(text)) === text.replace(/(\.\d*?)0+$/, "$1").replace(/\.$/, "");
    if (oid === INT8 || oid === NUMERIC)
      return (text) => (isExact(text) && Math.abs(text) < 2 ** 53 ? Number(text) : text);
    return pg.types.getTypeParser(oid);
  },
};

async function differencesOn(url, statements, extraRule) {
  const rule = { public_columns: "all", allow_sensitive: "all", ...extraRule };
  const tables = Object.fromEntries((await runSql(url, RELATIONS)).map(([name]) => [name, rule]));
  const ours = await startOurs(folder, url, { tables, limits: UNCUT });
  const bare = new pg.Client({ connectionString: url, types });
  await bare.connect();
  const differences = [];
  for (const sql of statements) {
    const { fields, rows } = await bare.query({ text: sql, rowMode: "array" });
    const reply = await ours.call("execute_safe_query", { query: sql, row_limit: UNCUT.max_rows });
    const { data, error } = reply.structuredContent;
    const isOrdered = /ORDER BY[^()]*$/.test(sql);
    const comparable = (all) => all.map((row) => JSON.stringify(row)).sort(isOrdered ? () => 0 : undefined);
    const isSame =
      isDeepStrictEqual(
        data?.columns,
        fields.map(({ name }) => name),
      ) && isDeepStrictEqual(comparable(data.rows), comparable(rows));
    if (!isSame || rows.length === 0) differences.push(`${error?.message ?? (isSame ? "no rows" : "differs")}: ${sql}`);
  }
  await Promise.all([ours.close(), bare.end()]);
  return differences;
}

const [pagilaSchema, pagilaData, chinook] = process.argv.slice(2).map((file) => readFileSync(file, "utf8"));
if (!chinook) throw new Error("Give the paths of Pagila's schema, Pagila's data and Chinook's PostgreSQL script.");
const dumps = {
  pagila: `${pagilaSchema}\n${pagilaData}\nREFRESH MATERIALIZED VIEW public.rental_by_category;`,
  // Its first part makes a database of its own.
  chinook: chinook.replace(/^.*\\c chinook;/s, ""),
};
const folder = mkdtempSync(join(tmpdir(), "private-db-mcp-answers-"));
const clusters = {};
try {
  clusters.primary = await startCluster();
  for (const [name, dump] of Object.entries(dumps)) {
    const url = clusters.primary.urlOf(name);
    await runSql(clusters.primary.urlOf("postgres"), `CREATE DATABASE ${name}`);
    execFileSync(join(POSTGRES_BIN, "psql"), ["-qX", "-v", "ON_ERROR_STOP=1", url], { input: `${dump}\nANALYZE;` });
    const options = ["--db", url, "--policy", join(folder, `${name}.yaml`)];
    for (const command of ["init", "check"]) execFileSync(process.execPath, [CLI, command, ...options], { env: ENV });
    console.log(`${name}: init drafted a policy that check accepts`);
  }
  clusters.replica = await startCluster({ primary: clusters.primary });

  for (const name of Object.keys(dumps)) {
    const lines = readFileSync(new URL(`postgres-queries/${name}.sql`, import.meta.url), "utf8").split("\n");
    const statements = lines.filter((line) => line && !line.startsWith("--"));
    for (const [where, rule] of [["primary"], ["replica"], ["primary", { rows: "true" }]]) {
      const differences = await differencesOn(clusters[where].urlOf(name), statements, rule);
      const label = `${name} on the ${where}${rule ? ", behind row filters" : ""}`;
      console.log(
        `${label}: ${statements.length - differences.length} of ${statements.length} answers are PostgreSQL's own`,
      );
      for (const difference of differences) console.log(`  ${difference}`);
      if (differences.length > 0) process.exitCode = 1;
    }
  }
} finally {
  for (const cluster of Object.values(clusters)) await cluster.remove();
  rmSync(folder, { recursive: true });
}
