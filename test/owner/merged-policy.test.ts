import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readPolicy } from "../../src/policy/policy.ts";
import { run } from "../support/command.ts";
import { writePolicy, writeSqlite } from "../support/files.ts";

const DATABASE = `
  CREATE TABLE leads (id INTEGER PRIMARY KEY, email TEXT, fax TEXT);
  CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT, fax TEXT);`;
const TABLES = `tables:
  leads: &person
    public_columns: [id]
    masks: { email: email_domain, fax: hide }
    rows: id > 1
  users:
    <<: *person
`;

async function runOn(text, migration, ...command) {
  const file = writePolicy(text);
  const options = ["--policy", file, "--db", writeSqlite(DATABASE + migration)];
  return { ...(await run([...command, ...options])), file, options };
}

test("check --pin gives a role that merges another a pin of its own", async () => {
  const text = `roles:
  sales: &sales
    tables: { leads: { public_columns: [id] } }
  support:
    <<: *sales
    tables: { users: { public_columns: [id] } }
`;
  const { status, file, options } = await runOn(text, "", "check", "--pin");
  const [sales, support] = readPolicy(file).roles;
  expect([status, sales.fingerprint?.length, support.fingerprint?.length]).toEqual([0, 64, 64]);
  expect(support.fingerprint).not.toBe(sales.fingerprint);
  expect((await run(["check", ...options])).status).toBe(0);
});

test("init --update edits the anchor where every table that uses it changed alike", async () => {
  const migration = ["leads", "users"].map((table) => `ALTER TABLE ${table} DROP fax; ALTER TABLE ${table} ADD ssn;`);
  const { status, file } = await runOn(TABLES, migration.join(""), "init", "--update");
  const { leads, users } = readPolicy(file).roles[0].tables;
  expect([status, users.rows.sql, Object.keys(users.masks)]).toEqual([0, "id > 1", ["email", "ssn"]]);
  expect(leads).toEqual(users);
});

test.each([
  ["ALTER TABLE users ADD ssn", /:4: tables\.leads\.masks\.ssn: is shared.*Write it out/],
  ["ALTER TABLE leads DROP fax", /:4: tables\.users\.masks\.fax: is shared/],
  ["DROP TABLE leads", /:2: tables\.leads: must go.*Move the anchor/],
])("init --update leaves the policy alone after %s", async (migration, message) => {
  const { status, stderr, file } = await runOn(TABLES, migration, "init", "--update");
  expect([status, stderr, readFileSync(file, "utf8")]).toEqual([2, expect.stringMatching(message), TABLES]);
});
