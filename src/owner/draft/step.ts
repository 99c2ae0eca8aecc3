import { maskLabel } from "../../masks/mask.ts";
import { toMask } from "../../masks/syntax.ts";
import type { TableVerdict } from "./judge/verdict.ts";

/** One thing that `init` did, or left for the owner. Without `column`, it is about a whole table. */
export interface Step {
  readonly role?: string;
  readonly table: string;
  readonly column?: string;
  readonly action: "added" | "removed" | "renamed" | "left out";
  /** For a column that was added: `public`, or its mask. */
  readonly shows?: string;
  readonly reason: string;
}

/** What the draft, and not the owner, decided about a table. */
export function stepsFor({ relation: { name: table }, leftOut, columns }: TableVerdict, role?: string): Step[] {
  if (leftOut) return [{ role, table, action: "left out", reason: leftOut }];
  return [...columns].flatMap(([column, { mask, reason, isDecided }]) =>
    isDecided ? [] : { role, table, column, action: "added", shows: mask ? maskLabel(toMask(mask)) : "public", reason },
  );
}
