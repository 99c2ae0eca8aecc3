import { NameIndex } from "../../../disclosure/name-index.ts";
import type { SourceRelation, SourceSchema } from "../../../disclosure/source-schema.ts";
import type { Role, TableRule } from "../../../policy/role.ts";
import type { Naming } from "../../../sql/dialect.ts";

/** A table or column that the policy names and the database does not have. */
export interface LostName {
  readonly role: Role;
  readonly table: string;
  readonly column?: string;
  /** The map or list that names it, inside the role. */
  readonly path: readonly string[];
  readonly member: string | number;
}

/** Finds every lost name, whereas `disclose` throws at the first. */
export function lostNames(roles: readonly Role[], schema: SourceSchema, naming: Naming): LostName[] {
  const relations = new NameIndex(schema.relations, naming);
  return roles.flatMap((role) => {
    const denied = role.deniedTables.flatMap((table, member) =>
      naming.isCatalog(table) || relations.findInPolicy(table) ? [] : { role, table, path: ["denied_tables"], member },
    );
    const listed = Object.entries(role.tables).flatMap(([table, rule]): LostName[] => {
      const relation = relations.findInPolicy(table);
      if (!relation) return [{ role, table, path: ["tables"], member: table }];
      // A broken view has no columns to compare with; `disclose` says what is wrong with it.
      return relation.broken ? [] : lostColumns(role, table, rule, relation, naming);
    });
    return [...listed, ...denied];
  });
}

function lostColumns(role: Role, table: string, rule: TableRule, relation: SourceRelation, naming: Naming): LostName[] {
  const stored = new NameIndex(relation.columns, naming);
  const computedNames = Object.keys(rule.computed).map((name) => ({ name }));
  const computed = new NameIndex(computedNames, naming);
  return (["public_columns", "allow_sensitive", "masks", "descriptions"] as const).flatMap((key) => {
    const written = rule[key] ?? [];
    if (written === "all") return [];
    const members = Array.isArray(written)
      ? [...written.entries()]
      : Object.keys(written).map((name) => [name, name] as const);
    return members.flatMap(([member, column]) => {
      const exists = stored.findInPolicy(column) ?? (key === "descriptions" && computed.findInPolicy(column));
      return exists ? [] : { role, table, column, path: ["tables", table, key], member };
    });
  });
}
