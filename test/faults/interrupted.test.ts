import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { CLEAN_ENV, CLI, run } from "../support/command.ts";
import { tempFolder, writePolicy, writeSqlite } from "../support/files.ts";
import { createToken } from "../support/http.ts";
import { childrenOf, eventually, hasEnded, onLinux } from "../support/processes.ts";
import { ENDLESS, SHOP, SHOP_POLICY } from "../support/shop.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];
const onWindows = process.platform === "win32";
const db = writeSqlite(SHOP);

/** An environment in which the command gets a real signal at the worst moment: as it calls that function of `fs`. */
function signalAt(name, signal) {
  const script = join(tempFolder(), "signal.cjs");
  writeFileSync(
    script,
    `const fs = require("node:fs");
    const real = fs.${name};
    fs.${name} = (...args) => {
      fs.writeSync(2, "signalled\\n");
      process.kill(process.pid, "${signal}");
      return real(...args);
    };
    require("node:module").syncBuiltinESMExports();`,
  );
  return { NODE_OPTIONS: `--require ${JSON.stringify(script)}` };
}

describe.skipIf(onWindows)("prove", () => {
  const SLOW_QUERY = { ...SHOP_POLICY, queries: { slow: { sql: ENDLESS } }, limits: { timeout_ms: 600_000 } };
  // The twin's builder has to work this filter out, in one statement that never ends.
  const SLOW_TWIN = { tables: { orders: { public_columns: "all", rows: `id < (${ENDLESS})` } } };

  async function started(policy, env) {
    const temporary = tempFolder();
    const child = spawn(process.execPath, [CLI, "prove", "--db", db, "--policy", writePolicy(policy)], {
      env: { ...CLEAN_ENV, TMPDIR: temporary, ...env },
      cwd: tempFolder(),
      detached: true,
    });
    const closed = once(child, "close");
    child.stdout.resume();
    child.stderr.resume();
    onTestFinished(() => child.kill("SIGKILL"));
    await eventually(() => expect(readdirSync(temporary, { recursive: true }).join()).toContain("twin.db"));
    return { child, temporary, closed };
  }

  test.each(SIGNALS)("leaves no copy after %s from the terminal, and another while it cleans up", async (signal) => {
    const { child, temporary, closed } = await started(SLOW_QUERY, signalAt("rmSync", signal));
    expect(statSync(join(temporary, readdirSync(temporary)[0])).mode & 0o777).toBe(0o700);
    process.kill(-child.pid, signal);
    const [status] = await closed;
    expect([readdirSync(temporary), status]).toEqual([[], 128 + constants.signals[signal]]);
  });

  test("stops in the middle of a long statement", async () => {
    const { child, temporary, closed } = await started(SLOW_TWIN);
    child.kill("SIGINT");
    await closed;
    expect(readdirSync(temporary)).toEqual([]);
  });

  test.runIf(onLinux).each(["waits", "works"])("leaves no copy when the process that %s is killed", async (which) => {
    const { child, temporary, closed } = await started(SLOW_QUERY);
    const [worker] = childrenOf(child.pid);
    process.kill(which === "waits" ? child.pid : worker, "SIGKILL");
    expect((await closed)[0]).not.toBe(0);
    expect(readdirSync(temporary)).toEqual([]);
    await eventually(() => expect(hasEnded(worker)).toBe(true));
  });
});

describe.skipIf(onWindows).each(SIGNALS)("%s in the middle of a write", (signal) => {
  const TOKENS = "policy.yaml.tokens.json";

  test.each([
    ["token create --subject bob", TOKENS, /bob/],
    ["token revoke --subject ada", TOKENS, /"tokens": \[\]/],
    ["connect cursor --write --file client.json", "client.json", /private-db/],
    ["check --pin", "policy.yaml", /fingerprint/],
    ["init --update", "policy.yaml", /# seen/],
  ])("lets `%s` finish it, and leaves no lock or temporary file", async (command, written, expected) => {
    const policy = writePolicy(`database: ${db}\ntables:\n  orders:\n    public_columns: all\n`);
    const cwd = dirname(policy);
    writeFileSync(join(cwd, "client.json"), "{}");
    if (command.includes("revoke")) await createToken(policy, "ada");
    const args = [...command.split(" "), "--policy", policy, "--audit", "off"];
    const { stdout, stderr } = await run(args, { cwd, env: signalAt("renameSync", signal) });
    expect(stderr).toContain("signalled");
    expect(readdirSync(cwd).filter((name) => /\.(lock|tmp)$/.test(name))).toEqual([]);
    expect(readFileSync(join(cwd, written), "utf8")).toMatch(expected);
    // A token that was stored and never shown would be a key that no one knows of.
    if (command.includes("create")) expect(stdout).toMatch(/^pdbmcp_/);
  });
});

test.skipIf(onWindows).each([
  [
    ["init", "--db", db],
    ["audit.key", "policy.yaml", "pseudonym.key"],
  ],
  [["report", "--db", db, "--policy", writePolicy(SHOP_POLICY)], ["report.html"]],
  [
    ["demo", "."],
    ["audit.key", "policy.yaml", "pseudonym.key", "shop.db"],
  ],
])("Ctrl-C in the middle of a write leaves whole files (%#)", async (args, files) => {
  const cwd = tempFolder();
  const { stderr } = await run(args, { cwd, env: signalAt("writeFileSync", "SIGINT") });
  expect(stderr).toContain("signalled");
  expect(readdirSync(cwd).filter((name) => name !== "audit.log")).toEqual(files);
  for (const file of files) expect(statSync(join(cwd, file)).size).toBeGreaterThan(0);
});
