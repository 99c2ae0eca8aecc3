import { basename } from "node:path";
import { alike } from "../diff/alike.ts";
import type { Change, Diff } from "../diff/change.ts";
import { roleName } from "./role-review.ts";
import type { Scrubber } from "./scrubber.ts";

/** One change, with every role and place in which it was made. It holds no value. */
export interface ShownChange {
  /** Empty for a setting that is no role's. */
  readonly roles: readonly string[];
  /** Tables, or columns as `table.column`. */
  readonly names: readonly string[];
  readonly message: string;
  readonly oldSql?: string;
  readonly newSql?: string;
}

export interface Comparison {
  /** The older policy's file, without its folder. */
  readonly since: string;
  readonly gains: readonly ShownChange[];
  readonly losses: readonly ShownChange[];
  readonly other: readonly ShownChange[];
  readonly notCompared: readonly string[];
}

export function comparisonOf(
  oldFile: string,
  { gains, losses, other, not_compared }: Diff,
  scrubberOf: (role: string | undefined) => Scrubber,
): Comparison {
  const shown = (changes: readonly Change[]): ShownChange[] =>
    alike(changes).map(({ roles, names, message, old_sql, new_sql }) => {
      const [oldSql, newSql] = [old_sql, new_sql].map((sql) => sql && scrubberOf(roles[0] ?? undefined).sql(sql));
      return { roles: roles.map(roleName), names, message, oldSql, newSql };
    });
  return {
    since: oldFile === "-" ? "the older policy" : basename(oldFile),
    gains: shown(gains),
    losses: shown(losses),
    other: shown(other),
    notCompared: not_compared,
  };
}
