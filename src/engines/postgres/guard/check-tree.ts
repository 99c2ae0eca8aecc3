import type * as ast from "libpg-query";
import { type Disclosure, isPublic } from "../../../disclosure/disclosure.ts";
import { Refusal } from "../../../errors.ts";
import { functionRefused, notASelect } from "../../refusals.ts";
import { DEFAULT_SCHEMA, policyName, quoteName, spellings } from "../names.ts";
import type { Catalog } from "../schema/catalog.ts";
import { type Edit, insertAt } from "../sql-text.ts";
import { ALLOWED_FUNCTIONS, ALLOWED_NODES, ALLOWED_OPERATORS, ALLOWED_TYPES } from "./allowed-names.ts";
import { as, findAll, partsOf, walk } from "./tree.ts";

export interface CheckedTree {
  /** They add the schema to the owner's functions and types, which the search path does not find. */
  readonly edits: readonly Edit[];
  readonly callsOwnersFunction: boolean;
}

const rejected = (message: string, hint: string): Refusal => new Refusal("QUERY_REJECTED", message, { hint });

/** The search path is pg_catalog alone, so a bare name means what is built in. */
function builtInName(parts: readonly string[]): string {
  return (parts.length === 1 || (parts.length === 2 && parts[0] === "pg_catalog") ? parts.at(-1) : undefined) ?? "";
}

function ownersName(parts: readonly string[]): string | undefined {
  return parts.length > 2 ? undefined : policyName(parts.at(-2), parts.at(-1) ?? "");
}

/** Refuses all that is not allowed by name. A refusal is the same whether or not the thing exists. */
export function checkTree(tree: ast.Node, disclosure: Disclosure, catalog: Catalog): CheckedTree {
  const edits: Edit[] = [];
  let callsOwnersFunction = false;
  const qualify = (parts: readonly string[], location = 0): void => {
    if (parts.length === 1) edits.push(insertAt(location, `${quoteName(DEFAULT_SCHEMA)}.`));
  };

  walk(tree, (key, value) => {
    if (key === "intoClause" || key === "lockingClause") throw notASelect();
    if (/^[A-Z]/.test(key) && !ALLOWED_NODES.has(key)) throw nodeRefused(key);
    if (key === "FuncCall") {
      const { funcname, location } = value as ast.FuncCall;
      const parts = partsOf(funcname);
      if (ALLOWED_FUNCTIONS.has(builtInName(parts))) return;
      const isNamed = disclosure.functions.some(
        (name) => permittedFunction(name, catalog) === (ownersName(parts) ?? ""),
      );
      if (!isNamed) throw functionRefused(parts.join("."));
      callsOwnersFunction = true;
      qualify(parts, location);
    } else if (key === "typeName") {
      const { names, location } = value as ast.TypeName;
      const parts = partsOf(names);
      if (ALLOWED_TYPES.has(builtInName(parts))) return;
      if (!isDisclosedType(ownersName(parts), disclosure, catalog)) {
        throw rejected(
          `The type ${parts.join(".")} is not allowed.`,
          "Cast to text, numeric, date, jsonb or the like.",
        );
      }
      qualify(parts, location);
    } else if (key === "A_Expr") {
      const { kind, name } = value as ast.A_Expr;
      if (!kind?.includes("BETWEEN")) checkOperator(name);
    } else if (key === "operName" || key === "useOp") checkOperator(value as ast.Node[]);
    else if (key === "collname" && !builtInName(partsOf(value as ast.Node[]))) {
      throw rejected("Only built-in collations are allowed.", 'Name one without a schema, such as "C".');
    } else if (key === "SQLValueFunction") {
      const name = ((value as ast.SQLValueFunction).op ?? "").replace("SVFOP_", "").toLowerCase();
      if (!/^(current_date|current_time|localtime)/.test(name)) throw functionRefused(name);
    }
  });
  checkFieldCalls(tree, catalog);
  return { edits, callsOwnersFunction };
}

/** The owner's function that an entry of `functions` means. */
export function permittedFunction(written: string, { functions }: Catalog): string | undefined {
  return spellings(written).find((key) => functions.some(({ schema, name }) => policyName(schema, name) === key));
}

function isDisclosedType(wanted: string | undefined, { tables }: Disclosure, catalog: Catalog): boolean {
  return tables.items.some((table) =>
    table.columns
      .filter(isPublic)
      .flatMap(({ name }) => catalog.relationOf(table).columns.get(name)?.type.ownersTypes ?? [])
      .some(({ schema, name }) => policyName(schema, name) === wanted),
  );
}

function checkOperator(name: readonly ast.Node[] | undefined): void {
  if (ALLOWED_OPERATORS.has(builtInName(partsOf(name)))) return;
  throw rejected(`The operator ${partsOf(name).join(".")} is not allowed.`, "Use the built-in operators.");
}

/**
 * `(value).name` and `alias.name` call the function `name`, or cast to that type, when there is no such field. So a
 * field may not be named like a built-in that is not allowed, unless it cannot be a call: an alias stands for a row,
 * which few functions take, except that a function in FROM may give a bare value.
 */
function checkFieldCalls(tree: ast.Node, { builtIns }: Catalog): void {
  const isForbidden = (name: string): boolean => !!builtIns.get(name)?.takesOneValue && !ALLOWED_FUNCTIONS.has(name);
  for (const { indirection } of findAll("A_Indirection", tree)) {
    const name = partsOf(indirection).find(isForbidden);
    if (name) throw functionRefused(name);
  }
  const functionsInFrom = findAll("RangeFunction", tree);
  for (const { fields } of findAll("ColumnRef", tree)) {
    const [name = "", qualifier] = partsOf(fields).reverse();
    if (qualifier === undefined || !isForbidden(name)) continue;
    const mayBeBareValue = functionsInFrom.some(({ alias, coldeflist = [] }) => {
      const columns = [...partsOf(alias?.colnames), ...coldeflist.map((node) => as("ColumnDef", node)?.colname)];
      return (!alias || alias.aliasname === qualifier) && !columns.includes(name);
    });
    if (mayBeBareValue || builtIns.get(name)?.takesRow) throw functionRefused(name);
  }
}

function nodeRefused(kind: string): Refusal {
  if (kind.endsWith("Stmt")) return notASelect();
  // Which rows it picks depends on where they are stored, and so on the size of hidden values.
  if (kind === "RangeTableSample") return rejected("TABLESAMPLE is not allowed.", "Sample with WHERE random() < 0.01.");
  return rejected(`This kind of SQL (${kind}) is not allowed.`, "Use plain expressions and the built-in functions.");
}
