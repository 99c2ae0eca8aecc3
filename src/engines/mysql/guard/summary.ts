import type { DisclosedColumn, DisclosedTable, Summary } from "../../../disclosure/disclosure.ts";
import { inputName, type SummaryWriter, summarySql } from "../../../guard/summary-sql.ts";
import { type SummaryFault, typeFault } from "../../server/summary-types.ts";
import { BYTES, type ColumnType, DATES, FLOATS, TEXTS } from "../schema/relation.ts";
import { quoteName } from "../tokens.ts";
import { asText, bytesOf, fromBytes, NUMBERS } from "./text-sql.ts";

type TypeOf = (column: DisclosedColumn) => ColumnType;

const WORDS = [...TEXTS, "enum", "set"];
const COMPARABLE = [...NUMBERS, ...DATES, ...WORDS, ...BYTES, "time", "uuid", "inet4", "inet6"];
/** A sum of a trillion such values is still within a DECIMAL's 65 digits. Past those, it is cut without an error. */
const MOST_DIGITS = 53;
/** Each takes the floats from 1e-13 to 1e26 times that power of ten, all of whose digits a DECIMAL(65, 30) holds. */
const MAGNITUDES = [-39, 0, 39, 78];

/** Why the summary cannot work. */
export function summaryFault(summary: Summary, typeOf: TypeOf): SummaryFault | undefined {
  return typeFault(summary, (column, use) => {
    const { base } = typeOf(column);
    return (use === "sum" ? NUMBERS : COMPARABLE).includes(base) ? undefined : base;
  });
}

/** The summary's rows. `input` is a SELECT of the raw columns, each under its `inputName`. */
export function summarySelect(table: DisclosedTable, input: string, typeOf: TypeOf): string {
  const summary = table.summary as Summary;
  const compared = new Set([...summary.by, ...summary.person].map(({ column }) => inputName(summary, column)));
  const prepared = new Map<string, string>();
  const nameOf = (column: DisclosedColumn): string => {
    const name = inputName(summary, column);
    prepared.set(name, keyOf(`input.${name}`, typeOf(column), compared.has(name)));
    return `input.${name}`;
  };
  const spellingOf = (column: DisclosedColumn): string => {
    const name = inputName(summary, column);
    prepared.set(`${name}_spelling`, `input.${name}`);
    return `input.${name}_spelling`;
  };
  const { outputs, grouping } = summarySql(summary, nameOf, writerFor(typeOf, spellingOf));
  const named = table.columns.map(({ name }, at) => `${outputs[at]} AS ${quoteName(name)}`);
  const columns = [...prepared].map(([name, sql]) => `${sql} AS ${name}`);
  // The LIMIT has the rows stored. That rounds a computed decimal to one scale, and keeps long values out of the sort.
  const rows = `SELECT ${columns} FROM (${input}) AS input LIMIT 18446744073709551615`;
  return `SELECT ${named} FROM (${rows}) AS input ${grouping}`;
}

/**
 * What stands for a value where it is grouped, counted or added. A sort reads only the first `max_sort_length` bytes,
 * and would take different long texts for one group, shown as one person's.
 */
function keyOf(value: string, { base, collation }: ColumnType, isCompared: boolean): string {
  // It makes 0 of -0, and a number of bits.
  if (NUMBERS.includes(base)) return FLOATS.includes(base) || base === "bit" ? `${value} + 0` : value;
  if (!isCompared) return `IF(${value} <=> NULL, NULL, 1)`;
  if (BYTES.includes(base)) return `UNHEX(SHA2(${value}, 256))`;
  // Stored as dates, all impossible ones would become the zero date, and so one group.
  if (!WORDS.includes(base)) return DATES.includes(base) ? bytesOf(value) : value;
  // These give one weight to characters that they do not take for equal.
  if (/^(big5|gb18030)_chinese/.test(collation ?? "")) return `UNHEX(SHA2(UPPER(RTRIM(${value})), 256))`;
  // Some collations ignore spaces at the end, and whatever weighs the same as a space.
  const empty = `LEFT(${value}, 0)`;
  const trimmed = `TRIM(TRAILING WEIGHT_STRING(CONCAT(${empty}, ' ')) FROM WEIGHT_STRING(RTRIM(${value})))`;
  const weights = `IF(${empty} = ' ', ${trimmed}, WEIGHT_STRING(${value}))`;
  // A text whose weights exceed max_allowed_packet goes by its bytes.
  return `UNHEX(COALESCE(SHA2(${weights}, 256), SHA2(${value}, 256)))`;
}

function writerFor(typeOf: TypeOf, spellingOf: (column: DisclosedColumn) => string): SummaryWriter {
  const isFloat = (column: DisclosedColumn): boolean => FLOATS.includes(typeOf(column).base);
  return {
    count: "COUNT",
    groupValue(value, column) {
      const type = typeOf(column);
      if (type.base === "float") return `CAST(${value} AS FLOAT)`;
      if ([...BYTES, ...DATES].includes(type.base)) return `MIN(${spellingOf(column)})`;
      if (!WORDS.includes(type.base)) return value;
      // Of a and A, the first by its bytes. As text, an ENUM tells nothing of its other labels.
      return asText(`MIN(${bytesOf(fromBytes(spellingOf(column)))})`, type);
    },
    number(value, column) {
      if (isFloat(column)) return `IF(ABS(${value}) <= 1e100, ${value}, NULL)`;
      return typeOf(column).base === "decimal" ? `IF(LENGTH(ABS(${value})) <= ${MOST_DIGITS}, ${value}, NULL)` : value;
    },
    sum: (number, column) => (isFloat(column) ? sumOfFloats(number) : `SUM(${number})`),
    avg: (number, column) => (isFloat(column) ? `${sumOfFloats(number)} / COUNT(${number})` : `AVG(${number})`),
  };
}

/** The order of floats decides their sum's last digits, and SUM takes no ORDER BY. So they are added as decimals. */
function sumOfFloats(number: string): string {
  const sums = MAGNITUDES.map((power, at) => {
    const isWithin = `ABS(${number}) >= ${at === 0 ? 0 : `1e${power - 13}`} AND ABS(${number}) < 1e${power + 26}`;
    return `SUM(IF(${isWithin}, CAST(${number} / 1e${power} AS DECIMAL(65, 30)), 0)) * 1e${power}`;
  });
  return `(${sums.join(" + ")})`;
}
