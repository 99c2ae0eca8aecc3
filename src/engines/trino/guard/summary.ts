import type { DisclosedColumn, DisclosedTable, Summary } from "../../../disclosure/disclosure.ts";
import { inputName, type SummaryWriter, summarySql } from "../../../guard/summary-sql.ts";
import { type SummaryFault, typeFault } from "../../server/summary-types.ts";
import { quoteName } from "../tokens.ts";
import { DATES, FLOATS, NUMBERS, TEXTS, type TrinoType } from "../types.ts";
import { withValue } from "./text-sql.ts";

type TypeOf = (column: DisclosedColumn) => TrinoType;

const SUMMABLE = [...NUMBERS, "boolean"];
const COMPARABLE = [...SUMMABLE, ...TEXTS, ...DATES, "varbinary", "time", "uuid", "ipaddress"];
/** A sum of a hundred billion values with so many digits is still within a decimal's 38. */
const MOST_DIGITS = 27;
/** Each takes the floats from 1e-3 to 1e7 times that power of ten, whose 17 digits all lie within `MOST_DIGITS`. */
const MAGNITUDES = Array.from({ length: 15 }, (_, at) => 10 * at - 40);

/** Why the summary cannot work. */
export function summaryFault(summary: Summary, typeOf: TypeOf): SummaryFault | undefined {
  return typeFault(summary, (column, use) => {
    const { base } = typeOf(column);
    return (use === "sum" ? SUMMABLE : COMPARABLE).includes(base) ? undefined : base;
  });
}

/** The summary's rows, in no order. `input` is a SELECT of the raw columns, each under its `inputName`. */
export function summarySelect(table: DisclosedTable, input: string, typeOf: TypeOf): string {
  const summary = table.summary as Summary;
  const prepared = new Map<string, string>();
  const nameOf = (column: DisclosedColumn): string => {
    const name = inputName(summary, column);
    prepared.set(name, inOneForm(name, typeOf(column)));
    return name;
  };
  const { outputs, grouping } = summarySql(summary, nameOf, writerFor(typeOf));
  const named = table.columns.map(({ name }, at) => `${outputs[at]} AS ${quoteName(name)}`);
  const columns = [...prepared].map(([name, sql]) => `${sql} AS ${name}`);
  return `SELECT ${named} FROM (SELECT ${columns} FROM (${input})) ${grouping}`;
}

/** Of equal values, such as -0 and 0, a group would show whichever came first. */
function inOneForm(value: string, { base }: TrinoType): string {
  if (FLOATS.includes(base)) return `IF(${value} = 0, 0, ${value})`;
  return base === "timestamp with time zone" ? `at_timezone(${value}, 'UTC')` : value;
}

function writerFor(typeOf: TypeOf): SummaryWriter {
  const sum = (number: string, column: DisclosedColumn): string => {
    const { base, sizes } = typeOf(column);
    const [digits = 0, scale = 0] = sizes;
    if (FLOATS.includes(base)) return sumOfFloats(number);
    if (base !== "decimal") return `sum(CAST(${number} AS decimal(19, 0)))`;
    return digits > MOST_DIGITS ? sumOfLongDecimals(number, scale) : `sum(${number})`;
  };
  return {
    count: "count",
    groupValue: (value) => value,
    // The bound leaves out NaN too.
    number: (value, column) =>
      FLOATS.includes(typeOf(column).base) ? `IF(abs(${value}) <= 1e100, CAST(${value} AS double))` : value,
    sum,
    // Trino's own would round a decimal to its scale, and add integers as floats.
    avg: (number, column) => `CAST(${sum(number, column)} AS double) / count(${number})`,
  };
}

/** The first and the last 19 digits are added apart, so that no sum overflows. NULL if the total has more than 38. */
function sumOfLongDecimals(number: string, scale: number): string {
  const digits = `CAST(replace(CAST(${number} AS varchar), '.', '') AS decimal(38, 0))`;
  const [half, unit] = [`DECIMAL '1${"0".repeat(19)}'`, `CAST('1e-${scale}' AS decimal(38, ${scale}))`];
  const low = `${digits} % ${half}`;
  const sums = `ROW(sum((${digits} - ${low}) / ${half}), sum(${low}))`;
  return withValue("sums", sums, `TRY((sums[1] * ${half} + sums[2]) * ${unit})`);
}

/** The order of floats decides their sum's last digits, and Trino drops a sum's ORDER BY. So they are added as decimals. */
function sumOfFloats(number: string): string {
  const sums = MAGNITUDES.map((power, at) => {
    const isWithin = `abs(${number}) >= ${at === 0 ? 0 : `1e${power - 3}`} AND abs(${number}) < 1e${power + 7}`;
    // A division rounds, so the decimal's scale does as much of the work as it can.
    const scale = Math.min(Math.max(20 - power, 0), 30);
    const factor = `1e${power - 20 + scale}`;
    const sum = `sum(IF(${isWithin}, CAST(${number} / ${factor} AS decimal(38, ${scale}))))`;
    return `COALESCE(CAST(${sum} AS double), 0) * ${factor}`;
  });
  return `(${sums.join(" + ")})`;
}
