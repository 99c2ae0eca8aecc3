import { pathTree } from "../../../masks/json-paths.ts";
import type { MaskSql } from "../../../masks/mask.ts";
import { PSEUDONYM_DIGITS } from "../../../masks/pseudonym.ts";
import { isDate, LONGEST_TEXT, type MaskSettings, type Period } from "../../../masks/table.ts";
import { quoteName, quoteText } from "../names.ts";
import { type ColumnType, DATES, FLOATS, INTEGERS, scalarOf } from "../schema/types.ts";
import { ALLOWED_TYPES } from "./allowed-names.ts";
import { pickedFromTextSql, pickedSql } from "./json-keys-sql.ts";
import { scrubSql } from "./scrub-sql.ts";

export interface Raw {
  /** The column, as SQL. */
  readonly raw: string;
  readonly type: ColumnType;
  /** The server's name for the database's encoding. */
  readonly encoding: string;
  /** Gives the parameters that hold `hmacPads`. */
  pads(): readonly string[];
}

/** In the C collation, since patterns fail in some others. `asText` keeps the result from passing that on. */
const textOf = ({ raw, type }: Raw): string =>
  scalarOf(type) === "bytea" ? "NULL::text" : `(${raw}::text COLLATE "C")`;
const unlessTooLong = (text: string): string =>
  `CASE WHEN pg_catalog.octet_length(${text}) <= ${LONGEST_TEXT} THEN ${text} END`;
const asText = (sql: string): string => `(${sql}) COLLATE "default"`;

/** `length` characters from one end, or none if that would be all of them. */
const endOf = (side: "left" | "right", column: Raw, length: number): string =>
  `${side}(${textOf(column)}, CASE WHEN length(${textOf(column)}) > ${length} THEN ${length} ELSE 0 END)`;

/**
 * Each conversion sits inside a CASE that has checked the value, so only a pseudonym of a code that Unicode lacks can
 * fail. A function is written with its schema where a user-defined overload could fit better.
 */
export const POSTGRES_MASKS: MaskSql<Raw> = {
  // Never a user-defined type: a domain may forbid NULL, and an enum's errors would spell out its labels.
  hide: ({ type }) =>
    `NULL::${ALLOWED_TYPES.has(type.base) ? quoteName(type.base) : "text"}${type.isArray ? "[]" : ""}`,
  constant({ type }, value) {
    if (typeof value === "number") return `(${value})`;
    return `${quoteText(value)}::${DATES.includes(scalarOf(type)) && isDate(value) ? "date" : "text"}`;
  },
  redact: ({ raw }) => `CASE WHEN pg_catalog.num_nonnulls(${raw}) = 1 THEN '***' END`,
  pseudonym(column, form) {
    const [inner, outer] = column.pads();
    const bytes = pseudonymInput(column, form);
    return `left(encode(sha256(${outer}::bytea || sha256(${inner}::bytea || ${bytes})), 'hex'), ${PSEUDONYM_DIGITS})`;
  },
  keep_first: (column, length) => asText(`${endOf("left", column, length)} || '***'`),
  keep_last: (column, length) => asText(`'***' || ${endOf("right", column, length)}`),
  email_domain(column) {
    const isAddress = String.raw`${textOf(column)} ~ '^[^@]*@[-.0-9A-Za-z\u00C0-\u1FFF\u3040-\uD7FF]+ *$'`;
    return asText(`CASE WHEN ${isAddress} THEN '***@' || rtrim(split_part(${textOf(column)}, '@', 2)) END`);
  },
  date(column, period) {
    const { raw, type } = column;
    if (!DATES.includes(scalarOf(type))) return asText(dateOfText(textOf(column), period));
    const first = `date_trunc('${period}', ${raw}::timestamp)::date`;
    return `CASE WHEN ${raw} >= '0001-01-01' AND ${raw} < '10000-01-01' THEN ${first} END`;
  },
  bucket: (column, width) => bucketSql(column.raw, textOf(column), scalarOf(column.type), width),
  scrub: (column) => asText(scrubSql(unlessTooLong(textOf(column)), column.encoding)),
  json_keys(column, paths) {
    const base = scalarOf(column.type);
    if (base === "jsonb") return pickedSql(`${column.raw}::jsonb`, pathTree(paths));
    const picked = pickedFromTextSql(unlessTooLong(textOf(column)), pathTree(paths), column.encoding);
    // The schema says json, so the caller will use the functions of that type. Of a domain it says jsonb.
    return base === "json" && !column.type.isDomain ? `${picked}::json` : picked;
  },
};

/** The bytes that a pseudonym is made of. */
export function pseudonymInput({ raw, type, encoding }: Raw, form: MaskSettings["pseudonym"]): string {
  // In the C collation, `lower` changes only A to Z.
  const fold = (text: string): string => `pg_catalog.lower(pg_catalog.btrim(${text}) COLLATE "C")`;
  // SQL_ASCII gives the same bytes either way, and fails only if it is asked whether they are UTF-8.
  const target = encoding === "SQL_ASCII" ? encoding : "UTF8";
  if (scalarOf(type) !== "bytea")
    return `pg_catalog.convert_to(${form ? fold(`${raw}::text`) : `${raw}::text`}, '${target}')`;
  return form ? `pg_catalog.decode(${fold(`pg_catalog.encode(${raw}, 'escape')`)}, 'escape')` : raw;
}

function dateOfText(text: string, period: Period): string {
  const looksLikeDate = `${text} ~ '^(?!0000)[0-9]{4}-(0[1-9]|1[0-2])-[0-3][0-9]($|[ T])'`;
  const day = `substr(${text}, 9, 2)::int`;
  const isInMonth = `date_part('day', (left(${text}, 8) || '01')::date + (${day} - 1)) = ${day}`;
  const first = { year: `left(${text}, 4) || '-01-01'`, month: `left(${text}, 7) || '-01'`, day: `left(${text}, 10)` };
  return `CASE WHEN ${looksLikeDate} THEN CASE WHEN ${isInMonth} THEN ${first[period]} END END`;
}

function bucketSql(raw: string, text: string, base: string, width: number): string {
  const floorOf = (number: string): string => `${number} - (${number} % ${width} + ${width}) % ${width}`;
  // NaN counts as larger than any number, so this leaves it out too.
  const ifInRange = (number: string, sql: string): string =>
    `CASE WHEN ${number} BETWEEN -9000000000000000000 AND 9000000000000000000 THEN ${sql} END`;
  if (INTEGERS.includes(base) && Number.isInteger(width)) return ifInRange(raw, floorOf(`${raw}::int8`));

  // One scale for every value, or 30.0 and 30.000 would tell how many digits the real one has.
  const bucketOf = (number: string): string => `round(${floorOf(number)}, scale(${width}::numeric))`;
  if ([...INTEGERS, "numeric", "money"].includes(base))
    return ifInRange(`${raw}::numeric`, bucketOf(`${raw}::numeric`));
  // By way of text, which has all of a float's digits; a direct cast rounds it, perhaps into the next bucket.
  if (FLOATS.includes(base)) return ifInRange(raw, bucketOf(`${text}::numeric`));
  const isNumber = `${text} ~ '^ *[-+]?([0-9]{1,99}([.][0-9]{0,99})?|[.][0-9]{1,99})([eE][-+]?[0-9]{1,3})? *$'`;
  return `CASE WHEN ${isNumber} THEN ${ifInRange(`${text}::numeric`, bucketOf(`${text}::numeric`))} END`;
}
