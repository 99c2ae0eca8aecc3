import type { Cell } from "../../guard/query.ts";

// How a server's text for a number or for JSON is spelt in a reply.

const DEEPEST_JSON = 64;

/** A number if no digit is lost by that. */
export function decimalCell(text: string): Cell {
  return isExact(text) ? Number(text) : text;
}

/** True when a double holds the decimal without changing a digit. */
function isExact(decimal: string): boolean {
  // Any 15 digits fit. Most values end here, which is much quicker.
  if (/^-?\d[\d.]{0,14}$/.test(decimal)) return true;
  const digitsOf = (text: string): string =>
    text
      .replace(/e.*|\D/gi, "")
      .replace(/^0+/, "")
      .replace(/(?<!0)0+$/, "");
  const number = Number(decimal);
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER && digitsOf(String(number)) === digitsOf(decimal);
}

/** Stays text if it is nested so deeply that a client's parser might give up on the whole reply. */
export function jsonCell(text: string): Cell {
  let depth = 0;
  let deepest = 0;
  const exact = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*|[[\]{}]/gi, (token) => {
    if (token === "[" || token === "{") deepest = Math.max(deepest, ++depth);
    else if (token === "]" || token === "}") depth--;
    else if (!token.startsWith('"') && !isExact(token)) return `"${token}"`;
    return token;
  });
  return deepest > DEEPEST_JSON ? text : JSON.parse(exact);
}

/** For JSON that may be unchecked: a writer can switch MariaDB's check off, and a Trino connector need not have one. */
export function jsonOrText(text: string): Cell {
  try {
    return jsonCell(text);
  } catch {
    return text;
  }
}
