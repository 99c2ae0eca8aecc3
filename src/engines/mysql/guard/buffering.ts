import { isWord, type Token, withDepth } from "../../../sql/tokens.ts";

// A mask that is merged into the caller's query is worked out late, so the buffers of a join or a sort hold the raw value.
// Where one fills up shows in the order of rows, and tells exactly how long that value is.

const MAY_BUFFER =
  `distinct distinctrow except fetch group group_concat intersect join json_arrayagg json_objectagg json_table over
  row rows straight_join table union values with`.split(/\s+/);

/** `sort`: there is only the outermost ORDER BY, which ends with the token at `last`. Without ties it shows nothing. */
type Buffering = { readonly kind: "none" | "any" } | { readonly kind: "sort"; readonly last: number };

/** It goes by words alone, so a column that is called like one of them counts too. */
export function bufferingOf(tokens: readonly Token[], mentionsOfTables: number): Buffering {
  const placed = withDepth(tokens);
  const find = (...words: string[]): number[] => placed.flatMap((token, at) => (isWord(token, ...words) ? at : []));
  const [orders, limits] = [find("order"), find("limit")];
  const isOneScan = mentionsOfTables === 1 && String(find("select")) === "0" && find(...MAY_BUFFER).length === 0;
  if (!isOneScan || orders.length > 1 || limits.length > 1) return { kind: "any" };
  const [order, limit = tokens.length] = [orders[0], limits[0]];
  if (order === undefined) return { kind: "none" };
  const isClause = (at: number): boolean => (placed[at]?.depth ?? 0) === 0 && tokens[at - 1]?.text !== ".";
  const isPlain = isClause(order) && isWord(tokens[order + 1], "by") && isClause(limit) && limit > order;
  return isPlain ? { kind: "sort", last: limit - 1 } : { kind: "any" };
}
