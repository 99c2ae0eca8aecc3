import { isWord, replaceTokens, type Token, unquote } from "../../../sql/tokens.ts";
import { quoteName } from "../dialect.ts";
import { type Database, isStatementFault } from "../file/driver.ts";
import { foldCase, tokenize } from "../tokens.ts";
import { areSamePrograms, programOf } from "./program.ts";

// SQLite compiles each view alone before it uses it, so a name that the view's own tables lack is an error. There are
// two exceptions, which we call capturable names: `true` and `false`, and a "double-quoted" word. SQLite reads them as
// values only after looking in every enclosing query, where a caller's alias or column would take their place.

/** SQLite parses these to the same nodes as the two words, so `IS TRUE` keeps its meaning. */
const TRUTH = { true: "(0 NOT IN ())", false: "(0 IN ())" };

/** A "word" in backticks, where it can only be a name. Undefined for any other token. */
export function asNameOnly(token: Token): string | undefined {
  return token.text.startsWith('"') ? quoteName(unquote(token)) : undefined;
}

function uncapturableForm(token: Token): string | undefined {
  return isWord(token, "true", "false") ? TRUTH[foldCase(token.text) as keyof typeof TRUTH] : asNameOnly(token);
}

export function hasCapturableNames(sql: string): boolean {
  return tokenize(sql).some((token) => uncapturableForm(token) !== undefined);
}

/** The same SQL without capturable names. Use it only if `rewriteKeepsMeaning`. */
export function withoutCapturableNames(sql: string): string {
  return replaceTokens(sql, tokenize, uncapturableForm);
}

/** False for a "word" that was text, or a `true` that was a column. SQLite decides: both must compile to one program. */
export function rewriteKeepsMeaning(database: Database, select: string): boolean {
  try {
    return areSamePrograms(programOf(database, select), programOf(database, withoutCapturableNames(select)));
  } catch (error) {
    if (isStatementFault(error)) return false;
    throw error;
  }
}
