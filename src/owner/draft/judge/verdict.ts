import type { SourceRelation } from "../../../disclosure/source-schema.ts";
import { isPseudonym } from "../../../masks/mask.ts";
import { toMask, type WrittenMask } from "../../../masks/syntax.ts";
import type { Kind } from "./vocabulary/kinds.ts";

/** What the draft does with one column. Invariant: `reason` is built from fixed words and names, never from a value. */
export interface Verdict {
  /** Absent on a public column. */
  readonly mask?: WrittenMask;
  readonly reason: string;
  /** Set when the column was recognised, and not merely in doubt. */
  readonly kind?: Kind;
  /** A guess that could go either way, so that a person should look at it. */
  readonly isDoubtful?: boolean;
  /** The policy already decides this, so it stays as it is. */
  readonly isDecided?: boolean;
  /** The database compares its values without regard to letter case. */
  readonly ignoresCase?: boolean;
  /** A key with values that differ only in letter case or spaces, which a folded pseudonym would merge. */
  readonly needsCase?: boolean;
  /** It joins a pseudonym that the policy already has, so the other form of pseudonym will not do. */
  readonly joinsDecided?: boolean;
}

export interface TableVerdict {
  readonly relation: SourceRelation;
  /** Why the draft does not list it. */
  leftOut?: string;
  /** The policy already decides whether it is listed. */
  readonly isDecided?: boolean;
  /** By name, in the table's order. */
  readonly columns: Map<string, Verdict>;
}

export const FOLDED_PSEUDONYM: WrittenMask = { pseudonym: "folded" };

/** Of either form. */
export function hasPseudonym({ mask }: Pick<Verdict, "mask">): boolean {
  return mask !== undefined && isPseudonym(toMask(mask));
}

export function takesEitherPseudonym(verdict: Verdict): boolean {
  return hasPseudonym(verdict) && !verdict.joinsDecided;
}

export const shown = (reason: string): Verdict => ({ reason });

export const hidden = (reason: string): Verdict => ({ mask: "hide", reason });

export const doubtful = (verdict: Verdict): Verdict => ({ ...verdict, isDoubtful: true });

export function recognised(kind: Kind, evidence: "name" | "type" | "values" | "table"): Verdict {
  return { mask: kind.mask, reason: `${kind.label}, by its ${evidence}`, kind };
}
