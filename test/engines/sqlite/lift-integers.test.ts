import { expect, test } from "vitest";
import { liftIntegers } from "../../../src/engines/sqlite/child/lift-integers.ts";

test.each([
  ["SELECT * FROM t WHERE id = 7", "SELECT * FROM t WHERE id = ?", [7]],
  ["SELECT * FROM t WHERE a>=20 AND b <> 3 LIMIT 5;", "SELECT * FROM t WHERE a>=? AND b <> ? LIMIT 5;", [20, 3]],
  ["SELECT a = 2 FROM t WHERE a = 3 ORDER BY a = 4", "SELECT a = 2 FROM t WHERE a = ? ORDER BY a = 4", [3]],
  [
    "SELECT a FROM t WHERE a = 3 UNION SELECT a = 4 FROM t",
    "SELECT a FROM t WHERE a = ? UNION SELECT a = 4 FROM t",
    [3],
  ],
])("%s becomes %s", (sql, lifted, parameters) => {
  expect(liftIntegers({ sql, parameters: [] })).toEqual({ sql: lifted, parameters });
});

test.each([
  ["a column's name would change", "SELECT (SELECT a FROM t WHERE id = 7)"],
  ["flags", "SELECT a FROM t WHERE a = 0 OR a = 1"],
  ["other numbers", "SELECT a FROM t WHERE a = 7.0 OR a = 0x10 OR a = 007 OR a = 1_000 OR a = 9007199254740993"],
  ["part of an expression that may be indexed", "SELECT a FROM t WHERE a > 5 * b"],
  ["text and comments", "SELECT a FROM t WHERE a = ' = 7' -- a = 7"],
  ["the caller's own parameters would be renumbered", "SELECT a FROM t WHERE a = 7 AND b = ?"],
])("is left alone: %s", (_, sql) => {
  expect(liftIntegers({ sql, parameters: [] })).toEqual({ sql, parameters: [] });
});

test("a parameter that the query has no place for is still one too many", () => {
  const job = { sql: "SELECT a FROM t WHERE a = 7", parameters: [8] };
  expect(liftIntegers(job)).toBe(job);
});
