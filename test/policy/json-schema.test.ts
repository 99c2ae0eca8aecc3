import { readFileSync } from "node:fs";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/client/validators/ajv";
import { expect, test } from "vitest";
import { policySchemaText, SCHEMA_FILE } from "../../scripts/policy-schema.ts";
import { policyDocument } from "../../src/policy/document.ts";
import { SHOP_POLICY } from "../support/shop.ts";

const published = readFileSync(SCHEMA_FILE, "utf8");
const validate = new AjvJsonSchemaValidator().getValidator(JSON.parse(published));

test("policy.schema.json is current; if not, run: npx tsx scripts/policy-schema.ts", () => {
  expect(published).toBe(policySchemaText());
});

const withMask = (mask) => ({ tables: { t: { masks: { c: mask } } } });

test.each([
  [true, SHOP_POLICY],
  [true, { $schema: "policy.schema.json", roles: { a: { tables: {}, limits: { max_rows: 5 } } }, http: {} }],
  [true, { allowed_statements: ["SELECT"], masked_columns: { t: ["c"] } }],
  [true, withMask({ keep_last: 4 })],
  [false, withMask({ keep_last: 0 })],
  [false, withMask("blur")],
  [false, { tables: { t: { public_colums: ["id"] } } }],
  [false, { roles: { a: {} } }],
  [false, { fingerprint: "abc" }],
  [true, { fingerprint: "AB".repeat(32) }],
])("an editor and the server agree on %s for %j", (isValid, policy) => {
  expect([validate(policy).valid, policyDocument.safeParse(policy).success]).toEqual([isValid, isValid]);
});
