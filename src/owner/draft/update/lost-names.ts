import { NameIndex } from "../../../disclosure/name-index.ts";
import { splitTarget } from "../../../disclosure/references.ts";
import type { SourceRelation, SourceSchema } from "../../../disclosure/source-schema.ts";
import { lineOf, type Placed, type Role, sharesDatabase, type TableRule } from "../../../policy/role.ts";
import type { Naming } from "../../../sql/dialect.ts";

/** A table or column that the policy names and the database does not have. */
export interface LostName {
  readonly role: Role;
  readonly table: string;
  readonly column?: string;
  /** The map or list that names it, inside the role. */
  readonly path: readonly string[];
  readonly member: string | number;
  /** Set when it is what the member of `references` leads to: the column that is written there. */
  readonly referencedColumn?: string;
  /** Set when it is a summary's `from`, and so no key, or a column that decides the summary's groups or persons. */
  readonly inSummary?: "from" | "groups";
}

/** Finds every lost name in these roles' own rules, whereas `disclose` throws at the first. */
export function lostNames(roles: readonly Role[], schema: SourceSchema, naming: Naming): LostName[] {
  const relations = new NameIndex(schema.relations, naming);
  return roles.flatMap((role) => {
    const denied = role.deniedTables.flatMap((table, member) =>
      naming.isCatalog(table) || relations.findInPolicy(table) ? [] : { role, table, path: ["denied_tables"], member },
    );
    // A role on another database may drop a table just because that database lacks it.
    const hasOneDatabase = lineOf(role).every(({ role: each }) => sharesDatabase(each, role));
    const dropped = role.droppedTables.flatMap((table) =>
      !hasOneDatabase || relations.findInPolicy(table) ? [] : { role, table, path: ["tables"], member: table },
    );
    const listed = Object.entries(role.tables).flatMap(([table, rule]): LostName[] => {
      const relation = relations.findInPolicy(table);
      if (!relation) return [{ role, table, path: ["tables"], member: table }];
      // A broken view has no columns to compare with; `disclose` says what is wrong with it.
      if (relation.broken) return [];
      return [
        ...lostColumns(role, table, rule, relation, naming),
        ...lostTargets(role, table, rule, relations, naming),
      ];
    });
    return [...listed, ...dropped, ...denied, ...lostInSummaries(role, relations, naming)];
  });
}

function lostColumns(role: Role, table: string, rule: TableRule, relation: SourceRelation, naming: Naming): LostName[] {
  const stored = new NameIndex(relation.columns, naming);
  // A role may describe a computed column that it inherits.
  const isComputed = (column: string): unknown =>
    new NameIndex(computedIn(rulesFor(relation, role, naming)), naming).findInPolicy(column);
  return (["public_columns", "allow_sensitive", "masks", "references", "descriptions"] as const).flatMap((key) => {
    const written = rule[key] ?? [];
    if (written === "all") return [];
    const members = Array.isArray(written)
      ? [...written.entries()]
      : Object.keys(written).map((name) => [name, name] as const);
    return members.flatMap(([member, column]) => {
      const exists = stored.findInPolicy(column) ?? (key === "descriptions" && isComputed(column));
      return exists ? [] : { role, table, column, path: ["tables", table, key], member };
    });
  });
}

function rulesFor(relation: SourceRelation, role: Role, naming: Naming): TableRule[] {
  const itself = new NameIndex([relation], naming);
  const rules = lineOf(role).flatMap((each) => Object.entries(each.role.tables));
  return rules.flatMap(([name, rule]) => (itself.findInPolicy(name) ? rule : []));
}

function computedIn(rules: readonly TableRule[]): { name: string }[] {
  return rules.flatMap(({ computed }) => Object.keys(computed).map((name) => ({ name })));
}

function lostInSummaries(role: Role, relations: NameIndex<SourceRelation>, naming: Naming): LostName[] {
  const isOwn = ({ path }: Placed<unknown>): boolean => path[0] === "summaries";
  return Object.entries({ ...role.parent?.summaries, ...role.summaries }).flatMap(([name, rule]): LostName[] => {
    const isDropped = !Object.hasOwn(role.summaries, name);
    if (!isDropped && !rule.layers.some(isOwn)) return [];
    const table = rule.from.value;
    const relation = relations.findInPolicy(table);
    if (!relation) {
      // A role on another database may drop a summary just because that database lacks its table.
      const isGone = !isDropped || lineOf(role).every((each) => sharesDatabase(each.role, role));
      return isGone ? [{ role, table, path: ["summaries"], member: name, inSummary: "from" }] : [];
    }
    if (isDropped || relation.broken) return [];

    const computed = computedIn([...rulesFor(relation, role, naming), ...rule.layers.map(({ value }) => value)]);
    const columns = new NameIndex([...relation.columns, ...computed], naming);
    const { by, person, measures } = rule;
    const path = ["summaries", name];
    const inSummary = "groups" as const;
    const named = [
      ...(isOwn(by) ? by.value.map((column, member) => ({ column, path: [...path, "by"], member, inSummary })) : []),
      ...(person && isOwn(person) ? [{ column: person.value, path, member: "person", inSummary }] : []),
      ...Object.entries(isOwn(measures) ? measures.value : {}).flatMap(([member, { column }]) =>
        column === "*" ? [] : { column, path: [...path, "measures"], member },
      ),
    ];
    return named.flatMap((each) => (columns.findInPolicy(each.column) ? [] : { role, table, ...each }));
  });
}

function lostTargets(
  role: Role,
  child: string,
  { references }: TableRule,
  relations: NameIndex<SourceRelation>,
  naming: Naming,
): LostName[] {
  return Object.entries(references).flatMap(([member, target]) => {
    const [table, column] = splitTarget(target, relations);
    const parent = relations.findInPolicy(table);
    if (parent && new NameIndex(parent.columns, naming).findInPolicy(column)) return [];
    const path = ["tables", child, "references"];
    return { role, table, column: parent && column, path, member, referencedColumn: column };
  });
}
