import { expect, test } from "vitest";
import { globMatcher } from "../src/glob.ts";

test.each([
  ["*email*", "Work_EMAIL_2", true],
  ["*email*", "e_mail", false],
  ["a*b*1*c", "a/b\nb1c", true],
  ["a*bc*c", "abc", false],
  ["t?", "t", false],
  ["a.b(c)+", "a.b(c)+", true],
  ["a.b", "axb", false],
  ["caf\u00e9*", "CAFE\u0301", true],
  [`${"*a".repeat(30)}*b`, "a".repeat(200), false],
])("%j against %j is %s", (glob, name, expected) => {
  expect(globMatcher(glob)(name)).toBe(expected);
});
