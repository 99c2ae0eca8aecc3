import type { DisclosedTable } from "../../disclosure/disclosure.ts";
import type { Dialect } from "../../sql/dialect.ts";
import { isWord, withDepth } from "../../sql/tokens.ts";
import { variablesIn } from "../../sql/variables.ts";

/**
 * A condition that every row meets which some caller of the role can read. Any value of a variable may be given to
 * someone, so a part of a filter that has one is left out. Undefined for all rows.
 */
export function readableRows({ filters }: DisclosedTable, dialect: Dialect): string | undefined {
  const fixed = filters
    .flatMap((filter) => (filter.kind === "all" ? [] : conjunctsOf(filter.sql, dialect)))
    .filter((sql) => variablesIn(sql, dialect).length === 0);
  return [...new Set(fixed)].map((sql) => `(${sql}\n)`).join(" AND ") || undefined;
}

/** The whole condition, unless each AND outside parentheses is sure to join two conditions that must both hold. */
function conjunctsOf(sql: string, { tokenize }: Dialect): string[] {
  const outer = withDepth(tokenize(sql)).filter(({ depth }) => depth === 0);
  const isInDoubt = outer.some(
    (token) => isWord(token, "or", "xor", "between", "case", "select", "values") || ["[", "||"].includes(token.text),
  );
  const joints = isInDoubt ? [] : outer.filter((token, at) => isWord(token, "and") && outer[at - 1]?.text !== ".");
  const starts = [0, ...joints.map(({ start, text }) => start + text.length)];
  return starts.map((start, at) => sql.slice(start, joints[at]?.start).trim());
}
