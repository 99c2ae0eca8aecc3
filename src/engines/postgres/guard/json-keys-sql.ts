import { TOO_DEEP } from "../../../masks/json-keys.ts";
import { MOST_KEYS_IN_PATH, type PathTree } from "../../../masks/json-paths.ts";
import { HUGE_NUMBER, JSON_NUMBER, JSON_SPACE, UNREADABLE_ESCAPE } from "../../../masks/json-tokens.ts";
import { quoteText } from "../names.ts";

// A cast to jsonb fails on bad syntax, \u0000, half a character, a huge number or deep nesting, and so would tell of
// them. The operators of json fail on some too. So text is checked and mended before it is cast.

const raw = String.raw;
const text = (value: string): string => `${quoteText(value)}::text`;
const replaced = (sql: string, from: string, to: string): string =>
  `pg_catalog.replace(${sql}, ${text(from)}, ${text(to)})`;
const rewritten = (sql: string, pattern: string, to: string): string =>
  `pg_catalog.regexp_replace(${sql}, ${text(pattern)}, ${text(to)}, 'g'::text)`;
/** Works `sql` out once, as `value`. Nothing that `body` names is in scope of `sql`. */
const withValue = (sql: string, body: string): string => `(SELECT ${body} FROM (SELECT ${sql} OFFSET 0) once (value))`;

const STRING = raw`"(?:[^"\\\x01-\x1F]|\\[/bfnrt]|\\u[0-9A-Fa-f]{4})*"${JSON_SPACE}`;
const KEY = `${STRING}:${JSON_SPACE}`;
const LEAF = raw`(?:${STRING}|(?:${JSON_NUMBER}|true|false|null|\[${JSON_SPACE}\]|\{${JSON_SPACE}\})${JSON_SPACE})`;
const ITEM = raw`(?:\[${JSON_SPACE}|\{${JSON_SPACE}${KEY})*${LEAF}(?:[\]}]${JSON_SPACE})*`;
/** All of JSON's grammar, but for which bracket closes which, and whether a member's container wants a key. */
const WELL_ORDERED = `^${JSON_SPACE}${ITEM}(?:,${JSON_SPACE}(?:${KEY})?${ITEM})*$`;
const MAY_HAVE_HUGE_NUMBER = raw`[:,\[]${JSON_SPACE}[-0-9.]*(?:${HUGE_NUMBER})`;
const TOKEN = raw`"[^"]*"|[\[\]{}]|[-0-9][-+.0-9eE]*|[^-0-9"\[\]{}]+`;

/** Whatever is below this level is hidden, or too deep to be shown. */
const DEEPEST_KEPT = MOST_KEYS_IN_PATH + TOO_DEEP;
/** Each round takes out one or two levels of brackets. Most documents need no more, and are spared the slower way. */
const QUICK_ROUNDS = 6;

/** An object with only those paths, from any jsonb. */
export function pickedSql(jsonb: string, paths: PathTree): string {
  return `CASE WHEN pg_catalog.jsonb_typeof(${jsonb}) = 'object' THEN ${membersSql(jsonb, paths)} END`;
}

/** The same from text in the C collation, which need not be JSON. */
export function pickedFromTextSql(stored: string, paths: PathTree, encoding: string): string {
  const plain = replaced(replaced(stored, "\\\\", "\\u005c"), '\\"', "\\u0022");
  const isOrdered = `value ~ ${text(raw`^${JSON_SPACE}\{`)} AND value ~ ${text(WELL_ORDERED)}`;
  const jsonb = withValue(plain, `CASE WHEN ${isOrdered} THEN ${parsedSql(encoding)} END`);
  return withValue(jsonb, pickedSql("value", paths));
}

/** With a text on its right, `->` gives NULL for an array or a scalar, and never fails. */
function membersSql(object: string, paths: PathTree): string {
  const members = [...paths].map(([key, inner]) => {
    const value = `(${object} -> ${text(key)})`;
    const member = (sql: string): string => `pg_catalog.jsonb_build_object(${text(key)}, ${sql})`;
    if (inner) {
      const unlessEmpty = `NULLIF(${member(membersSql(value, inner))}, ${member("'{}'::jsonb")})`;
      return `COALESCE(${unlessEmpty}, '{}'::jsonb)`;
    }
    const isTooDeep = `pg_catalog.jsonb_path_exists(${value}, 'strict $.**{${TOO_DEEP}}'::jsonpath)`;
    return `CASE WHEN NOT ${isTooDeep} THEN ${member(value)} ELSE '{}'::jsonb END`;
  });
  return `(${members.join(" || ")})`;
}

/** Of a `value` that is well ordered: its jsonb, or NULL if its brackets do not match. */
function parsedSql(encoding: string): string {
  // A comma closes its container and opens it again: an object if a key follows, and else an array.
  const signs = `pg_catalog.translate(${rewritten("value", '"[^"]*"', "")}, ${text(" \t\n\r+-.0123456789Eaeflnrstu")}, '')`;
  const brackets = replaced(replaced(replaced(signs, ",:", "}{"), ",", "]["), ":", "");
  let unmatched = brackets;
  for (let round = 0; round < QUICK_ROUNDS; round++) unmatched = replaced(replaced(unmatched, "[]", ""), "{}", "");
  // Another encoding may lack any character beyond ASCII.
  const readable =
    encoding === "UTF8"
      ? rewritten("value", UNREADABLE_ESCAPE, raw`\1\2\2\3`)
      : rewritten("value", raw`\\u(?:0000|(?!00[0-7]))`, raw`\\\&`);
  return `CASE WHEN ${unmatched} = '' AND value !~ ${text(MAY_HAVE_HUGE_NUMBER)} THEN ${readable}::jsonb
    WHEN ${allMatchSql(unmatched)} THEN ${mendedSql(readable)}::jsonb END`;
}

/** On each level, every closing bracket follows its own opening one, whose code is 2 less, and none stays open. */
function allMatchSql(brackets: string): string {
  // The planner expects few rows of regexp_matches. Expecting many, it would compile every query to machine code.
  return `(SELECT COALESCE(pg_catalog.bool_and(step = 1 OR previous IS NOT DISTINCT FROM code - 2) AND pg_catalog.sum(step) = 0, true)
    FROM (SELECT code, step, pg_catalog.lag(code) OVER (PARTITION BY level ORDER BY place) AS previous
      FROM (SELECT place, code, step, pg_catalog.sum(step) OVER (ORDER BY place ROWS UNBOUNDED PRECEDING) - LEAST(step, 0) AS level
        FROM (SELECT place, pg_catalog.ascii(sign[1]) AS code, CASE WHEN sign[1] = '[' OR sign[1] = '{' THEN 1 ELSE -1 END AS step
          FROM pg_catalog.regexp_matches(${brackets}, '.'::text, 'g'::text) WITH ORDINALITY signs (sign, place)
        ) steps) levels) pairs)`;
}

/** Sound JSON, with 0 for each container that is too deep, and each huge number as a string. */
function mendedSql(json: string): string {
  const kept = `CASE WHEN level > ${DEEPEST_KEPT} THEN '0'
    WHEN token ~ '^[-0-9]' AND token ~ ${text(HUGE_NUMBER)} THEN '"' || token || '"' ELSE token END`;
  return `(SELECT pg_catalog.string_agg(${kept}, ''::text ORDER BY place)
    FROM (SELECT place, token, step, pg_catalog.sum(step) OVER (ORDER BY place ROWS UNBOUNDED PRECEDING) - LEAST(step, 0) AS level
      FROM (SELECT place, found[1] AS token,
          CASE found[1] WHEN '[' THEN 1 WHEN '{' THEN 1 WHEN ']' THEN -1 WHEN '}' THEN -1 ELSE 0 END AS step
        FROM pg_catalog.regexp_matches(${json}, ${text(TOKEN)}, 'g'::text) WITH ORDINALITY tokens (found, place)
      ) steps) levels
    WHERE level - GREATEST(step, 0) <= ${DEEPEST_KEPT})`;
}
