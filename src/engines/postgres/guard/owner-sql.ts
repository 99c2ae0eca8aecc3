import { type Node, parseSync, type TypeName } from "libpg-query";
import { ConfigError, messageOf } from "../../../errors.ts";
import { didYouMean } from "../../../policy/nearest-name.ts";
import { variablesIn } from "../dialect.ts";
import { DEFAULT_SCHEMA, policyName, quoteName } from "../names.ts";
import type { Catalog, Relation } from "../schema/catalog.ts";
import { type Edit, insertAt, SqlText } from "../sql-text.ts";
import { ALLOWED_FUNCTIONS } from "./allowed-names.ts";
import { findTableReferences } from "./table-references.ts";
import { as, findAll, partsOf, walk } from "./tree.ts";

/** A row filter or computed column, ready to embed. */
export interface OwnerExpression {
  readonly sql: string;
  /** Its own table first, then those that its subqueries read. */
  readonly relations: readonly Relation[];
  /** The column names that it holds, with * for all. */
  readonly names: ReadonlySet<string>;
  /** Its plan may read more than `relations`. */
  readonly isOpaque: boolean;
  /** It has an IN or EXISTS subquery, which the planner likes to turn into a join. */
  readonly mayJoin: boolean;
}

/**
 * The expression will stand inside the caller's query, so none of its names may be left for the caller to define:
 * each table gets its schema, or a CTE could stand in for it. `bind` gives the parameter for a variable.
 * Throws a `ConfigError` that holds the bare cause.
 */
export function ownerExpression(
  written: string,
  table: Relation,
  catalog: Catalog,
  bind: (variable: string) => string,
): OwnerExpression {
  const { text, tree } = parseExpression(written, bind);
  const edits: Edit[] = [];
  const qualify = (location = 0): number => edits.push(insertAt(location, `${quoteName(DEFAULT_SCHEMA)}.`));
  const relations = [table];
  let isOpaque = false;

  for (const [{ schemaname, relname = "", location }, cte] of findTableReferences(tree)) {
    if (cte) continue;
    const name = policyName(schemaname, relname);
    const relation = catalog.byName.get(name);
    if (!relation) throw new ConfigError(`there is no table "${name}".${didYouMean(name, catalog.byName.keys())}`);
    relations.push(relation);
    if (schemaname === undefined) qualify(location);
  }
  for (const { funcname, location } of findAll("FuncCall", tree)) {
    const [name = "", schema] = partsOf(funcname).reverse();
    const isOwners = catalog.functions.some((each) => each.schema === DEFAULT_SCHEMA && each.name === name);
    if (schema === undefined && isOwners && !catalog.builtIns.has(name)) qualify(location);
    isOpaque ||= !ALLOWED_FUNCTIONS.has(name) || (schema ?? "pg_catalog") !== "pg_catalog";
  }
  walk(tree, (key, value) => {
    const [name, ...more] = key === "typeName" ? partsOf((value as TypeName).names) : [];
    if (name && more.length === 0 && !catalog.builtIns.has(name)) qualify((value as TypeName).location);
  });

  checkWholeRows(tree, relations);
  checkCaseBlindText(tree, relations);
  const names = findAll("ColumnRef", tree).map(({ fields }) => as("String", fields?.at(-1))?.sval ?? "*");
  const joined = findAll("JoinExpr", tree).flatMap((join) => (join.isNatural ? "*" : partsOf(join.usingClause)));
  const sql = text.edited([text.replace(0, 0, ""), ...edits]);
  const mayJoin = findAll("SubLink", tree).some(({ subLinkType = "" }) => /^(ANY|EXISTS)_/.test(subLinkType));
  return { sql, relations, names: new Set([...names, ...joined]), isOpaque, mayJoin };
}

function parseExpression(written: string, bind: (variable: string) => string): { text: SqlText; tree: Node } {
  try {
    const bare = SqlText.of(written);
    let depth = 0;
    for (const { text, tokenName } of bare.tokens) {
      depth += Number(text === "(") - Number(text === ")");
      if (depth < 0 || text === ";") throw new Error("must be one SQL expression");
      if (tokenName === "PARAM") throw new Error(`${text} cannot be used. Variables are written :name`);
    }
    const bound = bare.edited(variablesIn(bare).map((variable) => ({ ...variable, text: bind(variable.text) })));
    const text = SqlText.of(`SELECT (${bound})`);
    return { text, tree: parseSync(text.sql).stmts?.[0]?.stmt as Node };
  } catch (error) {
    throw new ConfigError(`${messageOf(error)}.`);
  }
}

/** PostgreSQL takes a bare `t` for a column of any enclosing query, the caller's too, before it takes it for a row. */
function checkWholeRows(tree: Node, relations: readonly Relation[]): void {
  const rows = new Set([
    relations[0]?.name,
    ...findAll("RangeVar", tree).map(({ alias, relname }) => alias?.aliasname ?? relname),
    ...[...findAll("RangeSubselect", tree), ...findAll("JoinExpr", tree)].map(({ alias }) => alias?.aliasname),
  ]);
  for (const { fields = [] } of findAll("ColumnRef", tree)) {
    const [name] = fields.length === 1 ? partsOf(fields) : [];
    if (name === undefined || !rows.has(name) || relations[0]?.columns.has(name)) continue;
    throw new ConfigError(
      `"${name}" names a table. Write ${name}.* for its whole row, or ${name}.COLUMN for a column.`,
    );
  }
}

/** citext's own operators are not on the search path, so `<>` would let through rows that the owner meant to hide. */
function checkCaseBlindText(tree: Node, relations: readonly Relation[]): void {
  const operands = [
    ...findAll("A_Expr", tree).flatMap(({ name = [], lexpr, rexpr }) => (name.length > 1 ? [] : [lexpr, rexpr])),
    ...findAll("SubLink", tree).map(({ testexpr }) => testexpr),
  ];
  for (const operand of operands) {
    const name = partsOf(as("ColumnRef", operand)?.fields).at(-1) ?? "";
    if (!relations.some(({ columns }) => columns.get(name)?.type.base === "citext")) continue;
    throw new ConfigError(`${name} is citext, which is compared with regard to case here. Compare lower(${name}).`);
  }
}
