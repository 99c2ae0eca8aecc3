import { unquote } from "../tokens.ts";
import type { Item } from "./shape.ts";
import type { Span, Syntax } from "./syntax.ts";

const BEFORE_OPERAND =
  /^(and|or|xor|not|is|like|rlike|regexp|escape|between|div|mod|binary|collate|interval|over|[^\w$)])$/;
const BEFORE_STRING = /^(date|time|timestamp|_\w+)$/;
const VALUE_WORD = /^(null|true|false|(current_|utc_|local)(date|time|timestamp|user|role))$/;
export const TIME_UNIT = /^(\w+_)?(microsecond|second|minute|hour|day|week|month|quarter|year)$/;

/** One entry of a select list. */
export function readItem(syntax: Syntax, span: Span): Item {
  const path = syntax.path(span.start);
  const at = span.end - 1;
  if (path.isStar || syntax.is(at, "*")) return { ...span, starOf: path.isStar ? path.parts : [] };
  const last = syntax.tokens[at];
  if (!last || at <= span.start) return span;
  if (syntax.is(at - 1, "as")) return { start: span.start, end: at - 1, alias: unquote(last) };
  return endsInAlias(syntax, span) ? { start: span.start, end: at, alias: unquote(last) } : span;
}

function endsInAlias(syntax: Syntax, span: Span): boolean {
  const at = span.end - 1;
  const [before, last] = [syntax.tokens[at - 1]?.kind, syntax.tokens[at]?.kind];
  if (before === "symbol" ? !syntax.is(at - 1, ")", "]") : BEFORE_OPERAND.test(syntax.key(at - 1))) return false;
  if (last === "string") return before !== "string" && !BEFORE_STRING.test(syntax.key(at - 1));
  const count = (key: string): number => syntax.outermost(span).filter((each) => syntax.is(each, key)).length;
  if (syntax.is(at, "end")) return count("end") > count("case");
  if (TIME_UNIT.test(syntax.key(at))) return TIME_UNIT.test(syntax.key(at - 1)) || count("interval") === 0;
  return last === "word" || last === "quoted";
}

/** The parts of its name, if the expression is only a name. */
export function plainName(syntax: Syntax, span: Span): readonly string[] | undefined {
  const { start, end } = syntax.bare(span);
  const path = syntax.path(start);
  return start < end && path.end === end && !path.isStar && !VALUE_WORD.test(syntax.key(start))
    ? path.parts
    : undefined;
}
