import type { PolicyPath } from "../errors.ts";
import { labelOf, lineOf, type Role, type TableRule } from "../policy/role.ts";
import type { Naming } from "../sql/dialect.ts";
import type { NameIndex } from "./name-index.ts";
import { NameResolver } from "./resolve-names.ts";
import type { SourceRelation } from "./source-schema.ts";

/** One role's entry for a table. */
export interface WrittenRule {
  readonly rule: TableRule;
  /** Undefined for the top level. */
  readonly role: string | undefined;
  /** For the `errorAt` of the role that is being applied. */
  readonly path: PolicyPath;
}

interface Mention {
  readonly written: string;
  readonly path: PolicyPath;
  /** Empty for a denied table. */
  readonly rules: readonly WrittenRule[];
}

/** A table that a role sets to null. */
export interface Drop {
  readonly written: string;
  readonly role: string | undefined;
  /** False if there was nothing to drop. */
  readonly wasInherited: boolean;
}

interface TableRules {
  /** Each with its rules from the oldest ancestor's on. */
  readonly listed: Map<SourceRelation, readonly WrittenRule[]>;
  /** The same, as if no role had dropped or denied a table. */
  readonly everListed: Map<SourceRelation, readonly WrittenRule[]>;
  readonly denied: Set<SourceRelation>;
  readonly drops: Drop[];
}

export function tableRulesOf(applied: Role, relations: NameIndex<SourceRelation>, naming: Naming): TableRules {
  const { errorAt } = applied;
  const resolver = new NameResolver(relations, errorAt, "table");
  // A name that the database lacks is an error only at the end, since a later role may drop it.
  const identity = (written: string): SourceRelation | string => relations.findInPolicy(written) ?? naming.key(written);
  const mentions = new Map<SourceRelation | string, Mention>();
  const everListed: TableRules["everListed"] = new Map();
  const drops: Drop[] = [];

  for (const { role, path: toRole } of lineOf(applied)) {
    const own = new Set<SourceRelation | string>();
    for (const [written, rule] of [
      ...role.droppedTables.map((name) => [name] as const),
      ...Object.entries(role.tables),
    ]) {
      const [table, path] = [identity(written), [...toRole, "tables", written]];
      if (own.has(table))
        throw errorAt(path, `"${resolver.one(written, path).name}" has two rules. Keep one of the two.`);
      own.add(table);
      const inherited = mentions.get(table)?.rules ?? [];
      if (!rule) {
        // A misspelt name would leave the table in.
        if (!mentions.has(table)) resolver.one(written, path);
        drops.push({ written, role: role.name, wasInherited: mentions.has(table) });
        if (inherited.length > 0) mentions.delete(table);
        continue;
      }
      // A rule that was meant to narrow a table must not bring it back once the parent has given it up.
      if (role.parent && inherited.length === 0 && !rule.public_columns) {
        const cause = `${labelOf(role.parent.name)} does not list ${resolver.one(written, path).name}.`;
        throw errorAt(path, `${cause} To add it to this role, give it public_columns, which may be [].`);
      }
      const entry = { rule, role: role.name, path };
      mentions.set(table, { written, path, rules: [...inherited, entry] });
      if (typeof table !== "string") everListed.set(table, [...(everListed.get(table) ?? []), entry]);
    }
    for (const [at, written] of role.deniedTables.entries()) {
      const table = identity(written);
      // Catalogs are always denied. A table such as pg_search_documents only looks like one.
      if (typeof table === "string" && naming.isCatalog(written)) continue;
      const listed = own.has(table) && mentions.get(table);
      if (listed && listed.rules.length > 0)
        throw errorAt(listed.path, "is also in denied_tables. Keep one of the two.");
      mentions.set(table, { written, path: [...toRole, "denied_tables", at], rules: [] });
    }
  }

  const found = [...mentions.values()].map(({ written, path, rules }) => [resolver.one(written, path), rules] as const);
  return {
    listed: new Map(found.filter(([, rules]) => rules.length > 0)),
    everListed,
    denied: new Set(found.flatMap(([relation, rules]) => (rules.length > 0 ? [] : relation))),
    drops,
  };
}
