import { ConfigError, Refusal } from "../errors.ts";
import { noSuchRole, type Policy } from "../policy/policy.ts";
import type { Role } from "../policy/role.ts";
import type { Activity } from "./activity.ts";
import { Database } from "./database.ts";
import { Enforcer } from "./enforcer.ts";
import type { Caller } from "./operation.ts";
import type { OwnerLog } from "./owner-log.ts";
import type { PolicyFile } from "./policy-file.ts";
import { type Settings, targetOf } from "./settings.ts";
import { targetKey } from "./targets.ts";

export type PolicySource = Pick<PolicyFile, "policy" | "lastSound" | "refresh">;

/** A role, and the enforcer of the database that the same version of the policy gives it. */
export interface EnforcedRole {
  readonly role: Role;
  readonly enforcer: Enforcer;
}

/** Keeps a `Database` for each that the policy names as it stands, and decides which one a caller gets. */
export class PolicyInForce {
  readonly source: PolicySource;
  readonly #settings: Settings;
  readonly #log: OwnerLog;
  readonly #activity: Activity;
  /** The version of the policy that the two maps are for. */
  #followed: Policy;
  #byTarget = new Map<string, Database>();
  /** The error says why a role has none. */
  #byRole = new Map<Role["name"], Database | ConfigError>();
  /** Of databases that an edit left unused. */
  #closing: Promise<unknown> = Promise.resolve();
  #isClosed = false;

  /** Opens nothing. Throws a `ConfigError` if no role has a database. */
  constructor(source: PolicySource, settings: Settings, log: OwnerLog, activity: Activity) {
    this.source = source;
    this.#settings = settings;
    this.#log = log;
    this.#activity = activity;
    this.#followed = source.policy;
    this.#assignDatabases();
    // The last, since a top level that is only there to be extended comes first.
    if (this.#byTarget.size === 0) throw [...this.#byRole.values()].at(-1);
  }

  /** Those of the last sound policy. */
  get databases(): Database[] {
    this.#followEdit();
    return [...this.#byTarget.values()];
  }

  /** Under the last sound policy, so no data may be given on the strength of it. */
  databaseOf(role: Role["name"]): Database | undefined {
    this.#followEdit();
    const database = this.#byRole.get(role);
    return database instanceof Database ? database : undefined;
  }

  /** Looks at the policy's file. Throws a `ConfigError` while that is broken. */
  async policy(): Promise<Policy> {
    await this.source.refresh();
    this.#followEdit();
    return this.source.policy;
  }

  /** The same, and throws if the caller has no role, or the role no database. */
  async enforce(caller: Caller): Promise<EnforcedRole> {
    const policy = await this.policy();
    const role = roleOf(policy, caller);
    const database = this.#byRole.get(role.name);
    if (!(database instanceof Database)) throw database ?? new ConfigError(noSuchRole(policy, role.name));
    const engine = await database.engine();
    // The file was edited meanwhile, so this may no longer be the role's database.
    if (this.source.policy !== policy) return this.enforce(caller);
    if (database.enforcer?.policy !== policy) {
      database.enforcer = new Enforcer(policy, engine, database.target, this.#settings, (view) => this.#log.warn(view));
    }
    return { role, enforcer: database.enforcer };
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([this.#closing, ...[...this.#byTarget.values()].map((database) => database.close())]);
  }

  #followEdit(): void {
    if (this.#isClosed || this.#followed === this.source.lastSound) return;
    this.#followed = this.source.lastSound;
    this.#log.write(`${this.#followed.file} changed and was read again.`);
    this.#assignDatabases();
  }

  #assignDatabases(): void {
    const earlier = this.#byTarget;
    this.#byTarget = new Map();
    this.#byRole = new Map();
    for (const role of this.#followed.roles) {
      try {
        const target = targetOf(this.#followed, this.#settings, role);
        const key = targetKey(target);
        const database = this.#byTarget.get(key) ?? earlier.get(key) ?? new Database(target, this.#activity);
        this.#byTarget.set(key, database);
        this.#byRole.set(role.name, database);
      } catch (error) {
        if (!(error instanceof ConfigError)) throw error;
        this.#byRole.set(role.name, error);
      }
    }
    const unused = [...earlier].flatMap(([key, database]) => (this.#byTarget.has(key) ? [] : database));
    this.#closing = Promise.allSettled([this.#closing, ...unused.map((database) => database.close())]);
  }
}

function roleOf(policy: Policy, { role: wanted }: Caller): Role {
  const role = policy.roles.find(({ name }) => name === wanted);
  if (role) return role;
  throw new Refusal("QUERY_REJECTED", "The policy gives your role no access.", {
    hint: "Ask the owner for access.",
    forOwner: noSuchRole(policy, wanted),
  });
}
