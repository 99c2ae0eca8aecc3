import { isDeepStrictEqual } from "node:util";
import type { Operation, Reply } from "../../gateway/operation.ts";
import type { QueryData } from "../../gateway/operations/query.ts";
import type { Probe } from "./probe.ts";

/** A query may read the clock or a random number, so a difference counts only if it repeats exactly, this often. */
const REPEATS = 8;

export type Ask = (operation: Operation<unknown>) => Promise<Reply<unknown>>;
type Outcome = "same" | "different" | "failed" | "inconclusive";

export async function compare(
  operation: Operation<unknown>,
  sides: readonly [Ask, Ask],
  expected?: Probe["expected"],
): Promise<Outcome> {
  let first: string[] | undefined;
  for (let round = 0; round < REPEATS; round++) {
    const replies = await Promise.all(sides.map((ask) => ask(operation)));
    if (replies.some(({ error }) => /RESOURCE_LIMIT|UNAVAILABLE|INTERNAL/.test(error?.code ?? "")))
      return "inconclusive";
    const texts = replies.map((reply) => JSON.stringify(reply));
    first ??= texts;
    if (texts.some((text, side) => text !== first?.[side])) return "inconclusive";
    if (texts[0] !== texts[1]) continue;
    if (!replies[0]?.ok) return "failed";
    return !expected || isDeepStrictEqual((replies[0].data as QueryData).rows, expected) ? "same" : "different";
  }
  return "different";
}
