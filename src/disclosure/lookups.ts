import { isPseudonym, type Mask, maskLabel } from "../masks/mask.ts";
import { didYouMean } from "../nearest-name.ts";
import type { Role } from "../policy/role.ts";
import type { Naming } from "../sql/dialect.ts";
import type { DisclosedColumn, DisclosedTable, Disclosure } from "./disclosure.ts";
import { splitTarget } from "./references.ts";
import { columnResolver } from "./resolve-names.ts";

/** A `pseudonym_of` parameter of a named query, and the column whose pseudonym its argument is turned into. */
export interface Lookup {
  readonly query: string;
  readonly parameter: string;
  /** `table.column`. */
  readonly name: string;
  readonly table: DisclosedTable;
  readonly column: DisclosedColumn;
  /** The role's own for that column, wherever the query is written. */
  readonly mask: Mask<"pseudonym">;
}

/** Those of every named query of the role. */
export function lookupsOf(role: Role, disclosure: Disclosure, naming: Naming): Lookup[] {
  return Object.keys(role.queries).flatMap((query) => lookupsOfQuery(query, role, disclosure, naming));
}

/** Throws a `ConfigError` for one whose column this role does not see as a pseudonym. */
export function lookupsOfQuery(query: string, role: Role, { tables }: Disclosure, naming: Naming): Lookup[] {
  return Object.entries(role.queries[query]?.parameters ?? {}).flatMap(([parameter, { pseudonym_of }]) => {
    if (pseudonym_of === undefined) return [];
    const path = ["queries", query, "parameters", parameter, "pseudonym_of"];
    const [writtenTable, writtenColumn] = splitTarget(pseudonym_of, tables);
    const table = tables.findInPolicy(writtenTable);
    if (!table) {
      throw role.errorAt(
        path,
        `the assistant sees no table "${writtenTable}".${didYouMean(writtenTable, tables.names)}`,
      );
    }
    const column = columnResolver(table, naming, role.errorAt).one(writtenColumn, path);
    const name = `${table.name}.${column.name}`;
    if (!isPseudonym(column.mask)) {
      const fault = column.mask
        ? `has the mask ${maskLabel(column.mask)}. A look-up needs \`pseudonym\` or \`{ pseudonym: folded }\` on it.`
        : "is not masked, so it has no pseudonym. Give the parameter a type instead, such as `string`.";
      throw role.errorAt(path, `${name} ${fault}`);
    }
    // In a view, SQLite calls a column without a type a BLOB.
    if (column.family === "binary" && table.kind !== "view")
      throw role.errorAt(path, `${name} holds bytes, and a look-up takes text.`);
    return { query, parameter, name, table, column, mask: column.mask as Mask<"pseudonym"> };
  });
}

/** True if a value under this mask equals the look-up's pseudonym exactly where the real values match. */
export function canMatch(lookup: Lookup, mask: Mask | undefined): boolean {
  return mask !== undefined && maskLabel(mask) === maskLabel(lookup.mask);
}
