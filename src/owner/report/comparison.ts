import { basename } from "node:path";
import type { Change, Diff } from "../diff/change.ts";
import { groupedBy } from "./grouped-by.ts";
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
  const shown = (changes: readonly Change[]): ShownChange[] => {
    const acrossRoles = groupedBy(changes, ({ role, ...change }) => [role === undefined, change]).map((same) => {
      const [{ role, table, column, message, old_sql, new_sql }] = same;
      const [oldSql, newSql] = [old_sql, new_sql].map((sql) => sql && scrubberOf(role ?? undefined).sql(sql));
      const roles = same.flatMap(({ role }) => (role === undefined ? [] : roleName(role)));
      return { roles, name: column === undefined ? table : `${table}.${column}`, message, oldSql, newSql };
    });
    return groupedBy(acrossRoles, ({ name, ...change }) => change).map((same) => {
      const [{ name, ...change }] = same;
      return { ...change, names: same.flatMap(({ name }) => name ?? []) };
    });
  };
  return {
    since: oldFile === "-" ? "the older policy" : basename(oldFile),
    gains: shown(gains),
    losses: shown(losses),
    other: shown(other),
    notCompared: not_compared,
  };
}
