import { expect, test } from "vitest";
import { tokenize } from "../../src/engines/mysql/tokens.ts";
import { outlineOf } from "../../src/sql/outline.ts";

const outline = (sql, isSameName = (a, b) => a === b) => outlineOf(tokenize(sql), isSameName);
const textOf = ({ syntax }, { start, end }) =>
  syntax.tokens
    .slice(start, end)
    .map(({ text }) => text)
    .join(" ");
const tablesOf = (sql, isSameName?) =>
  outline(sql, isSameName)
    .tables.map(({ parts, alias }) => parts.join(".") + (alias ? `=${alias}` : ""))
    .join(" ");

test.each([
  ["SELECT 1 FROM DUAL", ""],
  ["SELECT 1 FROM `dual`, d.t AS x, `a``b` y;", "dual d.t=x a`b=y"],
  ["SELECT STRAIGHT_JOIN a FROM t STRAIGHT_JOIN u ON left(a, 1) = b NATURAL LEFT OUTER JOIN v", "t u v"],
  ["SELECT 1 FROM ((a, b x) CROSS JOIN (c JOIN d USING (id))) RIGHT JOIN e ON (SELECT 1 FROM f), g", "a b=x c d e f g"],
  ["SELECT 1 FROM ((SELECT 1 FROM a) x JOIN b), LATERAL (SELECT 1 FROM c) y (n)", "a b c"],
  ["SELECT 1 FROM a, JSON_TABLE((SELECT j FROM b), '$' COLUMNS (n FOR ORDINALITY)) j JOIN c", "a b c"],
  ["SELECT (SELECT 1 FROM a) FROM b WHERE x IN ((SELECT 1 FROM c) UNION (TABLE d)) ORDER BY (TABLE e)", "a b c d e"],
  ["SELECT 1 FROM a GROUP BY (TABLE b) WITH ROLLUP HAVING (TABLE c) WINDOW w AS (ORDER BY (TABLE d))", "a b c d"],
  ["((SELECT 1 FROM a) EXCEPT ALL TABLE b) INTERSECT SELECT 1 FROM c ORDER BY (TABLE d) LIMIT 1", "a b c d"],
  ["VALUES ROW(1, (SELECT 1 FROM a)), ROW(2, ((SELECT 1 FROM b) + 1))", "a b"],
  ["SELECT EXTRACT(YEAR FROM d), TRIM(a FROM b), SUBSTRING(a FROM (SELECT 1 FROM t)) FROM u", "t u"],
  ["SELECT NTH_VALUE(a, 1) FROM FIRST OVER (), a IS DISTINCT FROM b FROM first", "first"],
  ["SELECT t.from, t.union, order.id FROM d.join t JOIN d.order ON t.left JOIN u", "d.join=t d.order u"],
  ["SELECT window, offset FROM t offset WHERE window", "t=offset"],
  ["SELECT limit, (TABLE a), fetch FROM b limit, c fetch JOIN d ON limit = 1 JOIN e", "a b=limit c=fetch d e"],
  ["SELECT (SELECT 1 FROM a LIMIT ?), (TABLE b LIMIT ALL) FROM c LIMIT 1, 2", "a b c"],
  ["SELECT (((TABLE a) OFFSET 0) UNION TABLE b), (((TABLE c) FETCH FIRST ROW ONLY) UNION TABLE d)", "a b c d"],
  ["SELECT offset, rows, (TABLE a) FROM ((TABLE b) limit JOIN c ON x), ((TABLE d) LIMIT 1) e", "a b c d"],
  ["SELECT 1 FROM t OFFSET 1 ROWS FETCH FIRST 1 ROWS ONLY", "t"],
  ["SELECT 1 FROM t PARTITION (p) x USE INDEX FOR JOIN (i) IGNORE KEY FOR ORDER BY (j, k) JOIN u", "t=x u"],
  ["WITH t AS (SELECT * FROM t) SELECT * FROM t, d.t x", "t d.t=x"],
  ["WITH a AS (TABLE b), b (n) AS (TABLE a) SELECT * FROM b, c", "b c"],
  ["WITH RECURSIVE t AS (SELECT 1 FROM a UNION SELECT 1 FROM t) CYCLE n, m RESTRICT SELECT * FROM t, b", "a b"],
  ["SELECT * FROM (WITH t AS (SELECT 1) SELECT (SELECT 1 FROM t) FROM t) x, t", "t"],
  ["(WITH t AS (SELECT 1) TABLE t) UNION TABLE t", "t"],
])("%s reads: %s", (sql, tables) => expect(tablesOf(sql)).toBe(tables));

test("the engine says whether case tells CTEs apart", () => {
  const sql = "WITH t AS (SELECT 1) SELECT * FROM T";
  expect([tablesOf(sql), tablesOf(sql, () => true)]).toEqual(["T", ""]);
});

test("a reference has the spans that an engine rewrites", () => {
  const found = outline(
    "SELECT 1 FROM d.t PARTITION (p) x USE INDEX () FORCE KEY FOR GROUP BY (i) JOIN u UNION TABLE v",
  );
  const [first] = found.tables;
  expect([first, first.partitions, first.hints].map((span) => textOf(found, span))).toEqual([
    "d . t",
    "PARTITION ( p )",
    "USE INDEX ( ) FORCE KEY FOR GROUP BY ( i )",
  ]);
  expect(found.tables.map(({ takesAlias }) => takesAlias)).toEqual([true, true, false]);
});

test.each([
  ["a, b LEFT JOIN c ON x RIGHT JOIN d USING (y)", "b left c x; bc right d y"],
  ["a LEFT JOIN b JOIN c ON x ON y", "b inner c x; a left bc y"],
  ["a JOIN b RIGHT JOIN c ON x", "a inner b; ab right c x"],
  ["a JOIN b NATURAL JOIN c ON x", "b inner c; a inner bc x"],
  ["(a, b) LEFT JOIN (c JOIN d ON x) ON y", "c inner d x; ab left cd y"],
])("the joins of %s are %s", (from, expected) => {
  const found = outline(`SELECT 1 FROM ${from}`);
  const [{ sources, joins }] = found.selects;
  const side = (start, end) => sources.slice(start, end).reduce((names, { name }) => names + name, "");
  const written = joins.map(({ type, first, middle, last, on, using }) =>
    `${side(first, middle)} ${type} ${side(middle, last)} ${on ? textOf(found, on) : (using ?? "")}`.trim(),
  );
  expect(written.join("; ")).toBe(expected);
});

test.each([
  ...["a x", "a AS x", "t.a `x`", "f(a) 'x'", "1 x", "'a' x", "a IS NULL x", "CASE WHEN a THEN b END x"].map((item) => [
    item,
    "x",
  ]),
  ["d + INTERVAL 1 DAY day", "day"],
  ["max(d) end", "end"],
  ...["t.a", "a + b", "NOT a", "'a' 'b'", "DATE '2020-01-01'", "a IS NOT NULL", "CASE WHEN a THEN b END"].map((a) => [
    a,
  ]),
  ...["d + INTERVAL 1 DAY", "a COLLATE latin1_bin", "sum(a) OVER w", "_latin1 'a'", "BINARY a"].map((item) => [item]),
])("the alias of %s is %s", (item, alias?) => {
  expect(outline(`SELECT DISTINCT ${item} FROM t`).selects[0].items[0].alias).toBe(alias);
});

test("any tokens give an outline, whose tables are names of the text", () => {
  const words =
    `SELECT FROM WITH RECURSIVE AS ( ( ) ) , . * t u JOIN LEFT ON USING UNION TABLE VALUES ORDER BY USE INDEX
    FOR PARTITION LATERAL CYCLE WHERE ; 1`.split(/\s+/);
  let seed = 1;
  const word = () => {
    seed = (seed * 48271) % 2147483647;
    return words[seed % words.length];
  };
  const texts = Array.from({ length: 20_000 }, (_, at) => {
    return ["", "SELECT 1 FROM ", "WITH t AS ("][at % 3] + Array.from({ length: at % 20 }, word).join(" ");
  });
  const long = ["(", "(SELECT ", "SELECT 1 FROM (", "t JOIN ", "t ON ", "t.", "WITH t AS ("].flatMap((piece) => {
    return [piece.repeat(20_000), `SELECT 1 FROM ${piece.repeat(20_000)}`];
  });
  const wrong = [...texts, ...long].filter((sql) => {
    const { tables, syntax } = outline(sql);
    return tables.some(({ start, parts }, at) => syntax.name(start) !== parts[0] || start === tables[at - 1]?.start);
  });
  expect(wrong).toEqual([]);
});
