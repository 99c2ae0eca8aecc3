import { groupedBy } from "../../lists-by-key.ts";
import type { Change } from "./change.ts";

/** One change, with every role and place in which it was made. */
interface Alike extends Pick<Change, "message" | "old_sql" | "new_sql"> {
  /** Empty for a setting that is no role's. */
  readonly roles: readonly (string | null)[];
  /** Tables, or columns as `table.column`. */
  readonly names: readonly string[];
}

export function alike(changes: readonly Change[]): Alike[] {
  const acrossRoles = groupedBy(changes, ({ role, ...change }) => [role === undefined, change]).map((same) => {
    const [{ role, table, column, ...change }] = same;
    const roles = same.flatMap((each) => (each.role === undefined ? [] : [each.role]));
    return { ...change, roles, name: column === undefined ? table : `${table}.${column}` };
  });
  return groupedBy(acrossRoles, ({ name, ...change }) => change).map((same) => {
    const [{ name, ...change }] = same;
    return { ...change, names: same.flatMap((each) => each.name ?? []) };
  });
}
