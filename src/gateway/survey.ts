import { setTimeout as sleep } from "node:timers/promises";
import { asConfigError, ConfigError, Refusal } from "../errors.ts";
import type { Role } from "../policy/role.ts";
import type { RoleView } from "./enforcer.ts";
import type { PolicyInForce } from "./policy-in-force.ts";

/** Once a database is ready, how long to wait for the next. */
const PATIENCE_MS = 5000;

interface RoleFault {
  readonly role: Role;
  readonly error: ConfigError;
  /** The database cannot be reached, so nothing is known of the role's rules. */
  readonly isOutage: boolean;
}

/** Each list is in the order of the roles. */
interface Survey {
  readonly views: RoleView[];
  readonly faults: RoleFault[];
}

/** Finds out which of these roles can be served. Databases are tried side by side, and one that stalls is left behind. */
export async function survey(inForce: PolicyInForce, roles: readonly Role[]): Promise<Survey> {
  const views = new Map<Role, RoleView>();
  const faults = new Map<Role, RoleFault>();
  const databases = new Set(roles.map(({ name }) => inForce.databaseOf(name)));
  let isOneReady = false;

  async function tryInTurn(sharing: readonly Role[]): Promise<void> {
    for (const [at, role] of sharing.entries()) {
      let isOpen = false;
      try {
        const enforced = await inForce.enforce({ role: role.name });
        isOpen = true;
        views.set(role, await enforced.enforcer.viewOf(enforced.role));
      } catch (thrown) {
        const isDown = thrown instanceof Refusal;
        const error = asConfigError(thrown);
        if (!(error instanceof ConfigError) || (isDown && databases.size === 1)) throw error;
        // Its other roles would each wait for the same failure.
        const stopped = isDown ? sharing.slice(at) : [role];
        for (const each of stopped) faults.set(each, { role: each, error, isOutage: isDown || !isOpen });
        if (isDown) break;
      }
    }
    isOneReady ||= sharing.some((role) => views.has(role));
  }

  const pending = new Set<Promise<boolean>>();
  for (const database of databases) {
    const sharing = roles.filter(({ name }) => inForce.databaseOf(name) === database);
    const trying: Promise<boolean> = tryInTurn(sharing).then(() => pending.delete(trying));
    pending.add(trying);
  }
  while (pending.size > 0) {
    const givingUp = isOneReady ? [sleep(PATIENCE_MS, false, { ref: false })] : [];
    if (!(await Promise.race([...pending, ...givingUp]))) break;
  }

  const error = new ConfigError("Its database has not answered yet. They will be served once it does.");
  return {
    views: roles.flatMap((role) => views.get(role) ?? []),
    faults: roles.flatMap((role) => (views.has(role) ? [] : (faults.get(role) ?? { role, error, isOutage: true }))),
  };
}
