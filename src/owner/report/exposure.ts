import type { DisclosedColumn } from "../../disclosure/disclosure.ts";
import { ignoresValue, maskLabel } from "../../masks/mask.ts";

/** Those of a table's columns. */
export const EXPOSURES = ["public", "masked", "hidden"] as const;
export const ALL_EXPOSURES = [...EXPOSURES, "summarised"] as const;
export type Exposure = (typeof ALL_EXPOSURES)[number];

export function exposureOf({ mask, decidedBy }: DisclosedColumn): Exposure {
  if (decidedBy === "summaries") return "summarised";
  if (!mask) return "public";
  return ignoresValue(mask) ? "hidden" : "masked";
}

/** A short note on how a column is masked or computed. A constant's value is left out. */
export function treatmentOf({ mask, computed }: DisclosedColumn): string | undefined {
  if (computed !== undefined) return "computed";
  return mask && mask.kind !== "hide" ? maskLabel(mask) : undefined;
}
