import type { SourceRelation, SourceSchema } from "../../../disclosure/source-schema.ts";
import type { Seen } from "../render/seen-list.ts";

/** Unrelated tables often share `id, name`, and the rules of one must not pass to the other. */
const FEWEST_SHARED_COLUMNS = 4;

/** A new table that resembles one that is gone. */
export interface Successor {
  /** The table that is gone. */
  readonly name: string;
  readonly to: string;
  /** Sure enough to carry the rules over. */
  readonly isCertain: boolean;
}

export function successorsOf(seen: Seen | undefined, { relations }: SourceSchema): Successor[] {
  const present = new Set(relations.map(({ name }) => name));
  const fresh = relations.filter(({ name }) => !seen?.has(name));
  const gone = [...(seen ?? [])].filter(([name]) => !present.has(name));
  const pairs = gone.flatMap(([name, columns]) =>
    fresh.flatMap((relation) => {
      const shared = sharedColumns(relation, columns);
      const most = Math.max(columns.length, relation.columns.length);
      const isSame = shared === columns.length && shared >= FEWEST_SHARED_COLUMNS;
      return isSame || shared * 2 > most ? { name, to: relation.name, isSame } : [];
    }),
  );
  return pairs.map(({ name, to, isSame }) => {
    const rivals = pairs.filter((other) => other.isSame && (other.name === name || other.to === to));
    return { name, to, isCertain: isSame && rivals.length === 1 };
  });
}

/** The known tables that this one may be a copy of, as `orders_old` is of `orders`. */
export function lookAlikesOf(relation: SourceRelation, seen: Seen): string[] {
  if (relation.kind !== "table") return [];
  return [...seen].flatMap(([name, columns]) => {
    const isSame = columns.length === relation.columns.length && sharedColumns(relation, columns) === columns.length;
    return isSame && (columns.length >= FEWEST_SHARED_COLUMNS || relation.name.includes(name)) ? name : [];
  });
}

function sharedColumns({ columns }: SourceRelation, names: readonly string[]): number {
  return columns.filter(({ name }) => names.includes(name)).length;
}

/** The column that is gone and stood where this new one stands: a rename keeps a column's place. */
export function mayBeRenamed(column: string, before: readonly string[], now: readonly string[]): string | undefined {
  const kept = new Set(before.filter((name) => now.includes(name)));
  const placeOf = (name: string, order: readonly string[]): number =>
    order.slice(0, order.indexOf(name)).filter((earlier) => kept.has(earlier)).length;
  return before.find((name) => !kept.has(name) && placeOf(name, before) === placeOf(column, now));
}
