// Measures what a PostgreSQL schema costs a model: the bytes of each reply's text, through an MCP client over stdio.
// It loads the files into a throwaway cluster, and serves the policy that `init` drafts, then an all-public one.
// npm run build && npx tsx scripts/measure-schema.ts [--search WORD] [--print] FILE.sql...
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { parse } from "yaml";
import { CLI, ENV, startOurs } from "../bench/servers.ts";
import { POSTGRES_BIN, runSql, startCluster } from "../test/support/postgres-cluster.ts";

const options = { search: { type: "string" }, print: { type: "boolean" } };
const { values, positionals } = parseArgs({ allowPositionals: true, options });
if (positionals.length === 0) throw new Error("Give the SQL files that make the database.");

const TABLES_AND_VIEWS = `SELECT relname FROM pg_class
  WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p', 'v', 'm') AND NOT relispartition`;

const linesOf = ({ text }) => text.split("\n").filter((line) => !line.startsWith("--"));
const unquoted = (text) => text.replaceAll('"', "");

/** Throws unless `line` names every column and key of the table, as the full format gives it. */
function checkLine(line, { name, columns, foreign_keys }) {
  const wanted = [
    ...columns.map((column) => `${column.name} `),
    ...foreign_keys.map((key) => `->${key.referenced_table}`),
  ];
  const isWhole = unquoted(line).startsWith(`${name}(`) && wanted.every((text) => unquoted(line).includes(text));
  if (!isWhole) throw new Error(`Not the whole of ${name}: ${line}`);
}

async function measure(label, server, names) {
  const inspect = async (args) => {
    const { content, structuredContent } = await server.call("inspect_schema", args);
    if (!structuredContent.ok) throw new Error(content[0].text);
    return { ...structuredContent.data, bytes: Buffer.byteLength(content[0].text) };
  };
  const [full, first] = [await inspect({}), await inspect({ format: "compact" })];
  console.log(`${label}: ${names.length} tables and views`);
  console.log(`  first call, full: ${full.bytes} bytes${full.tables[0].columns ? "" : " (names only)"}`);
  console.log(`  first call, compact: ${first.bytes} bytes${first.next_cursor ? " (names only)" : ""}`);
  if (values.print) console.log(first.text);
  for (const argument of ["tables", "search"]) {
    const costs = [];
    for (const name of names) {
      const second = await inspect({ format: "compact", [argument]: argument === "tables" ? [name] : name });
      checkLine(linesOf(second)[0], (await inspect({ tables: [name] })).tables[0]);
      costs.push({ name, bytes: first.bytes + second.bytes });
    }
    costs.sort((left, right) => left.bytes - right.bytes);
    const [median, most] = [costs[costs.length >> 1], costs.at(-1)];
    console.log(`  that and one table by \`${argument}\`: median ${median.bytes}, most ${most.bytes} (${most.name})`);
  }
  if (!values.search) return;
  const found = await inspect({ format: "compact", search: values.search });
  const order = linesOf(found).map((line) => line.slice(0, line.indexOf("(")));
  console.log(`  search "${values.search}": ${found.bytes} bytes: ${order.slice(0, 5).join(", ")}`);
  console.log(`  the same in full starts with ${(await inspect({ search: values.search })).tables[0]?.name}`);
}

const folder = mkdtempSync(join(tmpdir(), "private-db-mcp-schema-"));
const cluster = await startCluster();
try {
  const url = await cluster.database();
  const input = positionals.map((file) => readFileSync(file, "utf8")).join("\n");
  execFileSync(join(POSTGRES_BIN, "psql"), ["-qX", "-v", "ON_ERROR_STOP=1", url], { input });
  const draft = join(folder, "policy.yaml");
  execFileSync(process.execPath, [CLI, "init", "--db", url, "--policy", draft], { env: ENV, stdio: "pipe" });
  const shown = { public_columns: "all", allow_sensitive: "all" };
  const policies = {
    "As init drafts it": parse(readFileSync(draft, "utf8"), { merge: true }),
    "All public": { tables: Object.fromEntries((await runSql(url, TABLES_AND_VIEWS)).map(([name]) => [name, shown])) },
  };
  for (const [label, policy] of Object.entries(policies)) {
    const server = await startOurs(folder, url, policy);
    await measure(label, server, Object.keys(policy.tables)).finally(() => server.close());
  }
} finally {
  await cluster.remove();
  rmSync(folder, { recursive: true });
}
