import type { Span } from "../../sql/outline.ts";
import type { Token, Tokenizer } from "../../sql/tokens.ts";

export interface Written {
  readonly text: string;
  /** Where each token is in `text`. */
  readonly starts: readonly number[];
  readonly ends: readonly number[];
}

/** Changes a query's tokens, and never its text, so that the result can be checked like any query. */
export class Edits {
  /** What stands in the place of each original token. */
  readonly #places: Token[][];
  readonly #original: readonly Token[];
  readonly #tokenize: Tokenizer;

  constructor(original: readonly Token[], tokenize: Tokenizer) {
    this.#tokenize = tokenize;
    this.#original = original;
    this.#places = original.map((token) => [token]);
  }

  get tokens(): Token[] {
    return this.#places.flat();
  }

  isDropped(at: number): boolean {
    return this.#places[at]?.[0] !== this.#original[at];
  }

  drop({ start, end }: Span): void {
    for (let at = start; at < end; at++) this.#places[at] = [];
  }

  /** After whatever stands in that place now. */
  add(at: number, sql: string): void {
    const { start = 0, text = "", end = start + text.length } = this.#original[at] ?? {};
    this.#places[at]?.push(...this.#tokenize(sql).map((token) => ({ ...token, start, end })));
  }

  /** `written` was made from `tokens`. This gives where the original ones are in it. */
  byOriginal({ text, starts, ends }: Written): Written {
    let count = 0;
    const spans = this.#places.map(({ length }) => {
      const start = length > 0 ? starts[count] : ends[count - 1];
      count += length;
      return [start ?? 0, ends[count - 1] ?? 0] as const;
    });
    return { text, starts: spans.map(([start]) => start), ends: spans.map(([, end]) => end) };
  }
}
