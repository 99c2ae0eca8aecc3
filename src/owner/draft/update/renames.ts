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
export function lookAlikesOf(copy: SourceRelation, seen: Seen, { relations }: SourceSchema): string[] {
  if (copy.kind !== "table") return [];
  const present = new Map(relations.map((relation) => [relation.name, relation]));
  const own = columnsOf(copy);
  return [...seen].flatMap(([name, before]) => {
    if (own.length < FEWEST_SHARED_COLUMNS && !bareName(copy.name).includes(bareName(name))) return [];
    // The original may have changed too, before the copy was made or after.
    const original = present.get(name);
    const now = original ? columnsOf(original) : before;
    const hasLasting = before.every((column) => own.includes(column) || !now.includes(column));
    return hasLasting && own.every((column) => before.includes(column) || now.includes(column)) ? name : [];
  });
}

const columnsOf = ({ columns }: SourceRelation): string[] => columns.map(({ name }) => name);
const bareName = (table: string): string => table.replace(/^.*\./, "").toLowerCase();

function sharedColumns({ columns }: SourceRelation, names: readonly string[]): number {
  return columns.filter(({ name }) => names.includes(name)).length;
}

/**
 * The column that stood where this new one stands: a rename keeps a column's place, and an added one comes last.
 * Its name need not be gone, since a new column may have taken it.
 */
export function mayBeRenamed(column: string, before: readonly string[], now: readonly string[]): string | undefined {
  const kept = new Set(before.filter((name) => now.includes(name)));
  const placeOf = (name: string, order: readonly string[]): number =>
    order.slice(0, order.indexOf(name)).filter((earlier) => kept.has(earlier)).length;
  return before.find((name) => placeOf(name, before) === placeOf(column, now));
}
