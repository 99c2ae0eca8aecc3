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

  let count = 0;
  for (const { kind, text } of tokens) {
    if (kind !== "parameter") continue;
    if (!text.startsWith("?")) {
      throw new Refusal("QUERY_FAILED", `The named parameter ${text} cannot be bound.`, {
        hint: "Write ? for each parameter, or ?1, ?2 to use one twice.",
      });
    }
    count = text === "?" ? count + 1 : Math.max(count, Number(text.slice(1)));
  }
  return count;
}
