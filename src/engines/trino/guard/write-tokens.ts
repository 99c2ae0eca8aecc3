import type { Token } from "../../../sql/tokens.ts";
import { endOfQuote } from "../tokens.ts";

// Trino never gets the text that we were given. It gets these tokens, with a space between each two, so that none can
// join another to form a comment, a quote or a name.

const SYMBOLS = new Set("( ) [ ] , . * + - / % || = < > <= >= <> != -> => : | ^ $ { } {- -}".split(" "));

export function writeTokens(tokens: readonly Token[]): string {
  const fault = tokens.map(faultOf).find(Boolean);
  if (fault) throw new Error(`A token was not checked: ${fault}.`);
  return tokens.map(({ text }) => text).join(" ");
}

/** Why Trino might read the token in another way than we do, if it might. */
export function faultOf({ kind, text }: Token): string | undefined {
  switch (kind) {
    case "symbol":
      return SYMBOLS.has(text) ? undefined : `${JSON.stringify(text)} has no meaning here`;
    case "parameter":
      return `${text} is no parameter here`;
    case "word":
      return /^\w+$/.test(text) ? undefined : `the name ${text} needs double quotes`;
    case "number":
      return /^-?(0[xob][\da-f_]+|[\d_.]+(e[-+]?\d+)?)$/i.test(text)
        ? undefined
        : `${text} is no number, and as a name it needs double quotes`;
    case "string":
    case "quoted":
      return endOfQuote(text, text.search(/['"]/)) === text.length ? undefined : "a quote is not closed";
  }
}
