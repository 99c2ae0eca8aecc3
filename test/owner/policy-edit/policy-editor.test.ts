import fc from "fast-check";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { PolicyEditor } from "../../../src/owner/policy-edit/policy-editor.ts";

function edited(text, edit) {
  const editor = new PolicyEditor(text, (path, cause) => new Error(`${path.join(".")}: ${cause}`));
  edit(editor);
  return editor.toString();
}

const add = (editor) => editor.add(["l"], { value: "z", comment: "why" });
const removing =
  (...positions) =>
  (editor) => {
    for (const position of positions) editor.remove(["l"], position, "gone");
  };
const pin = (editor) => editor.add([], { key: "k", value: "new" });

test.each([
  ["l:\n    - a # mine\n\n# next\nm: 1\n", add, "l:\n    - a # mine\n    - z  # why\n\n# next\nm: 1\n"],
  ["l:\r\n- a", add, "l:\r\n- a\r\n- z  # why"],
  ["l:\r- a\r", add, "l:\r- a\r- z  # why\r"],
  ["l: [a,   b] # mine\n", add, "l: [a,   b, z] # mine\n"],
  ["l: []\n", add, "l: [z]\n"],
  ["l: [\n  a, # mine\n]\n", add, "l: [\n  a,\n  z # mine\n]\n"],
  ['{\n\t"l": [\n\t\t"a"\n\t]\n}', add, '{\n\t"l": [\n\t\t"a",\n\t\t"z"\n\t]\n}'],
  ["l:\n  - a # mine\n  - b\n", removing(0), "l:\n  # - a # mine  (gone)\n  - b\n"],
  ["l: # mine\n  - a\n", removing(0), "l: [] # mine\n  # - a  (gone)\n"],
  ["l: [a, b, c]\n", removing(0), "l: [b, c]\n"],
  ["l: [a, b, c]\n", removing(1, 2), "l: [a]\n"],
  ["l: [a, # one, two\n  b]\n", removing(1), "l: [a # one, two\n  ]\n"],
  ["k: 'old' # mine\n", pin, 'k: "new" # mine\n'],
  ["m: |\n  text\n# mine\n", pin, "m: |\n  text\nk: new\n# mine\n"],
  ['{"m":1}', pin, '{"m":1, "k": "new"}'],
])("edits %j and moves nothing else", (before, edit, after) => {
  expect(edited(before, edit)).toBe(after);
});

test.each(["l: &shared [a]\nm: *shared\n", "m: &shared [a]\nl: *shared\n"])("refuses to edit through %j", (text) => {
  expect(() => edited(text, add)).toThrow("l: is shared through a YAML anchor");
});

test("any edits, in any style and with any names, give what was asked for", () => {
  const name = fc.oneof(
    fc.string({ minLength: 1, unit: "binary" }),
    fc.constantFrom("a-b", "no", "1", "#", "é", "a: b"),
  );
  const table = fc.record({
    names: fc.array(fc.tuple(name, fc.boolean()), { maxLength: 3 }),
    added: fc.array(name, { maxLength: 2 }),
    isGone: fc.boolean(),
  });
  const style = fc.constantFrom(
    (value) => stringify(value),
    (value) => stringify(value, { indent: 4, indentSeq: false }).replaceAll("\n", "\r\n"),
    (value) => stringify(value, { collectionStyle: "flow" }),
    (value) => JSON.stringify(value),
    (value) => JSON.stringify(value, null, 2),
  );
  fc.assert(
    fc.property(fc.array(table, { minLength: 1, maxLength: 3 }), name, style, (tables, fresh, write) => {
      const before = Object.fromEntries(tables.map(({ names }, at) => [`t${at}`, { l: names.map(([text]) => text) }]));
      const expected = { [`n${fresh}`]: { m: { [`k${fresh}`]: { date: "year" } } } };
      const text = edited(write({ tables: before }), (editor) => {
        for (const [at, { names, added, isGone }] of tables.entries()) {
          if (isGone) {
            editor.remove(["tables"], `t${at}`, "gone");
            continue;
          }
          for (const [position, [, isKept]] of names.entries()) {
            if (!isKept) editor.remove(["tables", `t${at}`, "l"], position, "gone");
          }
          for (const value of added) editor.add(["tables", `t${at}`, "l"], { value, comment: value });
          expected[`t${at}`] = { l: [...names.flatMap(([text, isKept]) => (isKept ? text : [])), ...added] };
        }
        const items = [{ key: "m", items: [{ key: `k${fresh}`, value: { date: "year" }, comment: fresh }] }];
        editor.add(["tables"], { key: `n${fresh}`, items });
      });
      expect((/^\{\s*"tables/.test(text) ? JSON.parse : parse)(text)).toEqual({ tables: expected });
    }),
    { seed: 1, numRuns: 300 },
  );
});
