import { type DisclosedColumn, isPublic } from "../../../disclosure/disclosure.ts";
import type { Relation } from "../schema/relation.ts";
import { quoteName, quoteText } from "../tokens.ts";
import { DATES, INTEGERS } from "../types.ts";
import { literalOf } from "./literals.ts";

// The only part of a caller's query that goes inside a barrier, so that Trino can skip partitions and files. It is
// written here from checked parts, and no stored value can make it fail.

export type Lookup =
  { readonly kind: "and" | "or"; readonly parts: readonly Lookup[] } | (Comparison & { readonly isNegated: boolean });

export interface Comparison {
  readonly kind: "comparison";
  readonly column: DisclosedColumn;
  /** What is made of the column first, the innermost first. */
  readonly steps: readonly Step[];
  /** One of `OPERATORS`. */
  readonly operator: string;
  readonly values: readonly string[];
}

export interface Step {
  /** A function, or the type of a cast. */
  readonly name: string;
  readonly numbers: readonly number[];
}

const DATE_PARTS = ["year", "quarter", "month", "week", "day", "day_of_week"];
const OPERATORS = ["=", "<>", "<", "<=", ">", ">=", "in", "is null", "starts with"];

/** True of every row that the look-up is true of. Undefined if that takes all rows. `columns` are the stored ones. */
export function lookupSql(lookup: Lookup, columns: Relation["columns"]): string | undefined {
  if (lookup.kind === "comparison") {
    const sql = comparisonSql(lookup, columns);
    return sql && (lookup.isNegated ? `NOT (${sql})` : sql);
  }
  const parts = lookup.parts.flatMap((part) => lookupSql(part, columns) ?? []);
  const isOpen = parts.length === 0 || (lookup.kind === "or" && parts.length < lookup.parts.length);
  return isOpen ? undefined : `(${parts.join(` ${lookup.kind} `)})`;
}

function comparisonSql(
  { column, steps, operator, values }: Comparison,
  columns: Relation["columns"],
): string | undefined {
  const stored = isPublic(column) ? columns.get(column.name) : undefined;
  if (!stored || !OPERATORS.includes(operator) || (steps.length > 0 && !stored.isPartitionKey)) return undefined;
  const operand = steps.reduce(withStep, { sql: quoteName(column.name), base: stored.type.base });
  if (!operand) return undefined;
  // Where a cast fails, it gives NULL here.
  if (operator === "is null") return steps.length === 0 ? `${operand.sql} IS NULL` : undefined;
  if (operator === "starts with") {
    const [start = "%"] = values;
    return operand.base === "varchar" && !/[%_]/.test(start)
      ? `${operand.sql} LIKE ${quoteText(`${start}%`)}`
      : undefined;
  }
  // A constant with more digits than the column would make Trino convert the column, which can overflow.
  const { sizes } = stored.type;
  const literals = values.flatMap((value) =>
    operand.base !== "decimal" || fitsDecimal(value, sizes) ? (literalOf(value, operand) ?? []) : [],
  );
  if (literals.length === 0 || literals.length < values.length) return undefined;
  return `${operand.sql} ${operator} (${operator === "in" ? literals : literals[0]})`;
}

type Operand = { readonly sql: string; readonly base: string } | undefined;

function withStep(operand: Operand, { name, numbers }: Step): Operand {
  if (!operand) return undefined;
  const { sql, base } = operand;
  if (DATES.includes(base) && DATE_PARTS.includes(name)) return { sql: `${name}(${sql})`, base: "bigint" };
  if (base !== "varchar") return undefined;
  if (name === "date" || INTEGERS.includes(name)) return { sql: `TRY_CAST(${sql} AS ${name})`, base: name };
  const isSmall = numbers.every((number) => Number.isInteger(number) && Math.abs(number) < 1000);
  const isSubstring = /^substr(ing)?$/.test(name) && isSmall && [1, 2].includes(numbers.length);
  return isSubstring ? { sql: `substr(${sql}, ${numbers})`, base } : undefined;
}

function fitsDecimal(text: string, [precision = 0, scale = 0]: readonly number[]): boolean {
  const [whole = "", fraction = ""] = text.replace(/^-?0*/, "").split(".");
  return whole.length <= precision - scale && fraction.length <= scale;
}
