import type { DisclosedColumn, DisclosedTable, Summary } from "../../../disclosure/disclosure.ts";
import type { ErrorAt } from "../../../errors.ts";
import { inputName, type SummaryWriter, summarySql } from "../../../guard/summary-sql.ts";
import { foldCase } from "../tokens.ts";
import { TABLE_FUNCTIONS } from "./allowed-functions.ts";

const SQLITE_SUMMARIES: SummaryWriter = {
  count: "count",
  // As it is, it keeps its affinity and collation. `summarySelect` chooses the row that it is taken from.
  groupValue: (value) => value,
  // SQLite would count '' and 'n/a' as 0. Comparing with a CAST converts text only if all of it is a number.
  number(value) {
    const number = `CAST(${value} AS NUMERIC)`;
    return `CASE WHEN ${number} = +${value} COLLATE BINARY AND ${number} BETWEEN -1e100 AND 1e100 THEN ${number} END`;
  },
  // sum() fails on overflow, and its type tells whether any value is a real. This one's follows from the sum alone.
  sum(number, { affinity }) {
    const total = `total(${number} ORDER BY ${number})`;
    if (affinity !== "INTEGER") return total;
    // A real has 53 bits. Neither half can overflow, and `+` turns to a real where the whole would.
    const exact = `sum(${number} >> 32) * ${2 ** 32} + sum(${number} & ${2 ** 32 - 1})`;
    const whole = `iif(abs(${total}) < ${2 ** 53}, CAST(${total} AS INTEGER), ${exact})`;
    return `iif(${total} = round(${total}) AND abs(${total}) < 9e18, ${whole}, ${total})`;
  },
  avg: (number) => `avg(${number} ORDER BY ${number})`,
};

/** A summary's rows. `rowsWith` gives a SELECT of its input's rows. The columns are called `prefix_0` and so on. */
export function summarySelect(
  summary: Summary,
  prefix: string,
  rowsWith: (nameOf: (column: DisclosedColumn) => string) => string,
): string {
  const nameOf = (column: DisclosedColumn): string => `${prefix}_${inputName(summary, column)}`;
  const { outputs, grouping } = summarySql(summary, nameOf, SQLITE_SUMMARIES);
  // Beside a lone min(), SQLite takes the other columns from the row that has it. Else an index would choose a or A.
  const spellings = summary.by
    .map(({ column }) => nameOf(column))
    .map((name) => `typeof(${name}), hex(${name}), atan2(${name}, -1) > 0`);
  const firstSpelling = `min(concat_ws(' ', '', ${spellings.join() || "''"})) IS NOT NULL`;
  const columns = outputs.map((sql, at) => `${sql} AS ${prefix}_${at}`);
  // The OFFSET keeps SQLite from flattening, so that a computed column is worked out once for each row.
  return `SELECT ${columns} FROM (${rowsWith(nameOf)} LIMIT -1 OFFSET 0) ${grouping} AND ${firstSpelling}`;
}

/** Throws for a summary that cannot work here. */
export function vetSummary({ name, path, summary }: DisclosedTable, errorAt: ErrorAt): void {
  if (!summary) return;
  if (TABLE_FUNCTIONS.includes(foldCase(name)))
    throw errorAt(path, "SQLite has a function of that name. Choose another.");
  for (const { aggregate, column, path } of summary.measures) {
    if (aggregate === "count" || !column || mayHoldNumbers(column)) continue;
    throw errorAt(
      path,
      `${column.name} is ${column.type}, which has no ${aggregate}. Use a computed column that gives a number.`,
    );
  }
}

/** A column without a type, or with one of the owner's own naming, may. */
function mayHoldNumbers({ affinity, family }: DisclosedColumn): boolean {
  return affinity !== "TEXT" && ["number", "flag", "text"].includes(family);
}
