import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { tableEntry } from "../../src/owner/draft/render/entries.ts";
import { blockLines } from "../../src/owner/policy-edit/layout.ts";
import { draftOf } from "../support/draft.ts";

const DATABASE = `
  CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, email TEXT, country TEXT, created_at DATETIME);
  CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INT, total REAL, status TEXT);
  CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT);`;

/** What version 0.1.0 wrote for that database, from its second paragraph on. */
const RELEASED = `
version: 1
database: data.db
pseudonym_key_file: pseudonym.key  # a secret: keep it out of version control

tables:
  customers:
    public_columns:
      - id          # key
      - country     # place, no finer than a town
      - created_at  # date or time
    masks:
      name: hide        # personal name, by its name
      email: pseudonym  # e-mail address, by its name

  orders:
    public_columns:
      - id           # key
      - customer_id  # key
      - total        # amount or count
      - status       # status or category

  products:
    public_columns:
      - id    # key
      - name  # name of a thing
    allow_sensitive:
      - name

# What init has seen, so that init --update never brings back what you took out. Leave these lines in.
# seen: ["customers",["id","name","email","country","created_at"]]
# seen: ["orders",["id","customer_id","total","status"]]
# seen: ["products",["id","name"]]
`;

test("keys, dates and flags share a line", async () => {
  const draft = await draftOf("CREATE TABLE orders (is_paid BOOLEAN, id INTEGER PRIMARY KEY, created_at DATETIME)");
  expect(draft.read()).toContain("    public_columns: [id, created_at, is_paid]  # key; date or time; yes or no\n");
});

test("a wide table names every column beside its reason, in lines of 120 characters at most", async () => {
  const columns = Array.from(
    { length: 30 },
    (_, at) => `step${at}_at DATETIME, step${at}_status TEXT, email${at} TEXT`,
  );
  const draft = await draftOf(`CREATE TABLE jobs (${columns})`);
  const lines = draft.read().split("\n");
  const rules = lines.filter((line) => line.startsWith("  "));
  expect(rules.filter(({ length }) => length > 120)).toEqual([]);
  expect(rules.length).toBeLessThan(50);
  expect(draft.steps).toHaveLength(90);
  for (const { column, reason } of draft.steps) {
    expect(rules.find((line) => new RegExp(`\\b${column}\\b.*#`).test(line))).toContain(reason);
  }
});

test("what is in doubt comes first, and never shares a line with what is not", () => {
  const linesOf = (verdicts) => {
    const relation = { name: "t", foreignKeys: [], columns: Object.keys(verdicts).map((name) => ({ name })) };
    const lines = blockLines([tableEntry({ relation, columns: new Map(Object.entries(verdicts)) })], "");
    return lines.slice(1).map((line) => line.trim().replace(/ +/g, " "));
  };
  const sure = { a: { reason: "number" }, b: { mask: "hide", reason: "free text" } };
  expect(linesOf({ ...sure, c: { reason: "number", isDoubtful: true } })).toEqual([
    "public_columns: [",
    "c, # in doubt: number",
    "a] # number",
    "masks: { b: hide } # free text",
  ]);
  expect(linesOf({ ...sure, c: { mask: "hide", reason: "in doubt: text", isDoubtful: true } })).toEqual([
    "masks:",
    "c: hide # in doubt: text",
    "b: hide # free text",
    "public_columns: [a] # number",
  ]);
});

describe.each([
  ["a draft", undefined],
  ["a draft of version 0.1.0", RELEASED],
])("init --update on %s", (_, text) => {
  test("adds and removes columns, keeps every comment, and gives each new column its reason", async () => {
    const draft = await draftOf(DATABASE);
    if (text) writeFileSync(draft.policy, text);
    const comments = draft.read().match(/# (?!seen).*/g);
    const outcome = await draft.migrate(`
      ALTER TABLE customers DROP country; ALTER TABLE customers DROP name; ALTER TABLE products DROP name;
      ALTER TABLE orders DROP total; ALTER TABLE orders ADD product_id INT; ALTER TABLE orders ADD phone TEXT;
      ALTER TABLE customers ADD is_active BOOLEAN;`);
    expect(outcome).toMatchObject({ status: 0, stderr: "" });
    expect(comments.filter((comment) => !draft.read().includes(comment))).toEqual([]);
    expect(draft.read()).toMatch(/is_active]? +# yes or no\n/);
    expect(draft.read()).toMatch(/phone: hide.* # phone number/);
    expect(parse(draft.read()).tables.orders.references).toEqual({
      ...(!text && { customer_id: "customers.id" }),
      product_id: "products.id",
    });
    const { shows, warnings } = await draft.check();
    expect(shows).toMatchObject({ "orders.product_id": "public", "orders.status": "public", "orders.phone": "hide" });
    expect(warnings).toEqual([]);
    expect((await draft.migrate("")).stdout).toContain("is up to date");
  });
});
