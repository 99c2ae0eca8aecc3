import { type Token, unquote } from "../../../sql/tokens.ts";
import type { Written } from "../../outlined/edit-tokens.ts";
import { quoteName, quoteText, stringOf } from "../tokens.ts";
import { SYMBOLS } from "./allowed-names.ts";

// The server never gets the text that we were given. It gets these tokens, each in a form that it can read in one way only.

/** These cannot join a neighbour to form another token. They keep their spacing, which tells `count(` from a name. */
const PUNCTUATION = ["(", ")", ","];

/** `replacements` has what to write in the place of the token at an index. */
export function writeTokens(tokens: readonly Token[], replacements: ReadonlyMap<number, string>): Written {
  const [starts, ends]: [number[], number[]] = [[], []];
  let text = "";
  for (const [at, token] of tokens.entries()) {
    const last = tokens[at - 1];
    if (last && !isWrittenClose(last, token)) text += " ";
    starts.push(text.length);
    text += replacements.get(at) ?? spelling(token, isBesideDot(tokens, at));
    ends.push(text.length);
  }
  return { text, starts, ends };
}

export function isBesideDot(tokens: readonly Token[], at: number): boolean {
  return tokens[at - 1]?.text === "." || tokens[at + 1]?.text === ".";
}

/** Why the token cannot be written, if it cannot. */
export function faultOf(token: Token): string | undefined {
  const { kind, text } = token;
  if (kind === "symbol") return SYMBOLS.has(text) ? undefined : `${JSON.stringify(text)} has no meaning here`;
  if (kind === "parameter") return `${text} is no parameter here`;
  if (kind === "quoted")
    return /^(?:`[^`\0]*`)+$/.test(text) ? undefined : "a name in backticks is not closed, or holds a zero byte";
  if (kind !== "string") return undefined;
  if (!stringOf(token)) return "a string is not closed";
  return /^[xb]'(?![\da-f]*'$)/i.test(text) ? "a hexadecimal or binary literal holds other characters" : undefined;
}

function isWrittenClose(last: Token, next: Token): boolean {
  if (last.text === "." || next.text === ".") return true;
  const wereClose = (last.end ?? last.start + last.text.length) === next.start;
  return wereClose && (PUNCTUATION.includes(last.text) || PUNCTUATION.includes(next.text));
}

function spelling(token: Token, isPartOfName: boolean): string {
  const fault = faultOf(token);
  if (fault) throw new Error(`A token was not checked: ${fault}.`);
  const { kind, text } = token;
  if (kind === "word") return isPartOfName || !/^[a-z_]\w*$/i.test(text) ? quoteName(text) : text;
  if (kind === "quoted") return quoteName(unquote(token));
  const string = kind === "string" && stringOf(token);
  return string ? string.prefix + quoteText(string.value) : text;
}
