// Writes policy.schema.json from the validator. Run it after changing a policy key: npx tsx scripts/policy-schema.ts
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import * as z from "zod";
import { policyDocument } from "../src/policy/document.ts";

export const SCHEMA_FILE = fileURLToPath(new URL("../policy.schema.json", import.meta.url));

export function policySchemaText() {
  // Draft 7 is the newest that YAML editors read in full. As input, a key with a default is optional.
  const schema = z.toJSONSchema(policyDocument.meta({ title: "private-db-mcp policy" }), {
    target: "draft-7",
    io: "input",
  });
  return `${JSON.stringify(schema, null, 2)}\n`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(SCHEMA_FILE, policySchemaText());
