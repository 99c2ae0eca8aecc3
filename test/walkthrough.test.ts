import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { CLEAN_ENV, CLI, connect } from "./support/command.ts";
import { tempFolder } from "./support/files.ts";

/** Each `$ command` of the page, with the lines of output under it. */
const steps = readFileSync("docs/walkthrough.md", "utf8")
  .match(/(?<=```console\r?\n).*?(?=```)/gs)
  .flatMap((block) => block.split(/^\$ /m).slice(1))
  .map((step) => step.trimEnd().split(/\r?\n/))
  .map(([command, ...shown]) => ({ command, shown }));

/** A `…` stands for any part of a line or, alone on its line, for any lines. */
function patternOf(shown) {
  const literal = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  const lines = shown.map((line) => (line === "…" ? "(?:.*\n)*" : `${line.split("…").map(literal).join(".*")}\n`));
  return new RegExp(`^${lines.join("")}$`);
}

test.skipIf(process.platform === "win32")("the walk runs as written, and its assistant sees one tenant", async () => {
  const env = { ...CLEAN_ENV, HOME: tempFolder(), WALK_NODE: process.execPath, WALK_CLI: CLI };
  const options = { cwd: tempFolder(), env };
  const installed = 'private-db-mcp() { "$WALK_NODE" "$WALK_CLI" "$@"; }';
  let entry;
  for (const { command, shown } of steps) {
    const { stdout } = await promisify(execFile)("bash", ["-c", `${installed}; ${command}`], options);
    expect(stdout, command).toMatch(patternOf(shown));
    if (command.startsWith("private-db-mcp connect")) entry = JSON.parse(stdout).mcpServers["private-db"];
  }

  const { call } = await connect(entry.args.slice(1));
  const ask = (query) => call("execute_safe_query", { query });
  const bought = await ask("SELECT DISTINCT customer_id FROM orders JOIN products p ON p.id = product_id");
  expect(bought.data.rows).toEqual([[42]]);
  expect((await ask("SELECT * FROM staff")).ok).toBe(false);
});
