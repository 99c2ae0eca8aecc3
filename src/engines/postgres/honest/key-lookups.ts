import type { Node } from "libpg-query";
import { isPublic } from "../../../disclosure/disclosure.ts";
import type { TableRead } from "../guard/table-reads.ts";
import { as, partsOf } from "../guard/tree.ts";
import { quoteName, quoteText } from "../names.ts";
import { DATES, INTEGERS, scalarOf, TEXTS } from "../schema/types.ts";
import type { Column, Origin, Resolution } from "./resolve-columns.ts";

// Behind a row filter's barrier, the caller's conditions cannot use an index. This repeats the harmless ones inside.
// Invariant: what it writes runs on hidden rows, so it is only ever a comparison that no stored value can make fail,
// of a public column with a constant, and it is written from the parse tree, never copied from the caller's text.

/** Types that compare with one another without a conversion that could fail. */
const FAMILIES = [INTEGERS, TEXTS, DATES, ["uuid"], ["bool"], ["enum"], ["numeric"]];
const FLIPPED = new Map(Object.entries({ "=": "=", "<": ">", ">": "<", "<=": ">=", ">=": "<=" }));
const MOST_PER_TABLE = 16;

interface Lookup {
  readonly origin: Origin;
  /** What follows the column, such as `= 5`. */
  readonly test: string;
  readonly isCorrelated?: boolean;
}

/** For each table, conditions that every row it contributes must meet. */
export function keyLookups({ selects, joins, meanings }: Resolution): Map<TableRead, string[]> {
  const lookups: Lookup[] = [];
  const links: { from: Origin; to: Origin }[] = [];
  const columnOf = (node: Node | undefined): Column | undefined => {
    const meaning = meanings.get(as("ColumnRef", node) ?? {});
    return meaning?.kind === "column" ? meaning.columns[0] : undefined;
  };
  const link = (to: Origin | undefined, from: Origin | undefined, narrowed: readonly TableRead[]): boolean => {
    const isKey = to && from && familyOf(to) === familyOf(from) && /^(int|uuid)/.test(familyOf(to)?.[0] ?? "");
    return !!isKey && narrowed.includes(to.read) && links.push({ from, to }) > 0;
  };

  /** `narrowed` are the tables whose rows are of no use unless they meet the condition. */
  const learn = (condition: Node | undefined, narrowed: readonly TableRead[], local: readonly TableRead[]): void => {
    const all = as("BoolExpr", condition);
    for (const part of all?.boolop === "AND_EXPR" ? (all.args ?? []) : []) learn(part, narrowed, local);
    const { kind, name, lexpr, rexpr } = as("A_Expr", condition) ?? {};
    const operator = partsOf(name).join(".");
    const sides = [{ subject: lexpr, other: rexpr, operator }];
    if (kind === "AEXPR_OP") sides.push({ subject: rexpr, other: lexpr, operator: FLIPPED.get(operator) ?? "" });
    for (const { subject, other, operator } of sides) {
      const origin = columnOf(subject)?.origin;
      const family = origin && familyOf(origin);
      if (!origin || !family || !narrowed.includes(origin.read)) continue;
      const test = testSql(kind, operator, other, family);
      if (test) lookups.push({ origin, test });

      const partner = kind === "AEXPR_OP" && operator === "=" ? columnOf(other) : undefined;
      if (!partner?.origin) continue;
      // A bare name may belong to a function in FROM, whose columns are not known here.
      const isOuter = !local.includes(partner.origin.read);
      if ((isOuter && as("ColumnRef", other)?.fields?.length !== 2) || !link(origin, partner.origin, narrowed))
        continue;
      // A column of an enclosing query is a constant here. Without an index, a scan for each value would be slower.
      if (isOuter && origin.read.relation.indexes.some(({ columns }) => columns[0] === origin.column.name)) {
        lookups.push({
          origin,
          test: `= ${quoteName(partner.origin.read.alias)}.${quoteName(partner.name)}`,
          isCorrelated: true,
        });
      }
    }
  };

  for (const { select, reads } of selects) learn(select.whereClause, reads, reads);
  for (const { join, left, right, pairs } of joins) {
    const both = [...left, ...right];
    const narrowed = { JOIN_INNER: both, JOIN_LEFT: right, JOIN_RIGHT: left }[join.jointype as string] ?? [];
    learn(join.quals, narrowed, both);
    for (const [first, second] of pairs) {
      link(first.origin, second.origin, narrowed);
      link(second.origin, first.origin, narrowed);
    }
  }

  const conditions = new Map<TableRead, string[]>();
  // From `a.id = 5` and `b.a_id = a.id` follows `b.a_id = 5`. The list grows while it is read.
  for (const { origin, test, isCorrelated } of lookups) {
    const condition = `${quoteName(origin.column.name)} ${test}`;
    const known = conditions.get(origin.read) ?? [];
    if (known.includes(condition) || known.length >= MOST_PER_TABLE) continue;
    conditions.set(origin.read, [...known, condition]);
    if (isCorrelated) continue;
    // Text or a parameter takes the column's type, and may not fit a narrower one.
    const partners = links.filter(
      ({ from, to }) => from === origin && (typeOf(to) === typeOf(from) || !/['$]/.test(test)),
    );
    lookups.push(...partners.map(({ to }) => ({ origin: to, test })));
  }
  return conditions;
}

function typeOf({ read, column }: Origin): string {
  const type = read.relation.columns.get(column.name)?.type;
  return type && isPublic(column) ? scalarOf(type) : "";
}

function familyOf(origin: Origin): readonly string[] | undefined {
  return FAMILIES.find((family) => family.includes(typeOf(origin)));
}

function testSql(
  kind: string | undefined,
  operator: string,
  other: Node | undefined,
  family: readonly string[],
): string | undefined {
  const list = as("List", other)?.items ?? as("A_ArrayExpr", other)?.elements ?? [other];
  const values = list.map((node) => constantSql(node, family));
  if (values.includes(undefined)) return undefined;
  const isArray = as("A_ArrayExpr", other) !== undefined;
  if (kind === "AEXPR_OP" && FLIPPED.has(operator) && !isArray) return `${operator} ${values[0]}`;
  if (kind === "AEXPR_IN" && operator === "=") return `IN (${values})`;
  if (kind === "AEXPR_OP_ANY" && operator === "=") return `= ANY (${isArray ? `ARRAY[${values}]` : values[0]})`;
  return kind === "AEXPR_BETWEEN" ? `BETWEEN ${values[0]} AND ${values[1]}` : undefined;
}

function constantSql(node: Node | undefined, family: readonly string[]): string | undefined {
  const [constant, parameter, cast] = [as("A_Const", node), as("ParamRef", node), as("TypeCast", node)];
  if (constant?.sval) return quoteText(constant.sval.sval ?? "");
  if (constant?.ival) return `(${constant.ival.ival ?? 0})`;
  if (constant?.fval) return `(${constant.fval.fval})`;
  if (constant?.boolval) return String(constant.boolval.boolval ?? false);
  // Used elsewhere as a float, a parameter would make a numeric column convert, and that can overflow.
  if (parameter) return family.includes("numeric") ? undefined : `$${parameter.number}`;
  const { names, typmods, arrayBounds } = cast?.typeName ?? {};
  const type = partsOf(names).join(".").replace("pg_catalog.", "");
  const inner = family.includes(type) && !typmods && !arrayBounds ? constantSql(cast?.arg, family) : undefined;
  return inner && `${inner}::${quoteName(type)}`;
}
