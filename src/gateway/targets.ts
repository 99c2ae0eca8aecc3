import { isDatabaseUrl, withoutPassword } from "../address.ts";
import type { Target } from "../engines/engine.ts";
import { groupedBy } from "../lists-by-key.ts";
import type { Policy } from "../policy/policy.ts";
import type { Role } from "../policy/role.ts";
import { databaseOf, type Settings } from "./settings.ts";

// Which roles have a database, and which share one.

/** Leaves out a top level that has no database while every role has its own. It is only there to be extended. */
export function servedRoles({ roles, database }: Policy, settings: Settings): readonly Role[] {
  const named = roles.filter(({ name }) => name !== undefined);
  const isTemplate = !database && !settings.database && named.length > 0 && named.every((role) => role.database);
  return isTemplate ? named : roles;
}

/** Every SQLite file that the policy or `--db` names, as far as the environment tells. */
export function databaseFilesOf(policy: Policy, settings: Settings): string[] {
  const ofRoles = policy.roles.flatMap((role) => {
    try {
      return databaseOf(policy, settings, role);
    } catch {
      return [];
    }
  });
  return [settings.database ?? [], ofRoles].flat().filter((address) => !isDatabaseUrl(address));
}

/** Equal for targets that one engine can serve. It may hold a password. */
export function targetKey({ address, schema, passwordCommand }: Target): string {
  return JSON.stringify([address, schema, passwordCommand]);
}

/** Groups things such as role views, in the order in which their databases first appear. */
export function byDatabase<Item extends { readonly target: Target }>(items: readonly Item[]): [Item, ...Item[]][] {
  return groupedBy(items, ({ target }) => targetKey(target));
}

/** For the owner: the path, or the URL without its password. */
export function databaseLabel({ address, schema }: Target): string {
  return withoutPassword(address) + (schema === undefined ? "" : ` (schema ${schema})`);
}
