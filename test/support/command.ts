import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { atEnd } from "./files.ts";

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

/** The developer's own settings must not reach a test. */
export const CLEAN_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(MCP_|PG|MYSQL_PWD|TRINO_(PASSWORD|TOKEN)|ANTHROPIC_)/.test(name)),
);

/** Runs the built command to its end, with `input` on stdin. */
export function run(args, { env, cwd, input, uid } = {}) {
  return new Promise((resolve) => {
    const options = { env: { ...CLEAN_ENV, ...env }, cwd, uid, maxBuffer: 2 ** 28 };
    const child = execFile(process.execPath, [CLI, ...args], options, (_, stdout, stderr) =>
      resolve({ status: child.exitCode, stdout, stderr }),
    );
    child.stdin.on("error", () => {}).end(input);
  });
}

export const ERAS = { 2025: "legacy", "2026-07-28": { pin: "2026-07-28" } };

/** The SDK's client, over a real pipe to the built server. */
export async function connect(args, { env, cwd, era = "2025" } = {}) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [CLI, ...args],
    env: { ...CLEAN_ENV, ...env },
    cwd,
    stderr: "pipe",
  });
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode: ERAS[era] } });
  let stderr = "";
  transport.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  await client.connect(transport);
  atEnd(() => client.close());
  return {
    client,
    pid: transport.pid,
    stderr: () => stderr,
    /** A tool's structured reply. */
    call: async (name, args = {}, options) =>
      (await client.callTool({ name, arguments: args }, options)).structuredContent,
  };
}
