import { Refusal } from "../../../errors.ts";
import { noStatement, notASelect, severalStatements } from "../../refusals.ts";
import { isWord, type Token, withDepth } from "../tokens.ts";

const OTHER_STATEMENTS =
  "alter analyze attach begin commit create delete detach drop end explain insert pragma reindex release replace " +
  "rollback savepoint truncate update vacuum";

/**
 * Gives the right words for a statement that the rehearsal would turn away with a confusing error, and refuses the
 * tail that SQLite would silently ignore. Returns how many parameters the statement takes.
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

/**
 * The same for statements that differ only in integers that something is compared with, which name nothing and
 * rehearse alike. Not 0 and 1: the planner treats them as flags. No statement holds the NUL that stands for them.
 */
export function shapeOf(sql: string, tokens: readonly Token[]): string {
  let shape = "";
  let copied = 0;
  for (const [at, { text, start }] of tokens.entries()) {
    if (!/^([2-9]|[1-9]\d{1,14})$/.test(text) || !/^[<>=!]+$/.test(tokens[at - 1]?.text ?? "")) continue;
    shape += `${sql.slice(copied, start)}\0`;
    copied = start + text.length;
  }
  return shape + sql.slice(copied);
}
