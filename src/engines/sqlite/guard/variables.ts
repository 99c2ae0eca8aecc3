import type { DisclosedTable } from "../../../disclosure/disclosure.ts";
import { Refusal } from "../../../errors.ts";
import type { Scope } from "../../../guard/query.ts";
import { type Token, unquote } from "../../../sql/tokens.ts";
import type { BoundValue } from "../file/driver.ts";
import { foldCase } from "../tokens.ts";
import { Comparisons, type Span } from "./comparisons.ts";
import type { Source } from "./source.ts";

// A variable arrives as text, and SQLite ranks all text above all numbers. So one that spells a number is compared as
// a number with numbers and as text with text. Where the SQL does not show which is meant, every reading must agree.

export type Variables = Scope["variables"];

/** A parameter that is bound as text, but may be meant as a number. */
interface Doubt {
  readonly name: string;
  readonly index: number;
  readonly number: bigint | number;
}

/** Each doubt doubles the number of readings to try. */
const MOST_DOUBTS = 6;
const NUMBER = /^\s*[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?\s*$/i;
/** Other spellings, such as 007 or 12e4, are codes unless they are ranked against a number. */
const PLAIN_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;

/** Binds each `:name`. `typedColumns` are bare, case-folded names that surely mean a column with an affinity. */
export function bindVariables(
  sql: string,
  variables: Variables,
  typedColumns: ReadonlySet<string> = new Set(),
): { sql: string; values: BoundValue[]; doubts: Doubt[] } {
  const comparisons = new Comparisons(sql);
  const { tokens } = comparisons;
  const values: BoundValue[] = [];
  const doubts: Doubt[] = [];
  const bind = (value: BoundValue): string => `?${values.push(value)}`;
  const written = tokens.map(({ text }) => text);
  // Repeats an operand inside typeof(). Its own variables are bound simply, since they hardly affect its type.
  const repeated = ([first, last]: Span): string =>
    tokens
      .slice(first, last + 1)
      .map(({ kind, text }) => {
        const value = variables[text.slice(1)] as string;
        return kind === "parameter" ? bind(PLAIN_NUMBER.test(value) ? numberIn(value) : value) : text;
      })
      .join(" ");

  const isTyped = ([first, last]: Span): boolean => {
    const token = tokens[first] as Token;
    return first === last && token.kind !== "string" && typedColumns.has(foldCase(unquote(token)));
  };

  // From the right, so that a set is bound before it is repeated.
  for (const [at, token] of [...tokens.entries()].reverse()) {
    if (token.kind !== "parameter") continue;
    const name = token.text.slice(1);
    const text = variables[name] as string;
    const use = comparisons.useAt(at);
    const asText = bind(text);
    if (use.kind === "text" || !(use.kind === "order" ? NUMBER : PLAIN_NUMBER).test(text)) {
      written[at] = asText;
      continue;
    }
    const number = numberIn(text);
    const inDoubt = (parameter: string): string => {
      doubts.push({ name, index: values.length - 1, number });
      return parameter;
    };
    // 1.10 and 1.1 are one number, but may name two tenants.
    const isExact = String(number) === text;
    if (use.kind === "unknown" || (use.kind === "member" && !isExact)) written[at] = inDoubt(asText);
    else if (use.kind === "member") {
      const inSet = written.slice(at + 1, use.set[1] + 1).join(" ");
      const joiner = /^not/i.test(inSet) ? "AND" : "OR";
      written[at] = `(${asText} ${inSet} ${joiner} ${bind(number)}`;
      written[use.set[1]] += ")";
    } else if (isExact && use.kind === "listed") written[at] = `${asText}, ${bind(number)}`;
    // Such a column converts the text itself. An index gives the rows for one value in their stored order, and for two not.
    else if (isExact && (use.kind === "equals" || use.kind === "is equalled") && isTyped(use.others[0]))
      written[at] = asText;
    // In the next two cases, IN lets SQLite still use an index.
    else if (isExact && use.kind === "equals") {
      written[at - 1] = "IN";
      written[at] = `(${asText}, ${bind(number)})`;
    } else if (isExact && use.kind === "is equalled" && written[at + 1] !== "IN") {
      written[at] = written[at + 1] = "";
      written[use.others[0][1]] += ` IN (${asText}, ${bind(number)})`;
    } else {
      const asNumber = isExact || use.kind === "order" ? bind(number) : inDoubt(bind(text));
      written[at] =
        `iif(typeof(coalesce(${use.others.map(repeated)}, NULL)) IN ('integer', 'real'), ${asNumber}, ${asText})`;
    }
  }
  return { sql: written.join(" "), values, doubts };
}

/** Refuses if the rows of `table` that pass `filter` depend on whether a variable is text or a number. */
export function refuseGuessing(source: Source, table: DisclosedTable, filter: string, variables: Variables): void {
  const probe = `SELECT 1 FROM ${source.relationSql(table.name)} WHERE iif(${filter}, 1, 0) <> iif(${filter}, 1, 0) LIMIT 1`;
  const { sql, values, doubts } = bindVariables(probe, variables);
  // One side stays text, and the other takes each other reading in turn.
  const varied = doubts.slice(doubts.length / 2);
  for (let reading = 1; reading < 2 ** varied.length; reading++) {
    const read = [...values];
    for (const [bit, { index, number }] of varied.entries()) if (reading & (1 << bit)) read[index] = number;
    if (varied.length <= MOST_DOUBTS && !source.database.prepare(sql).get(...read)) continue;
    const casts = new Set(varied.map(({ name }) => `CAST(:${name} AS TEXT) or CAST(:${name} AS NUMERIC)`));
    throw new Refusal("QUERY_REJECTED", `The row filter of ${table.sqlName} is ambiguous for this caller.`, {
      hint: "Use other tables. The owner will find what to change in the server's log.",
      forOwner: `The filter of ${table.sqlName} does not say whether a variable is text or a number. Write ${[...casts].join(", and ")}.`,
    });
  }
}

function numberIn(text: string): bigint | number {
  const integer = /^\s*[+-]?\d+\s*$/.test(text) ? BigInt(text) : undefined;
  return integer !== undefined && BigInt.asIntN(64, integer) === integer ? integer : Number(text);
}
