import { isWord, type Token, withDepth } from "../../../sql/tokens.ts";
import { tokenize } from "../tokens.ts";

// Finds what a variable in the owner's SQL is compared with. A shape that is not known here is not guessed at.

/** Positions of a first and a last token. */
export type Span = readonly [first: number, last: number];

export type Use =
  /** SQLite converts text by itself here, or wants text. */
  | { readonly kind: "text" }
  /** `x = :v`, `:v = x` or `x IN (…, :v)`. */
  | { readonly kind: "equals" | "is equalled" | "listed"; readonly others: readonly [Span] }
  | { readonly kind: "equality" | "order"; readonly others: readonly Span[] }
  /** `:v IN set` or `:v NOT IN set`. */
  | { readonly kind: "member"; readonly set: Span }
  | { readonly kind: "unknown" };

const setOf = (words: string): Set<string> => new Set(words.split(" "));
const ORDERINGS = setOf("< <= > >=");
const EQUALITIES = setOf("= == <> != is");
const TAKES_TEXT = setOf("|| - * / % & | << >> like glob");
/** What binds less tightly than any comparison. */
const BOUNDARIES = setOf(
  "( ) , and or not case when then else end select distinct all from where on having by as join cross inner left " +
    "right full natural group order window limit union intersect except",
);
const COMPARISONS = new Set([
  ...ORDERINGS,
  ...EQUALITIES,
  ...setOf("in between like glob regexp match isnull notnull"),
]);

type Nested = Token & { readonly depth: number };

export class Comparisons {
  /** With each operator of several signs or words as one token, and each CASE nested like a parenthesis. */
  readonly tokens: Nested[] = [];
  readonly #words: string[] = [];

  constructor(sql: string) {
    let cases = 0;
    for (const token of withDepth(tokenize(sql))) {
      const word = this.#words.at(-1) === "." ? "" : token.text.toLowerCase();
      const previous = this.tokens.at(-1);
      const joined = joinedOperator(this.#words.at(-1), word);
      if (previous && joined) {
        this.tokens.splice(-1, 1, { ...previous, text: sql.slice(previous.start, token.start + token.text.length) });
        this.#words.splice(-1, 1, joined);
        continue;
      }
      // END may also be a column's name.
      const isName = word === "end" && cases === 0;
      if (word === "end" && !isName) cases--;
      this.tokens.push({ ...token, depth: token.depth + (word === "case" ? cases++ : cases) });
      this.#words.push(isName ? "" : word);
    }
  }

  useAt(at: number): Use {
    const last = this.#word(at + 1) === "collate" ? at + 2 : at;
    return this.#useOf(at, last);
  }

  #useOf(first: number, last: number): Use {
    const [before, after] = [this.#word(first - 1), this.#word(last + 1)];
    const outer = this.#word(first - 2);
    if (TAKES_TEXT.has(before) || TAKES_TEXT.has(after) || after === "+" || (outer === "cast" && after === "as"))
      return { kind: "text" };
    if (this.#endsOperand(last + 1)) {
      if (before === "(" && after === ")" && (ORDERINGS.has(outer) || EQUALITIES.has(outer)))
        return this.#useOf(first - 1, last + 1);
      return this.#onTheRight(first, first === last);
    }
    return this.#startsOperand(first - 1) ? this.#onTheLeft(last, first === last) : { kind: "unknown" };
  }

  #onTheRight(first: number, isBare: boolean): Use {
    const before = this.#word(first - 1);
    const isInList = before === "(" || before === ",";
    const operator = isInList ? this.#opening(first) - 1 : (this.#betweenOf(first - 1) ?? first - 1);
    const word = this.#word(operator);
    const isOrder = ORDERINGS.has(word) || word === "between";
    const isKnown = isInList ? word === "in" && !this.#isSubquery(operator + 1) : isOrder || EQUALITIES.has(word);
    const other = isKnown && this.#operandBefore(operator);
    if (!other) return { kind: "unknown" };
    if (isBare && isInList) return { kind: "listed", others: [other] };
    if (isBare && word.startsWith("=")) return { kind: "equals", others: [other] };
    return { kind: isOrder ? "order" : "equality", others: [other] };
  }

  #onTheLeft(last: number, isBare: boolean): Use {
    const word = this.#word(last + 1);
    const other = this.#operandAfter(last + 1);
    if (!other) return { kind: "unknown" };
    if (word === "in" && isBare) return { kind: "member", set: other };
    if (word.startsWith("=") && isBare) return { kind: "is equalled", others: [other] };
    if (EQUALITIES.has(word)) return { kind: "equality", others: [other] };
    if (ORDERINGS.has(word)) return { kind: "order", others: [other] };
    const upper = word === "between" && this.#operandAfter(other[1] + 1);
    return upper ? { kind: "order", others: [other, upper] } : { kind: "unknown" };
  }

  #word(at: number): string {
    return this.#words[at] ?? "";
  }

  #depth(at: number): number {
    return this.tokens[at]?.depth ?? -1;
  }

  #endsOperand(at: number): boolean {
    return at >= this.tokens.length || BOUNDARIES.has(this.#word(at));
  }

  #startsOperand(at: number): boolean {
    return at < 0 || (BOUNDARIES.has(this.#word(at)) && this.#betweenOf(at) === undefined);
  }

  #isSubquery(opening: number): boolean {
    return isWord(this.tokens[opening + 1], "select", "with", "values");
  }

  #opening(inside: number): number {
    return this.tokens.findLastIndex(({ depth }, at) => at < inside && depth < this.#depth(inside));
  }

  /** The BETWEEN that an AND belongs to. */
  #betweenOf(and: number): number | undefined {
    if (this.#word(and) !== "and") return undefined;
    for (let at = and - 1; this.#depth(at) >= this.#depth(and); at--) {
      if (this.#depth(at) > this.#depth(and)) continue;
      if (this.#word(at) === "and") break;
      if (this.#word(at) === "between") return at;
    }
    return undefined;
  }

  #operandBefore(operator: number): Span | undefined {
    const edge = this.#edge(operator, -1);
    return this.#startsOperand(edge) && edge + 1 < operator ? [edge + 1, operator - 1] : undefined;
  }

  #operandAfter(operator: number): Span | undefined {
    const edge = this.#edge(operator, 1);
    return this.#endsOperand(edge) && edge - 1 > operator ? [operator + 1, edge - 1] : undefined;
  }

  /** The first token past the operand on one side of an operator. */
  #edge(operator: number, step: 1 | -1): number {
    const depth = this.#depth(operator);
    let at = operator + step;
    for (; this.#depth(at) >= depth; at += step) {
      const word = this.#word(at);
      if (this.#depth(at) > depth || ["(", ")", "case", "end"].includes(word)) continue;
      if (BOUNDARIES.has(word) || COMPARISONS.has(word)) break;
    }
    return at;
  }
}

/** What two tokens count as, if they are one operator. A negation compares as the plain operator does. */
function joinedOperator(first: string | undefined, second: string): string | undefined {
  if (["||", "<<", ">>", "->", "->>"].includes(first + second)) return first + second;
  if (first === "is" && ["not", "distinct", "from"].includes(second)) return first;
  return first === "not" && ["in", "between", "like", "glob"].includes(second) ? second : undefined;
}
