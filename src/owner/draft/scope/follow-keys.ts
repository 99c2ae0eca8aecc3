import type { DisclosedTable } from "../../../disclosure/disclosure.ts";
import { keysFollowedBy } from "../../../disclosure/row-filters.ts";
import { isReference } from "../../../disclosure/source-schema.ts";

/** A column that `via` can name. */
export interface Link {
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
 * For each table that leads to one of `roots`, the keys to follow. Those are all that every row has, and so the rows
 * that are hidden by any of them stay hidden. A key that may be NULL is followed only if none that is as near has to be set.
 */
export function routesTo(roots: ReadonlySet<string>, tables: readonly DisclosedTable[]): Map<string, Route> {
  const links = new Map(tables.map((table) => [table.name, linksOf(table)]));
  const followed = new Map<string, Link[]>([...roots].map((name) => [name, []]));
  for (let nearer = roots; nearer.size > 0; ) {
    const next = [...links].flatMap(([name, all]) => {
      const nearest = followed.has(name) ? [] : all.filter(({ parent }) => nearer.has(parent));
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
      const passedOver = others.filter((link) => link.isOptional || roots.has(name) || leadsTo(link.parent, name));
      chosen.push(...others.filter((link) => !passedOver.includes(link)));
      return [name, { followed: chosen, passedOver }];
    }),
  );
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
