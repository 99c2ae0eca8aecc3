import { type Token, unquote } from "../../sql/tokens.ts";

// Each alternative is one run of a character class, so no input makes it backtrack. An open quote runs to the end.
const TOKEN = new RegExp(
  [
    /([ \t\n\v\f\r\uFEFF]+|--[^\n]*|\/\*[\s\S]*?(?:\*\/|$))/,
    /([xX]?(?:'[^']*'?)+)/,
    /((?:"[^"]*"?)+|(?:`[^`]*`?)+|\[[^\]]*\]?)/,
    /(\.?\d(?:[eE][+-]\d|[\w.])*)/,
    /(\?\d*|[:@$][\w$\u0080-\uFFFF]+)/,
    /([\w\u0080-\uFFFF][\w$\u0080-\uFFFF]*)/,
    /([<>!=]=|<>|[\s\S])/,
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);
const KINDS = [undefined, "string", "quoted", "number", "parameter", "word", "symbol"] as const;

/**
 * Splits SQL into tokens, without white space and comments. It never decides what a caller may do: SQLite's parser
 * does. Where the two disagree about a caller's SQL, nothing hidden shows. The owner's SQL is rewritten by these tokens.
 */
export function tokenize(sql: string): Token[] {
  const tokens: Token[] = [];
  for (const match of sql.matchAll(TOKEN)) {
    let group = 1;
    while (match[group] === undefined) group++;
    const kind = KINDS[group - 1];
    if (kind) tokens.push({ kind, text: match[0], start: match.index });
  }
  return tokens;
}

/** SQLite ignores case in ASCII letters only. */
export function foldCase(name: string): string {
  return /[\u0080-\uFFFF]/.test(name) ? name.replace(/[A-Z]+/g, (run) => run.toLowerCase()) : name.toLowerCase();
}

export function isSameName(one: string, other: string): boolean {
  return foldCase(one) === foldCase(other);
}

/** Everything in the SQL that could name a table or column, case-folded. SQLite takes 'a string' for a name too. */
export function possibleNames(tokens: readonly Token[]): Set<string> {
  const named = tokens.filter(({ kind }) => kind === "word" || kind === "quoted" || kind === "string");
  return new Set(named.map((token) => foldCase(unquote(token))));
}
