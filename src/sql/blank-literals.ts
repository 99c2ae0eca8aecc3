import type { Dialect } from "./dialect.ts";
import { type Token, unquote } from "./tokens.ts";

/**
 * Any text, valid SQL or not, without its comments and with ? for each literal. A quoted name may be a value in the
 * wrong quotes, so it stays only if `isName` knows it. `keeps` can blank any other token too.
 */
export function blankLiterals(
  sql: string,
  { tokenize }: Dialect,
  isName: (name: string) => boolean,
  keeps: (token: Token) => boolean = () => true,
): string {
  let blanked = "";
  let end = 0;
  for (const token of tokenize(sql)) {
    const { kind, text, start } = token;
    const isKept = kind === "quoted" ? isName(unquote(token)) : kind !== "string" && kind !== "number" && keeps(token);
    blanked += (start > end && end > 0 ? " " : "") + (isKept ? text : "?");
    end = start + text.length;
  }
  return blanked;
}
