import type { A_Expr, Node } from "libpg-query";
import type { Parameter } from "../../../guard/query.ts";
import { addTo } from "../../../lists-by-key.ts";
import { COMPARISONS, type Lookup, lookupType } from "../guard/lookup-sql.ts";
import type { TableRead } from "../guard/table-reads.ts";
import { as, partsOf } from "../guard/tree.ts";
import type { Catalog } from "../schema/catalog.ts";
import { Constants } from "./constants.ts";
import type { Column, Origin } from "./namespace.ts";
import type { Resolution, Span } from "./resolve-columns.ts";

// Behind a barrier, the caller's conditions cannot use an index. This proposes those that can be repeated inside.
// A wrong proposal would lose rows, but show none: the guard decides what runs there, and writes it.

const FLIPPED = { "=": "=", "<": ">", ">": "<", "<=": ">=", ">=": "<=" } as const;
const KEY_TYPES = ["int8", "uuid"];
const MOST_PER_TABLE = 16;
/** Of all look-ups' values together, since each is sent to the server a second time. */
const MOST_CHARACTERS = 2_000_000;

type Test = Omit<Lookup, "column">;

const isIn = ({ position }: Origin, [start, end]: Span): boolean => position >= start && position < end;

/** For each table, conditions that every row it contributes must meet. */
export function keyLookups(
  tree: Node,
  { selects, joins, meanings }: Resolution,
  parameters: readonly Parameter[],
  catalog: Catalog,
): Map<TableRead, Lookup[]> {
  const constants = new Constants(tree, parameters);
  const found: { origin: Origin; test: Test }[] = [];
  const partners = new Map<Origin, Origin[]>();
  const typeOf = ({ column, read }: Origin): string => lookupType(column, read.relation, catalog)?.name ?? "";
  const originOf = (column: Column | undefined): Origin | undefined =>
    column?.mayBeRetyped ? undefined : column?.origin;
  const originAt = (node: Node | undefined): Origin | undefined => {
    const meaning = meanings.get(as("ColumnRef", node) ?? {});
    return originOf(meaning?.kind === "column" ? meaning.columns[0] : undefined);
  };
  const link = (from: Origin | undefined, to: Origin | undefined, narrowed: Span): void => {
    if (!from || !to || !isIn(to, narrowed)) return;
    if (KEY_TYPES.includes(typeOf(to)) && typeOf(to) === typeOf(from)) addTo(partners, from, to);
  };

  /** `narrowed` are the tables whose rows are of no use unless they meet the condition. */
  const learn = (condition: Node | undefined, narrowed: Span, local: Span): void => {
    const all = as("BoolExpr", condition);
    for (const part of all?.boolop === "AND_EXPR" ? (all.args ?? []) : []) learn(part, narrowed, local);
    const { kind, name, lexpr, rexpr } = as("A_Expr", condition) ?? {};
    const operator = COMPARISONS.find((each) => each === partsOf(name).join("."));
    const sides = [{ subject: lexpr, other: rexpr, operator }];
    if (kind === "AEXPR_OP" && operator) sides.push({ subject: rexpr, other: lexpr, operator: FLIPPED[operator] });
    for (const { subject, other, operator } of sides) {
      const origin = originAt(subject);
      const type = origin && isIn(origin, narrowed) && typeOf(origin);
      if (!origin || !type) continue;
      found.push(...testsOf(kind, operator, other, type, constants).map((test) => ({ origin, test })));
      const partner = kind === "AEXPR_OP" && operator === "=" ? originAt(other) : undefined;
      // A bare name may belong to a function in FROM, whose columns are not known here.
      const isCertain = partner && (isIn(partner, local) || as("ColumnRef", other)?.fields?.length === 2);
      if (isCertain) link(partner, origin, narrowed);
    }
  };

  for (const [{ whereClause }, { span }] of selects) learn(whereClause, span, span);
  for (const { join, left, right, pairs } of joins) {
    const both: Span = [left[0], right[1]];
    const narrowed = { JOIN_INNER: both, JOIN_LEFT: right, JOIN_RIGHT: left }[join.jointype as string];
    if (!narrowed) continue;
    learn(join.quals, narrowed, both);
    for (const [first, second] of pairs.map((pair) => pair.map(originOf))) {
      link(first, second, narrowed);
      link(second, first, narrowed);
    }
  }

  const lookups = new Map<TableRead, Lookup[]>();
  let characters = 0;
  // From `a.id = 5` and `b.a_id = a.id` follows `b.a_id = 5`. The list grows while it is read.
  for (const { origin, test } of found) {
    const known = lookups.get(origin.read) ?? [];
    const isKnown = known.some(
      ({ column, operator, value }) => column === origin.column && operator === test.operator && value === test.value,
    );
    if (isKnown || known.length >= MOST_PER_TABLE || characters + test.value.length > MOST_CHARACTERS) continue;
    characters += test.value.length;
    addTo(lookups, origin.read, { ...test, column: origin.column });
    for (const partner of partners.get(origin) ?? []) found.push({ origin: partner, test });
  }
  return lookups;
}

function testsOf(
  kind: A_Expr["kind"],
  operator: Test["operator"] | undefined,
  other: Node | undefined,
  type: string,
  constants: Constants,
): Test[] {
  const test = (operator: Test["operator"], value: string | undefined, isList = false): Test[] =>
    value === undefined ? [] : [{ operator, value, isList }];
  if (kind === "AEXPR_OP" && operator) return test(operator, constants.valueAs(other, type));
  if (kind === "AEXPR_BETWEEN") {
    const [low, high] = as("List", other)?.items ?? [];
    return [...test(">=", constants.valueAs(low, type)), ...test("<=", constants.valueAs(high, type))];
  }
  const isMembership = operator === "=" && (kind === "AEXPR_IN" || kind === "AEXPR_OP_ANY");
  return isMembership ? test("=", constants.listAs(other, type), true) : [];
}
