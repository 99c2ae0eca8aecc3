import { pathTree } from "../../../masks/json-paths.ts";
import { ignoresValue, type Mask, type MaskSql } from "../../../masks/mask.ts";
import { PSEUDONYM_DIGITS } from "../../../masks/pseudonym.ts";
import { isDate, type MaskSettings } from "../../../masks/table.ts";
import { DATES, INTEGERS, type TrinoType, typeSql } from "../types.ts";
import { jsonKeysSql } from "./json-keys-sql.ts";
import { scrubSql } from "./scrub-sql.ts";
import { literal, matches, replaced, rewritten, textOf, withValue } from "./text-sql.ts";

export interface Raw {
  /** The stored value, as SQL. */
  readonly raw: string;
  readonly type: TrinoType;
  /** A subquery that gives the key of `hmac_sha256`. No lambda may hold it. */
  readonly key: string;
}

const DATE = String.raw`\A(?!0000)[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T]|\z)`;
const DOMAIN = String.raw`\A[^@]*+(@[-.0-9A-Za-z\u00C0-\u1FFF\u3040-\uD7FF]++) *+\z`;
/** A cast of a longer number, or of a longer exponent, could take hours. */
const NUMBER = String.raw`\A *+([-+]?(?:[0-9]{1,99}(?:\.[0-9]{0,99})?|\.[0-9]{1,99})(?:[eE][-+]?[0-9]{1,3})?) *+\z`;
const LARGEST_BUCKETED = "9000000000000000000";
/** What a decimal has left for a fraction, beside the digits of any bucket. */
const BUCKET_SCALE = 18;
const CAPITALS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

/** Bytes are NULL to a mask that reads text, as on the other engines. */
const text = ({ raw, type }: Raw): string => textOf(raw, type) ?? "CAST(NULL AS varchar)";

/**
 * Each conversion is a TRY_CAST, or sits inside an IF that has checked the value. The outermost step is always an IF or
 * a function, since the planner carries a column's statistics through a cast and through arithmetic.
 */
export const TRINO_MASKS: MaskSql<Raw> = {
  hide: ({ type }) => `CAST(NULL AS ${typeSql(type)})`,
  constant({ type }, value) {
    // Trino has no literal for a whole number beyond bigint.
    if (typeof value === "number") return `(${Math.abs(value) < 2 ** 63 ? value : value.toExponential()})`;
    return `CAST(${literal(value)} AS ${DATES.includes(type.base) && isDate(value) ? "date" : "varchar"})`;
  },
  redact: ({ raw }) => `IF(${raw} IS NOT NULL, VARCHAR '***')`,
  pseudonym(column, form) {
    const hmac = `hmac_sha256(${pseudonymInput(column, form)}, ${column.key})`;
    return `lower(to_hex(substr(${hmac}, 1, ${PSEUDONYM_DIGITS / 2})))`;
  },
  keep_first: (column, length) =>
    `concat(substr(${text(column)}, 1, IF(length(${text(column)}) > ${length}, ${length}, 0)), '***')`,
  keep_last: (column, length) =>
    `concat('***', substr(${text(column)}, IF(length(${text(column)}) > ${length}, -${length}, 0)))`,
  email_domain: (column) => replaced(`regexp_extract(${text(column)}, ${literal(DOMAIN)}, 1)`, "@", "***@"),
  date(column, period) {
    const { raw, type } = column;
    if (!DATES.includes(type.base)) {
      const day = `TRY_CAST(substr(${text(column)}, 1, 10) AS date)`;
      return `IF(${matches(text(column), DATE)}, CAST(date_trunc('${period}', ${day}) AS varchar))`;
    }
    const day = `CAST(${type.base === "timestamp with time zone" ? `at_timezone(${raw}, 'UTC')` : raw} AS date)`;
    return `IF(${day} BETWEEN DATE '0001-01-01' AND DATE '9999-12-31', date_trunc('${period}', ${day}))`;
  },
  bucket: bucketSql,
  scrub: (column) => scrubSql(text(column)),
  json_keys(column, paths) {
    const picked = jsonKeysSql(text(column), pathTree(paths));
    return column.type.base === "json" ? `json_parse(${picked})` : picked;
  },
};

/** Why Trino cannot honour the mask on a column of that type. */
export function maskFault(mask: Mask, type: TrinoType): string | undefined {
  if (mask.kind === "bucket" && scaleOf(mask.setting) > BUCKET_SCALE)
    return `on Trino, a bucket's width has at most ${BUCKET_SCALE} digits after the point.`;
  const isReadable = type.base === "varbinary" || textOf("value", type) !== undefined;
  if (isReadable || ignoresValue(mask) || mask.kind === "redact") return undefined;
  return `${mask.kind} cannot read the type ${typeSql(type)}, of which Trino makes no text. Use hide, redact or a computed column.`;
}

/** The bytes that a pseudonym is made of. Damaged text goes as it is stored, or different values would share one. */
function pseudonymInput(column: Raw, form: MaskSettings["pseudonym"]): string {
  const { raw, type } = column;
  if (type.base === "varbinary") return form ? foldedBytes(raw) : raw;
  const bytes = `to_utf8(${type.base === "varchar" ? raw : text(column)})`;
  if (!form) return bytes;
  const folded = `to_utf8(translate(trim(BOTH ' ' FROM ${text(column)}), '${CAPITALS}', '${CAPITALS.toLowerCase()}'))`;
  return type.base === "varchar" ? `IF(${raw} = ${text(column)}, ${folded}, ${foldedBytes(bytes)})` : folded;
}

/** In hex, with a dash before each byte. */
function foldedBytes(bytes: string): string {
  const spaced = replaced(rewritten(`to_hex(${bytes})`, "..", "-$0"), "-20", " ");
  const lowered = rewritten(rewritten(`trim(${spaced})`, "-4(?!0)", "6"), "-5(?=[0-9A])", "7");
  return `from_hex(${replaced(replaced(lowered, " ", "20"), "-", "")})`;
}

const stepOf = (width: number): string =>
  width.toLocaleString("en-US", { useGrouping: false, maximumSignificantDigits: 21 });
const scaleOf = (width: number): number => stepOf(width).split(".")[1]?.length ?? 0;

/** One type and scale for every value, so that neither tells how many digits the real one has. */
function bucketSql(column: Raw, width: number): string {
  const { raw, type } = column;
  const scale = scaleOf(width);
  const bucketOf = (number: string, step: string): string => {
    const floor = `${number} - (${number} % ${step} + ${step}) % ${step}`;
    const typed = `CAST(${floor} AS ${scale ? `decimal(${19 + scale}, ${scale})` : "bigint"})`;
    return `IF(${number} BETWEEN -${LARGEST_BUCKETED} AND ${LARGEST_BUCKETED}, ${typed})`;
  };
  if (INTEGERS.includes(type.base) && scale === 0) return bucketOf(`CAST(${raw} AS bigint)`, stepOf(width));
  // A float too goes by way of its text: as a number, 0.7 is a little less than that.
  const isExact = [...INTEGERS, "decimal"].includes(type.base);
  const number = isExact ? raw : `regexp_extract(${text(column)}, ${literal(NUMBER)}, 1)`;
  const decimal = `decimal(38, ${BUCKET_SCALE})`;
  return withValue(
    "number",
    `TRY_CAST(${number} AS ${decimal})`,
    bucketOf("number", `CAST('${stepOf(width)}' AS ${decimal})`),
  );
}
