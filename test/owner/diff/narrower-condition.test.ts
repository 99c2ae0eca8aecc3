import { describe, expect, test } from "vitest";
import { loadDialect } from "../../../src/engines/postgres/dialect.ts";
import { sqliteDialect } from "../../../src/engines/sqlite/dialect.ts";
import { isNoWider } from "../../../src/owner/diff/narrower-condition.ts";

describe.each([sqliteDialect, await loadDialect()])("in $name", ({ tokenize }) => {
  test.each([
    ["a = :x AND b", "a = :x"],
    ["b AND (c AND A=:x) -- why", "a = :x"],
    ["a", "b OR a"],
    ["(a OR b) AND c", "b OR c OR d"],
    ["a BETWEEN 1 AND 2 AND b", "a between 1 and 2"],
    ["CASE WHEN a AND b THEN c END AND d", "CASE WHEN a AND b THEN c END"],
    ["t.kind IN ('a', 'b')", "t.kind IN ('c', 'b', 'a')"],
    ["kind = 1", "kind IN (1, 2)"],
    ["(k) IN (SELECT id FROM s.t WHERE (a AND b))", "(k) IN (SELECT id FROM s.t WHERE (a))"],
    ["a", undefined],
  ])("%s is plainly narrower than %s", (narrow, wide) => {
    expect([isNoWider(narrow, wide, tokenize), isNoWider(wide, narrow, tokenize)]).toEqual([true, false]);
  });

  test.each([
    ["a = :x", "a = :X"],
    ["a = 'x'", "a = 'X'"],
    ["É = 1", "é = 1"],
    ["a AND b OR c", "a"],
    ["a OR b AND c", "a OR b AND c AND d"],
    ["a OR b AND c", "c"],
    ["a -- AND b", "a AND b"],
    ["'a AND b' = c", "b"],
    ["NOT (a AND b)", "NOT (a)"],
    ["a BETWEEN b AND c", "c"],
    ["a NOT BETWEEN b AND c", "c"],
    ["(a AND b) = (c AND d)", "a"],
    ["(a AND b) IS FALSE", "(a) IS FALSE"],
    ["CASE WHEN a AND b AND c THEN 0 ELSE 1 END", "b"],
    ["CASE WHEN end AND b AND c THEN 0 ELSE 1 END", "b"],
    ["CASE WHEN t.end AND b AND c THEN 0 ELSE 1 END", "b"],
    ["x = ANY (ARRAY[a AND b AND c])", "b"],
    ["(SELECT max(z) FROM t WHERE a AND b AND c)", "b"],
    ["((SELECT 1) LIMIT a AND b)", "b"],
    ["k NOT IN (1)", "k NOT IN (1, 2)"],
    ["NOT k IN (1)", "NOT k IN (1, 2)"],
    ["k IN (1) = 0", "k IN (1, 2) = 0"],
    ["r IN (16777217, 5)", "r = 16777217 OR r = 5"],
    ["k IN (SELECT t.count FROM t WHERE a AND b)", "k IN (SELECT t.count FROM t WHERE a)"],
    ["k = 1 + 1", "k IN (1, 3)"],
    ["k NOT IN (SELECT id FROM t WHERE a AND b)", "k NOT IN (SELECT id FROM t WHERE a)"],
    ["k IN (SELECT id FROM t WHERE a AND b)", "k IN (SELECT id FROM u WHERE a)"],
    ["k IN (SELECT max(id) FROM t WHERE a AND b)", "k IN (SELECT max(id) FROM t WHERE a)"],
    ["k IN (SELECT id FROM t WHERE b AND a LIMIT 1)", "k IN (SELECT id FROM t WHERE a LIMIT 1)"],
    [
      "k IN (SELECT x FROM u EXCEPT SELECT x FROM t WHERE a AND b)",
      "k IN (SELECT x FROM u EXCEPT SELECT x FROM t WHERE a)",
    ],
  ])("%s may show more than %s", (now, old) => {
    expect(isNoWider(now, old, tokenize)).toBe(false);
  });

  test("deep nesting gets an answer", () => {
    const nested = (last) => `${"(a AND (b OR ".repeat(1500)}${last}${"))".repeat(1500)}`;
    expect(isNoWider(nested("c"), nested("d"), tokenize)).toBe(false);
  });
});
