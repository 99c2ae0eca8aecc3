import { quoteText } from "../tokens.ts";
import { FLOATS, INTEGERS, NUMBERS, type TrinoType } from "../types.ts";

// How masks read a value as text, and match patterns in it. `||` and concat fail on a result of more than 1 MB, so
// text of any length is joined with `format`.

const raw = String.raw;
const CAST_AS_THEY_ARE = [
  ...[...INTEGERS, "decimal", "boolean", "date", "uuid", "ipaddress", "unknown"],
  ...["interval day to second", "interval year to month"],
];
const CONTAINERS = ["array", "map", "row"];
const JSON_KEYS = [...NUMBERS, "boolean", "varchar"];
const JSON_VALUES = [...JSON_KEYS, "date", "timestamp", "json", "unknown"];

/** With escapes for control characters, which a log or a proxy may not pass. */
export function literal(text: string): string {
  if (!/\p{Cc}/u.test(text)) return quoteText(text);
  return `U&${quoteText(text.replace(/[\p{Cc}\\]/gu, (sign) => `\\${sign.charCodeAt(0).toString(16).padStart(4, "0")}`))}`;
}

export const replaced = (sql: string, from: string, to: string): string =>
  `replace(${sql}, ${literal(from)}, ${literal(to)})`;
export const rewritten = (sql: string, pattern: string, to: string): string =>
  `regexp_replace(${sql}, ${literal(pattern)}, ${literal(to)})`;
export const matches = (sql: string, pattern: string): string => `regexp_like(${sql}, ${literal(pattern)})`;

/** Works `sql` out once. `body` is in a lambda, so it may hold no subquery, and `name` hides any column of that name. */
export const withValue = (name: string, sql: string, body: string): string =>
  `element_at(transform(ARRAY[${sql}], ${name} -> ${body}), 1)`;

export const unlessLongerThan = (bytes: number, text: string): string =>
  `IF(length(to_utf8(${text})) <= ${bytes}, ${text})`;

/** The value as PostgreSQL spells it, in valid UTF-8. A container is JSON. Undefined for bytes, and any type without a text. */
export function textOf(value: string, type: TrinoType): string | undefined {
  const { base } = type;
  const cast = `CAST(${value} AS varchar)`;
  if (CAST_AS_THEY_ARE.includes(base)) return cast;
  if (FLOATS.includes(base)) return floatText(value, base);
  if (CONTAINERS.includes(base)) return fitsJson(type) ? wellFormed(`json_format(CAST(${value} AS json))`) : undefined;
  switch (base) {
    case "varchar":
      return wellFormed(value);
    case "char":
      return `trim(TRAILING ' ' FROM ${wellFormed(cast)})`;
    case "json":
      return wellFormed(`json_format(${value})`);
    case "time":
    case "timestamp":
      return withoutLastZeros(cast);
    case "time with time zone":
      return rewritten(withoutLastZeros(cast), raw`:00\z`, "");
    // Equal instants get one text, whatever their zones.
    case "timestamp with time zone":
      return replaced(withoutLastZeros(`CAST(at_timezone(${value}, 'UTC') AS varchar)`), " UTC", "+00");
    default:
      return undefined;
  }
}

/**
 * A file may hold any bytes as text, and on some of them functions fail and patterns never end. `format` reads them as
 * Java does, with U+FFFD for damage. `from_utf8` would let overlong forms pass.
 */
const wellFormed = (text: string): string => `IF(${text} IS NOT NULL, format('%s', ${text}))`;

const withoutLastZeros = (time: string): string => rewritten(time, raw`(?:\.0+|(\.[0-9]*[1-9])0+)(?![0-9])`, "$1");

/** A cast would give 3.0E-1, and only seven digits of a real. */
function floatText(value: string, base: string): string {
  const digits = wellFormed(value);
  const plain = withoutLastZeros(`CAST(CAST(${digits} AS decimal(38, 22)) AS varchar)`);
  const small = rewritten(replaced(digits, ".0E", "E"), raw`E-(?=[0-9]\z)`, "e-0");
  const withExponent = replaced(replaced(small, "E-", "e-"), "E", "e+");
  const isPlain = `${value} = 0 OR abs(${value}) >= ${base} '1e-4' AND abs(${value}) < ${base} '1e15'`;
  return `IF(${isPlain}, ${plain}, ${withExponent})`;
}

function fitsJson({ base, parts }: TrinoType): boolean {
  if (!CONTAINERS.includes(base)) return JSON_VALUES.includes(base);
  return parts.every(({ type }, at) => (base === "map" && at === 0 ? JSON_KEYS.includes(type.base) : fitsJson(type)));
}
