import type * as ast from "libpg-query";
import { isPublic } from "../../../disclosure/disclosure.ts";
import { Refusal } from "../../../errors.ts";
import { functionRefused, notASelect } from "../../../guard/refusals.ts";
import type { TypeRow } from "../schema/catalog-sql.ts";
import type { Code } from "../schema/code-sql.ts";
import { type Edit, insertAt, insertSchema, isWord, type SqlText } from "../sql-text.ts";
import type { RoleAccess } from "./access.ts";
import { addedCall } from "./added-functions.ts";
import { ALLOWED_FUNCTIONS, ALLOWED_NODES, ALLOWED_OPERATORS, ALLOWED_TYPES, SEARCH } from "./allowed-names.ts";
import { checkFieldCalls, type FieldCalls } from "./field-calls.ts";
import { COMPARISONS } from "./lookup-sql.ts";
import { findAll, partsOf, walk } from "./tree.ts";

/** With these a caller could time work on hidden rows, and make the plan that runs differ from the one checked. */
const MOVING_CLOCKS = ["clock_timestamp", "statement_timestamp"];
const TYPE_AS_TEXT = "Here pg_typeof gives text. Compare it with a string, as in pg_typeof(x) = 'integer'.";
const JSON_BUILDER = /^(to_jsonb?$|(row|array)_to_json$|jsonb?_(build|agg|object_agg))/;

export interface CheckedTree extends FieldCalls {
  /** They write the schema before names, put now() in place of a clock that moves, and make a type's name text. */
  readonly edits: readonly Edit[];
  readonly callsListedFunction: boolean;
  /** An overload, operator or cast that may not run is in reach. Only the server can tell whether it is chosen. */
  readonly mayReachUnlisted: boolean;
  /** Those that share a name with a function which the query may call, and may not be called themselves. */
  readonly forbiddenOverloads: readonly Code[];
  /** It may name a text search configuration or dictionary, in a string. */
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
  const forbiddenOverloads = new Set<Code>();
  let callsListedFunction = false;
  let searchesText = false;
  let types: readonly TypeRow[] | undefined;

  const qualify = (parts: readonly string[], schema: string, location?: number): void => {
    if (parts.length === 1) edits.push(insertSchema(schema, location));
  };

  function checkCall({ funcname, location = 0 }: ast.FuncCall): void {
    const parts = partsOf(funcname);
    const name = builtInName(parts);
    const openingOfArguments = (): number => {
      const first = text.indexAt(location);
      // TREAT(x AS name) parses as a call of `name`, and its text has another shape.
      if (isWord(text.tokens[first], "treat")) throw functionRefused("treat");
      return text.endOfName(first, parts.length) + 1;
    };
    if (name === "pg_typeof") {
      // As a regtype, it would have the caller's strings looked up in the catalog.
      edits.push(insertAt(location, "CAST("), insertAt(text.closingOf(openingOfArguments()).end, "AS text)"));
      qualify(parts, "pg_catalog", location);
      inReach.add(path.functions.get(name));
    } else if (MOVING_CLOCKS.includes(name)) {
      const [first, close] = [text.indexAt(location), openingOfArguments() + 1];
      if (text.tokens[close]?.text !== ")") throw functionRefused(name);
      // In this form it keeps its name, and may stand in FROM.
      edits.push(text.replace(first, close, `CAST((SELECT pg_catalog.now() AS ${name}) AS timestamptz)`));
    } else if (ALLOWED_FUNCTIONS.has(name)) {
      searchesText ||= SEARCH.has(name);
      // An extension's overload is left in reach, since max(citext) must not be max(text).
      const overloads = path.functions.get(name);
      if (overloads?.some((code) => access.mayRun(code) || code.schema === "pg_catalog")) inReach.add(overloads);
      else if (overloads || path.types.has(name)) qualify(parts, "pg_catalog", location);
    } else {
      const { schema, isListed, forbidden } = addedCall(parts, access);
      callsListedFunction ||= isListed;
      searchesText ||= parts.at(-1) === "unaccent";
      for (const code of forbidden) forbiddenOverloads.add(code);
      qualify(parts, schema, location);
    }
  }

  function checkType({ names, location }: ast.TypeName): void {
    const parts = partsOf(names);
    const builtIn = builtInName(parts);
    // It looks up no more than the first argument of to_tsvector does.
    if (builtIn === "regconfig") searchesText = true;
    if (builtIn === "regconfig" || (ALLOWED_TYPES.has(builtIn) && path.builtIns.has(builtIn))) return;
    types ??= disclosedTypes(access);
    // Off the path an extension's operators are missing too, so its type must be named with its schema, as in psql.
    const ofExtensions = access.catalog.extensions.types.filter(({ schema }) => parts.length > 1 || path.has(schema));
    const named = [...types, ...ofExtensions].filter(({ name }) => name === parts.at(-1));
    const schemas =
      parts.length === 1 ? access.catalog.schemasForBareNames : parts.length === 2 ? parts.slice(0, 1) : [];
    const schema = schemas.find((each) => named.some((type) => type.schema === each));
    if (schema === undefined) {
      const hint = builtIn === "regtype" ? TYPE_AS_TEXT : "Cast to text, numeric, date, jsonb or the like.";
      throw rejected(`The type ${parts.join(".")} is not allowed.`, hint);
    }
    qualify(parts, schema, location);
  }

  function checkOperator(written: readonly ast.Node[] | undefined): void {
    const parts = partsOf(written);
    const name = builtInName(parts);
    const overloads = name ? path.operators.get(name) : access.catalog.operatorsByFullName.get(JSON.stringify(parts));
    inReach.add(overloads);
    if (ALLOWED_OPERATORS.has(name) || overloads?.some((code) => access.mayRun(code))) return;
    throw rejected(`The operator ${parts.join(".")} is not allowed.`, "Use the built-in operators.");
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

  const fieldCalls = checkFieldCalls(tree, access);
  const untrusted = [...inReach, fieldCalls.fieldFunctions].flatMap(
    (codes) => codes?.filter(({ isTrusted }) => !isTrusted) ?? [],
  );
  return {
    ...fieldCalls,
    edits,
    callsListedFunction: callsListedFunction || untrusted.some((code) => access.isListed(code)),
    mayReachUnlisted: [...untrusted, ...fieldCalls.fieldFunctions, ...forbiddenOverloads].some(
      (code) => !access.isListed(code),
    ),
    forbiddenOverloads: [...forbiddenOverloads],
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
