import { type DisclosedTable, type Disclosure, isPublic } from "../../../disclosure/disclosure.ts";
import { memoize } from "../../../memoize.ts";
import type { Catalog, Relation } from "../schema/catalog.ts";
import type { Code, FunctionRow } from "../schema/code-sql.ts";

/** What one role may read and call: its disclosure, with the catalog that the disclosure was made from. */
export class RoleAccess {
  readonly disclosure: Disclosure;
  readonly catalog: Catalog;
  /** The policy's `functions`, as keys of `catalog.functions`. */
  readonly listed: ReadonlySet<string>;

  constructor(disclosure: Disclosure, catalog: Catalog) {
    this.disclosure = disclosure;
    this.catalog = catalog;
    this.listed = new Set(disclosure.functions.flatMap((written) => listedFunction(written, catalog) ?? []));
  }

  isListed({ functionSchema, functionName }: Code): boolean {
    return this.listed.has(this.catalog.names.of(functionSchema, functionName));
  }

  /** A query may call it by its own name. */
  mayCall(code: FunctionRow): boolean {
    const { disclosure, catalog } = this;
    const isOffered = catalog.extensions.functions.has(code) && disclosure.extensions.includes(code.extension ?? "");
    return isOffered || this.isListed(code);
  }

  /** It may run behind an operator, a cast or a built-in function's name. */
  mayRun(code: Code): boolean {
    return code.isTrusted || this.isListed(code);
  }

  /** The disclosed tables that give the relation's rows: itself, and those that it is a partition or heir of. */
  tablesShowing({ oid }: Relation): DisclosedTable[] {
    const relations = this.catalog.relationsOf(this.catalog.lineage.withAncestors([oid]));
    return relations.flatMap((relation) => this.disclosure.tables.get(relation.policyName) ?? []);
  }
}

/** The function that an entry of the policy's `functions` means. A bare name is the default schema's, else psql's. */
export function listedFunction(
  written: string,
  { functions, names, schemasForBareNames }: Catalog,
): string | undefined {
  const spellings = names.spellings(written);
  const elsewhere = schemasForBareNames.flatMap((schema) => spellings.map((name) => names.of(schema, name)));
  return [...spellings, ...elsewhere].find((name) => functions.has(name));
}

export const publicNames = memoize(
  ({ columns }: DisclosedTable): ReadonlySet<string | undefined> =>
    new Set(columns.filter(isPublic).map(({ name }) => name)),
);
