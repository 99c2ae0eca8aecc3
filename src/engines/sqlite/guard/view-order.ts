import { type DisclosedColumn, type DisclosedTable, tracedReads } from "../../../disclosure/disclosure.ts";
import { isWord, type Token, unquote, withDepth } from "../../../sql/tokens.ts";
import { foldCase } from "../tokens.ts";
import type { Source } from "./source.ts";

export interface ViewOrder {
  readonly terms: readonly { readonly column: DisclosedColumn; readonly direction: string }[];
  /** False when the view sorts by something that it does not disclose, or leaves that to a view inside it. */
  readonly isWhole: boolean;
}

type Nested = Token & { readonly depth: number };

const DIRECTION = /^(.*?)((?: collate (?:binary|nocase|rtrim))?(?: asc| desc)?(?: nulls (?:first|last))?)$/s;

/**
 * A view's ORDER BY, as far as it names the view's own public columns. A copy sorts by these again, so a wrong
 * reading here can spoil the order but can never let a hidden value decide it.
 */
export function viewOrder(view: DisclosedTable, source: Source): ViewOrder {
  const tokens = withDepth(source.viewTokens(view.name));
  const selected = listAfter(tokens, "select", "from").map((item) => item.replace(/^(distinct|all) /, ""));
  const hasStar = selected.some((item) => /(^|\. )\*$/.test(item));
  // With a `*`, an item's position in the list is not that of its column.
  const items = hasStar ? [] : selected;
  const terms: ViewOrder["terms"][number][] = [];
  for (const written of listAfter(tokens, "order", "limit")) {
    const [, term = "", direction = ""] = DIRECTION.exec(written.replace(/^by /, "")) ?? [];
    const positions = [
      Number(term) - 1,
      items.findIndex((item) => item === term || item.endsWith(` as ${term}`) || item.endsWith(`) ${term}`)),
      items.findIndex((item) => item.replace(/( as)? \w+$/, "") === term || item.endsWith(`. ${term}`)),
      view.columns.findIndex(({ name }) => foldCase(name) === (hasStar ? term.replace(/^\S+ \. /, "") : term)),
    ];
    const column = view.columns[positions.find((position) => position >= 0) ?? -1];
    if (!column || column.mask) return { terms, isWhole: false };
    terms.push({ column, direction });
  }
  const inner = tracedReads(view).map(({ relation }) => withDepth(source.viewTokens(relation)));
  return { terms, isWhole: terms.length > 0 || inner.every((each) => listAfter(each, "order", "limit").length === 0) };
}

/** The comma-separated items of an outermost clause, each as its case-folded tokens joined by spaces. */
function listAfter(tokens: readonly Nested[], opening: string, closing: string): string[] {
  const isOutermost = (token: Nested, word: string): boolean => token.depth === 0 && isWord(token, word);
  const start = tokens.findIndex((token) => isOutermost(token, opening));
  if (start < 0) return [];
  const items: string[][] = [[]];
  for (const token of tokens.slice(start + 1)) {
    if (isOutermost(token, closing)) break;
    if (token.depth === 0 && token.text === ",") items.push([]);
    else items.at(-1)?.push(foldCase(token.kind === "quoted" ? unquote(token) : token.text));
  }
  return items.map((item) => item.join(" "));
}
