import { type Outline, outlineOf } from "../../../sql/outline.ts";
import { isSameName, tokenize } from "../tokens.ts";

/** The outline reads these as MySQL does. */
const FOREIGN_WORDS = ["recursive", "dual", "straight_join"];

/**
 * Undefined if the outline could miss a table or a column. The cluster does not prove this guess, as it does a query's,
 * so a word that Trino takes both as a keyword and as a name counts only where it cannot be a name.
 */
export function outlineOfView(definition: string | undefined): Outline | undefined {
  if (!definition) return undefined;
  const outline = outlineOf(tokenize(definition), isSameName);
  const { syntax } = outline;
  const isNumber = (at: number): boolean => syntax.tokens[at]?.kind === "number";
  const isInDoubt = syntax.tokens.some((_, at) => {
    if (syntax.is(at, "limit", "offset")) return !isNumber(at + 1);
    if (syntax.is(at, "fetch")) return !isNumber(at + 2) && !syntax.is(at + 2, "row", "rows");
    return syntax.is(at, ...FOREIGN_WORDS);
  });
  return isInDoubt ? undefined : outline;
}
