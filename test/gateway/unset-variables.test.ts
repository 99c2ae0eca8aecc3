import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pseudonymKeyOf, targetOf, toSettings } from "../../src/gateway/settings.ts";
import { parsePolicy } from "../../src/policy/policy.ts";
import { run } from "../support/command.ts";
import { tempFolder, writePolicy, writeSqlite } from "../support/files.ts";
import { KEY } from "../support/gateway.ts";

const NAME = "A_VARIABLE_WHOSE_NAME_IS_AS_LONG_AS_A_KEY";
const reference = (name = NAME) => `\${${name}}`;
const UNSET = reference();
const policy = parsePolicy(`database: ${reference("URL")}\ntables: { t: {} }`, "policy.yaml");

/** Reads every setting, and connects to nothing. */
function read({ env, ...options }) {
  const usual = { MCP_POLICY_PATH: "policy.yaml", URL: "postgres:///shop", MCP_PSEUDONYM_KEY: KEY };
  const settings = toSettings({ ...options, env: { ...usual, ...env } });
  return { ...settings, ...targetOf(policy, settings, policy.roles[0]), key: pseudonymKeyOf(policy, settings) };
}

test.each([
  ...["MCP_POLICY_PATH", "MCP_DB_PATH", "MCP_AUDIT_PATH", "MCP_MAX_ROWS", "MCP_EXPECTED_FINGERPRINT"],
  ...["MCP_PSEUDONYM_KEY", "PGPASSWORD", "PGSSLMODE", "URL"],
])("a reference in %s is not a value", (variable) => {
  expect(() => read({ env: { [variable]: UNSET } })).toThrow(`${NAME} is not set`);
});

test.each([`env:${NAME}`, `input:${NAME}`, `${NAME}:-fallback`])("the spelling %s is known", (spelling) => {
  expect(() => read({ env: { MCP_PSEUDONYM_KEY: reference(spelling) } })).toThrow(`${NAME} is not set`);
});

test.each(["$PGPASSWORD", "%PGPASSWORD%"])("%s is not a password", (PGPASSWORD) => {
  expect(() => read({ env: { PGPASSWORD } })).toThrow("PGPASSWORD is not set");
});

test.each([
  { db: `postgres://ada:${UNSET}@/shop` },
  { db: `postgres:///shop?password=${reference(`env:${NAME}`)}&user=ada` },
  { env: { URL: `postgres://ada:${UNSET}@/shop` } },
  { policy: `${UNSET}/policy.yaml` },
  { audit: `logs/${UNSET}.log` },
])("a part of an address is no value either: %j", (options) => {
  expect(() => read(options)).toThrow(`${NAME} is not set`);
});

const folder = join(tempFolder(), UNSET);
mkdirSync(folder);

test.each([
  [{ env: { MCP_PSEUDONYM_KEY: `x${UNSET}`, PGPASSWORD: "$ecret" } }, { key: `x${UNSET}` }],
  [{ db: `postgres://ada:x${UNSET}@/shop` }, { address: `postgres://ada:x${UNSET}@/shop` }],
  [{ audit: join(folder, "new.log") }, { auditFile: join(folder, "new.log") }],
  [{ passwordCommand: UNSET, env: { PGPASSWORD: UNSET } }, { passwordCommand: UNSET }],
  [{ db: "postgres://ada:x@/shop", env: { PGPASSWORD: UNSET } }, { address: "postgres://ada:x@/shop" }],
  [{ db: "/shop.db", env: { MCP_DB_PATH: UNSET, PGHOST: UNSET } }, { address: expect.stringContaining("shop.db") }],
])("a real value, or a reference that nothing reads, is no fault (%#)", (options, expected) => {
  expect(read(options)).toMatchObject(expected);
});

const db = writeSqlite(`CREATE TABLE t (tenant TEXT); INSERT INTO t VALUES ('${UNSET}'), ('x${UNSET}')`);
const file = writePolicy({ database: db, tables: { t: { public_columns: "all", rows: "tenant = :tenant" } } });

test.each([
  ["serve", "--var", `tenant=${UNSET}`],
  ["serve", "--role", UNSET],
  ["serve", "--http", `127.0.0.1:${reference(`env:${NAME}`)}`],
  ["token", "create", "--subject", "ada", "--var", `tenant=${UNSET}`],
])("%s %s %s says what is not set", async (...args) => {
  const { status, stderr } = await run([...args, "--policy", file]);
  expect([status, stderr]).toEqual([2, expect.stringContaining(`${NAME} is not set`)]);
});

test("a tenant's value may contain a reference", async () => {
  const { stdout } = await run(["query", "SELECT * FROM t", "--json", "--policy", file, "--var", `tenant=x${UNSET}`]);
  expect(JSON.parse(stdout).data.rows).toEqual([[`x${UNSET}`]]);
});

test.each([
  [["init", "--db", "postgres://ada@127.0.0.1:1/shop"], { PGPASSWORD: UNSET }],
  [["audit"], { MCP_AUDIT_PATH: UNSET }],
])("%j, which reads no policy, says what is not set", async (args, env) => {
  expect((await run(args, { cwd: tempFolder(), env })).stderr).toContain(`${NAME} is not set`);
});
