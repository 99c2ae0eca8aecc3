import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CLEAN_ENV } from "./support/command.ts";
import { atEnd, readAudit, tempFolder, writePolicy, writeSqlite } from "./support/files.ts";
import { spawnHttpServer } from "./support/http-process.ts";
import { SHOP, SHOP_POLICY } from "./support/shop.ts";

const COMMAND = "/usr/local/bin/private-db-mcp";
const [unit] = /(?<=```ini\r?\n).*?(?=```)/s.exec(readFileSync("docs/deployment.md", "utf8"));

const isSkipped = spawnSync("systemd-analyze", ["--version"]).status !== 0 && !process.env.CI;
if (isSkipped) process.stderr.write("Skipping the check of the systemd unit. It needs systemd-analyze, on Linux.\n");

/** What `systemd-analyze verify` objects to. It exits with 0 for a line that it ignores, so its words count too. */
function complaintsAbout(text) {
  const file = join(tempFolder(), "private-db-mcp.service");
  // It wants the command to exist.
  writeFileSync(file, text.replace(COMMAND, process.execPath));
  const { status, stdout, stderr, error } = spawnSync("systemd-analyze", ["verify", file], { encoding: "utf8" });
  if (error) throw error;
  // It also loads this machine's own units, whose faults are not ours.
  const lines = (stdout + stderr).split("\n").filter((line) => line.includes("private-db-mcp.service"));
  return status === 0 ? lines : [...lines, `exit status ${status}: ${stderr}`];
}

describe.skipIf(isSkipped)("systemd-analyze verify", () => {
  test("finds nothing in the deployment page's unit", () => {
    expect(complaintsAbout(unit)).toEqual([]);
  });

  test.each([
    ["an unknown key", "ProtectHome=", "ProtectHomes="],
    ["a wrong value", "ProtectSystem=strict", "ProtectSystem=stern"],
    ["an unknown set of system calls", "@system-service", "@system-services"],
    ["a command that is not there", COMMAND, "/nowhere/private-db-mcp"],
  ])("would find %s", (_, right, wrong) => {
    expect(complaintsAbout(unit.replace(right, wrong))).not.toEqual([]);
  });
});

test("the unit's command line starts a server that is ready", async () => {
  const root = tempFolder();
  const [, line] = /^ExecStart=(.*)$/m.exec(unit.replace(/\\\r?\n/g, ""));
  const [command, subcommand, ...written] = line.trim().split(/ +/);
  const args = written.map((word) => (word.startsWith("/") ? join(root, word) : word.replace(/^\d+$/, "0")));
  const logs = join(root, "var/log", /^LogsDirectory=(\S+)/m.exec(unit)[1]);
  for (const folder of [logs, join(root, "etc/private-db")]) mkdirSync(folder, { recursive: true });
  writePolicy({ ...SHOP_POLICY, database: writeSqlite(SHOP) }, join(root, "etc/private-db/policy.yaml"));
  const server = await spawnHttpServer(args, { env: CLEAN_ENV });
  atEnd(server.stop);
  expect([command, subcommand]).toEqual([COMMAND, "serve"]);
  expect((await fetch(new URL("/readyz", server.url))).status).toBe(200);
  expect(readAudit(join(logs, "audit.log"))).toEqual([]);
});
