import { isDeepStrictEqual } from "node:util";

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
  /** What may have changed without being noticed, in sentences. */
  readonly not_compared: readonly string[];
}

export interface Judged extends Change {
  readonly list: "gains" | "losses" | "other";
}

type Details = Omit<Change, "message">;

export const gain = (message: string, details?: Details): Judged => ({ list: "gains", ...details, message });
export const loss = (message: string, details?: Details): Judged => ({ list: "losses", ...details, message });
export const other = (message: string, details?: Details): Judged => ({ list: "other", ...details, message });

/** Those of `some` that `others` lacks. */
export function without(some: readonly string[] = [], others: readonly string[] = []): string[] {
  const known = new Set(others);
  return some.filter((each) => !known.has(each));
}

export function differingKeys(one: Record<string, unknown> = {}, another: Record<string, unknown> = {}): string[] {
  return Object.keys({ ...one, ...another }).filter((key) => !isDeepStrictEqual(one[key], another[key]));
}
