import type { MaskSql } from "../../../masks/mask.ts";
import { LONGEST_TEXT } from "../../../masks/table.ts";
import { quoteText } from "../dialect.ts";
import type { MaskFunctions } from "./mask-functions.ts";

interface Raw {
  /** The column's quoted name. */
  readonly raw: string;
  readonly functions: MaskFunctions;
}

const asText = (sql: string): string => `CAST(${sql} AS TEXT)`;
const unlessBlob = (raw: string, sql: string): string =>
  asText(`CASE WHEN typeof(${raw}) NOT IN ('null', 'blob') THEN ${sql} END`);
const fits = (raw: string): string => `octet_length(${raw}) <= ${LONGEST_TEXT}`;

/** True for an object in SQLite's binary JSON, whose type is in the low half of its first byte. */
export const isJsonbObject = (raw: string): string =>
  `typeof(${raw}) = 'blob' AND hex(substr(${raw}, 1, 1)) GLOB '?C' AND json_valid(${raw}, 8)`;

/**
 * Each mask that reads its column is wrapped in a CAST. That gives it the same affinity in place and in a copy, and
 * keeps the planner from using an index on the raw column for it.
 */
export const SQLITE_MASKS: MaskSql<Raw> = {
  hide: () => "NULL",
  constant: (_, value) => (typeof value === "string" ? quoteText(value) : `(${value})`),
  redact: ({ raw }) => asText(`CASE WHEN typeof(${raw}) <> 'null' THEN '***' END`),
  pseudonym: ({ raw, functions }, form) => asText(functions.callSql(form ? "foldedPseudonym" : "pseudonym", raw)),
  keep_first: ({ raw }, n) => unlessBlob(raw, `iif(length(${raw}) > ${n}, substr(${raw}, 1, ${n}), '') || '***'`),
  keep_last: ({ raw }, n) => unlessBlob(raw, `'***' || iif(length(${raw}) > ${n}, substr(${raw}, -${n}), '')`),
  email_domain({ raw }) {
    const hasMore = `rtrim(${raw}) GLOB '*@*[^-.0-9A-Za-z\u00C0-\u1FFF\u3040-\uD7FF]*'`;
    const domain = `rtrim(substr(${raw}, instr(${raw}, '@')))`;
    return asText(`CASE WHEN ${raw} GLOB '*@[^ ]*' AND NOT ${hasMore} THEN '***' || ${domain} END`);
  },
  date({ raw }, period) {
    const day = `substr(${raw}, 1, 10)`;
    const first = { year: `substr(${raw}, 1, 4) || '-01-01'`, month: `substr(${raw}, 1, 7) || '-01'`, day };
    const isDate = `date(${day}) = ${day} AND substr(${raw}, 11, 1) IN ('', ' ', 'T')`;
    return unlessBlob(raw, `CASE WHEN ${isDate} THEN ${first[period]} END`);
  },
  bucket: ({ raw }, width) => `CAST(${bucketSql(raw, width)} AS NUMERIC)`,
  scrub: ({ raw, functions }) => unlessBlob(raw, `CASE WHEN ${fits(raw)} THEN ${functions.callSql("scrub", raw)} END`),
  json_keys({ raw, functions }, paths) {
    const picked = (text: string): string => functions.callSql("jsonKeys", text, paths);
    const byType = `CASE WHEN typeof(${raw}) = 'text' THEN ${picked(raw)} WHEN ${isJsonbObject(raw)} THEN ${picked(`json(${raw})`)} END`;
    return asText(`CASE WHEN ${fits(raw)} THEN ${byType} END`);
  },
};

function bucketSql(raw: string, width: number): string {
  // Comparing with a CAST converts text only if all of it is a number; a CAST alone reads '12 Main St' as 12.
  const number = `CAST(${raw} AS NUMERIC)`;
  const isNumber = `typeof(${raw}) <> 'blob' AND ${number} = +${raw} COLLATE BINARY AND ${number} BETWEEN -9e18 AND 9e18`;
  const whole = `CAST(floor(${number}) AS INTEGER)`;
  // One type for every value, or 30 and 30.0 would tell an integer from a fraction. Rounding keeps 0.3 in bucket 0.3.
  const rounded = Number.isInteger(width)
    ? `${whole} - (${whole} % ${width} + ${width}) % ${width}`
    : `CAST(format('%.15g', floor(round(${number} / ${width}, 9)) * ${width} + 0.0) AS NUMERIC)`;
  return `CASE WHEN ${isNumber} THEN ${rounded} END`;
}
