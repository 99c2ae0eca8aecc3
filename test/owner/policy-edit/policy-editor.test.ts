import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { blockLines } from "../../../src/owner/policy-edit/layout.ts";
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
  ["l: [a,   b]\n", add, "l: [a,   b, z]\n"],
  ["l: [a,   b] # mine\n", add, "l: [a,   b, # mine\n  z]  # why\n"],
  ["l: [] # mine\n", add, "l: [ # mine\n  z]  # why\n"],
  ["l: [\r\n   a, # one\r\n   b, c] # two\r\n", add, "l: [\r\n   a, # one\r\n   b, c, # two\r\n   z]  # why\r\n"],
  ["{ l: [a] } # mine\n", add, "{ l: [a, z] } # mine\n"],
  ["l: [a, b, c] # mine\n", removing(0, 2), "l: [b] # mine\n"],
  ["l: [a] # mine\n", removing(0), "l: []  # a # mine  (gone)\n"],
  ["l: [\n  a, # one\n  b] # two\n", removing(0), "l: [\n  # a # one  (gone)\n  b] # two\n"],
  ["l: [a, !!str 1, b] # mine\n", removing(2), "l: [a, !!str 1] # mine\n"],
  ["l: []\n", add, "l: [z]\n"],
  ["l: [\n  a, # mine\n]\n", add, "l: [\n  a, # mine\n  z,  # why\n]\n"],
  ['{\n\t"l": [\n\t\t"a"\n\t]\n}', add, '{\n\t"l": [\n\t\t"a",\n\t\t"z"\n\t]\n}'],
  ["l:\n  - a # mine\n  - b\n", removing(0), "l:\n  # - a # mine  (gone)\n  - b\n"],
  ["l: # mine\n  - a\n", removing(0), "l: [] # mine\n  # - a  (gone)\n"],
  ["l: [a, b, c]\n", removing(0), "l: [b, c]\n"],
  ["l: [a, b, c]\n", removing(1, 2), "l: [a]\n"],
  ["l: [a, # one, two\n  b]\n", removing(1), "l: [a, # one, two\n  ]  # b  (gone)\n"],
  ["k: 'old' # mine\n", pin, 'k: "new" # mine\n'],
  ["m: |\n  text\n# mine\n", pin, "m: |\n  text\nk: new\n# mine\n"],
  ['{"m":1}', pin, '{"m":1, "k": "new"}'],
])("edits %j and moves nothing else", (before, edit, after) => {
  expect(edited(before, edit)).toBe(after);
});

test.each(["l: &shared [a]\nm: *shared\n", "m: &shared [a]\nl: *shared\n"])("refuses to edit through %j", (text) => {
  expect(() => edited(text, add)).toThrow("m: is shared through a YAML anchor");
});

describe("with merges", () => {
  const BASE = "a: &a\n  masks:\n    x: hide\n  k: old\nb:\n  <<: *a\n";
  const mask = (editor, rule) => editor.add([rule], { key: "masks", items: [{ key: "w", value: "hide" }] });
  const set = (editor, rule, value) => editor.add([rule], { key: "k", value });
  const unmask = (editor, rule) => editor.remove([rule, "masks"], "x", "gone");
  const both = (edit) => (editor) => {
    for (const rule of ["a", "b"]) edit(editor, rule, `new-${rule}`);
  };

  test.each([
    ["an inherited value is overridden", BASE, (editor) => set(editor, "b", "new"), `${BASE}  k: new\n`],
    ["each rule gets its own value", BASE, both(set), `${BASE.replace("old", "new-a")}  k: new-b\n`],
    ["what all users need is added once", BASE, both(mask), BASE.replace("x: hide", "x: hide\n    w: hide")],
    [
      "what all users lose goes at the anchor",
      "a:\n  masks: &m\n    x: hide\nb:\n  masks: { <<: *m, z: hide }\n",
      both(unmask),
      "a:\n  masks: &m {}\n    # x: hide  (gone)\nb:\n  masks: { <<: *m, z: hide }\n",
    ],
    ["a value replaces its alias", "m: &v old\nk: *v\n", pin, 'm: &v old\nk: "new"\n'],
  ])("%s", (_, before, edit, after) => expect(edited(before, edit)).toBe(after));

  test.each([
    ["adds to inherited masks", BASE, (editor) => mask(editor, "b"), "a.masks.w: is shared"],
    ["drops another rule's mask", BASE, (editor) => unmask(editor, "a"), "b.masks.x: is shared"],
    ["changes another rule's value", BASE, (editor) => set(editor, "a", "new"), "b.k: is shared"],
    ["gives one map two values", "a: &a { m: 1 }\nb: *a\n", both(set), "a.k: is shared"],
    ["takes away an anchor in use", BASE, (editor) => editor.remove([], "a", "gone"), "a: must go"],
    [
      "uncovers an inherited key",
      "b: { <<: { k: wide }, k: narrow }",
      (editor) => editor.remove(["b"], "k", "gone"),
      "b.k: is shared",
    ],
  ])("refuses an edit that %s", (_, before, edit, message) => expect(() => edited(before, edit)).toThrow(message));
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

test("in lines that names share, each name stays beside its own comment through any edits", () => {
  const name = fc.oneof(fc.stringMatching(/^[a-z]{1,40}$/), fc.constantFrom("a #b", "]", "a, b", "}", "x\ny", "no"));
  const item = fc.record({ name, comment: fc.constantFrom("one", "two, ] }", "three"), isKept: fc.boolean() });
  const rounds = fc.array(fc.array(item, { maxLength: 6 }), { minLength: 2, maxLength: 4 });
  fc.assert(
    fc.property(item, rounds, fc.boolean(), (first, [start, ...later], isMap) => {
      let count = 0;
      const numbered = (items) => items.map((each) => ({ ...each, name: `${each.name}<${count++}>` }));
      const entryOf = ({ name, comment }) =>
        isMap ? { key: name, value: { a: 1 }, comment } : { value: name, comment };
      let items = numbered([first, ...start]);
      let text = `${blockLines([{ key: "l", items: items.map(entryOf), isPacked: true }], "").join("\n")}\n`;
      for (const added of later.map(numbered)) {
        const comments = text.match(/# (one|two|three)/g).length;
        text = edited(text, (editor) => {
          for (const [at, { name, isKept }] of items.entries())
            if (!isKept) editor.remove(["l"], isMap ? name : at, "gone");
          for (const each of added) editor.add(["l"], entryOf(each));
        });
        items = [...items.filter(({ isKept }) => isKept), ...added];
        const { l } = parse(text);
        expect(isMap ? Object.keys(l) : l).toEqual(items.map(({ name }) => name));
        expect(text.match(/# (one|two|three)/g).length).toBeGreaterThanOrEqual(comments);
        for (const { name, comment } of items) {
          const line = text.split("\n").find((each) => each.includes(JSON.stringify(name)));
          expect(line.slice(-comment.length - 2)).toBe(`# ${comment}`);
        }
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});
