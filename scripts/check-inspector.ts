// Lists and calls the tools with the MCP Inspector's CLI, which needs Node 22 or newer.
import assert from "node:assert/strict";
import { execFileSync, execSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const INSPECTOR = "@modelcontextprotocol/inspector@2.12.0";
/** The Inspector's exit status for a result with `isError`, which the demo's `error_flag` sets. */
const TOOL_FAILED = 5;
const CALLS = {
  inspect_schema: [[], /"payment_methods"/],
  execute_safe_query: [["query=SELECT email FROM customers WHERE id = ?", "parameters=[1]"], /\*\*\*@example/],
  get_table_statistics: [["table=customers"], /"row_count":250/],
  verify_schema: [[`expected_fingerprint=${"a".repeat(64)}`], /"matches":false/],
  list_tables: [[], /"accessible":false/],
  describe_table: [["table_name=customers"], /"masked":true/],
  run_query: [["sql=DELETE FROM orders"], /read-only SELECT/, TOOL_FAILED],
  tickets_from: [["address=nobody@example.org"], /a match on it is real/],
};

const cli = resolve("dist/cli.js");
const folder = mkdtempSync(join(tmpdir(), "private-db-mcp-inspector-"));
try {
  execSync(`npm install --silent --no-save --prefix "${folder}" ${INSPECTOR}`);
  execFileSync(process.execPath, [cli, "demo", folder]);
  const shop = { command: process.execPath, args: [cli, "--policy", join(folder, "policy.yaml"), "--toolset", "all"] };
  writeFileSync(join(folder, "servers.json"), JSON.stringify({ mcpServers: { shop } }));
  const inspect = (args, expectedStatus = 0) => {
    const command = ["--cli", "--config", "servers.json", "--server", "shop", "--method", ...args];
    const options = { cwd: folder, env: { ...process.env, HOME: folder, MCP_INSPECTOR_SECRET_STORE: "memory" } };
    const { status, stdout, stderr } = spawnSync(join(folder, "node_modules/.bin/mcp-inspector"), command, options);
    assert.equal(status, expectedStatus, `${args.join(" ")}: ${stderr}`);
    return JSON.parse(stdout);
  };

  assert.deepEqual(
    inspect(["tools/list"]).tools.map(({ name }) => name),
    Object.keys(CALLS),
  );
  for (const [tool, [args, expected, status]] of Object.entries(CALLS)) {
    const result = inspect(["tools/call", "--tool-name", tool, ...args.flatMap((arg) => ["--tool-arg", arg])], status);
    assert.match(JSON.stringify(result.structuredContent), expected);
  }
  console.log(`${INSPECTOR} lists and calls all ${Object.keys(CALLS).length} tools.`);
} finally {
  rmSync(folder, { recursive: true });
}
