import { SET_OPERATORS } from "../../../sql/outline/reader.ts";
import { Syntax } from "../../../sql/outline/syntax.ts";
import { type Outline, outlineOf } from "../../../sql/outline.ts";
import type { Token } from "../../../sql/tokens.ts";
import { isSameName, quoteName, tokenize } from "../tokens.ts";

// The cluster does not prove a view's outline, as it does a query's. The outline also knows MySQL's keywords, which
// are names to Trino. So it gets each word in quotes, but for those that Trino is known to read as it does.

/** Trino reserves these, so none can be a name. */
// biome-ignore format: a list
export const RESERVED = [
  "and", "as", "between", "by", "case", "cross", "distinct", "else", "end", "escape", "except", "false", "for", "from", "full", "group",
  "having", "in", "inner", "intersect", "is", "join", "left", "like", "natural", "not", "null", "on", "or", "order", "outer", "right",
  "select", "table", "then", "true", "union", "using", "values", "when", "where", "with",
];
/** These can be names, and the outline tells which they are from what stands around them. */
const TOLD_BY_PLACE = ["fetch", "lateral", "limit", "offset", "ordinality", "tablesample", "window"];

/** Undefined if the outline could miss a table or a column. */
export function outlineOfView(definition: string | undefined): Outline | undefined {
  if (!definition) return undefined;
  const syntax = new Syntax(tokenize(definition));
  if (syntax.tokens.some((_, at) => isInDoubt(syntax, at))) return undefined;
  const tokens = syntax.tokens.map((token, at): Token => {
    const isName = token.kind === "word" && !isKeyword(syntax, at);
    return isName ? { ...token, kind: "quoted", text: quoteName(token.text) } : token;
  });
  const outline = outlineOf(tokens, isSameName);
  return isWhole(outline) ? outline : undefined;
}

/** Each table stands after a JOIN, or in a query that starts with SELECT or TABLE. None of them may be passed over. */
function isWhole({ syntax, selects, isTooDeep }: Outline): boolean {
  const count = (...words: string[]): number => syntax.tokens.filter((_, at) => syntax.is(at, ...words)).length;
  return (
    !isTooDeep &&
    selects.filter(({ items }) => items.length > 0).length === count("select", "table") &&
    selects.flatMap(({ joins }) => joins).length === count("join")
  );
}

function isKeyword(syntax: Syntax, at: number): boolean {
  if (syntax.is(at, "all")) return syntax.is(at - 1, ...SET_OPERATORS);
  if (syntax.is(at, "first", "next")) return syntax.is(at - 1, "fetch");
  return syntax.is(at, ...RESERVED, ...TOLD_BY_PLACE);
}

function isInDoubt(syntax: Syntax, at: number): boolean {
  const isNumber = (place: number): boolean => syntax.tokens[place]?.kind === "number";
  if (syntax.is(at, "limit", "offset")) return !isNumber(at + 1);
  if (syntax.is(at, "fetch")) return !isNumber(at + 2) && !syntax.is(at + 2, "row", "rows");
  // After RECURSIVE the outline lets a CTE read a later one, where Trino reads the table of that name.
  return syntax.is(at, "recursive", "match_recognize");
}
