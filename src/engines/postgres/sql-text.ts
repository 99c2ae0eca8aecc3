import { type ScanToken, scanSync } from "libpg-query";
import { quoteName } from "./names.ts";

export const OPERATOR_CHARACTERS = /[-+*/<>=~!@#%^&|`?]+/g;
/** The scanner reads a run of operator characters again for each operator in it, which takes quadratic time. */
const LONGEST_OPERATOR_RUN = 500;

/** Replaces the bytes from `start` to `end`. The parser counts UTF-8 bytes, not JavaScript's characters. */
export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

export const insertAt = (position: number, text: string): Edit => ({ start: position, end: position, text });

export const insertSchema = (schema: string, position = 0): Edit => insertAt(position, `${quoteName(schema)}.`);

export const isComment = ({ tokenName }: ScanToken): boolean => tokenName.endsWith("_COMMENT");

export function isWord(token: ScanToken | undefined, word: string): boolean {
  return token?.text.toLowerCase() === word;
}

/** SQL as PostgreSQL's scanner sees it. */
export class SqlText {
  readonly sql: string;
  readonly tokens: readonly ScanToken[];
  readonly #bytes: Buffer;
  #indexByStart: Map<number, number> | undefined;
  #closings: Map<number | undefined, ScanToken> | undefined;

  /** Without its comments, which extensions read as planner hints. Throws on text that cannot be scanned. */
  static of(sql: string): SqlText {
    const text = new SqlText(sql);
    const comments = text.tokens.filter(isComment);
    if (comments.length === 0) return text;
    const stripped = new SqlText(text.edited(comments.map((token) => ({ ...token, text: "" }))));
    // Strings with only a line break between them are one string, so the rest could be read otherwise than it was checked.
    const kept = text.tokens.filter((token) => !isComment(token));
    if (kept.every((token, at) => token.text === stripped.tokens[at]?.text)) return stripped;
    throw new Error("a comment stands between two strings. Join them with ||");
  }

  constructor(sql: string) {
    if (sql.match(OPERATOR_CHARACTERS)?.some(({ length }) => length > LONGEST_OPERATOR_RUN)) {
      throw new Error(`it has more than ${LONGEST_OPERATOR_RUN} signs in a row. Pass such a text as a parameter`);
    }
    // By way of bytes, so that the parser and the server get the same text even if it holds half a surrogate pair.
    this.#bytes = Buffer.from(sql);
    this.sql = this.#bytes.toString();
    this.tokens = sql.trim() === "" ? [] : scanSync(this.sql).tokens;
  }

  /** Each token with its start in JavaScript's characters. */
  inCharacters(): { token: ScanToken; start: number }[] {
    let [bytes, start] = [0, 0];
    return this.tokens.map((token) => {
      start += this.#bytes.toString("utf8", bytes, token.start).length;
      bytes = token.start;
      return { token, start };
    });
  }

  /** The index of the token at a node's location. */
  indexAt(location = 0): number {
    this.#indexByStart ??= new Map(this.tokens.map(({ start }, at) => [start, at]));
    const index = this.#indexByStart.get(location);
    if (index === undefined) throw new Error("The parser and the scanner disagree on where a token starts.");
    return index;
  }

  /** The index of the last token of a dotted name of `parts` parts. */
  endOfName(first: number, parts: number): number {
    const last =
      isWord(this.tokens[first + 1], "uescape") && /^u&/i.test(this.tokens[first]?.text ?? "") ? first + 2 : first;
    return parts > 1 ? this.endOfName(last + 2, parts - 1) : last;
  }

  /** The parenthesis that closes the one at the index `open`. */
  closingOf(open: number): ScanToken {
    if (!this.#closings) {
      this.#closings = new Map();
      const unclosed: number[] = [];
      for (const [at, token] of this.tokens.entries()) {
        if (token.text === "(") unclosed.push(at);
        else if (token.text === ")") this.#closings.set(unclosed.pop(), token);
      }
    }
    const closing = this.#closings.get(open);
    if (!closing) throw new Error("The parser and the scanner disagree on where a parenthesis opens.");
    return closing;
  }

  /** Replaces the tokens from `first` to `last`. */
  replace(first: number, last: number, text: string): Edit {
    return { start: (this.tokens[first] as ScanToken).start, end: (this.tokens[last] as ScanToken).end, text };
  }

  /** Replaces the first `parts` parts of the dotted name at a node's location. */
  replaceName(location: number | undefined, parts: number, text: string): Edit {
    const first = this.indexAt(location);
    return this.replace(first, this.endOfName(first, parts), text);
  }

  /** Each edit is set off with spaces, so that it cannot run into its neighbours. */
  edited(edits: readonly Edit[]): string {
    let sql = "";
    let done = 0;
    for (const { start, end, text } of edits.toSorted(
      (left, right) => left.start - right.start || left.end - right.end,
    )) {
      if (start < done) throw new Error("Two edits of one query overlap.");
      sql += `${this.#bytes.toString("utf8", done, start)} ${text} `;
      done = end;
    }
    return sql + this.#bytes.toString("utf8", done);
  }
}
