import type { Advice, ListedFunction, Scratch, ScratchObject, Target, Twins } from "../engines/engine.ts";
import { openEngine } from "../engines/registry.ts";
import { asConfigError, ConfigError, messageOf, Refusal } from "../errors.ts";
import type { Policy } from "../policy/policy.ts";
import type { Role } from "../policy/role.ts";
import type { RoleView } from "./enforcer.ts";
import type { Caller } from "./operation.ts";
import { type OwnerLog, roleFaultMessage } from "./owner-log.ts";
import { driftMessage, hasDrifted } from "./pin.ts";
import type { EnforcedRole, PolicyInForce } from "./policy-in-force.ts";
import { pseudonymKeyOf, type Settings } from "./settings.ts";
import { survey } from "./survey.ts";
import { byDatabase, databaseLabel, servedRoles } from "./targets.ts";

export type { ListedFunction, Scratch, ScratchObject, Twins };

/** Drops what `buildTwins` made on a scratch server. It needs no policy, so any process can clean up. */
export async function dropTwin(server: Target, made: ScratchObject): Promise<void> {
  const engine = await openEngine(server);
  try {
    await engine.dropTwin?.(made);
  } finally {
    await engine.close();
  }
}

interface SoundViewsOptions {
  /** Tries only the roles that share this caller's database, so that no other is opened. */
  readonly beside?: Caller;
  /** Also throws for a role whose rules do not fit its database. */
  readonly needsSoundRules?: boolean;
}

/** What the owner's commands may ask of a gateway, and no caller can. Each method throws a `ConfigError` that says why not. */
export class OwnerAccess {
  readonly #inForce: PolicyInForce;
  readonly #settings: Settings;
  readonly #log: OwnerLog;

  constructor(inForce: PolicyInForce, settings: Settings, log: OwnerLog) {
    this.#inForce = inForce;
    this.#settings = settings;
    this.#log = log;
  }

  policy(): Promise<Policy> {
    return this.#inForce.policy();
  }

  async pseudonymKey(): Promise<string> {
    return pseudonymKeyOf(await this.policy(), this.#settings);
  }

  /** What each role sees, or only the caller's. */
  async views(caller?: Caller): Promise<RoleView[]> {
    const callers = caller ? [caller] : (await this.#servedRoles()).map(({ name }) => ({ role: name }));
    const views: RoleView[] = [];
    for (const each of callers) {
      const viewOf = ({ role, enforcer }: EnforcedRole): Promise<RoleView> =>
        enforcer.viewOf(role).catch((error) => {
          // An engine's message need not say which database it is about.
          if (!(error instanceof Refusal && !caller && this.#inForce.databases.length > 1)) throw error;
          throw new ConfigError(roleFaultMessage(role.name, { message: messageOf(asConfigError(error)) }));
        });
      views.push(await this.#ask(each, viewOf));
    }
    return views;
  }

  /** Leaves out each role that cannot be served, and tells the owner why. Throws if that is every role. */
  async soundViews({ beside, needsSoundRules }: SoundViewsOptions = {}): Promise<RoleView[]> {
    const inForce = this.#inForce;
    const isTried = ({ name }: Role): boolean =>
      !beside || inForce.databaseOf(name) === inForce.databaseOf(beside.role);
    const { views, faults } = await survey(inForce, (await this.#servedRoles()).filter(isTried));
    const fatal = faults.find(({ isOutage }) => views.length === 0 || (needsSoundRules && !isOutage));
    // The error that is thrown speaks for its whole database.
    const fatalDatabase = fatal && inForce.databaseOf(fatal.role.name);
    for (const { role, error } of faults) {
      if (!fatal || inForce.databaseOf(role.name) !== fatalDatabase) this.#log.tell(roleFaultMessage(role.name, error));
    }
    if (fatal) throw fatal.error;
    return views;
  }

  /** For start-up: throws unless the caller has a role, its variables and a key. Logs the warnings. */
  admit(caller: Caller): Promise<RoleView> {
    return this.#ask(caller, async ({ role, enforcer }) => {
      const view = await enforcer.viewOf(role);
      enforcer.scopeOf(view, caller);
      this.#log.watch(view.role);
      this.#log.warn(view);
      if (hasDrifted(view)) this.#log.tell(driftMessage(view));
      return view;
    });
  }

  /** Each engine's advice on how its database is reached, under a heading if there are several. Some lines are SQL to paste. */
  async advise(views: readonly RoleView[]): Promise<string[]> {
    const groups = byDatabase(views);
    const lines: string[] = [];
    for (const group of groups) {
      const advice = await this.adviceOn(group);
      if (groups.length > 1 && advice.length > 0) lines.push(`For ${databaseLabel(group[0].target)}:`);
      lines.push(...advice.flatMap(({ text, sql = [] }) => [text, ...sql]));
    }
    return lines;
  }

  /** The same for the roles of one database, with the kind of each piece. */
  adviceOn(views: readonly RoleView[]): Promise<Advice[]> {
    return this.#ask(
      { role: views[0]?.role.name },
      ({ enforcer: { engine } }) => engine.advise?.(views.map(({ disclosure }) => disclosure)) ?? [],
    );
  }

  /** Makes, in `folder` or on `scratch`, two databases that differ only in what is hidden from the caller. */
  buildTwins(caller: Caller, folder: string, onProgress: (step: string) => void, scratch?: Scratch): Promise<Twins> {
    return this.#ask(caller, async ({ role, enforcer }) => {
      const scope = enforcer.scopeOf(await enforcer.viewOf(role), caller);
      if (enforcer.engine.buildTwins) return enforcer.engine.buildTwins(scope, folder, onProgress, scratch);
      throw new ConfigError(
        "prove works on SQLite and PostgreSQL only, and has tested nothing here. Run `check --scan` to look for hidden " +
          "values in what is shown, and connect as an account that can read no more than the policy needs.",
      );
    });
  }

  async #servedRoles(): Promise<readonly Role[]> {
    return servedRoles(await this.policy(), this.#settings);
  }

  async #ask<Result>(caller: Caller, work: (enforced: EnforcedRole) => Result | Promise<Result>): Promise<Result> {
    try {
      return await work(await this.#inForce.enforce(caller));
    } catch (error) {
      throw asConfigError(error);
    }
  }
}
