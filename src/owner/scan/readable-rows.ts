import type { DisclosedTable } from "../../disclosure/disclosure.ts";
import type { SourceRelation } from "../../disclosure/source-schema.ts";
import type { Dialect } from "../../sql/dialect.ts";
import { isWord, unquote, withDepth } from "../../sql/tokens.ts";
import { variablesIn } from "../../sql/variables.ts";

const SESSION_OR_CLOCK =
  /^(current_(user|role|schema|catalog|date|time|timestamp)|(session_|system_)?user|localtime(stamp)?)$/i;
const MOMENT = /^'\s*(now|today|tomorrow|yesterday)\b/i;
/** Keywords, and functions of their arguments alone. Any other function may ask who is connected, or when. */
const STEADY_BEFORE_PARENTHESIS =
  `and or not in is exists any all some select from join on using where as case when then else
  between like ilike values row cast coalesce nullif ifnull lower upper trim length substr substring instr abs round min max
  count sum json_extract`.split(/\s+/);

/** Of the relations that may give another role other rows: in lower case, and without their schema. */
export function namesOfVarying(relations: readonly SourceRelation[]): Set<string> {
  const varying = relations.filter(({ kind, withholdsRows }) => kind === "view" || withholdsRows);
  return new Set(varying.map(({ name }) => name.slice(name.indexOf(".") + 1).toLowerCase()));
}

/**
 * A condition that every row meets which some caller of the role can read. Any value of a variable may be given to
 * someone, and the server reads in another session at another time. So a part of a filter that depends on any of these is
 * left out. Undefined for all rows.
 */
export function readableRows(
  { filters }: DisclosedTable,
  dialect: Dialect,
  varying: ReadonlySet<string>,
): string | undefined {
  const fixed = filters
    .flatMap((filter) => (filter.kind === "all" ? [] : conjunctsOf(filter.sql, dialect)))
    .filter((sql) => variablesIn(sql, dialect).length === 0 && !mayVary(sql, dialect, varying));
  return [...new Set(fixed)].map((sql) => `(${sql}\n)`).join(" AND ") || undefined;
}

function mayVary(sql: string, { tokenize }: Dialect, varying: ReadonlySet<string>): boolean {
  const tokens = tokenize(sql);
  const hasSubquery = tokens.some((token) => isWord(token, "select", "table"));
  return tokens.some((token, at) => {
    if (token.kind !== "word" && token.kind !== "quoted") return MOMENT.test(token.text);
    if (tokens[at + 1]?.text === "(") return !isWord(token, ...STEADY_BEFORE_PARENTHESIS);
    return SESSION_OR_CLOCK.test(token.text) || (hasSubquery && varying.has(unquote(token).toLowerCase()));
  });
}

/** The whole condition, unless each AND outside parentheses is sure to join two conditions that must both hold. */
function conjunctsOf(sql: string, { tokenize }: Dialect): string[] {
  const outer = withDepth(tokenize(sql)).filter(({ depth }) => depth === 0);
  const isInDoubt = outer.some(
    (token) => isWord(token, "or", "xor", "between", "case", "select", "values") || ["[", "||"].includes(token.text),
  );
  const joints = isInDoubt ? [] : outer.filter((token, at) => isWord(token, "and") && outer[at - 1]?.text !== ".");
  const starts = [0, ...joints.map(({ start, text }) => start + text.length)];
  return starts.map((start, at) => sql.slice(start, joints[at]?.start).trim());
}
