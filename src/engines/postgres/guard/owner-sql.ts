import { type Node, parseSync, type TypeName } from "libpg-query";
import { ConfigError, messageOf } from "../../../errors.ts";
import { didYouMean } from "../../../nearest-name.ts";
import { replaceTokens } from "../../../sql/tokens.ts";
import { variableName } from "../../../sql/variables.ts";
import { tokenize } from "../dialect.ts";
import { PUBLIC } from "../names.ts";
import type { Catalog, Relation } from "../schema/catalog.ts";
import { type Edit, insertSchema, SqlText } from "../sql-text.ts";
import { ALLOWED_FUNCTIONS } from "./allowed-names.ts";
import { findTableReferences } from "./table-references.ts";
import { as, findAll, lastPartOf, partsOf, walk } from "./tree.ts";

/** A row filter or computed column, ready to embed. */
export interface OwnerExpression {
  readonly sql: string;
  /** Of a SELECT that has it as the only target. */
  readonly tree: Node;
  /** Its own table first, then those that its subqueries read. */
  readonly relations: readonly Relation[];
  /** The column names that it holds, with * for all. */
  readonly names: ReadonlySet<string>;
  /** It may call a function that reads more than `relations`. */
  readonly runsUnknownCode: boolean;
  /** The planner may get another value from it each time, within one transaction. */
  readonly mayVary: boolean;
  /** It has an IN or EXISTS subquery, which the planner likes to turn into a join. */
  readonly mayJoin: boolean;
}

/**
 * A bare name means what it means in psql, and `public`'s if the path has none. `bind` gives the parameter for a
 * variable, and may be left out if the SQL is not to be run. Throws a `ConfigError` that holds the cause, without a
 * place in the policy.
 */
export function ownerExpression(
  written: string,
  table: Relation,
  catalog: Catalog,
  bind: (variable: string) => string = () => "$1",
): OwnerExpression {
  const { path } = catalog;
  const { text, tree } = parseExpression(written, bind);
  const edits: Edit[] = [];
  // With its schemas written out, it also compiles without the search path, as `mayCastByField` requires.
  const qualifyIfClear = (name: string, meanings: readonly { schema: string }[], location?: number): void => {
    const [schema, ...others] = new Set(meanings.map((meaning) => meaning.schema));
    if (schema !== undefined && others.length === 0 && !path.builtIns.has(name))
      edits.push(insertSchema(schema, location));
  };
  const relations = [table];
  let runsUnknownCode = false;
  let mayVary = findAll("String", tree).some(({ sval }) => sval === "statement_timestamp");

  for (const [{ schemaname, relname = "", location }, cte] of findTableReferences(tree)) {
    if (cte) continue;
    const relation = relationCalled(schemaname, relname, catalog);
    relations.push(relation);
    if (schemaname === undefined) edits.push(insertSchema(relation.schema, location));
  }
  for (const { funcname, location } of findAll("FuncCall", tree)) {
    const [name = "", schema] = partsOf(funcname).reverse();
    const overloads = path.functions.get(name) ?? catalog.functions.get(name);
    if (schema === undefined && overloads) qualifyIfClear(name, overloads, location);
    const mayBeUntrusted = path.functions.get(name)?.some(({ isTrusted }) => !isTrusted) ?? false;
    const isUnknown = !ALLOWED_FUNCTIONS.has(name) || (schema === undefined ? mayBeUntrusted : schema !== "pg_catalog");
    const isTrusted =
      !path.builtIns.has(name) && catalog.functionsInAnySchema.get(name)?.every((each) => each.isTrusted);
    runsUnknownCode ||= isUnknown;
    mayVary ||= isUnknown && !isTrusted;
  }
  for (const { name } of findAll("A_Expr", tree)) {
    const isUnknown = path.operators.get(lastPartOf(name))?.some(({ isTrusted }) => !isTrusted) ?? false;
    runsUnknownCode ||= isUnknown;
    mayVary ||= isUnknown;
  }
  walk(tree, (key, value) => {
    const [name, ...more] = key === "typeName" ? partsOf((value as TypeName).names) : [];
    if (name === undefined || more.length > 0) return;
    const types = path.types.get(name) ?? (path.has(PUBLIC) ? [] : [{ schema: PUBLIC }]);
    qualifyIfClear(name, types, (value as TypeName).location);
  });

  const names = findAll("ColumnRef", tree).map(({ fields }) => as("String", fields?.at(-1))?.sval ?? "*");
  const joined = findAll("JoinExpr", tree).flatMap((join) => (join.isNatural ? "*" : partsOf(join.usingClause)));
  const wholeRows = findAll("RangeVar", tree).map(({ alias, relname }) => alias?.aliasname ?? relname);
  const readsWholeRow = [table.name, ...wholeRows].some((row = "") => names.includes(row) && !table.columns.has(row));
  return {
    sql: text.edited([text.replace(0, 0, ""), ...edits]),
    tree,
    relations,
    names: new Set([...names, ...joined, ...(readsWholeRow ? ["*"] : [])]),
    runsUnknownCode,
    mayVary,
    mayJoin: findAll("SubLink", tree).some(({ subLinkType = "" }) => /^(ANY|EXISTS)_/.test(subLinkType)),
  };
}

function relationCalled(schema: string | undefined, name: string, catalog: Catalog): Relation {
  const inPolicy = catalog.byName.get(catalog.names.of(schema, name));
  if (inPolicy && catalog.names.isChosen) return inPolicy;
  const inPsql = schema === undefined ? catalog.relationOnPath(name) : inPolicy;
  if (inPolicy && inPsql && inPolicy !== inPsql) {
    throw new ConfigError(
      `"${name}" could mean ${inPsql.policyName} or public.${name}. Write its schema too, or set \`schema\`.`,
    );
  }
  const relation = inPsql ?? inPolicy;
  if (relation) return relation;
  const wanted = catalog.names.of(schema, name);
  throw new ConfigError(`there is no table "${wanted}".${didYouMean(wanted, catalog.byName.keys())}`);
}

function parseExpression(written: string, bind: (variable: string) => string): { text: SqlText; tree: Node } {
  try {
    const bound = replaceTokens(SqlText.of(written).sql, tokenize, (token) => {
      const variable = variableName(token);
      return variable && ` ${bind(variable)} `;
    });
    const text = SqlText.of(`SELECT (${bound})`);
    return { text, tree: parseSync(text.sql).stmts?.[0]?.stmt as Node };
  } catch (error) {
    throw new ConfigError(`${messageOf(error)}.`);
  }
}
