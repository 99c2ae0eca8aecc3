import { type Token, unquote } from "../../sql/tokens.ts";

/** An open quote or comment runs to the end. */
const PATTERNS: readonly (readonly [Token["kind"] | "blank", string])[] = [
  ["blank", String.raw`[ \t\r\n]+|--[^\r\n]*|/\*[^]*?(?:\*/|$)`],
  ["string", "(?:[xX]|[uU]&)?'"],
  ["quoted", '"'],
  // With any letters that follow, so that `1st` is not taken for a number and its alias.
  ["number", String.raw`(?:\d[\d_]*(?:\.[\d_]*)?|\.\d[\d_]*)(?:[eE][-+]\d)?\w*`],
  ["parameter", String.raw`\?\d*|:[A-Za-z_]\w*`],
  ["word", String.raw`[A-Za-z_\u0080-\uFFFF][\w\u0080-\uFFFF]*`],
  ["symbol", String.raw`[<>!]=|<>|\|\||[-=]>|\{-|-\}|[^]`],
];
const TOKEN = new RegExp(PATTERNS.map(([, pattern]) => `(${pattern})`).join("|"), "y");

/** Splits SQL as Trino does. Where the two disagree nothing is lost, since Trino gets only what `writeTokens` makes of them. */
export function tokenize(sql: string): Token[] {
  const tokens: Token[] = [];
  for (let start = 0; start < sql.length; ) {
    TOKEN.lastIndex = start;
    const match = TOKEN.exec(sql) as RegExpExecArray;
    const [kind] = PATTERNS.find((_, at) => match[at + 1] !== undefined) as (typeof PATTERNS)[number];
    const isQuoted = kind === "string" || kind === "quoted";
    const end = isQuoted ? (endOfQuote(sql, TOKEN.lastIndex - 1) ?? sql.length) : TOKEN.lastIndex;
    if (kind !== "blank") tokens.push({ kind, text: sql.slice(start, end), start });
    start = end;
  }
  return tokens;
}

/** Just after the quote that closes the one at `opening`. Doubling it is the only escape. */
export function endOfQuote(sql: string, opening: number): number | undefined {
  const quote = sql.charAt(opening);
  for (let at = sql.indexOf(quote, opening + 1); at !== -1; at = sql.indexOf(quote, at + 2)) {
    if (sql[at + 1] !== quote) return at + 1;
  }
  return undefined;
}

/** In lower case, since Trino ignores case even in quotes. Undefined for a token that is no name. */
export function nameOf(token: Token | undefined): string | undefined {
  return token?.kind === "word" || token?.kind === "quoted" ? unquote(token).toLowerCase() : undefined;
}

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function quoteText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export function isSameName(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}
