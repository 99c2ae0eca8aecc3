import type { Mask } from "../../../policy/mask.ts";
import { quoteText } from "../dialect.ts";

/**
 * A mask as SQL over the column `raw`. No value makes one fail. Each is wrapped in a CAST, which gives it the same
 * affinity live and in a copy, and keeps the planner from reasoning through it to an index on the raw column.
 */
export function maskSql(mask: Mask, raw: string, pseudonymFunction: string): string {
  const text = (sql: string): string => `CAST(${sql} AS TEXT)`;
  const unlessBlob = (sql: string): string => text(`CASE WHEN typeof(${raw}) NOT IN ('null', 'blob') THEN ${sql} END`);
  switch (mask.kind) {
    case "hide":
      return "NULL";
    case "constant":
      return typeof mask.value === "string" ? quoteText(mask.value) : `(${mask.value})`;
    case "redact":
      return text(`CASE WHEN typeof(${raw}) <> 'null' THEN '***' END`);
    case "pseudonym":
      // As hex, since the driver would alter text that is not valid UTF-8, and end it at a NUL.
      return text(`${pseudonymFunction}(hex(${raw}), typeof(${raw}))`);
    case "keep_first":
      return unlessBlob(`iif(length(${raw}) > ${mask.length}, substr(${raw}, 1, ${mask.length}), '') || '***'`);
    case "keep_last":
      return unlessBlob(`'***' || iif(length(${raw}) > ${mask.length}, substr(${raw}, -${mask.length}), '')`);
    case "email_domain": {
      // Whatever else follows the @, such as a name or a second address, must not come along.
      const hasMore = `rtrim(${raw}) GLOB '*@*[^-.0-9A-Za-z\u00C0-\u1FFF\u3040-\uD7FF]*'`;
      const domain = `rtrim(substr(${raw}, instr(${raw}, '@')))`;
      return text(`CASE WHEN ${raw} GLOB '*@[^ ]*' AND NOT ${hasMore} THEN '***' || ${domain} END`);
    }
    case "date": {
      const day = `substr(${raw}, 1, 10)`;
      const first = { year: `substr(${raw}, 1, 4) || '-01-01'`, month: `substr(${raw}, 1, 7) || '-01'`, day };
      const isDate = `date(${day}) = ${day} AND substr(${raw}, 11, 1) IN ('', ' ', 'T')`;
      return unlessBlob(`CASE WHEN ${isDate} THEN ${first[mask.period]} END`);
    }
    case "bucket":
      return `CAST(${bucketSql(raw, mask.width)} AS NUMERIC)`;
  }
}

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
