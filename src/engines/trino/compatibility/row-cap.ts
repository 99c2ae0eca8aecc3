import { isWord, type Token } from "../../../sql/tokens.ts";
import { tokenize } from "../tokens.ts";

/** Trino sorts no more rows than this for a LIMIT. */
const LARGEST_LIMIT = 2_147_483_647;

/** Has the cluster stop at `most` rows, so that it sends no more. What is left alone, such as WITH TIES, the reader stops. */
export function withRowCap(tokens: readonly Token[], most: number): Token[] {
  const cap = tokenize(`LIMIT ${most}`);
  const capped = (at: number): Token[] => {
    const count = tokens.at(at) as Token;
    const isLarger = isWord(count, "all") || (/^\d+$/.test(count.text) && Number(count.text) > most);
    return isLarger ? tokens.with(at, cap[1] as Token) : [...tokens];
  };
  if (most > LARGEST_LIMIT || (isWord(tokens.at(-2), "with") && isWord(tokens.at(-1), "ties"))) return [...tokens];
  if (isWord(tokens.at(-2), "row", "rows") && isWord(tokens.at(-1), "only")) return capped(-3);
  const hasLimit =
    isWord(tokens.at(-2), "limit") && (tokens.at(-1)?.kind === "number" || isWord(tokens.at(-1), "all", "null"));
  if (hasLimit) return capped(-1);
  // Under a LIMIT, Trino may drop the row of totals that these give for no rows.
  return tokens.some((token) => isWord(token, "rollup", "cube", "sets")) ? [...tokens] : [...tokens, ...cap];
}
