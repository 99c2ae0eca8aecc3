import type { DisclosedTable } from "../../../disclosure/disclosure.ts";
import { keysFollowedBy } from "../../../disclosure/row-filters.ts";
import { isReference } from "../../../disclosure/source-schema.ts";
import { columnWords, stemOf, tableName } from "../references/spelling.ts";

/** A column that `via` can name. */
interface Link {
  readonly column: string;
  readonly parent: string;
  /** A row whose key is NULL would be left out. */
  readonly isOptional: boolean;
}

export interface Route {
  readonly followed: readonly Link[];
  /** These lead to filtered tables too. */
  readonly passedOver: readonly Link[];
}

/**
 * For each table that leads to one of `roots`, the keys to follow. Every key that cannot be NULL is one. A key that
 * can would hide the rows without it, so it is followed only if no other key is as near to a root.
 */
export function routesTo(roots: ReadonlySet<string>, tables: readonly DisclosedTable[]): Map<string, Route> {
  const links = new Map(tables.map((table) => [table.name, linksOf(table)]));
  // With `notifications.user_id`, notifications belong to users. `users.seen_notification_id` does not turn that round.
  const pointsBack = (name: string, link: Link): boolean =>
    !isNamedForParent(link) && !!links.get(link.parent)?.some((back) => back.parent === name && isNamedForParent(back));
  const followed = new Map<string, Link[]>([...roots].map((name) => [name, []]));
  for (let nearer = roots; nearer.size > 0; ) {
    const next = [...links].flatMap(([name, all]) => {
      const nearest = followed.has(name)
        ? []
        : all.filter((link) => nearer.has(link.parent) && !pointsBack(name, link));
      const required = nearest.filter(({ isOptional }) => !isOptional);
      return nearest.length === 0 ? [] : [[name, required.length > 0 ? required : nearest] as const];
    });
    for (const [name, chosen] of next) followed.set(name, chosen);
    nearer = new Set(next.map(([name]) => name));
  }

  const leadsTo = (start: string, wanted: string): boolean => {
    const reached = new Set([start]);
    for (const name of reached) for (const { parent } of followed.get(name) ?? []) reached.add(parent);
    return reached.has(wanted);
  };
  return new Map(
    [...followed].map(([name, chosen]) => {
      const others = (links.get(name) ?? []).filter((link) => followed.has(link.parent) && !chosen.includes(link));
      const passedOver = others.filter(
        (link) => link.isOptional || roots.has(name) || pointsBack(name, link) || leadsTo(link.parent, name),
      );
      chosen.push(...others.filter((link) => !passedOver.includes(link)));
      return [name, { followed: chosen, passedOver }];
    }),
  );
}

function isNamedForParent({ column, parent }: Link): boolean {
  return stemOf(columnWords(column).filter((word) => word !== "id")) === tableName(parent).stem;
}

/** One for each key, by its last column that stands for no other key. */
function linksOf(table: DisclosedTable): Link[] {
  const links = table.columns
    .filter(({ name }) => isReference(table, name))
    .flatMap(({ name }) => {
      const [key, ...rivals] = keysFollowedBy(name, table);
      if (!key || rivals.length > 0 || key.referencedTable === table.name) return [];
      const isOptional = table.columns.some(
        (each) =>
          each.nullable && each.primaryKeyPosition === 0 && key.pairs.some(({ column }) => column === each.name),
      );
      return [[key, { column: name, parent: key.referencedTable, isOptional }] as const];
    });
  return [...new Map(links).values()];
}
