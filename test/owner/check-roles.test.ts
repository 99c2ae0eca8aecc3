import { expect, test } from "vitest";
import { run } from "../support/command.ts";
import { writePolicy, writeSqlite } from "../support/files.ts";
import { SHOP } from "../support/shop.ts";

const POLICY = `mask_by_name: { "tot*": { bucket: 10 } }
tables:
  customers: { public_columns: [id, city, status], rows: status <> 'closed' }
  orders: { public_columns: all }
  cards: { public_columns: [id, customer_id], rows: all }
roles:
  buyer:
    extends: base
    tables:
      customers: { masks: { city: redact }, rows: id = :me }
      orders: { rows: { via: customer_id } }
  clerk:
    extends: buyer
    tables:
      customers: { public_columns: [id, email], allow_sensitive: [email] }
`;

const db = writeSqlite(SHOP);
const check = (...args) => run(["check", "--db", db, "--policy", writePolicy(POLICY), ...args]);

test("says which role and rule decided each column and filter", async () => {
  const { stdout } = await check("--role", "clerk");
  for (const line of [
    "Extends role buyer, which extends the top level",
    /customers +city +TEXT +redact +masks +role buyer\n/,
    /customers +email +TEXT +public +allow_sensitive +role clerk\n/,
    /customers +status +TEXT +hide +not listed +role clerk\n/,
    /orders +total +REAL +bucket\(10\) +mask_by_name tot\* +the top level\n/,
    "Rows of cards: all (the top level)",
    "Rows of customers: only where status <> 'closed' (the top level)\nRows of customers: only where id = :me (role buyer)",
    "Rows of orders: only via customer_id, where the row of customers is visible (role buyer)",
  ]) {
    expect(stdout).toMatch(line);
  }
});

test("--json says the same", async () => {
  const [clerk] = JSON.parse((await check("--role", "clerk", "--json")).stdout).roles;
  expect(clerk.extends).toEqual(["buyer", null]);
  expect(clerk.tables.find(({ name }) => name === "orders")).toMatchObject({
    filters: [{ role: "buyer", rule: "via", column: "customer_id", table: "customers" }],
    columns: [{}, {}, { name: "total", rule: "mask_by_name", glob: "tot*", role: null }],
  });
});

test("--risky shows public text, doubts and warnings, each once, and no value or plain column", async () => {
  const { status, stdout } = await check("--risky");
  expect(status).toBe(0);
  expect(stdout).toMatch(/customers\.email \(role clerk\) +e-mail address/);
  expect(stdout).toMatch(/customers +city \(the top level\), status \(the top level, role buyer\)\n/);
  expect(stdout.match(/^Warning.*/gm)).toEqual([
    expect.stringMatching(/^Warning for the top level: orders has no row/),
  ]);
  expect(stdout).not.toMatch(/SECRET|Leeds|total|Fingerprint/);
});

test("--risky --json gives the same, without the listing", async () => {
  const { risks, roles } = JSON.parse((await check("--risky", "--json")).stdout);
  expect(risks).toContainEqual(expect.objectContaining({ kind: "public in doubt", column: "email", roles: ["clerk"] }));
  expect(roles[1]).toEqual({ role: "buyer", drifted: false, warnings: [] });
});
