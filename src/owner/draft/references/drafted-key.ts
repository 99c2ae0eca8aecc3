import type { ForeignKey, SourceRelation } from "../../../disclosure/source-schema.ts";

/** A foreign key that the database does not declare. Invariant: `reason` never holds a value. */
export interface DraftedKey extends ForeignKey {
  readonly isFromPolicy: true;
  readonly pairs: readonly [ForeignKey["pairs"][number]];
  readonly reason: string;
  readonly isDoubtful: boolean;
  /**
   * `values`: they were found in the parent. `names`: there were none to check.
   * `unread parent`: the parent is not to be read, so the key may add a mask but is never written.
   */
  readonly evidence: "values" | "names" | "unread parent";
}

export function isDrafted(key: ForeignKey): key is DraftedKey {
  return "evidence" in key;
}

export function draftedKeyOf(
  { foreignKeys }: Pick<SourceRelation, "foreignKeys">,
  column: string,
): DraftedKey | undefined {
  return foreignKeys.filter(isDrafted).find(({ pairs }) => pairs[0].column === column);
}
