import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { run } from "../support/command.ts";
import { writePolicy, writeSqlite } from "../support/files.ts";
import { report } from "../support/report.ts";
import { SHOP } from "../support/shop.ts";

const POLICY = `# Zoë's policy
tables:
  customers:
    public_columns: [id, name,   city] # reviewed
    masks: { email: pseudonym }
denied_tables: [cards]
roles:
  buyer:
    tables:
      orders: { public_columns: all, rows: "customer_id = :me" }
`;

function setUp(policy = POLICY) {
  const [db, file] = [writeSqlite(SHOP), writePolicy(policy)];
  const check = (...args) => run(["check", "--db", db, "--policy", file, ...args]);
  return { db, file, check, json: async (...args) => JSON.parse((await check("--json", ...args)).stdout) };
}

test("shows every role with the rule behind each column, and needs no key, variable or log", async () => {
  const { file, check } = setUp();
  const { status, stdout } = await check();
  expect(status).toBe(0);
  for (const line of [
    /customers +city +TEXT +public +public_columns/,
    /customers +name +TEXT +hide +sensitive name/,
    /customers +email +TEXT +pseudonym +masks/,
    /customers +status +TEXT +hide +not listed/,
    /Denied: cards\nWarning: customers.name is NULL.*\nFingerprint: [\da-f]{64} \(not pinned/,
    /Role buyer\n[\s\S]*Rows of orders: only where customer_id = :me/,
    /Warning: .*there is no pseudonym key/,
  ]) {
    expect(stdout).toMatch(line);
  }
  expect(readdirSync(dirname(file))).toEqual(["policy.yaml"]);
});

test("--pin does not report its own edit as a change to the policy", async () => {
  expect(await setUp().check("--pin")).toMatchObject({ status: 0, stderr: "" });
});

test("--role shows and pins that role alone", async () => {
  const { check, json } = setUp();
  expect(await json("--role", "buyer", "--pin")).toMatchObject({ roles: [{ role: "buyer" }], warnings: [] });
  expect((await json()).roles.map(({ pin }) => pin !== null)).toEqual([false, true]);
  expect(await check("--role", "byer")).toMatchObject({ status: 2, stderr: expect.stringContaining('mean "buyer"') });
});

test.each([
  ["clean", POLICY],
  ["with a byte-order mark and CRLF", `\uFEFF${POLICY.replaceAll("\n", "\r\n")}`],
  ["without a final newline", POLICY.trimEnd()],
])("--pin adds its lines and no more to a policy saved %s", async (_, policy) => {
  const { file, json } = setUp(policy);
  await json("--pin");
  const text = readFileSync(file, "utf8");
  expect(text.replace(/\r?\n *fingerprint: "?[\da-f]{64}"?/g, "")).toBe(policy);
  expect((await json()).roles.map(({ pin, fingerprint }) => pin === fingerprint)).toEqual([true, true]);
});

test.skipIf(process.platform === "win32")("--pin keeps JSON, the file's mode and a link to it", async () => {
  const { db, file } = setUp({ tables: { orders: { public_columns: ["id"] } } });
  chmodSync(file, 0o640);
  symlinkSync(file, `${file}.link`);
  await run(["check", "--db", db, "--policy", `${file}.link`, "--pin"]);
  expect(JSON.parse(readFileSync(file, "utf8")).fingerprint).toHaveLength(64);
  expect([statSync(file).mode & 0o777, lstatSync(`${file}.link`).isSymbolicLink()]).toEqual([0o640, true]);
});

test("drift exits with 1 until it is pinned again; a change to what is invisible is none", async () => {
  const { db, check, json } = setUp();
  await check("--pin");
  writeSqlite("ALTER TABLE unlisted_SECRET ADD more TEXT", db);
  expect((await check()).status).toBe(0);
  writeSqlite("ALTER TABLE orders ADD tax REAL", db);
  expect(await check()).toMatchObject({ status: 1, stdout: expect.stringContaining("Drift: the pin is") });
  expect((await json()).roles.map(({ drifted }) => drifted)).toEqual([false, true]);
  expect([(await check("--pin")).status, (await check()).status]).toEqual([0, 0]);
});

test("--fingerprint is held against the top level, or the role that is named", async () => {
  const { check, json } = setUp();
  const [top] = (await json()).roles;
  expect((await check("--fingerprint", top.fingerprint)).status).toBe(0);
  expect((await check("--fingerprint", top.fingerprint, "--role", "buyer")).status).toBe(1);
});

const NAMES_TOWN = "tables:\n  customers:\n    public_columns: [id, town]\n";

test.each([
  ["is a mistake in the policy", "", 2],
  ["is drift under a pin", `fingerprint: ${"a".repeat(64)}`, 1],
  ["is drift if init saw it", '# seen: ["customers",["id","town"]]', 1],
  ["is a mistake if init never saw it", `fingerprint: ${"a".repeat(64)}\n# seen: ["customers",["id"]]`, 2],
])("a name that the database lacks %s", async (_, ending, expected) => {
  const { file, check } = setUp(NAMES_TOWN + ending);
  const { status, stdout, stderr } = await check("--pin");
  expect([status, stdout + stderr]).toEqual([expected, expect.stringMatching(/policy.yaml:3: .*no column "town"/)]);
  expect(readFileSync(file, "utf8")).toBe(NAMES_TOWN + ending);
});

test("wherever a pin is met, it says that it covers structure only", async () => {
  const { db, file, check } = setUp();
  const pinning = await check("--pin");
  writePolicy(readFileSync(file, "utf8").replace("customer_id = :me", "true"), file);
  const widened = await check();
  expect([widened.status, widened.stdout.match(/\(pinned\)/g).length]).toEqual([0, 2]);
  const drifted = await run([
    "query",
    "SELECT 1",
    "--db",
    db,
    "--policy",
    file,
    "--role",
    "buyer",
    "--fingerprint",
    "a".repeat(64),
  ]);
  const { page } = await report(file, "--db", db);
  const outputs = [pinning.stdout, widened.stdout, (await check("--json")).stdout, drifted.stderr, page];
  for (const output of outputs) expect(output).toMatch(/covers structure only.*row filter.*computed column/);
  expect((await check("--help")).stdout.match(/covers\s+structure\s+only/g)).toHaveLength(2);
});

test("warns of an audit key that cannot be read, and passes", async () => {
  const { status, stdout } = await setUp(`audit_key_file: lost.key\n${POLICY}`).check();
  expect([status, stdout]).toEqual([0, expect.stringMatching(/Warning: The server will not start .*audit_key_file/)]);
});
