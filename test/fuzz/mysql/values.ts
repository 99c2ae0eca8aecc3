import { pseudonymOf } from "../twin-values.ts";

// What the twins store, and the owner's SQL over it, in the shapes of postgres/values.ts and postgres/owner-sql.ts.

/** A world has one list. Those in it compare alike, and any two can be compared. */
export const COLLATIONS = [
  ["utf8mb4_general_ci"],
  ["utf8mb4_unicode_ci", "latin1_swedish_ci"],
  ["utf8mb4_unicode_520_ci", "utf8mb3_general_ci"],
  ["utf8mb4_bin", "latin1_bin"],
];

const long = (end) => "x".repeat(1030) + end;

/** Public columns. Every table has the first three. Several have values that differ and yet tie in a plain sort. */
// biome-ignore format: a table
export const COLUMNS = {
  n: { kind: "int", types: ["int", "bigint", "smallint"], shown: ["0", "1", "2", "3", "5"], hidden: [["77", "900", "-5"]] },
  c: { kind: "text", types: ["varchar(9)", "char(3)"], shown: ["a", "b", "A", "1"], hidden: [["(", "z", "7"]] },
  d: { kind: "date", types: ["date"], shown: ["2020-01-01", "2020-01-02", "2020-02-01"], hidden: [["1999-01-01", "2031-05-05"]] },
  m: { kind: "other", types: ["decimal(6,2)", "double", "float"], shown: ["0.5", "1", "2.25"], hidden: [["77", "900"]] },
  e: { kind: "other", types: ["enum('z','b','(','a')", "set('z','b','(','a')"], shown: ["a", "b"], hidden: [["z", "("]] },
  w: { kind: "other", types: ["datetime"], shown: ["2020-01-01 10:00:00", "2020-01-01 12:00:00"], hidden: [["1999-01-01 00:00:00", "2031-05-05 08:00:00"]] },
  p: { kind: "other", types: ["varchar(9)"], shown: ["é", "É", "é ", "é  "], hidden: [["z", "7"]] },
  j: { kind: "json", types: ["json"], shown: ['{"k": 1}', '{"k": 2}', '{"j": 1}'], hidden: [['{"k": 7}', '{"z": 8}']] },
  verse: { kind: "other", types: ["text"], shown: [long("a"), long("b")], hidden: [["z", "7"]] },
};

// biome-ignore format: a table
export const SECRETS = [
  { mask: "hide", type: "varchar(20)", seenAs: "varchar(20)", alike: [[null, ["z", "(", "7", "a", null]]] },
  { mask: "hide", type: "int4", seenAs: "int4", alike: [[null, ["1", "2", "77", "900", null]]] },
  { mask: { constant: "x" }, type: "varchar(20)", seenAs: "varchar(20)", alike: [["x", ["z", "(", "7", null]]] },
  { mask: "redact", type: "varchar(20)", seenAs: "varchar(20)", alike: [["***", ["z", "(", "7"]], [null, [null]]], common: "IF($S IS NULL, 'a', 'b')" },
  { mask: "pseudonym", type: "varchar(20)", seenAs: "varchar(20)", alike: ["a", "A", "b", "z"].map((text) => [pseudonymOf(text), [text]]) },
  { mask: { pseudonym: "folded" }, type: "varchar(20)", seenAs: "varchar(20)", alike: [[pseudonymOf("ab"), ["ab ", " AB", "Ab "]], [pseudonymOf("z"), ["z", "Z"]]], common: "lower(trim($S))" },
  { mask: "scrub", type: "varchar(20)", seenAs: "varchar(20)", alike: [["a [email]", ["a z@x.org", "a b@y.com", "a 7@z.net"]], ["b [number], [ip]", ["b 555-1234, 10.0.0.1", "b 77 00 900, 8.8.8.8"]], ["b", ["b"]]] },
  { mask: { json_keys: ["k"] }, type: "varchar(30)", seenAs: "json", alike: [['{"k": 1}', ['{"k":1,"z":7}', '{"k":1,"j":2}', '{"a":7,"k":1}']], ["{}", ['{"z":7}', '{"j":1}']], [null, ['{"k":1', '["k"] ', "z 7 ( "]]] },
  { mask: { keep_first: 1 }, type: "varchar(20)", seenAs: "varchar(20)", alike: [["a***", ["az", "a(", "a7"]], ["b***", ["bz", "ba"]]], common: "left($S, 1)" },
  { mask: { keep_last: 1 }, type: "varchar(20)", seenAs: "varchar(20)", alike: [["***a", ["za", "(a", "7a"]], ["***b", ["zb", "ab"]]], common: "right($S, 1)" },
  { mask: "email_domain", type: "varchar(20)", seenAs: "varchar(20)", alike: [["***@x.org", ["z@x.org", "a@x.org", "m@x.org"]], [null, ["z", "7"]]] },
  { mask: { date: "year" }, type: "varchar(20)", seenAs: "varchar(20)", alike: [["2020-01-01", ["2020-03-11", "2020-09-02"]], [null, ["2020-02-31", "not a date"]]] },
  { mask: { date: "month" }, type: "datetime", seenAs: "date", alike: [["2020-01-01", ["2020-01-09 10:00", "2020-01-22 08:00"]], ["2020-02-01", ["2020-02-03 00:00", "2020-02-27 23:00"]]] },
  { mask: { bucket: 5 }, type: "int4", seenAs: "int8", alike: [["0", ["1", "2", "3"]], ["75", ["77", "78"]]], common: "concat($S DIV 5)" },
];

export const VARIABLES = { tenant: "1", who: "me" };
export const OWNER_ALIASES = ["r", "g"];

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
    "team = ANY (SELECT tenant FROM app.grants WHERE who = :who)",
    "(SELECT count(*) FROM grants $A WHERE who = :who AND $A.tenant = team) > 0",
    "team IN (WITH $A AS (SELECT * FROM grants WHERE who = :who) SELECT $A.tenant FROM $A)",
    "may_see(team)",
  ] },
  { name: "level", type: "int4", shown: ["1", "2", "3"], hidden: ["77", "900", "6"], filters: ["level < 5", "NOT (level BETWEEN 6 AND 1000)"] },
  // It warns of some hidden rows.
  { name: "code", type: "varchar(9)", shown: ["5"], hidden: ["7", "8", "n/a"], filters: ["code = 5"] },
  { name: "listed", type: "int4", shown: ["1"], hidden: ["0", null], filters: ["listed", "listed IS TRUE", "coalesce(listed, false)"] },
  { name: "keeper", type: "varchar(9)", shown: ["me"], hidden: ["yo", "al", "7("], filters: ["keeper = :who", "keeper IN (:who, 'x')", ":who = keeper"] },
];

/** Each is the type and the SQL of a computed column. */
export const COMPUTED = [
  ["int8", "(SELECT count(*) FROM grants $A WHERE who = 'me' AND $A.tenant = $T.n)"],
  ["int4", "(n > 1) = true"],
  // It fails on some hidden rows.
  ["int8", "(9223372036854775807 + (n = 77)) DIV 9223372036854775807"],
  ["varchar(20)", "upper(c)"],
];

/** What every world has beside its tables. */
export const fixtures = (side, isOpen) => [
  `CREATE TABLE secrets AS SELECT ${side} AS id, 'a' AS c`,
  "CREATE TABLE grants (who varchar(9), tenant int)",
  `INSERT INTO grants VALUES ('me', 1), ('me', 3), ('yo', ${[2, 77][side]})`,
  `CREATE FUNCTION may_see(wanted int) RETURNS bool READS SQL DATA
    RETURN EXISTS (SELECT 1 FROM grants WHERE who = 'me' AND tenant = wanted)`,
  ...(side === 1 && !isOpen ? ["CREATE TABLE only_here (id int, c text)"] : []),
];

/** As the owner would type it into a client. */
export const withVariables = (sql) => sql.replace(/:(tenant|who)\b/g, (_, name) => `'${VARIABLES[name]}'`);
