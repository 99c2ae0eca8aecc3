import { createHmac } from "node:crypto";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { run } from "../support/command.ts";
import { readAudit, writePolicy, writeSqlite } from "../support/files.ts";
import { KEY } from "../support/gateway.ts";
import { SHOP } from "../support/shop.ts";

const db = writeSqlite(SHOP);
const policy = writePolicy({
  roles: {
    analyst: { tables: { customers: { masks: { email: "pseudonym", id: "pseudonym" }, rows: "city = :city" } } },
  },
});
const reveal = (...args) =>
  run(["reveal", ...args, "--db", db, "--policy", policy], { env: { MCP_PSEUDONYM_KEY: KEY } });
const pseudonymOf = (value) => createHmac("sha256", KEY).update(value).digest("hex").slice(0, 16);
const EMAIL = "m.SECRET@example.com";

test.each([
  [["customers.email", pseudonymOf(EMAIL)], EMAIL],
  [["Customers.EMAIL", `${pseudonymOf(EMAIL).slice(0, 4).toUpperCase()}…`], EMAIL],
  [["customers.id", pseudonymOf("3")], "3"],
  [["customers.email", "--reverse", EMAIL], pseudonymOf(EMAIL)],
])("reveal %j prints the match alone, and is audited without it", async (args, printed) => {
  expect(await reveal(...args)).toMatchObject({ status: 0, stdout: `${printed}\n` });
  const line = readAudit(join(dirname(policy), "audit.log")).at(-1);
  expect(line).toMatchObject({ tool: "reveal", tables: ["customers"], row_count: 1 });
  expect(JSON.stringify(line)).not.toMatch(new RegExp(`SECRET|${pseudonymOf(EMAIL)}`));
});

test.each([
  [["customers.email", "0".repeat(16)], 1, /No row/],
  [["customers.email", "--reverse", "nobody@example.com"], 1, /No row/],
  [["customers.email", EMAIL], 2, /--reverse/],
  [["customers.emial", "abcd"], 2, /Did you mean "customers\.email"/],
  [["cards.number", "abcd"], 2, /pseudonymises no column/],
])("reveal %j exits with %i", async (args, status, message) => {
  expect(await reveal(...args)).toEqual({ status, stdout: "", stderr: expect.stringMatching(message) });
});

test("a folded pseudonym gives every spelling, and is found from any, though another role has the plain one", async () => {
  const db = writeSqlite("CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('Ada@x.org'), (' ADA@x.org')");
  const roleWith = (v) => ({ tables: { t: { masks: { v } } } });
  const policy = writePolicy({ roles: { plain: roleWith("pseudonym"), folded: roleWith({ pseudonym: "folded" }) } });
  const ask = (...args) =>
    run(["reveal", "t.v", ...args, "--db", db, "--policy", policy], { env: { MCP_PSEUDONYM_KEY: KEY } });
  const pseudonym = pseudonymOf("ada@x.org");
  expect(await ask("--reverse", "adA@X.org")).toMatchObject({ status: 0, stdout: `${pseudonym}\n` });
  const { stdout, stderr } = await ask(pseudonym, "--json");
  expect(JSON.parse(stdout).map(({ value }) => value)).toEqual([" ADA@x.org", "Ada@x.org"]);
  expect(stderr).toBe("");
});
