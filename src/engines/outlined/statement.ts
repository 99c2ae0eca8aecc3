import { Refusal } from "../../errors.ts";
import type { Parameter } from "../../guard/query.ts";
import { noStatement, severalStatements } from "../../guard/refusals.ts";
import type { Token } from "../../sql/tokens.ts";

// This folder is for the engines whose parser we lack, and which get the caller's tokens written again.

type QuoteText = (text: string) => string;

/** With each parameter written wherever it is used. */
const LONGEST_WITH_PARAMETERS = 16_000_000;

export interface CheckedTokens {
  /** With a literal in the place of each parameter. */
  readonly tokens: readonly Token[];
  readonly parameterCount: number;
}

export function oneStatement(tokens: readonly Token[]): Token[] {
  const isPart = ({ text }: Token): boolean => text !== ";";
  if (!tokens.some(isPart)) throw noStatement();
  const statement = tokens.slice(tokens.findIndex(isPart), tokens.findLastIndex(isPart) + 1);
  if (!statement.every(isPart)) throw severalStatements();
  return statement;
}

/** As literals, they pass the same checks as the rest, and mean what they would mean if they were typed. */
export function withParameters(
  tokens: readonly Token[],
  parameters: readonly Parameter[],
  quoteText: QuoteText,
): CheckedTokens {
  const literals = parameters.map((value) => literalOf(value, quoteText));
  let [parameterCount, length] = [0, 0];
  const filled = tokens.map((token) => {
    if (token.kind !== "parameter" || !token.text.startsWith("?")) return token;
    const number = Number(token.text.slice(1)) || parameterCount + 1;
    parameterCount = Math.max(parameterCount, number);
    const literal = literals[number - 1] ?? literalOf(null, quoteText);
    length += literal.text.length;
    return { ...literal, start: token.start, end: token.start + token.text.length };
  });
  if (length <= LONGEST_WITH_PARAMETERS) return { tokens: filled, parameterCount };
  throw new Refusal("RESOURCE_LIMIT", "The parameters come to more than 16 million characters.", {
    hint: "Pass shorter values, or use each once.",
  });
}

function literalOf(value: Parameter, quoteText: QuoteText): Pick<Token, "kind" | "text"> {
  if (typeof value === "string") return { kind: "string", text: quoteText(value) };
  return typeof value === "number" ? { kind: "number", text: String(value) } : { kind: "word", text: String(value) };
}

export function refused(subject: string, hint: string): Refusal {
  return new Refusal("QUERY_REJECTED", `${subject} not allowed.`, { hint });
}
