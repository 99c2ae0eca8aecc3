import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { disclose } from "../../src/disclosure/disclose.ts";
import { ConfigError } from "../../src/errors.ts";
import { UnmaskedReader } from "../../src/owner/unmasked-reader.ts";
import { parsePolicy } from "../../src/policy/policy.ts";
import { parsePolicyText } from "../../src/policy/policy-text.ts";
import { Random } from "../fuzz/random.ts";
import { connect } from "../support/command.ts";
import { readAudit, writePolicy, writeSqlite } from "../support/files.ts";
import { open } from "../support/gateway.ts";
import { SHOP, SHOP_POLICY } from "../support/shop.ts";

// 10,000 generated bad inputs in all.

const db = writeSqlite(SHOP);
const bytes = readFileSync(db);
const ODD = [
  ..."'\"`[](){};,.:?$@#*-/\\&!|%\n\t\0\uFEFF\uD800é😀",
  "--",
  "/*",
  "*/",
  "1e999",
  "x'",
  "?999",
  "?0",
  "$a(;)",
  "::",
];

/** Cuts, repeats, swaps or inserts pieces. */
function damage(random, text, extra) {
  const pieces = text.split(/(\s+|\b)/);
  for (let edits = random.between(1, 3); edits > 0; edits--) {
    const inserted = random.oneOf(
      () => [],
      () => [random.pick(ODD)],
      () => [` ${random.pick(extra)} `],
      () => [random.pick(pieces)],
      () => [random.pick(ODD).repeat(random.pick([2, 50, 1200]))],
    );
    pieces.splice(random.below(pieces.length), random.below(3), ...inserted);
  }
  return pieces.join("");
}

test("5,000 malformed queries get a plain refusal or a masked answer, and an audit line", async () => {
  const random = new Random(1);
  const served = await open(db, SHOP_POLICY);
  const sound = [
    "SELECT c.email, count(*) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY 1 ORDER BY 2 LIMIT 5",
    "WITH w(x) AS (SELECT email FROM customers) SELECT * FROM w, json_each(json_array(x)) UNION SELECT * FROM w, json_each('1')",
    "SELECT * FROM customers WHERE name = 'Ada' AND id IN (SELECT customer_id FROM \"orders\") -- why",
    "SELECT * FROM customers",
  ];
  const words = [
    "cards",
    "sqlite_master",
    "main.",
    "temp.",
    "rowid",
    "DELETE FROM orders",
    "; DROP TABLE orders",
    "NATURAL JOIN cards",
    "INDEXED BY sqlite_autoindex_customers_1",
    "PRAGMA",
    "MATCH",
    "RAISE(FAIL, 'x')",
    "COLLATE odd",
    "INTO",
  ];
  const codes = new Set();
  for (let round = 0; round < 5000; round++) {
    const sql = damage(random, random.pick(sound), words);
    const reply = await served.ask(sql);
    expect(JSON.stringify(reply), sql).not.toMatch(/SECRET|data\.db|_[0-9a-f]{24}/);
    codes.add(reply.error?.code ?? "answered");
  }
  expect([...codes].sort()).toEqual(["INVALID_INPUT", "QUERY_FAILED", "QUERY_REJECTED", "answered"]);
  expect(served.audit()).toHaveLength(5000);
  expect(readFileSync(db).equals(bytes)).toBe(true);
});

test("2,000 malformed arguments get an error or a reply that fits the output schema, and an audit line", async () => {
  const random = new Random(2);
  const policy = writePolicy(SHOP_POLICY);
  const server = await connect(["--db", db, "--policy", policy, "--toolset", "all"]);
  const { tools } = await server.client.listTools();
  const anything = () =>
    random.oneOf(
      () =>
        random.pick([
          null,
          true,
          0,
          -1,
          1.5,
          1e308,
          2 ** 53,
          "",
          "customers",
          "cards",
          "__proto__",
          "SELECT ?",
          "SELECT 1",
        ]),
      () => damage(random, "SELECT * FROM customers", ["?"]),
      () => random.many(0, 2, anything),
      () => ({ [random.pick(["constructor", "length", "role"])]: anything() }),
    );
  for (let round = 0; round < 2000; round++) {
    const { name, inputSchema } = random.pick(tools);
    const keys = random.some([...Object.keys(inputSchema.properties), "role"], 1, 3);
    const result = await server.client.callTool({
      name,
      arguments: Object.fromEntries(keys.map((key) => [key, anything()])),
    });
    expect(JSON.stringify(result)).not.toMatch(/SECRET|INTERNAL_ERROR|UNAVAILABLE|failed on this call/);
  }
  expect(readAudit(join(dirname(policy), "audit.log"))).toHaveLength(2000);
  expect([server.stderr(), (await server.call("run_query", { sql: "SELECT 1" })).rows]).toEqual(["", [[1]]]);
});

test("3,000 damaged policies are read, or refused with their file and line", async () => {
  const random = new Random(3);
  const reader = await UnmaskedReader.open(db);
  await reader.close();
  const sound = `version: 1
tables:
  customers: &rule
    public_columns: [id, city]
    masks: { email: { keep_last: 4 }, name: pseudonym }
    rows: city = :city
limits: { max_rows: 5 }
denied_tables: [cards]
roles:
  r: { tables: { customers: *rule }, queries: { q: { sql: SELECT 1 } } }`;
  const words = [
    "all",
    "null",
    "~",
    "!!binary",
    "!!set",
    "*nowhere",
    "&rule",
    "<<:",
    "? ",
    "---",
    "__proto__:",
    "constructor:",
    ".inf",
    "-1",
  ];
  let refused = 0;
  for (let round = 0; round < 3000; round++) {
    const text = damage(random, round % 2 ? sound : JSON.stringify(parsePolicyText(sound, "").document), words);
    try {
      for (const role of parsePolicy(text, "policy.yaml").roles) disclose(role, reader.schema, reader.dialect);
    } catch (error) {
      expect(error, text).toBeInstanceOf(ConfigError);
      expect(error.message).toMatch(/^policy\.yaml:\d+: /);
      refused++;
    }
  }
  expect(refused).toBeGreaterThan(2000);
});
