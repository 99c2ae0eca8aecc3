import { NameIndex } from "../../disclosure/name-index.ts";
import type { Naming } from "../../sql/dialect.ts";

/** One of the two is absent for what is new or gone. */
interface Pair<Item> {
  readonly name: string;
  readonly before?: Item;
  readonly after?: Item;
}

/** Matches tables or columns by name, as the engine would. Those that are gone come last. */
export function paired<Item extends { readonly name: string }>(
  old: readonly Item[],
  now: readonly Item[],
  naming: Naming,
): Pair<Item>[] {
  const [earlier, later] = [new NameIndex(old, naming), new NameIndex(now, naming)];
  return [
    ...now.map((after) => ({ name: after.name, before: earlier.get(after.name), after })),
    ...old.flatMap((before) => (later.get(before.name) ? [] : { name: before.name, before })),
  ];
}
