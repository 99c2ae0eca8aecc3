import { pseudonymOf } from "../twin-values.ts";

// What the twins store. A value is PostgreSQL's text for it, or null. Values in one list take the same room on disk,
// so that one can stand in for another without changing a table's size.

/** These fail when they are converted to a neighbouring type: oid, int4, float8, timestamp. */
export const EXTREMES = ["-5", "5000000000", "1e400", "1e300", "300000-01-01"];

/** The owner's own types, which every database has. */
export const OWNER_TYPES = `CREATE TYPE mood AS ENUM ('grim', 'sad', 'calm', 'wild', 'glad');
  CREATE DOMAIN quantity AS int8 CHECK (VALUE <> 4)`;

const uuidOf = (digit) => digit.repeat(32);

/** For each kind of public column: the values of disclosed rows, and lists of values that only hidden rows hold. */
// biome-ignore format: a table
export const VALUES = {
  int: { shown: ["0", "1", "2", "3", "5"], hidden: [["77", "900", "-5"]] },
  numeric: { shown: ["1.0", "2.0", "3.0", "5.0"], hidden: [["77.0", "900.0"], ["1e400", "1e300"]] },
  text: { shown: ["a", "b", "A", "1"], hidden: [["(", "z", "7"]] },
  date: { shown: ["2020-01-01", "2020-01-02", "2020-02-01"], hidden: [["1999-01-01", "2031-05-05", "300000-01-01"]] },
  timestamp: { shown: ["2020-01-01 00:00", "2020-01-01 12:00", "2020-01-02 00:00", "2020-01-02 12:00"], hidden: [["1999-01-01 00:00", "2031-05-05 08:00"]] },
  bool: { shown: ["true", "false"], hidden: [] },
  uuid: { shown: ["1", "2", "3"].map(uuidOf), hidden: [["0", "f"].map(uuidOf)] },
  mood: { shown: ["sad", "calm", "glad"], hidden: [["grim", "wild"]] },
  json: { shown: ['{"k":1}', '{"k":2}'], hidden: [['{"k":7}', '{"z":8}']] },
  jsonb: { shown: ['{"k":"a"}', '{"k":"1"}', '{"j":"b"}'], hidden: [['{"k":"z"}', '{"z":"7"}']] },
  citext: { shown: ["Ann", "ann", "BOB", "bob"], hidden: [["Zed", "Yan"]] },
  hstore: { shown: ["k=>a", "k=>1", "j=>b"], hidden: [["k=>z", "z=>7"]] },
  ltree: { shown: ["a.b", "a.c", "b.b"], hidden: [["z.z", "a.z"]] },
  geometry: { shown: ["POINT(1 2)", "POINT(2 1)", "POINT(0 0)"], hidden: [["POINT(7 7)", "POINT(9 1)"]] },
  vector: { shown: ["[1,2]", "[2,1]", "[0,0]"], hidden: [["[7,7]", "[9,1]"]] },
};

/**
 * Masked columns. `alike` pairs each masked value with the stored values that give it. The masked value has the type
 * `seenAs`. `common` is SQL for a text that alike values of the column $S share, which a computed column may show.
 */
// biome-ignore format: a table
export const SECRETS = [
  { mask: "hide", type: "text", seenAs: "text", alike: [[null, ["z", "(", "7", "a", null]]] },
  { mask: "hide", type: "int4", seenAs: "int4", alike: [[null, ["1", "2", "77", "900", null]]] },
  { mask: "hide", type: "text", seenAs: "text", alike: [[null, ["a"]], [null, ["z", "y", "x"]]], common: "CASE WHEN ($S < 'b') = true THEN $S END" },
  { mask: { constant: "x" }, type: "text", seenAs: "text", alike: [["x", ["z", "(", "7", null]]] },
  { mask: "redact", type: "text", seenAs: "text", alike: [["***", ["z", "(", "7"]], [null, [null]]], common: "($S IS NULL)::text" },
  { mask: "pseudonym", type: "text", seenAs: "text", alike: ["a", "b", "z"].map((text) => [pseudonymOf(text), [text]]) },
  { mask: { pseudonym: "folded" }, type: "text", seenAs: "text", alike: [[pseudonymOf("ab"), ["ab ", " AB", "Ab "]], [pseudonymOf("z"), ["z", "Z"]]], common: "lower(btrim($S))" },
  { mask: "scrub", type: "text", seenAs: "text", alike: [["a [email]", ["a z@x.org", "a b@y.com", "a 7@z.net"]], ["[number], [ip]", ["555-1234, 10.0.0.1", "77 00 900, 8.8.8.8"]], ["b", ["b"]]] },
  { mask: { json_keys: ["k", "j.k"] }, type: "jsonb", seenAs: "jsonb", alike: [['{"k":"a"}', ['{"k":"a","z":"7"}', '{"k":"a","j":"("}', '{"a":"z","k":"a"}']], ["{}", ['{"j":{"z":"7"}}', '{"z":{"k":"a"}}']], [null, ['["z"]', '["k"]']]] },
  { mask: { json_keys: ["k"] }, type: "text", seenAs: "jsonb", alike: [['{"k":"1"}', ['{"k":"1","z":"\\u0000"}', '{"z":1e999999,"k":"1"}', '{"k":"z", "k":"1"    }']], [null, ['{"k":"1"', '{"k":[1}', "not json"]]] },
  { mask: { keep_first: 1 }, type: "varchar(20)", seenAs: "text", alike: [["a***", ["az", "a(", "a7"]], ["b***", ["bz", "ba"]]], common: "left($S, 1)" },
  { mask: { keep_last: 1 }, type: "text", seenAs: "text", alike: [["***a", ["za", "(a", "7a"]], ["***b", ["zb", "ab"]]], common: "right($S, 1)" },
  { mask: "email_domain", type: "citext", seenAs: "text", alike: [["***@x.org", ["z@x.org", "a@x.org", "m@x.org"]], [null, ["z", "7"]]] },
  { mask: { date: "year" }, type: "text", seenAs: "text", alike: [["2020-01-01", ["2020-03-11", "2020-09-02"]], [null, ["2020-02-31", "not a date"]]] },
  { mask: { date: "month" }, type: "timestamp", seenAs: "date", alike: [["2020-01-01", ["2020-01-09 10:00", "2020-01-22 08:00"]], ["2020-02-01", ["2020-02-03 00:00", "2020-02-27 23:00"]]] },
  { mask: { bucket: 5 }, type: "int4", seenAs: "int8", alike: [["0", ["1", "2", "3"]], ["75", ["77", "78"]]], common: "($S / 5)::text" },
  { mask: { bucket: 2 }, type: "numeric", seenAs: "numeric", alike: [["2", ["2.5", "3.25", "3.5"]], ["76", ["77.5", "76.125"]]] },
];
