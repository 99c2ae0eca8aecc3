import type { Caller } from "./operation.ts";
import type { OwnerAccess } from "./owner-access.ts";
import type { Settings } from "./settings.ts";
import { servedRoles } from "./targets.ts";

/**
 * Which roles must work for a gateway to open. After a migration that broke one, or while one's database is down, a
 * restart must not stop the others. A reachable role is one whose database answers, and there must be one.
 */
export type NeededRoles = "every role" | "every reachable role" | "some role" | Caller;

interface StartingGateway {
  readonly owner: OwnerAccess;
  readonly settings: Settings;
  tellOwner(message: string): void;
}

/** Throws a `ConfigError` if a needed role cannot be served, and tells the owner of any other. */
export async function startUp(gateway: StartingGateway, needed: NeededRoles): Promise<void> {
  const { owner } = gateway;
  await tellOfUnusedDb(gateway, needed);
  if (needed === "every role") await owner.views();
  else if (needed === "every reachable role") await owner.soundViews({ needsSoundRules: true });
  else if (needed === "some role") await admitEveryRole(owner);
  else {
    await owner.views(needed);
    await owner.soundViews({ beside: needed });
  }
}

/** Reports at start-up, and not at a role's first call, anything that would refuse all of that role's calls. */
async function admitEveryRole(owner: OwnerAccess): Promise<void> {
  for (const { role, disclosure } of await owner.soundViews()) {
    const variables = Object.fromEntries(disclosure.variables.map((name) => [name, "any"]));
    await owner.admit({ role: role.name, variables });
  }
}

/** An owner who passes a copy with `--db` must not believe that it is the one being read. */
async function tellOfUnusedDb(gateway: StartingGateway, needed: NeededRoles): Promise<void> {
  if (gateway.settings.database === undefined) return;
  const served = servedRoles(await gateway.owner.policy(), gateway.settings);
  const asked = typeof needed === "string" ? served : served.filter(({ name }) => name === needed.role);
  if (asked.length === 0 || asked.some(({ database }) => database === undefined)) return;
  const subject = typeof needed === "string" ? "every role" : `role ${needed.role}`;
  gateway.tellOwner(`warning: --db (MCP_DB_PATH) is not used: ${subject} has its own \`database\` in the policy.`);
}
