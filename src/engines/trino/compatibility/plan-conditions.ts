import type { DisclosedColumn } from "../../../disclosure/disclosure.ts";
import { type Span, Syntax } from "../../../sql/outline/syntax.ts";
import { isWord, type Token, unquote } from "../../../sql/tokens.ts";
import type { Comparison, Lookup, Step } from "../guard/lookup-sql.ts";
import { tokenize } from "../tokens.ts";

export const ANY_ROW: Lookup = { kind: "and", parts: [] };

const SIGNS = ["=", "<>", "<", "<=", ">", ">="];
const MIRRORED: Readonly<Record<string, string>> = { "<": ">", "<=": ">=", ">": "<", ">=": "<=" };
const DEEPEST = 50;

/**
 * What can be made of a condition as a plan prints it: with its constants worked out, and each part in parentheses.
 * `columns` has the column for each of the plan's symbols.
 */
export function lookupIn(
  condition: string,
  columns: ReadonlyMap<string, DisclosedColumn>,
  callers: readonly Token[],
): Lookup {
  const syntax = new Syntax(tokenize(condition));
  const { tokens } = syntax;
  const find = (span: Span, ...keys: string[]): number[] =>
    syntax.outermost(span).filter((at) => syntax.is(at, ...keys));

  function read(enclosed: Span, isNegated: boolean, depth: number): Lookup {
    if (depth > DEEPEST) return ANY_ROW;
    const span = syntax.bare(enclosed);
    const all = (parts: Lookup[], isAnd: boolean): Lookup => ({ kind: isAnd === isNegated ? "or" : "and", parts });
    const compared = (left: Span, operator: string, values: (string | undefined)[]): Lookup => {
      const operand = operandOf(left);
      if (!operand || values.includes(undefined)) return ANY_ROW;
      return { kind: "comparison", ...operand, operator, values: values as string[], isNegated };
    };
    const [at] = find(span, "not", "and", "or", "between", "in", "is", ...SIGNS);
    if (at === undefined) return prefixTest(span, compared) ?? compared(span, "=", ["true"]);
    const [left, right] = syntax.split(span, [at]) as [Span, Span];
    const key = syntax.key(at);
    if (key === "not") return at === span.start ? read(right, !isNegated, depth + 1) : ANY_ROW;
    if (key === "and" || key === "or")
      return all(
        syntax.split(span, find(span, key)).map((part) => read(part, isNegated, depth + 1)),
        key === "and",
      );
    if (key === "is")
      return right.end === at + 2 && syntax.is(at + 1, "null") ? compared(left, "is null", []) : ANY_ROW;
    if (key === "in") return compared(left, "in", syntax.list(syntax.inside(right.start)).map(constantOf));
    if (key === "between") {
      const [low, high] = syntax.split(right, find(right, "and")).map(constantOf);
      return all([compared(left, ">=", [low]), compared(left, "<=", [high])], true);
    }
    return operandOf(left)
      ? compared(left, key, [constantOf(right)])
      : compared(right, MIRRORED[key] ?? key, [constantOf(left)]);
  }

  /** A call that fills the span: its name in lower case, and its arguments. A cast's are its value and its type. */
  function callOf({ start, end }: Span): [name: string, ...Span[]] | [] {
    if (!syntax.is(start + 1, "(") || syntax.after(start + 1) !== end) return [];
    const inside = syntax.inside(start + 1);
    return [syntax.name(start)?.toLowerCase() ?? "", ...syntax.split(inside, find(inside, ",", "as"))];
  }

  function operandOf(span: Span, steps: Step[] = []): Pick<Comparison, "column" | "steps"> | undefined {
    const [name, first, ...others] = callOf(span);
    if (name === undefined || !first || steps.length > DEEPEST) {
      const column = span.end === span.start + 1 && columns.get(syntax.name(span.start) ?? "");
      return column ? { column, steps } : undefined;
    }
    const step =
      name === "cast"
        ? { name: syntax.key(others[0]?.start ?? 0), numbers: [] }
        : { name, numbers: others.map((each) => Number(constantOf(each))) };
    return operandOf(first, [step, ...steps]);
  }

  /** `5`, `-5`, `'a'`, `DATE '…'`, or a cast of one, with which Trino only gives it the column's own size. */
  function constantOf(span: Span): string | undefined {
    const [name, first] = callOf(span);
    const { start, end } = name === "cast" && first ? first : span;
    const [last, before] = [tokens[end - 1], end - start === 2 ? tokens[start] : undefined];
    if (!last || end - start < 1 || end - start > 2) return undefined;
    if (last.text.startsWith("'")) return !before || before.kind === "word" ? unquote(last) : undefined;
    const isPlain = last.kind === "number" || isWord(last, "true", "false");
    return isPlain && (!before || before.text === "-") ? (before?.text ?? "") + last.text : undefined;
  }

  function prefixTest(
    span: Span,
    compared: (left: Span, operator: string, values: (string | undefined)[]) => Lookup,
  ): Lookup | undefined {
    const [name, value, pattern] = callOf(span);
    if (!value || !pattern) return undefined;
    if (name === "starts_with") return compared(value, "starts with", [constantOf(pattern)]);
    const encoded = tokens.slice(pattern.start, pattern.end).find(({ kind }) => kind === "string");
    const isEncoded = name === "$like" && syntax.name(pattern.start) === "$literal$";
    return isEncoded && encoded ? compared(value, "starts with", [prefixIn(unquote(encoded), callers)]) : undefined;
  }

  return read({ start: 0, end: tokens.length }, false, 0);
}

/**
 * A plan prints a pattern as bytes, which end in its length, its text, and 0 for no ESCAPE. Gives `abc` if that is the
 * caller's `LIKE 'abc%'`.
 */
function prefixIn(base64: string, callers: readonly Token[]): string | undefined {
  const bytes = Buffer.from(base64, "base64");
  const patterns = callers.flatMap((token, at) =>
    token.kind === "string" && isWord(callers[at - 1], "like") ? unquote(token) : [],
  );
  const found = patterns.find((pattern) => {
    const length = Buffer.alloc(4);
    length.writeInt32LE(Buffer.byteLength(pattern));
    const ending = Buffer.concat([length, Buffer.from(`${pattern}\0`)]);
    return pattern.endsWith("%") && bytes.subarray(-ending.length).equals(ending);
  });
  return found?.slice(0, -1);
}
