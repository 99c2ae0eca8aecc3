import { setTimeout as sleep } from "node:timers/promises";
import { asConfigError, ConfigError, messageOf } from "../errors.ts";
import { SchemaChanged } from "../guard/query.ts";
import type { Policy } from "../policy/policy.ts";
import type { Role } from "../policy/role.ts";
import type { Database } from "./database.ts";
import { type Enforcer, NotApplied, type RoleView } from "./enforcer.ts";
import { driftMessage, hasDrifted } from "./pin.ts";
import type { PolicyInForce } from "./policy-in-force.ts";
import type { Settings } from "./settings.ts";
import { servedRoles } from "./targets.ts";

const PATIENCE_MS = 2000;
/** Applying a role's rules costs far more than asking for the schema's version, so a broken role is tried less often. */
const RETRY_RULES_AFTER_MS = 5000;
const NO_ANSWER = `The database did not answer within ${PATIENCE_MS / 1000} seconds.`;
const NOT_APPLIED = "The policy is still being held against the schema.";

export interface RoleState {
  readonly role: Role["name"];
  /** Why all of the role's calls would be refused, for the owner. */
  readonly fault: string | undefined;
}

/** Finds out which roles can be served now. It reads no rows and takes no worker, so a full queue does not hold it up. */
export class RoleProbe {
  readonly #inForce: PolicyInForce;
  readonly #settings: Settings;
  /** The last that was found. An answer that comes too late for one probe still lands here. */
  readonly #faults = new Map<Role["name"], RoleState["fault"]>();
  /** A database is not asked again while it owes an answer. */
  readonly #unanswered = new Map<Role["name"], Database | undefined>();
  /** An edit makes new roles, so those are tried at once. */
  readonly #retryRulesAt = new WeakMap<Role, number>();

  constructor(inForce: PolicyInForce, settings: Settings) {
    this.#inForce = inForce;
    this.#settings = settings;
  }

  /** One promise for each role, so that a database which hangs delays only its own. None rejects or outlasts the patience. */
  probe(policy: Policy): Promise<RoleState>[] {
    const timeUp = sleep(PATIENCE_MS, undefined, { ref: false });
    return servedRoles(policy, this.#settings).map(async (role) => {
      const { name } = role;
      const isOwed = this.#unanswered.has(name) && this.#unanswered.get(name) === this.#inForce.databaseOf(name);
      const isResting = performance.now() < (this.#retryRulesAt.get(role) ?? 0);
      if (!isOwed && !isResting) await Promise.race([this.#try(role), timeUp]);
      if (this.#unanswered.has(name)) this.#faults.set(name, NO_ANSWER);
      // While the database answers and the rules are being applied anew, calls wait, and the last finding stands.
      return { role: name, fault: this.#faults.has(name) ? this.#faults.get(name) : NOT_APPLIED };
    });
  }

  async #try(role: Role): Promise<void> {
    let fault: RoleState["fault"];
    const database = this.#inForce.databaseOf(role.name);
    try {
      const { enforcer, view } = await this.#ask(role.name, database);
      fault = faultOf(view instanceof NotApplied ? await view.applying : view, enforcer);
    } catch (error) {
      if (error instanceof SchemaChanged) return;
      if (error instanceof ConfigError) this.#retryRulesAt.set(role, performance.now() + RETRY_RULES_AFTER_MS);
      fault = messageOf(asConfigError(error));
    }
    // An edit may have moved the role meanwhile.
    if (database === this.#inForce.databaseOf(role.name)) this.#faults.set(role.name, fault);
  }

  /** Has the database say whether its schema changed. Roles that ask together share one request. */
  async #ask(
    name: Role["name"],
    database: Database | undefined,
  ): Promise<{ enforcer: Enforcer; view: RoleView | NotApplied }> {
    this.#unanswered.set(name, database);
    try {
      const { role, enforcer } = await this.#inForce.enforce({ role: name });
      const view = await enforcer
        .withView(role, true, async (current) => current)
        .catch((error) => (error instanceof NotApplied ? error : Promise.reject(error)));
      return { enforcer, view };
    } finally {
      if (this.#unanswered.get(name) === database) this.#unanswered.delete(name);
    }
  }
}

/** Throws a `ConfigError` if the role needs a pseudonym key and there is none. */
function faultOf(view: RoleView, enforcer: Enforcer): RoleState["fault"] {
  const variables = Object.fromEntries(view.disclosure.variables.map((name) => [name, "any"]));
  enforcer.scopeOf(view, { variables });
  return hasDrifted(view) ? driftMessage(view) : undefined;
}
