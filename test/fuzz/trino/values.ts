import { quoteText } from "../../../src/engines/trino/tokens.ts";
import { pseudonymOf } from "../twin-values.ts";

// What the twins store, and the owner's SQL over it, in the shapes of mysql/values.ts.

const typed = (word) => (value) => `${word} ${quoteText(value)}`;
const asWritten = (value) => value;

/**
 * Values of one kind can be compared. No column shows a `hidden` value, since Trino copies a condition across a join
 * to the column that it is equal to. `near` has constants of other types and spellings, which Trino's planner converts.
 */
// biome-ignore format: a table
export const KINDS = {
  int: { spell: asWritten, shown: ["0", "1", "2", "3", "5"], hidden: ["77", "900", "-5"], near: ["1.5", "2.0", "2e0", "5000000000", "-9223372036854775808", "TINYINT '3'", "1 + 1"] },
  text: { spell: quoteText, shown: ["a", "b", "A", "1", "a ", "it's", "é", 'x"/\\%', "😀", "a\nb"], hidden: ["(", "z", "q7"], near: ["''", "'***'", "'a***'", "'?'", "'--'", String.raw`U&'\00E9'`, "'a longer text than fits'", "'a' || ' '"] },
  date: { spell: typed("DATE"), shown: ["2020-01-01", "2020-01-02", "2020-02-01"], hidden: ["1999-01-01", "2031-05-05"], near: ["TIMESTAMP '2020-01-01 12:00:00'", "TIMESTAMP '2020-01-02 00:00:00'", "DATE '2020-01-01' + INTERVAL '1' DAY", "DATE '0001-01-01'"] },
  /** A date as text, as partitions often have it. */
  day: { spell: quoteText, shown: ["2020-01-01", "2020-01-02", "2020-2-1"], hidden: ["1999-01-01", "never"], near: ["'2020'", "'2020-02-01'"] },
  decimal: { spell: typed("DECIMAL"), shown: ["0.50", "1.00", "-2.25"], hidden: ["77.00", "900.00"], near: ["1", "0.505", "5e-1", "12345678901234567890.1"] },
  float: { spell: typed("DOUBLE"), shown: ["0.1", "0", "2.25", "Infinity", "NaN"], hidden: ["77", "900"], near: ["REAL '0.1'", "2.25", "0", "-0e0", "1e-320", "-infinity()"] },
  boolean: { spell: asWritten, shown: ["true", "false"], hidden: [], near: ["(1 = 1)"] },
  timestamp: { spell: typed("TIMESTAMP"), shown: ["2020-01-01 00:00:00.000", "2020-01-01 12:00:00.123"], hidden: ["1999-01-01 00:00:00.000", "2031-05-05 08:00:00.000"], near: ["DATE '2020-01-01'", "TIMESTAMP '2020-01-01 12:00:00.123456'", "TIMESTAMP '2020-01-01 01:00:00 +01:00'"] },
  char: { spell: typed("CHAR"), shown: ["a", "ab", "A", " a"], hidden: ["(", "z"], near: ["'a'", "'a  '", "'abcd'", "CHAR 'a '"] },
  binary: { spell: (hex) => `X'${hex}'`, shown: ["00", "61", "ff27"], hidden: ["77", "0900"], near: ["X''", "to_utf8('a')"] },
  array: { spell: (items) => `ARRAY[${items}]`, shown: ["1", "1, 2", "3, 0"], hidden: ["77", "900, 1"] },
  map: { spell: (value) => `MAP(ARRAY['k'], ARRAY[${value}])`, shown: ["1", "2"], hidden: ["77", "900"] },
  row: { spell: (fields) => `ROW(${fields})`, shown: ["1, 'a'", "2, 'b'", "NULL, 'a'"], hidden: ["77, 'z'", "900, '('"] },
};

/** Public columns, with their kind and its types. Every table has the first three. */
export const COLUMNS = {
  n: ["int", "integer", "bigint", "smallint"],
  c: ["text", "varchar", "varchar(9)"],
  d: ["date", "date"],
  dt: ["day", "varchar", "varchar(10)"],
  m: ["decimal", "decimal(6, 2)", "decimal(30, 2)"],
  f: ["float", "double", "real"],
  b: ["boolean", "boolean"],
  w: ["timestamp", "timestamp(3)"],
  p: ["char", "char(3)"],
  y: ["binary", "varbinary"],
  l: ["array", "array(integer)"],
  o: ["map", "map(varchar, integer)"],
  r: ["row", "row(n integer, c varchar)"],
};

/** The shared draws name types as PostgreSQL does. */
const trinoType = (type) => ({ int4: "integer", int8: "bigint", text: "varchar" })[type] ?? type;

function valueSql(value, type) {
  if (value === null) return "NULL";
  const nested = KINDS[/^(array|map|row)\(/.exec(type)?.[1] ?? (type === "varbinary" && "binary")];
  return nested ? nested.spell(value) : quoteText(value);
}

/** A SELECT of `rows`, each a list of values for `columns`. One CAST a column costs less to plan than one a value. */
export function selectOf(columns, rows) {
  const casts = columns.map(({ name, type }) => `CAST(${name} AS ${trinoType(type)}) AS ${name}`);
  const values = (rows.length > 0 ? rows : [columns.map(() => null)]).map(
    (row) => `ROW(${row.map((value, at) => valueSql(value, columns[at].type))})`,
  );
  const none = rows.length > 0 ? "" : " WHERE false";
  return `SELECT ${casts} FROM (VALUES ${values}) v (${columns.map(({ name }) => name)})${none}`;
}

// biome-ignore format: a table
export const SECRETS = [
  { mask: "hide", type: "varchar", seenAs: "varchar", alike: [[null, ["z", "(", "q7", "a", null]]] },
  { mask: "hide", type: "int4", seenAs: "int4", alike: [[null, ["1", "2", "77", "900", null]]] },
  { mask: { constant: "x" }, type: "varchar", seenAs: "varchar", alike: [["x", ["z", "(", "q7", null]]] },
  { mask: "redact", type: "varchar(20)", seenAs: "varchar", alike: [["***", ["z", "(", "q7"]], [null, [null]]], common: "IF($S IS NULL, 'a', 'b')" },
  { mask: "pseudonym", type: "varchar", seenAs: "varchar", alike: ["a", "A", "b", "z"].map((text) => [pseudonymOf(text), [text]]) },
  { mask: { pseudonym: "folded" }, type: "varchar", seenAs: "varchar", alike: [[pseudonymOf("ab"), ["ab ", " AB", "Ab "]], [pseudonymOf("z"), ["z", "Z"]]], common: "upper(trim($S))" },
  { mask: "scrub", type: "varchar", seenAs: "varchar", alike: [["a [email]", ["a z@x.org", "a b@y.com", "a 7@z.net"]], ["b [number], [ip]", ["b 555-1234, 10.0.0.1", "b 77 00 900, 8.8.8.8"]], ["b", ["b"]]] },
  { mask: { json_keys: ["k"] }, type: "varchar", seenAs: "varchar", alike: [['{"k":1}', ['{"k":1,"z":7}', '{"k":1,"j":2}', '{"a":7,"k":1}']], ["{}", ['{"z":7}', '{"j":1}']], [null, ['{"k":1', '["k"]', "z"]]] },
  { mask: { keep_first: 1 }, type: "varchar(20)", seenAs: "varchar", alike: [["a***", ["az", "a(", "a7"]], ["b***", ["bz", "ba"]], ["***", ["z", "("]]], common: "CAST(length($S) AS varchar)" },
  { mask: { keep_last: 1 }, type: "varchar", seenAs: "varchar", alike: [["***a", ["za", "(a", "7a"]], ["***b", ["zb", "ab"]]], common: "substr($S, -1)" },
  { mask: "email_domain", type: "varchar", seenAs: "varchar", alike: [["***@x.org", ["z@x.org", "a@x.org", "m@x.org"]], [null, ["z", "q7"]]] },
  { mask: { date: "year" }, type: "varchar", seenAs: "varchar", alike: [["2020-01-01", ["2020-03-11", "2020-09-02"]], [null, ["2020-02-31", "not a date"]]] },
  { mask: { date: "month" }, type: "timestamp(3)", seenAs: "date", alike: [["2020-01-01", ["2020-01-09 10:00:00", "2020-01-22 08:00:00"]], ["2020-02-01", ["2020-02-03 00:00:00", "2020-02-27 23:00:00"]]] },
  { mask: { bucket: 5 }, type: "int4", seenAs: "int8", alike: [["0", ["1", "2", "3"]], ["75", ["77", "78"]]], common: "CAST($S / 5 AS varchar)" },
];

export const VARIABLES = { tenant: "1", who: "me" };
export const OWNER_ALIASES = ["q", "g"];

/** $T is the table's name, and $A an alias, which a caller may use too. */
// biome-ignore format: a table
export const GATES = [
  { name: "tenant", type: "int4", shown: ["1"], hidden: ["2", "77", "900"], filters: [
    "tenant = :tenant",
    "$T.tenant = :tenant",
    "(tenant = :tenant) = true",
  ] },
  { name: "team", type: "int4", shown: ["1", "3"], hidden: ["2", "77", "900"], filters: [
    "team IN (SELECT tenant FROM grants WHERE who = :who)",
    "EXISTS (SELECT 1 FROM grants $A WHERE $A.who = :who AND $A.tenant = $T.team)",
    "(SELECT count(*) FROM grants $A WHERE who = :who AND $A.tenant = team) > 0",
    "team IN (WITH $A AS (SELECT * FROM grants WHERE who = :who) SELECT $A.tenant FROM $A)",
  ] },
  // The connector can use none of the last two, so the hidden rows are read.
  { name: "level", type: "int4", shown: ["1", "2", "3"], hidden: ["77", "900", "6"], filters: ["level < 5", "NOT (level BETWEEN 6 AND 1000)", "level * level < 20", "abs(level) < 5"] },
  { name: "listed", type: "boolean", shown: ["true"], hidden: ["false", null], filters: ["listed", "coalesce(listed, false)"] },
  { name: "keeper", type: "varchar(9)", shown: ["me"], hidden: ["yo", "z", "("], filters: ["keeper = :who", "keeper IN (:who, 'x')", "lower(keeper) = :who", "regexp_like(keeper, '^m')"] },
];

/** Each is the type and the SQL of a computed column. */
export const COMPUTED = [
  ["int8", "(SELECT count(*) FROM grants $A WHERE who = 'me' AND $A.tenant = $T.n)"],
  ["boolean", "(n > 1) = true"],
  // It fails on some hidden rows.
  ["int4", "100 / (77 - n)"],
  ["varchar", "upper(c)"],
];

/** As the owner would type it into a client. */
export const withVariables = (sql) =>
  sql.replaceAll(":tenant", VARIABLES.tenant).replaceAll(":who", `'${VARIABLES.who}'`);
