import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { untested } from "../../../src/engines/trino/advice.ts";
import { withRowCap } from "../../../src/engines/trino/compatibility/row-cap.ts";
import { literalOf } from "../../../src/engines/trino/guard/literals.ts";
import { lookupSql } from "../../../src/engines/trino/guard/lookup-sql.ts";
import { faultOf, writeTokens } from "../../../src/engines/trino/guard/write-tokens.ts";
import { storedColumnsOf } from "../../../src/engines/trino/schema/stored-columns.ts";
import { outlineOfView, RESERVED } from "../../../src/engines/trino/schema/view-outline.ts";
import { tokenize } from "../../../src/engines/trino/tokens.ts";
import { declaredType } from "../../../src/engines/trino/types.ts";

test("tokens that are written again are read as the same tokens", () => {
  const unit = fc.constantFrom(..."'\"-/*. \n\\&uxe1a_(", "--", "/*", "*/", "''");
  const property = fc.property(fc.string({ unit, maxLength: 12 }), (sql) => {
    const tokens = tokenize(sql);
    fc.pre(!tokens.some(faultOf));
    const withoutPlaces = (all) => all.map(({ kind, text }) => [kind, text]);
    expect(withoutPlaces(tokenize(writeTokens(tokens)))).toEqual(withoutPlaces(tokens));
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});

test.each([
  ["SELECT a", "SELECT a LIMIT 11"],
  ["SELECT a LIMIT 5", "SELECT a LIMIT 5"],
  ["SELECT a LIMIT 500", "SELECT a LIMIT 11"],
  ["SELECT a LIMIT ALL", "SELECT a LIMIT 11"],
  ["SELECT a FROM t OFFSET 50", "SELECT a FROM t OFFSET 50 LIMIT 11"],
  ["SELECT ( SELECT a LIMIT 500 )", "SELECT ( SELECT a LIMIT 500 ) LIMIT 11"],
  ["SELECT a FETCH NEXT 500 ROWS ONLY", "SELECT a FETCH NEXT 11 ROWS ONLY"],
  ["SELECT a FETCH FIRST ROW ONLY", "SELECT a FETCH FIRST ROW ONLY"],
  ["SELECT a ORDER BY a FETCH FIRST 50 ROWS WITH TIES", "SELECT a ORDER BY a FETCH FIRST 50 ROWS WITH TIES"],
])("under a cap of 11 rows, %s becomes %s", (sql, capped) => {
  expect(writeTokens(withRowCap(tokenize(sql), 11))).toBe(capped);
});

test.each([
  ["127", "tinyint", "tinyint '127'"],
  ["128", "tinyint", undefined],
  ["-9223372036854775808", "bigint", "bigint '-9223372036854775808'"],
  ["1 OR 1", "bigint", undefined],
  ["it's", "varchar", "'it''s'"],
  ["2023-02-29", "date", undefined],
  ["2024-02-29T10:00Z", "timestamp with time zone", "timestamp '2024-02-29 10:00 UTC'"],
  ["2024-02-29 10:00Z", "timestamp", undefined],
  ["constructor", "boolean", undefined],
  ["1", "json", undefined],
])("%s as a %s is %s", (text, base, literal) => {
  expect(literalOf(text, { base })).toBe(literal);
});

describe("inside a barrier", () => {
  const stored = { id: "integer", pay: "decimal(5, 2)", mail: "varchar", town: "varchar", day: "varchar" };
  const columns = Object.entries(stored).map(([name, type]) => [
    name,
    { type: declaredType(type), isPartitionKey: name === "day" },
  ]);
  const compare = (name, values, more) => ({
    ...{ kind: "comparison", column: { name, ...(name === "mail" && { mask: { kind: "redact" } }) } },
    ...{ steps: [], operator: "=", values, isNegated: false, ...more },
  });
  const [ID, MAIL] = [compare("id", ["1"]), compare("mail", ["a"])];
  const cast = { steps: [{ name: "date", numbers: [] }] };

  test.each([
    ["a public column meets a constant", ID, `"id" = (integer '1')`],
    ["a masked one does not", MAIL, undefined],
    ["nor does a computed one", { ...ID, column: { name: "id", computed: "1" } }, undefined],
    ["an AND keeps what it can", { kind: "and", parts: [ID, MAIL] }, `("id" = (integer '1'))`],
    ["an OR keeps all or nothing", { kind: "or", parts: [ID, MAIL] }, undefined],
    ["no operator is passed on", compare("id", ["1"], { operator: "/ 0 =" }), undefined],
    ["no constant is of another type", compare("id", ["1", "x"], { operator: "in" }), undefined],
    ["no decimal is wider than its column", compare("pay", ["1.005"]), undefined],
    [
      "a partition key may be cast",
      compare("day", ["2024-01-01"], cast),
      `TRY_CAST("day" AS date) = (date '2024-01-01')`,
    ],
    ["another column may not", compare("town", ["2024-01-01"], cast), undefined],
    ["no other function is called", compare("day", ["a"], { steps: [{ name: "from_hex", numbers: [] }] }), undefined],
  ])("%s", (_, lookup, sql) => {
    expect(lookupSql(lookup, new Map(columns))).toBe(sql);
  });

  test.each([
    ["SELECT * FROM t JOIN u USING (a) WHERE f(b)", "a b"],
    ["SELECT t.x AS a, 'eu' b FROM t", "a b"],
    ["SELECT a, CAST(b AS integer) AS B FROM t", "a"],
    ["SELECT a, y AS b FROM (SELECT a, x y FROM (SELECT a, 1 / n AS x FROM t))", "a"],
    ["SELECT a, ratio AS b FROM l.s.Beneath", "a"],
    ["SELECT a, b FROM t UNION ALL SELECT a, 'eu' FROM u", "a b"],
    ["SELECT a, b FROM t UNION ALL SELECT a, 1 / n FROM u", ""],
    ["SELECT a, b FROM (SELECT a, 1 / n FROM t) AS x (a, b)", ""],
    ["WITH x (a, b) AS (SELECT a, 1 / n FROM t) TABLE x", ""],
    ["SELECT a, b FROM beneath AS x (a, b)", ""],
    ["SELECT a, list[2] b FROM t", "a"],
    ["SELECT t.*, (b) FROM t WHERE a = (SELECT max(a) FROM t) LIMIT 5", "a b"],
    ["SELECT a, r.b FROM (SELECT a, f(x) r FROM t)", "a"],
    ["SELECT a, f(x).b FROM t", "a"],
    ["SELECT a, f(x).* FROM t", ""],
    ["SELECT t.* AS (b, a) FROM t", ""],
    [undefined, ""],
  ])("of the view %s, a look-up may compare: %s", (definition, names) => {
    const view = { name: "v", kind: "view", definition, columns: new Map([["a"], ["b"]]) };
    const beneath = { kind: "view", definition: "SELECT a, 1 / n AS ratio FROM t, beneath" };
    expect([...storedColumnsOf(view, new Map(Object.entries({ v: view, beneath }))).columns.keys()].join(" ")).toBe(
      names,
    );
  });
});

test.each([
  [
    "a subquery in a clause that the outline does not read",
    "SELECT a FROM t TABLESAMPLE BERNOULLI ((SELECT p FROM u))",
  ],
  ["a join that it does not read", "SELECT a FROM t WHERE a JOIN u"],
  ["joins that are nested too deeply", `SELECT a FROM ${"(".repeat(300)}t${")".repeat(300)}`],
])("a view with %s has no outline", (_, definition) => {
  expect(outlineOfView(definition)).toBeUndefined();
});

test.each([
  "SELECT NAME n, x NAME FROM NAME NAME, u",
  "SELECT b FROM (t x) NAME (a, b), u",
  "SELECT b FROM t NAME (a, b) JOIN u NAME ON true",
  "SELECT b FROM ((SELECT 1 k) NAME JOIN u ON true)",
  "WITH NAME AS (SELECT 1) SELECT NAME FROM NAME NAME (a), u",
])("a view is read alike, or not at all, whichever word of the outline's is a name in it: %s", (view) => {
  const source = ["reader", "item"].map((file) =>
    readFileSync(new URL(`../../../src/sql/outline/${file}.ts`, import.meta.url), "utf8"),
  );
  const words = [...new Set(source.join().match(/\b[a-z_]+\b/g))].filter((word) => !RESERVED.includes(word));
  const shapeOf = (sql) => {
    const outline = outlineOfView(sql);
    return outline && JSON.stringify([outline.query, outline.renamesSources]);
  };
  const misread = words.filter((word) => {
    const shape = shapeOf(view.replaceAll("NAME", word));
    return shape !== undefined && shape !== shapeOf(view.replaceAll("NAME", `"${word}"`));
  });
  expect(words).toContain("lock");
  expect(misread).toEqual([]);
});

test.each([
  ["434", "hive", undefined],
  ["434-e.2", "hive", undefined],
  ["4340", "hive", "this is version 4340."],
  ["476", "iceberg", "this is version 476 with the iceberg connector."],
])("a row filter on Trino %s with %s gets the warning: %s", (version, connector, words) => {
  const disclosure = { tables: { items: [{ name: "t", rows: "id > 0" }] } };
  const [advice] = untested([disclosure], { cluster: { version }, connector });
  expect(advice?.text).toEqual(words && expect.stringContaining(words));
});
