import { TOO_DEEP } from "../../../masks/json-keys.ts";
import type { PathTree } from "../../../masks/json-paths.ts";
import { BAD_ESCAPE, HUGE_NUMBER, JSON_NUMBER, JSON_SPACE, UNREADABLE_ESCAPE } from "../../../masks/json-tokens.ts";
import { literal, matches, replaced, rewritten, unlessLongerThan, withValue } from "./text-sql.ts";

// json_parse checks the syntax, keeps the last of equal keys, sorts keys and spells each string in one way. But it
// rounds numbers, and takes time by the square of their length. So it gets each number as a string that begins with
// NUL, and each key after NUL and its length, which sorts shorter keys first. No stored string has a NUL by then.

/** In bytes. The parser's memory is outside the query's limit. */
export const LONGEST_JSON = 1_000_000;
/** Levels of brackets. Some thousands overflow the parser's stack, and TRY does not catch that. */
export const DEEPEST_JSON = 256;

const raw = String.raw;
const STRING = '"[^"]*+"';
const LENGTH_DIGITS = 7;
/** Marks that no JSON text holds: around each member of the result, and in each object that a path goes through. */
const [START, END, PASSED] = ["\x01", "\x02", "\x03"];
const EMPTY_MEMBER = raw`${START}"(?:[^"\\]|\\.)*":(?:\{${PASSED}\})?${END}`;

/** Text stays text: Trino's JSON functions take it, and an object of the type json cannot be cast to varchar. */
export const jsonType = (stored: string): string => (stored === "json" ? "json" : "varchar");

/** An object with only those paths, as text. `text` need not be JSON. */
export function jsonKeysSql(text: string, paths: PathTree): string {
  const isSuspect = matches("plain", raw`\A(?!${JSON_SPACE}+\{)|${BAD_ESCAPE}|[\x00-\x08\x0B\x0C\x0E-\x1F]`);
  const marked = markedSql(rewritten("plain", UNREADABLE_ESCAPE, "$1$2$2$3"));
  const parsed = `IF(NOT ${isSuspect} AND ${isWithinSql(DEEPEST_JSON, "plain")}, TRY(json_parse(${marked})))`;
  const document = withValue("plain", withPlainQuotes(unlessLongerThan(LONGEST_JSON, text)), parsed);
  return withValue("document", document, `IF(document IS NOT NULL, ${pickedSql("document", paths)})`);
}

const withPlainQuotes = (json: string): string => replaced(replaced(json, "\\\\", "\\u005c"), '\\"', "\\u0022");

/** Whether a text with plain quotes has at most so many levels of brackets. */
function isWithinSql(levels: number, json: string): string {
  const brackets = `regexp_extract_all(${rewritten(json, STRING, "")}, ${literal(raw`[\[\]{}]`)})`;
  const step = `IF(depth > ${levels}, depth, depth + IF(bracket IN ('[', '{'), 1, -1))`;
  const counted = `reduce(${brackets}, 0, (depth, bracket) -> ${step}, depth -> depth <= ${levels})`;
  return `IF(length(${json}) <= ${levels}, true, ${counted})`;
}

/** What is no JSON stays so: for a number before a colon the lambda gives NULL, and so does the whole. */
function markedSql(json: string): string {
  const token = `(?:(${STRING})|((?>${JSON_NUMBER})))(${JSON_SPACE}+:)?`;
  const bytes = "length(to_utf8(json_extract_scalar(token[1], '$')))";
  // Not %d, which takes the digits of the server's language.
  const length = `lpad(CAST(${bytes} AS varchar), ${LENGTH_DIGITS}, '0')`;
  const marked = raw`CASE
    WHEN token[3] IS NULL THEN COALESCE(token[1],
      format(IF(${matches("token[2]", HUGE_NUMBER)}, '"%s"', '"\u0000%s"'), token[2]))
    WHEN token[1] IS NOT NULL THEN format('"\u0000k%s%s:', ${length}, substr(token[1], 2))
    END`;
  return `regexp_replace(${json}, ${literal(token)}, token -> ${marked})`;
}

/** Fills in a form that has every path, and takes out what stays empty. Nested calls would be too much code for Java. */
function pickedSql(document: string, paths: PathTree): string {
  const leaves: string[] = [];
  let levels = 0;
  const formOf = (tree: PathTree, above: readonly string[]): string => {
    levels = Math.max(levels, above.length + 1);
    const members = [...tree].sort(([left], [right]) =>
      Buffer.from(sortable(left)).compare(Buffer.from(sortable(right))),
    );
    const forms = members.map(([key, inner]) => {
      const steps = [...above, `[${JSON.stringify(sortable(key)).replace("\\u0000", "\0")}]`];
      if (!inner) leaves.push(`json_extract(${document}, ${literal(`$${steps.join("")}`)})`);
      return `${START}${JSON.stringify(key).replaceAll("%", "%%")}:${inner ? formOf(inner, steps) : "%s"}${END}`;
    });
    return `{${PASSED}${forms.join("")}}`;
  };
  const form = formOf(paths, []);
  // An empty container holds nothing that is deeper than itself.
  const filled = replaced(replaced(withPlainQuotes("json_format(leaf)"), "[]", "0"), "{}", "0");
  const shown = `transform(ARRAY[${leaves}], leaf -> IF(${isWithinSql(TOO_DEEP - 1, filled)}, json_format(leaf), ''))`;
  let json = withValue("shown", shown, `format(${literal(form)}, ${leaves.map((_, at) => `shown[${at + 1}]`)})`);
  for (let level = 0; level < levels; level++) json = rewritten(json, EMPTY_MEMBER, "");
  json = rewritten(rewritten(json, END + START, ","), `[${START}${END}${PASSED}]`, "");
  return rewritten(json, raw`(")\\u0000k[0-9]{${LENGTH_DIGITS}}|"\\u0000([^"]*+)"`, "$1$2");
}

/** As `markedSql` makes it. */
const sortable = (key: string): string => `\0k${String(Buffer.byteLength(key)).padStart(LENGTH_DIGITS, "0")}${key}`;
