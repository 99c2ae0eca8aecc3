import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { ConfigError } from "../../src/errors.ts";
import { parsePolicy, readPolicy } from "../../src/policy/policy.ts";
import { parsePolicyText } from "../../src/policy/policy-text.ts";
import { tempFolder } from "../support/files.ts";

const parse = (text) => parsePolicy(text, "policy.yaml");
const TABLE = "tables:\n  t:\n    public_columns: [id]\n";

test.each([
  ["", /:1: the policy is empty/],
  ["# only a comment", /empty/],
  ["tables: {}", /empty/],
  ["max_rows: 5", /empty/],
  ["[1, 2]", /expected object/],
  ["tabels: {}", /:1: tabels: unknown key\. Did you mean "tables"\?/],
  [`${TABLE}    mask: {}`, /:4: tables\.t\.mask: unknown key\. Did you mean "masks"\?/],
  [`${TABLE}limits:\n  max_row: 5`, /:5: .*Did you mean "max_rows"/],
  [`${TABLE}limits:\n  max_rows: 0`, /:5: limits\.max_rows/],
  [`${TABLE}    masks: { a: hash }`, /:4: tables\.t\.masks\.a: expected a mask/],
  [`${TABLE}    masks: { a: { keep_last: 0 } }`, /:4: tables\.t\.masks\.a/],
  [`${TABLE}    masks: { a: { bucket: -1 } }`, /:4: tables\.t\.masks\.a/],
  [`${TABLE}    masks: { a: { pseudonym: lower } }`, /:4: tables\.t\.masks\.a.*folded/],
  [`${TABLE}    masks: { a: { json_keys: plan } }`, /:4: .*json_keys: \[PATH/],
  [`${TABLE}    masks: { a: { json_keys: [] } }`, /:4: .*at least one path/],
  ...["", "a..b", "a.", "$.a", "a[0]", "a.*", "a, b", '"a', " a", "a\\b", "a\0", `${"a.".repeat(16)}a`].map((path) => [
    `${TABLE}    masks:\n      a:\n        json_keys:\n          - plan\n          - ${JSON.stringify(path)}`,
    /:8: .*keys joined by dots/,
  ]),
  [`${TABLE}    rows:`, /:4: tables\.t\.rows/],
  [`${TABLE}    rows: " "`, /:4: .*expected SQL/],
  [`${TABLE}  t: {}`, /:4: duplicate key "t"/],
  ['{"tables": {"t": {"rows": "0"}, "t": {}}}', /duplicate key/],
  [`${TABLE}\tsealed: true`, /:4: not valid YAML or JSON/],
  [`${TABLE}---\n${TABLE}`, /not valid YAML or JSON/],
  ['{"tables": {"t": ', /not valid YAML or JSON/],
  [`\`\`\`yaml\n${TABLE}\`\`\``, /:1: .*Markdown fence/],
  ['// why\n{\n"tables": {}}', /:1: .*comment starts with #/],
  ["tables: { __proto__: {} }", /__proto__/],
  [`version: 2\n${TABLE}`, /:1: version: this release reads policy version 1/],
  [`${TABLE}fingerprint: abc`, /64 hex digits/],
  [`${TABLE}masked_columns: { t: [a] }`, /:4: masked_columns: belongs to the open form/],
  ["allowed_statements: [SELECT, DELETE]", /must be \[SELECT\]/],
  ["tables:\nallowed_statements: [SELECT]", /:1: tables/],
  ["roles: { a: { tables: {} } }\ndenied_tables: [t]", /roles do not inherit this/],
  ["roles: { a: { limits: {} } }", /roles\.a\.tables/],
  [`${TABLE}queries: { run_query: { sql: SELECT 1 } }`, /a built-in tool has this name/],
  [`${TABLE}queries: { "my tool": { sql: SELECT 1 } }`, /1 to 64 letters/],
])("refuses %j, naming the line and the cause", (text, message) => {
  expect(() => parse(text)).toThrow(ConfigError);
  expect(() => parse(text)).toThrow(/^policy\.yaml:\d+: /);
  expect(() => parse(text)).toThrow(message);
});

test("an alias bomb is refused", () => {
  const levels = Array.from({ length: 12 }, (_, at) => `l${at + 1}: &l${at + 1} [${Array(9).fill(`*l${at}`)}]`);
  expect(() => parse(["l0: &l0 [x]", ...levels].join("\n"))).toThrow(/alias/);
});

test("the defaults are the documented ones, and a role inherits limits only", () => {
  const [top, role] = parse(
    `${TABLE}denied_tables: [d]\nlimits: { workers: 3 }\nroles: { r: { tables: {}, limits: { max_rows: 9 } } }`,
  ).roles;
  expect(top.limits).toEqual({
    max_rows: 200,
    timeout_ms: 10000,
    max_response_bytes: 32000,
    max_cell_bytes: 4000,
    max_memory_mb: 1024,
    workers: 3,
    seal_timeout_ms: 120000,
    max_temp_mb: 2048,
    max_scan_mb: 102_400,
    max_staleness_ms: 0,
    max_lookups_per_hour: 60,
  });
  expect(role).toMatchObject({ name: "r", deniedTables: [], onMaskedUse: "warn", limits: { workers: 3, max_rows: 9 } });
  expect(role.tables).toEqual({});
});

test("the open form refuses masked use and allows 500 rows", () => {
  expect(parse("allowed_statements: [select]").roles).toMatchObject([
    { onMaskedUse: "refuse", limits: { max_rows: 500 } },
  ]);
});

test("names that look like numbers or keywords stay names", () => {
  const { tables } = parsePolicyText("tables:\n  2024: { public_columns: [007, null, true, 1e3] }", "").document;
  expect(tables).toEqual({ 2024: { public_columns: ["007", "null", "true", "1e3"] } });
});

describe("a file as people save it", () => {
  const clean =
    "# Café\ntables:\n  clientèle:\n    public_columns: [prénom]\n    rows: |\n      a = 1\n      AND b = 2\n";
  const read = (bytes) => {
    const file = join(tempFolder(), "policy.yaml");
    writeFileSync(file, bytes);
    return readPolicy(file);
  };

  test.each([
    ["Windows line ends", clean.replaceAll("\n", "\r\n")],
    ["a byte-order mark", `\uFEFF${clean}`],
    ["no final line end", clean.trimEnd()],
    ["JSON with tabs and a byte-order mark", `\uFEFF${JSON.stringify(parseYaml(clean), null, "\t")}`],
  ])("reads the same with %s", (_, text) => expect(read(text).roles[0].tables).toEqual(parse(clean).roles[0].tables));

  test.each(["latin1", "utf16le"])("in %s says to save it as UTF-8", (encoding) => {
    expect(() => read(Buffer.from(`\uFEFF${clean}`, encoding))).toThrow(/Save it with the encoding UTF-8/);
  });
});
