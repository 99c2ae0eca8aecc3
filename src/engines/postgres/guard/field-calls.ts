import type { Node } from "libpg-query";
import { functionRefused } from "../../../guard/refusals.ts";
import type { BuiltInRow, Code } from "../schema/code-sql.ts";
import type { RoleAccess } from "./access.ts";
import { ALLOWED_FUNCTIONS } from "./allowed-names.ts";
import { as, findAll, partsOf } from "./tree.ts";

// `(value).name` and `alias.name` call the function `name`, or cast to that type, when there is no such field.

export interface FieldCalls {
  /** The functions on the search path that have the name of a field in the query. */
  readonly fieldFunctions: readonly Code[];
  /** A field is named like a type on the path. The query must also compile without that path. */
  readonly mayCastByField: boolean;
  /** A type that was made after the catalog was read could change `mayCastByField`. */
  readonly dependsOnTypeNames: boolean;
}

/** Refuses a field that is named like a built-in which is not allowed, unless it cannot be a call. */
export function checkFieldCalls(tree: Node, access: RoleAccess): FieldCalls {
  const { path } = access.catalog;
  checkFieldsOfStrings(tree, access);
  const { ofRows, ofValues } = fieldsIn(tree);
  const fieldFunctions: Code[] = [];
  for (const name of new Set([...ofRows, ...ofValues])) {
    const fits = (row: BuiltInRow | undefined): boolean => !!(ofValues.has(name) ? row?.takesOneValue : row?.takesRow);
    if (fits(path.builtIns.get(name)) && !ALLOWED_FUNCTIONS.has(name)) throw functionRefused(name);
    fieldFunctions.push(...(path.functions.get(name)?.filter(fits) ?? []));
  }
  // Every table has an array type, whose name starts with an underscore. Hidden tables must not answer differently.
  const mayCastByField = [...ofValues].some((name) => path.types.has(name) || name.startsWith("_"));
  return { fieldFunctions, mayCastByField, dependsOnTypeNames: ofValues.size > 0 };
}

/**
 * A string has no fields, so `('text').name` is a call. The server reads the string as the function's argument before
 * its choice can be checked, and for a regclass that tells whether a table exists.
 */
function checkFieldsOfStrings(tree: Node, access: RoleAccess): void {
  for (const { arg, indirection } of findAll("A_Indirection", tree)) {
    let value = arg;
    while (as("CollateClause", value)) value = as("CollateClause", value)?.arg;
    const name = as("A_Const", value)?.sval && as("String", indirection?.[0])?.sval;
    if (name === undefined || ALLOWED_FUNCTIONS.has(name)) continue;
    if (!access.catalog.path.functions.get(name)?.every((code) => access.isListed(code))) throw functionRefused(name);
  }
}

/** The names after a dot, by what is before it. An alias is a row, but that of a function in FROM may be any value. */
function fieldsIn(tree: Node): { ofRows: Set<string>; ofValues: Set<string> } {
  const ofRows = new Set<string>();
  const ofValues = new Set(findAll("A_Indirection", tree).flatMap(({ indirection }) => partsOf(indirection)));
  // By name, the columns that every function of that name declares. Undefined stands for a name that is not known.
  const declared = new Map<string | undefined, Set<string>>();
  for (const { alias, functions, coldeflist = [] } of findAll("RangeFunction", tree)) {
    const call = as("FuncCall", as("List", functions?.[0])?.items?.[0]);
    const name = alias?.aliasname ?? partsOf(call?.funcname).at(-1);
    const own = [...partsOf(alias?.colnames), ...coldeflist.flatMap((node) => as("ColumnDef", node)?.colname ?? [])];
    const others = declared.get(name);
    declared.set(name, new Set(own.filter((column) => others?.has(column) ?? true)));
  }
  for (const { fields } of findAll("ColumnRef", tree)) {
    const [name = "", qualifier] = partsOf(fields).reverse();
    if (qualifier === undefined) continue;
    const mayBeOfValue = [qualifier, undefined].some((alias) => declared.get(alias)?.has(name) === false);
    (mayBeOfValue ? ofValues : ofRows).add(name);
  }
  return { ofRows, ofValues };
}
