/** One difference between two policies, for one role. */
export interface Change {
  /** Null is the top level. Absent for a setting that is no role's. */
  readonly role?: string | null;
  readonly table?: string;
  readonly column?: string;
  /** Follows the name of the table or column, if there is one. It holds no SQL, address or value. */
  readonly message: string;
  /** The owner's SQL, where that is what changed. It may hold values. */
  readonly old_sql?: string;
  readonly new_sql?: string;
}

/** What `diff --json` prints. */
export interface Diff {
  /** All that may let a caller see more. */
  readonly gains: readonly Change[];
  readonly losses: readonly Change[];
  /** These show no more and no less data, such as a new column that is hidden. */
  readonly other: readonly Change[];
}
