import { plainName, TIME_UNIT } from "../../sql/outline/item.ts";
import type { Outline, Span, Syntax } from "../../sql/outline.ts";

export type Operator = "=" | "<" | ">" | "<=" | ">=";

export interface Literal {
  readonly kind: string;
  readonly isDate?: boolean;
}

/** How one engine's SQL writes a condition. */
export interface Grammar<Value extends Literal> {
  /** The constant that the span holds, if that is all that it holds. */
  literalOf(syntax: Syntax, span: Span): Value | undefined;
  /** The operators besides OR that may bind less tightly than AND. */
  readonly weakerThanAnd: readonly string[];
}

type Name = readonly string[];

/** A column compared with any of some literals, or equal to another column. Neither is true of NULL. */
export type Condition<Value> =
  | { readonly name: Name; readonly operator: Operator; readonly values: readonly Value[] }
  | { readonly name: Name; readonly equals: Name };

/** Values of an OR are copied once for each pair of parentheses around it. */
const MOST_MERGED = 1000;
const MIRRORED: Readonly<Record<Operator, Operator>> = { "=": "=", "<": ">", ">": "<", "<=": ">=", ">=": "<=" };

/** Simple conditions that are true whenever the expression is. */
export function conditionsOf<Value extends Literal>(
  outline: Outline,
  span: Span,
  grammar: Grammar<Value>,
): Condition<Value>[] {
  const { syntax, subqueries } = outline;
  if (syntax.is(span.start, "(") && syntax.after(span.start) === span.end) {
    return subqueries.has(span.start) ? [] : conditionsOf(outline, syntax.inside(span.start), grammar);
  }
  const connectives = connectivesOf(syntax, span, grammar.weakerThanAnd);
  if (!connectives) return [];
  if (connectives.length === 0) return comparison(syntax, span, grammar);
  const ors = connectives.filter((at) => syntax.is(at, "or"));
  const parts = syntax
    .split(span, ors.length > 0 ? ors : connectives)
    .map((part) => conditionsOf(outline, part, grammar));
  return ors.length > 0 ? anyOf(parts) : parts.flat();
}

/** Its own ANDs and ORs. Undefined if in doubt. */
function connectivesOf(syntax: Syntax, span: Span, weakerThanAnd: readonly string[]): number[] | undefined {
  const connectives: number[] = [];
  let [cases, betweens] = [0, 0];
  const outermost = syntax.outermost(span);
  for (const at of outermost) {
    if (syntax.is(at, "case")) cases++;
    else if (syntax.is(at, "end")) cases--;
    else if (cases > 0) continue;
    else if (syntax.is(at, ...weakerThanAnd) || (syntax.is(at, "interval") && !isShortInterval(syntax, at)))
      return undefined;
    else if (syntax.is(at, "between")) betweens++;
    else if (syntax.is(at, "and") && betweens > 0) betweens--;
    else if (syntax.is(at, "and", "&&", "or")) connectives.push(at);
  }
  // A column may be called `end`, which can be told only where there is no CASE.
  return cases === 0 || !outermost.some((at) => syntax.is(at, "case")) ? connectives : undefined;
}

/** Any expression may stand between INTERVAL and its unit, even one with AND. */
function isShortInterval(syntax: Syntax, at: number): boolean {
  const amount = syntax.is(at + 1, "-", "+", "!", "~", "not", "binary") ? at + 2 : at + 1;
  return TIME_UNIT.test(syntax.key(Math.max(syntax.after(amount), syntax.path(amount).end)));
}

/** `a = 1 OR a = 2` is `a IN (1, 2)`. */
function anyOf<Value>(alternatives: readonly Condition<Value>[][]): Condition<Value>[] {
  const equalities = alternatives.map((conditions) =>
    conditions.flatMap((each) => ("values" in each && each.operator === "=" ? each : [])),
  );
  const name = equalities[0]?.[0]?.name;
  const key = JSON.stringify(name);
  const found = equalities.flatMap((each) => each.find((other) => JSON.stringify(other.name) === key) ?? []);
  const count = found.reduce((sum, { values }) => sum + values.length, 0);
  if (!name || found.length < alternatives.length || count > MOST_MERGED) return [];
  return [{ name, operator: "=", values: found.flatMap(({ values }) => values) }];
}

function comparison<Value extends Literal>(
  syntax: Syntax,
  span: Span,
  { literalOf }: Grammar<Value>,
): Condition<Value>[] {
  const at = syntax.outermost(span).find((each) => syntax.is(each, "in", "between", "==", ...Object.keys(MIRRORED)));
  if (at === undefined) return [];
  const [left, right] = syntax.split(span, [at]) as [Span, Span];
  const compared = (column: Span, operator: Operator, spans: readonly Span[]): Condition<Value>[] => {
    const name = plainName(syntax, column);
    const values = spans.flatMap((each) => literalOf(syntax, each) ?? []);
    return name && values.length > 0 && values.length === spans.length ? [{ name, operator, values }] : [];
  };
  if (syntax.is(at, "in")) {
    const isList = syntax.is(right.start, "(") && syntax.after(right.start) === right.end;
    return isList ? compared(left, "=", syntax.list(syntax.inside(right.start))) : [];
  }
  if (syntax.is(at, "between")) {
    const ands = syntax.outermost(right).filter((each) => syntax.is(each, "and"));
    const [low, high] = syntax.split(right, ands.slice(0, 1));
    const [from, to] = [low, high].map((bound) => bound && literalOf(syntax, bound));
    // The three are compared as one type, which bounds of two kinds would change.
    if (!low || !high || from?.kind !== to?.kind || from?.isDate !== to?.isDate) return [];
    return [...compared(left, ">=", [low]), ...compared(left, "<=", [high])];
  }
  const operator = syntax.key(at).replace("==", "=") as Operator;
  const [name, equals] = [plainName(syntax, left), plainName(syntax, right)];
  if (name && equals) return operator === "=" ? [{ name, equals }] : [];
  return [...compared(left, operator, [right]), ...compared(right, MIRRORED[operator], [left])];
}
