import { randomUUID } from "node:crypto";
import { disclose } from "../disclosure/disclose.ts";
import type { SourceSchema } from "../disclosure/source-schema.ts";
import type { Engine, Target } from "../engines/engine.ts";
import { Refusal } from "../errors.ts";
import { SchemaChanged, type Scope } from "../guard/query.ts";
import { unavailable } from "../guard/refusals.ts";
import { vetNamedQueries, vetRules } from "../guard/vetting.ts";
import type { Limits } from "../policy/limits.ts";
import type { Policy } from "../policy/policy.ts";
import type { Role } from "../policy/role.ts";
import { blankLiterals } from "../sql/blank-literals.ts";
import type { Dialect } from "../sql/dialect.ts";
import { oneAtATime } from "./one-at-a-time.ts";
import type { Caller } from "./operation.ts";
import { hasDrifted, type Pinned } from "./pin.ts";
import { Scheduler } from "./scheduler.ts";
import { pseudonymKeyOf, type Settings } from "./settings.ts";

const MOST_ATTEMPTS = 5;
/** On each database. Each takes a process or a connection. More than one, so that a slow role does not hold up the others. */
const ROLES_APPLIED_AT_ONCE = 2;

/** A role's rules, applied to one version of the schema. */
export interface RoleView extends Pinned {
  readonly role: Role;
  /** For the owner alone: it may hold a password. `databaseLabel` gives it without. */
  readonly target: Target;
  /** For the owner alone too: it holds what is hidden. */
  readonly schema: SourceSchema;
  readonly dialect: Dialect;
  readonly limits: Limits;
  /** New for each view, so that no engine reuses what it built for an earlier one. */
  readonly id: string;
}

/** The role's rules are still being applied to the current schema. Its callers share that work. */
export class NotApplied extends Error {
  readonly applying: Promise<RoleView>;

  constructor(applying: Promise<RoleView>) {
    super();
    this.applying = applying;
  }
}

/** Applies one version of the policy to one database's schema, role by role, and again after each migration. */
export class Enforcer {
  readonly policy: Policy;
  readonly engine: Engine;
  readonly #target: Target;
  readonly #settings: Settings;
  readonly #onNewView: (view: RoleView) => void;
  readonly #views = new Map<Role, RoleView>();
  /** Every table and column name that some role has seen, by the dialect's key. */
  readonly #names = new Set<string>();
  readonly #applying = new Map<string, Promise<RoleView>>();
  readonly #turnsToApply = new Scheduler();
  readonly #readSchema = oneAtATime(async () => {
    this.#schema = await this.engine.readSchema(this.#schema);
    return this.#schema;
  });
  #schema: SourceSchema | undefined;
  #key: string | undefined;

  constructor(policy: Policy, engine: Engine, target: Target, settings: Settings, onNewView: (view: RoleView) => void) {
    this.#onNewView = onNewView;
    this.policy = policy;
    this.engine = engine;
    this.#target = target;
    this.#settings = settings;
  }

  /** The key behind pseudonyms. Throws a `ConfigError` that says how to make one. */
  get pseudonymKey(): string {
    this.#key ??= pseudonymKeyOf(this.policy, this.#settings);
    return this.#key;
  }

  /** Waits until the role's rules have been applied. Throws a `ConfigError` if they cannot be. */
  viewOf(role: Role): Promise<RoleView> {
    return despiteMigrations((isRetry) =>
      this.#appliedView(role, isRetry).catch((error) => {
        if (error instanceof NotApplied) return error.applying;
        throw error;
      }),
    );
  }

  /** Runs `work` again if a migration got in between. Throws `NotApplied`, and does not wait, while there is no view. */
  withView<Result>(role: Role, fresh: boolean, work: (view: RoleView) => Promise<Result>): Promise<Result> {
    return despiteMigrations(async (isRetry) => work(await this.#appliedView(role, fresh || isRetry)));
  }

  scopeOf(view: RoleView, caller: Caller): Scope {
    const given = new Map(Object.entries(caller.variables ?? {}));
    const values = view.disclosure.variables.map((name) => {
      const value = given.get(name);
      // A driver may end the text at a NUL, which would leave another caller's value.
      if (value && !value.includes("\0")) return [name, value] as const;
      const advice =
        caller.subject === undefined
          ? `Pass --var ${name}=VALUE.`
          : `The credential of ${caller.subject} must give it: see token create --var, or http.jwt.variables.`;
      throw new Refusal("QUERY_REJECTED", "Your role's row filter needs a value that you were not given.", {
        hint: "Ask the owner for access.",
        forOwner: `${this.policy.file}: a row filter uses :${name}, which ${value ? "holds a NUL character" : "has no value"}. ${advice}`,
      });
    });
    return {
      id: view.id + JSON.stringify(values),
      disclosure: view.disclosure,
      variables: Object.fromEntries(values),
      pseudonymKey: view.disclosure.usesPseudonyms ? this.pseudonymKey : "",
    };
  }

  blankLiterals(sql: string): string {
    const { dialect } = this.engine;
    return blankLiterals(sql, dialect, (name) => this.#names.has(dialect.key(name)));
  }

  /** Without `fresh`, the view may be outdated; the engine then throws `SchemaChanged` and runs nothing. */
  async #appliedView(role: Role, fresh: boolean): Promise<RoleView> {
    const known = this.#views.get(role);
    if (known && !fresh && !hasDrifted(known)) return known;
    const schema = await this.#readSchema();
    const latest = this.#views.get(role);
    if (latest?.disclosure.sourceVersion === schema.version) return latest;
    const key = JSON.stringify([role.name, schema.version]);
    throw new NotApplied(this.#applying.get(key) ?? this.#startApplying(key, role, schema));
  }

  /** Each role stands alone, so that a fault in one leaves the others serving. */
  #startApplying(key: string, role: Role, schema: SourceSchema): Promise<RoleView> {
    const turn = { subject: role.name ?? "", workers: ROLES_APPLIED_AT_ONCE, signal: undefined };
    const applying = this.#turnsToApply.run(turn, () => this.#apply(role, schema));
    this.#applying.set(key, applying);
    // This also handles a rejection that no call waits for any more.
    const forget = (): boolean => this.#applying.delete(key);
    applying.then(forget, forget);
    return applying;
  }

  async #apply(role: Role, schema: SourceSchema): Promise<RoleView> {
    const { engine } = this;
    const disclosure = disclose(role, schema, engine.dialect);
    await vetRules(engine, disclosure, role.errorAt);
    // Only the first time: a named query that a later migration breaks should fail alone, and not stop its role.
    if (!this.#views.has(role)) await vetNamedQueries(engine, disclosure, role);
    if (this.policy.blanksAuditedSql) {
      const tables = disclosure.tables.items;
      const named = [...tables, ...tables.flatMap(({ columns }) => columns), ...disclosure.restricted.items];
      for (const { name } of named) this.#names.add(engine.dialect.key(name));
    }
    const view = {
      role,
      target: this.#target,
      schema,
      dialect: engine.dialect,
      disclosure,
      limits: { ...role.limits, max_rows: this.#settings.maxRows ?? role.limits.max_rows },
      pin: this.#settings.fingerprint ?? role.fingerprint,
      id: randomUUID(),
    };
    this.#views.set(role, view);
    this.#onNewView(view);
    return view;
  }
}

async function despiteMigrations<Result>(work: (isRetry: boolean) => Promise<Result>): Promise<Result> {
  for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    try {
      return await work(attempt > 0);
    } catch (error) {
      if (!(error instanceof SchemaChanged)) throw error;
    }
  }
  throw unavailable("The database's schema keeps changing.");
}
