import { NameIndex } from "../../../disclosure/name-index.ts";
import type { Naming, SourceRelation, SourceSchema } from "../../../disclosure/source-schema.ts";
import type { TableRule } from "../../../policy/document.ts";
import type { Role } from "../../../policy/policy.ts";

/** A table or column that the policy names and the database does not have. */
export interface LostName {
  readonly role: Role;
  readonly table: string;
  readonly column?: string;
  /** The map or list that names it, inside the role. */
  readonly path: readonly string[];
  readonly member: string | number;
}

/** Matches as `disclose` does: editors save an accent as one code point or as two. */
export function findWritten<Item extends { readonly name: string }>(
  index: NameIndex<Item>,
  written: string,
): Item | undefined {
  return index.find(written) ?? index.find(written.normalize("NFC")) ?? index.find(written.normalize("NFD"));
}

/** All of them, where `disclose` stops at the first. */
export function lostNames(roles: readonly Role[], schema: SourceSchema, naming: Naming): LostName[] {
  const relations = new NameIndex(schema.relations, naming);
  return roles.flatMap((role) => {
    const denied = role.deniedTables.flatMap((table, member) =>
      naming.isCatalog(table) || findWritten(relations, table) ? [] : { role, table, path: ["denied_tables"], member },
    );
    const rules = role.grant.form === "listed" ? Object.entries(role.grant.tables) : [];
    const listed = rules.flatMap(([table, rule]): LostName[] => {
      const relation = findWritten(relations, table);
      if (!relation) return [{ role, table, path: ["tables"], member: table }];
      // A broken view has no columns to compare with; `disclose` says what is wrong with it.
      return relation.broken ? [] : lostColumns(role, table, rule, relation, naming);
    });
    return [...listed, ...denied];
  });
}

function lostColumns(role: Role, table: string, rule: TableRule, relation: SourceRelation, naming: Naming): LostName[] {
  const stored = new NameIndex(relation.columns, naming);
  const computed = new NameIndex(
    Object.keys(rule.computed ?? {}).map((name) => ({ name })),
    naming,
  );
  return (["public_columns", "allow_sensitive", "masks", "descriptions"] as const).flatMap((key) => {
    const written = rule[key] ?? "all";
    if (written === "all") return [];
    const members = Array.isArray(written)
      ? [...written.entries()]
      : Object.keys(written).map((name) => [name, name] as const);
    return members.flatMap(([member, column]) => {
      const exists = findWritten(stored, column) ?? (key === "descriptions" && findWritten(computed, column));
      return exists ? [] : { role, table, column, path: ["tables", table, key], member };
    });
  });
}
