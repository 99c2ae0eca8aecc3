import fc from "fast-check";
import { expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { parsePolicyText } from "../../src/policy/policy-text.ts";

const parse = (text) => parsePolicyText(text, "policy.yaml");
const BASE = "tables:\n  a: &a\n    rows: x = 1\n    masks: { m: hide }\n  b: &b { rows: x = 2, sealed: true }\n";
const masks = { m: "hide" };

test.each([
  ["{ <<: *a }", { rows: "x = 1", masks }],
  ["{ <<: *a, rows: own }", { rows: "own", masks }],
  ["{ rows: own, <<: *a }", { rows: "own", masks }],
  ["{ <<: [*b, *a] }", { rows: "x = 2", sealed: true, masks }],
  ["{ <<: { <<: *b, public_columns: [007] } }", { rows: "x = 2", sealed: true, public_columns: ["007"] }],
  ["{ <<: *a, masks: { n: hide } }", { rows: "x = 1", masks: { n: "hide" } }],
  ['{ masks: { "<<": hide, <<: { m: hide } } }', { masks: { "<<": "hide", m: "hide" } }],
])("the rule %s", (rule, expected) => expect(parse(`${BASE}  c: ${rule}`).document.tables.c).toEqual(expected));

test.each(['"<<"', "'<<'", "!!str <<"])("the key %s names a table", (key) => {
  expect(Object.keys(parse(`${BASE}  ${key}: *a`).document.tables)).toEqual(["a", "b", "<<"]);
});

test("a thousand tables may share one anchor", () => {
  const rules = Array.from({ length: 1000 }, (_, at) => `  t${at}: { <<: *a }\n`);
  expect(parse(BASE + rules.join("")).document.tables.t999.rows).toBe("x = 1");
});

test.each([
  ["  c:\n    masks:\n      <<: *b", /:5: tables\.c\.masks\.rows: expected a mask/],
  ["  c:\n    <<:\n      mask: {}", /:8: tables\.c\.mask: unknown key/],
  ["  c:\n    <<: *a\n    rows: 5", /:8: tables\.c\.rows/],
  ["  c:\n    <<: *a\n    <<: *b", /:8: duplicate key <<.*\[\*one, \*two\]/],
  ["  c:\n    <<: { rows: a, rows: b }", /:7: duplicate key "rows"/],
  ["  <<: { __proto__: {} }", /:6: "__proto__"/],
  ["  c:\n    <<: a", /:7: << merges maps/],
  ["  c:\n    <<:", /:7: << merges maps/],
  ["  c:\n    <<: [*a, b]", /:7: << merges maps/],
  ["  c:\n    <<: *d", /:7: the alias \*d needs an anchor/],
  ["  c: &a\n    <<: *a", /:7: .*inside its own anchor/],
])("refuses %j at its line", (more, message) => expect(() => parse(BASE + more)).toThrow(message));

test("a later error names the line of the anchor that gave the key", () => {
  const { errorAt } = parse(`${BASE}  c: { <<: [*b, *a] }`);
  expect(errorAt(["tables", "c", "rows"], "bad").message).toBe("policy.yaml:5: tables.c.rows: bad");
  expect(errorAt(["tables", "c", "masks", "m"], "bad").message).toMatch(/^policy\.yaml:4: /);
});

const levels = (first, next) => [
  `l0: &l0 ${first}`,
  ...Array.from({ length: 40 }, (_, at) => `l${at + 1}: &l${at + 1} ${next(`*l${at}`)}`),
];

test.each([
  ["empty lists", levels("[]", (alias) => `[${alias}, ${alias}]`)],
  ["merges", levels("{}", (alias) => `{ a: { <<: ${alias} }, b: { <<: ${alias} } }`)],
])("a bomb of %s is refused", (_, lines) => expect(() => parse(lines.join("\n"))).toThrow(/aliases repeat/));

test("merging one map over and over repeats nothing", () => {
  const rules = levels("{ sealed: true }", (alias) => `{ <<: [${alias}, ${alias}] }`);
  expect(parse(`tables:\n  ${rules.join("\n  ")}`).document.tables.l40).toEqual({ sealed: true });
});

test("any merges read as the YAML library reads them", () => {
  const rule = fc.record({ own: fc.subarray(["rows", "description"]), from: fc.array(fc.nat(), { maxLength: 2 }) });
  fc.assert(
    fc.property(fc.array(rule, { minLength: 1, maxLength: 4 }), fc.nat(2), (rules, place) => {
      const lines = rules.map(({ own, from }, at) => {
        const merge = at > 0 ? [`<<: [${from.map((earlier) => `*t${earlier % at}`)}]`] : [];
        const pairs = own.map((key) => `${key}: v${at}`).toSpliced(place, 0, ...merge);
        return `  t${at}: &t${at} { ${pairs.join(", ")} }`;
      });
      const text = `tables:\n${lines.join("\n")}`;
      expect(parse(text).document).toEqual(parseYaml(text, { merge: true, maxAliasCount: -1 }));
    }),
    { seed: 1 },
  );
});
