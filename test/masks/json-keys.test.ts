import fc from "fast-check";
import { expect, test } from "vitest";
import { maskLabel } from "../../src/masks/mask.ts";
import { toMask, writtenMask } from "../../src/masks/syntax.ts";
import { MASKS } from "../../src/masks/table.ts";
import { nearlyJson } from "./json-cases.ts";

const labelOf = (...json_keys) => maskLabel(toMask(writtenMask.parse({ json_keys })));

test("lists that show the same have one label, and no others share it", () => {
  expect(labelOf("plan", "billing.country", '"billing"', "plan")).toBe("json_keys(billing,plan)");
  expect(labelOf("first name", "é")).toBe(labelOf('"é"', '"first name"'));
  const labels = [["a.b"], ['"a.b"'], ["a", "b"], ['"a,b"'], ["a", "ab.c"], ["a"]].map((paths) => labelOf(...paths));
  expect(new Set(labels).size).toBe(labels.length);
});

test("it takes for an object exactly what JSON.parse does", () => {
  const isObject = (text) => {
    try {
      return JSON.parse(text).constructor === Object;
    } catch {
      return false;
    }
  };
  const agrees = (text) => (MASKS.json_keys.reference(text, ["plan"]) !== null) === isObject(text);
  fc.assert(fc.property(nearlyJson, agrees), { seed: 2, numRuns: 10_000 });
});

test("a number keeps all its digits", () => {
  expect(MASKS.json_keys.reference('{"id": 9007199254740993}', ["id"])).toBe('{"id":9007199254740993}');
});
