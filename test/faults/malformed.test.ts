import { expect, test } from "vitest";
import { disclose } from "../../src/disclosure/disclose.ts";
import { ConfigError } from "../../src/errors.ts";
import { UnmaskedReader } from "../../src/owner/unmasked-reader.ts";
import { parsePolicy } from "../../src/policy/policy.ts";
import { parsePolicyText } from "../../src/policy/policy-text.ts";
import { Random } from "../fuzz/random.ts";
import { damage } from "../support/damage.ts";
import { writeSqlite } from "../support/files.ts";
import { SHOP } from "../support/shop.ts";

test("3,000 damaged policies are read, or refused with their file and line", async () => {
  const random = new Random(3);
  const reader = await UnmaskedReader.open({ address: writeSqlite(SHOP) });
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
