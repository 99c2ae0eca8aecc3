import { Refusal } from "../../../errors.ts";
import { noStatement, notASelect, severalStatements } from "../../../guard/refusals.ts";
import { isWord, type Token, withDepth } from "../../../sql/tokens.ts";

const OTHER_STATEMENTS =
  "alter analyze attach begin commit create delete detach drop end explain insert pragma reindex release replace " +
  "rollback savepoint truncate update vacuum";

/**
 * Gives a clear refusal where the rehearsal would give a confusing error, and refuses a second statement,
 * which SQLite would silently ignore. Returns how many parameters the statement takes.
 */
export function checkShape(tokens: readonly Token[]): number {
  const isSemicolon = (token: Token): boolean => token.text === ";";
  if (tokens.every(isSemicolon)) throw noStatement();
  const end = tokens.findIndex(isSemicolon);
  if (end >= 0 && !tokens.slice(end).every(isSemicolon)) throw severalStatements();
  if (isWord(tokens[0], ...OTHER_STATEMENTS.split(" "))) throw notASelect();
  if (isWord(tokens[0], "with")) {
    const outermost = withDepth(tokens).filter(({ depth }) => depth === 0);
    if (outermost.some((token) => isWord(token, "delete", "update", "into"))) throw notASelect();
  }

  // SQLite reads #name as one too, and on past a parenthesis, where our tokens would differ from its own.
  const named = tokens.find(({ kind, text }) => (kind === "parameter" && !text.startsWith("?")) || text === "#");
  if (named) {
    throw new Refusal("QUERY_FAILED", `The named parameter ${named.text} cannot be bound.`, {
      hint: "Write ? for each parameter, or ?1, ?2 to use one twice.",
    });
  }
  return Math.max(0, ...parameterNumbers(tokens).values());
}

/** From 1. A bare `?` follows the highest so far. */
export function parameterNumbers(tokens: readonly Token[]): Map<Token, number> {
  const numbers = new Map<Token, number>();
  let highest = 0;
  for (const token of tokens.filter(({ kind }) => kind === "parameter")) {
    const number = token.text === "?" ? highest + 1 : Number(token.text.slice(1));
    numbers.set(token, number);
    highest = Math.max(highest, number);
  }
  return numbers;
}
