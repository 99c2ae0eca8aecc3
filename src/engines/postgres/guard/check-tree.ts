import type * as ast from "libpg-query";
import { isPublic } from "../../../disclosure/disclosure.ts";
import { Refusal } from "../../../errors.ts";
import { functionRefused, notASelect } from "../../../guard/refusals.ts";
import { PUBLIC } from "../names.ts";
import type { TypeRow } from "../schema/catalog-sql.ts";
import type { Code } from "../schema/code-sql.ts";
import { type Edit, insertSchema, type SqlText } from "../sql-text.ts";
import type { RoleAccess } from "./access.ts";
import { ALLOWED_FUNCTIONS, ALLOWED_NODES, ALLOWED_OPERATORS, ALLOWED_TYPES, SEARCH } from "./allowed-names.ts";
import { checkFieldCalls, type FieldCalls } from "./field-calls.ts";
import { COMPARISONS } from "./lookup-sql.ts";
import { findAll, partsOf, walk } from "./tree.ts";

/** With these a caller could time work on hidden rows, and make the plan that runs differ from the one checked. */
const MOVING_CLOCKS = ["clock_timestamp", "statement_timestamp"];
const JSON_BUILDER = /^(to_jsonb?$|(row|array)_to_json$|jsonb?_(build|agg|object_agg))/;

export interface CheckedTree extends FieldCalls {
  /** They write the schema before names, and put now() in place of a clock that moves. */
  readonly edits: readonly Edit[];
  readonly callsListedFunction: boolean;
  /** An overload, operator or cast that may not run is in reach. Only the server can tell whether it is chosen. */
  readonly mayReachUnlisted: boolean;
  /** It may name a text search configuration, in a string. */
  readonly searchesText: boolean;
  readonly buildsJson: boolean;
}

const rejected = (message: string, hint: string): Refusal => new Refusal("QUERY_REJECTED", message, { hint });

/** The name, if it is written so that it can mean what is built in. */
function builtInName(parts: readonly string[]): string {
  return (parts.length === 1 || (parts.length === 2 && parts[0] === "pg_catalog") ? parts.at(-1) : undefined) ?? "";
}

/** Refuses all that is not allowed by name. A refusal is the same whether or not the thing exists. */
export function checkTree(text: SqlText, tree: ast.Node, access: RoleAccess): CheckedTree {
  const { path } = access.catalog;
  const edits: Edit[] = [];
  // User-defined code that the server might choose. Joins, IN and CASE compare without naming an operator.
  const inReach = new Set<readonly Code[] | undefined>([
    path.casts,
    ...COMPARISONS.map((op) => path.operators.get(op)),
  ]);
  let callsListedFunction = false;
  let searchesText = false;
  let types: readonly TypeRow[] | undefined;

  const qualify = (parts: readonly string[], schema: string, location?: number): void => {
    if (parts.length === 1) edits.push(insertSchema(schema, location));
  };

  function checkCall({ funcname, location }: ast.FuncCall): void {
    const parts = partsOf(funcname);
    const name = builtInName(parts);
    if (MOVING_CLOCKS.includes(name)) {
      const first = text.indexAt(location);
      const close = text.endOfName(first, parts.length) + 2;
      if (text.tokens[close]?.text !== ")") throw functionRefused(name);
      // In this form it keeps its name, and may stand in FROM.
      edits.push(text.replace(first, close, `CAST((SELECT pg_catalog.now() AS ${name}) AS timestamptz)`));
    } else if (ALLOWED_FUNCTIONS.has(name)) {
      searchesText ||= SEARCH.has(name);
      // An extension's overload is left in reach, since max(citext) must not be max(text).
      const overloads = path.functions.get(name);
      if (overloads?.some((code) => access.mayRun(code) || code.schema === "pg_catalog")) inReach.add(overloads);
      else if (overloads || path.types.has(name)) qualify(parts, "pg_catalog", location);
    } else if (parts.length <= 2 && access.listed.has(access.catalog.names.of(parts.at(-2), parts.at(-1) ?? ""))) {
      callsListedFunction = true;
      qualify(parts, access.catalog.names.defaultSchema, location);
    } else throw functionRefused(parts.join("."));
  }

  function checkType({ names, location }: ast.TypeName): void {
    const parts = partsOf(names);
    if (ALLOWED_TYPES.has(builtInName(parts)) && path.builtIns.has(builtInName(parts))) return;
    types ??= disclosedTypes(access);
    const named = types.filter(({ name }) => name === parts.at(-1));
    const schemas = parts.length === 1 ? [...path.schemas, PUBLIC] : parts.length === 2 ? parts.slice(0, 1) : [];
    const schema = schemas.find((each) => named.some((type) => type.schema === each));
    if (schema === undefined) {
      throw rejected(`The type ${parts.join(".")} is not allowed.`, "Cast to text, numeric, date, jsonb or the like.");
    }
    qualify(parts, schema, location);
  }

  function checkOperator(written: readonly ast.Node[] | undefined): void {
    const name = builtInName(partsOf(written));
    const overloads = path.operators.get(name);
    inReach.add(overloads);
    if (ALLOWED_OPERATORS.has(name) || overloads?.some((code) => access.mayRun(code))) return;
    throw rejected(`The operator ${partsOf(written).join(".")} is not allowed.`, "Use the built-in operators.");
  }

  walk(tree, (key, value) => {
    if (key === "intoClause" || key === "lockingClause") throw notASelect();
    if (/^[A-Z]/.test(key) && !ALLOWED_NODES.has(key)) throw nodeRefused(key);
    // A server older than the parser takes JSON_VALUE(…) and its kin for calls.
    if (key.startsWith("Json")) inReach.add(path.jsonFunctions);
    else if (key === "FuncCall") checkCall(value);
    else if (key === "typeName") checkType(value);
    else if (key === "A_Expr") {
      const { kind, name } = value as ast.A_Expr;
      if (!kind?.includes("BETWEEN")) checkOperator(name);
    } else if (key === "operName" || key === "useOp") checkOperator(value as ast.Node[]);
    else if (key === "collname" && !builtInName(partsOf(value as ast.Node[]))) {
      throw rejected("A collation cannot be named with its schema.", 'Name one without a schema, such as "C".');
    } else if (key === "SQLValueFunction") {
      const name = ((value as ast.SQLValueFunction).op ?? "").replace("SVFOP_", "").toLowerCase();
      if (!/^(current_date|current_time|localtime)/.test(name)) throw functionRefused(name);
    }
  });

  const fieldCalls = checkFieldCalls(tree, path);
  const untrusted = [...inReach, fieldCalls.fieldFunctions].flatMap(
    (codes) => codes?.filter(({ isTrusted }) => !isTrusted) ?? [],
  );
  return {
    ...fieldCalls,
    edits,
    callsListedFunction: callsListedFunction || untrusted.some((code) => access.isListed(code)),
    mayReachUnlisted: [...untrusted, ...fieldCalls.fieldFunctions].some((code) => !access.isListed(code)),
    searchesText,
    buildsJson:
      inReach.has(path.jsonFunctions) || findAll("String", tree).some(({ sval = "" }) => JSON_BUILDER.test(sval)),
  };
}

/** The user-defined types that public columns are made of. */
function disclosedTypes({ disclosure, catalog }: RoleAccess): TypeRow[] {
  const types = disclosure.tables.items.flatMap((table) => {
    const { columns } = catalog.relationOf(table);
    return table.columns.filter(isPublic).flatMap(({ name }) => columns.get(name)?.type.userTypes ?? []);
  });
  return [...new Set(types)].filter(({ oid }) => !catalog.path.hasUntrustedCheck(catalog.typeOf(oid).userTypes));
}

function nodeRefused(kind: string): Refusal {
  if (kind.endsWith("Stmt")) return notASelect();
  // Which rows it picks depends on where they are stored, and so on the size of hidden values.
  if (kind === "RangeTableSample") return rejected("TABLESAMPLE is not allowed.", "Sample with WHERE random() < 0.01.");
  return rejected(`This kind of SQL (${kind}) is not allowed.`, "Use plain expressions and the built-in functions.");
}
