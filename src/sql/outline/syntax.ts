import { type Token, unquote } from "../tokens.ts";

/** From `start` up to, and without, `end`. Both are indexes into the tokens. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** Reads tokens by their index, and steps over parentheses at no cost. Any index may be asked for. */
export class Syntax {
  readonly tokens: readonly Token[];
  readonly #keys: readonly string[];
  readonly #closings = new Map<number, number>();

  constructor(tokens: readonly Token[]) {
    this.tokens = tokens;
    this.#keys = tokens.map(({ kind, text, start }, at) => {
      if (kind !== "word") return kind === "symbol" ? text : "";
      const next = tokens[at + 1];
      const isPartOfName = tokens[at - 1]?.text === "." || (next?.text === "." && next.start === start + text.length);
      return isPartOfName ? "" : text.toLowerCase();
    });
    const open: number[] = [];
    for (const [at, key] of this.#keys.entries()) {
      if (key === "(" || key === "[") open.push(at);
      else if (key === ")" || key === "]") this.#closings.set(open.pop() ?? at, at);
    }
  }

  /** A symbol, or in lower case a word that could be a keyword. Otherwise empty. */
  key(at: number): string {
    return this.#keys[at] ?? "";
  }

  is(at: number, ...keys: string[]): boolean {
    return keys.includes(this.key(at));
  }

  name(at: number): string | undefined {
    const token = this.tokens[at];
    return token?.kind === "word" || token?.kind === "quoted" ? unquote(token) : undefined;
  }

  /** The parts of the dotted name that starts here, if any, and where it ends. The last part may be a star. */
  path(start: number): Span & { readonly parts: readonly string[]; readonly isStar: boolean } {
    const parts: string[] = [];
    for (let at = start; ; at += 2) {
      const name = this.name(at);
      if (name === undefined) {
        const isStar = this.is(at, "*");
        return { start, end: isStar ? at + 1 : at, parts, isStar };
      }
      parts.push(name);
      if (!this.is(at + 1, ".")) return { start, end: at + 1, parts, isStar: false };
    }
  }

  /** The next token, or the one after the parenthesis or bracket that closes this one. */
  after(at: number): number {
    return (this.is(at, "(", "[") ? (this.#closings.get(at) ?? this.tokens.length) : at) + 1;
  }

  inside(opening: number): Span {
    return { start: opening + 1, end: this.after(opening) - 1 };
  }

  /** The span's tokens, without what its parentheses hold. */
  outermost({ start, end }: Span): number[] {
    const found: number[] = [];
    for (let at = start; at < end; at = this.after(at)) found.push(at);
    return found;
  }

  /** What lies between those tokens. */
  split(span: Span, separators: readonly number[]): Span[] {
    return [...separators, span.end].map((end, at) => ({ start: (separators[at - 1] ?? span.start - 1) + 1, end }));
  }

  /** The parts between commas. */
  list(span: Span | undefined): Span[] {
    if (!span || span.start >= span.end) return [];
    const commas = this.outermost(span).filter((at) => this.is(at, ","));
    return this.split(span, commas);
  }

  /** The names in `(a, b)`. */
  names(opening: number): string[] {
    return this.list(this.inside(opening)).map(({ start }) => this.name(start) ?? "");
  }

  /** Without the parentheses that hold all of it. */
  bare(span: Span): Span {
    let inner = span;
    while (this.is(inner.start, "(") && this.after(inner.start) === inner.end) inner = this.inside(inner.start);
    return inner;
  }
}
