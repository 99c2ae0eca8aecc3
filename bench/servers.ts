import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { getDefaultEnvironment, StdioClientTransport } from "@modelcontextprotocol/client/stdio";

export const CLI = fileURLToPath(new URL("../dist/cli.js", import.meta.url));
/** As bare as a desktop client leaves it. */
export const ENV = { ...getDefaultEnvironment(), MCP_PSEUDONYM_KEY: "a key for benchmarks, and for nothing else" };
const NO_TIMEOUT = { timeout: 3_600_000 };

let policies = 0;

export function savePolicy(folder, policy) {
  const file = join(folder, `policy-${policies++}.json`);
  writeFileSync(file, JSON.stringify(policy));
  return file;
}

async function start(command, args, cwd) {
  const transport = new StdioClientTransport({ command, args, cwd, env: ENV, stderr: "ignore" });
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(transport, NO_TIMEOUT);
  return {
    pid: transport.pid,
    call: (name, input) => client.callTool({ name, arguments: input }, NO_TIMEOUT),
    close: () => client.close(),
  };
}

/** The built server over stdio, with its audit log on. `query` gives the tool's result, and throws on a refusal. */
export async function startOurs(folder, db, policy, flags = []) {
  const server = await start(process.execPath, [CLI, "--db", db, "--policy", savePolicy(folder, policy), ...flags]);
  const query = async (sql, parameters) => {
    const result = await server.call("execute_safe_query", { query: sql, parameters, row_limit: 200 });
    if (!result.structuredContent.ok) throw new Error(result.content[0].text);
    return result;
  };
  return { ...server, query };
}

/** DBHub, by the command that starts it. `db` is a SQLite file or a URL. */
export async function startPeer(folder, db, commandLine) {
  const [command, ...args] = commandLine.split(" ");
  const dsn = db.includes("://") ? db : `sqlite://${db}`;
  const server = await start(command, [...args, "--transport", "stdio", "--dsn", dsn], folder);
  const query = async (sql) => {
    const result = await server.call("execute_sql", { sql });
    if (result.isError) throw new Error(result.content[0].text);
    return result;
  };
  return { ...server, query };
}
