import type { Limits } from "../../policy/limits.ts";

const ENVELOPE_BYTES = '{"ok":true,"data":,"error":null}'.length;

export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** The bytes that a reply's data may take. */
export function budgetOf({ max_response_bytes }: Limits): number {
  return max_response_bytes - ENVELOPE_BYTES;
}

/** The largest count up to `most` for which `build` fits, or 0. `build` must grow with the count. */
export function mostThatFit(most: number, budget: number, build: (count: number) => unknown): number {
  let fitting = 0;
  let tooMany = most + 1;
  // Doubling first keeps the work in proportion to the reply, not to all that is left out.
  for (let count = Math.min(most, 256); count > fitting; ) {
    if (jsonBytes(build(count)) <= budget) fitting = count;
    else tooMany = count;
    count = tooMany > most ? Math.min(most, count * 2) : Math.floor((fitting + tooMany) / 2);
  }
  return fitting;
}

/** As many of the first `items` as fit. */
export function firstThatFit<Item>(items: readonly Item[], budget: number): Item[] {
  return items.slice(
    0,
    mostThatFit(items.length, budget, (count) => items.slice(0, count)),
  );
}
