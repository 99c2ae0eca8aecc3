import type { ListedFunction, Scratch, ScratchObject, Target, Twins } from "../engines/engine.ts";
import { openEngine } from "../engines/registry.ts";
import { asConfigError, ConfigError } from "../errors.ts";
import type { Policy } from "../policy/policy.ts";
import type { Dialect } from "../sql/dialect.ts";
import type { Enforcer, RoleView } from "./enforcer.ts";
import type { Caller } from "./operation.ts";
import { type OwnerLog, roleFaultMessage } from "./owner-log.ts";
import { driftMessage, hasDrifted } from "./pin.ts";
import type { PolicyInForce } from "./policy-in-force.ts";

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

/** What the owner's commands may ask of a gateway, and no caller can. Each method throws a `ConfigError` that says why not. */
export class OwnerAccess {
  readonly #inForce: PolicyInForce;
  readonly #log: OwnerLog;

  constructor(inForce: PolicyInForce, log: OwnerLog) {
    this.#inForce = inForce;
    this.#log = log;
  }

  policy(): Promise<Policy> {
    return this.#ask(({ policy }) => policy);
  }

  dialect(): Promise<Dialect> {
    return this.#ask(({ engine }) => engine.dialect);
  }

  pseudonymKey(): Promise<string> {
    return this.#ask(({ pseudonymKey }) => pseudonymKey);
  }

  /** What each role sees, or only the caller's. */
  views(caller?: Caller): Promise<RoleView[]> {
    return this.#ask(async (enforcer) => {
      const views: RoleView[] = [];
      for (const role of caller ? [enforcer.roleOf(caller)] : enforcer.policy.roles) {
        views.push(await enforcer.viewOf(role));
      }
      return views;
    });
  }

  /** Leaves out each role whose rules cannot be applied, and tells the owner why. Throws if that is every role. */
  soundViews(): Promise<RoleView[]> {
    return this.#ask(async (enforcer) => {
      const views: RoleView[] = [];
      const faults = new Map<string | undefined, ConfigError>();
      for (const role of enforcer.policy.roles) {
        try {
          views.push(await enforcer.viewOf(role));
        } catch (error) {
          // Anything else, such as a database that is down, is no fault of this role's.
          if (!(error instanceof ConfigError)) throw error;
          faults.set(role.name, error);
        }
      }
      if (views.length === 0) throw [...faults.values()][0];
      for (const [name, fault] of faults) this.#log.tell(roleFaultMessage(name, fault));
      return views;
    });
  }

  /** For start-up: throws unless the caller has a role, its variables and a key. Logs the warnings. */
  admit(caller: Caller): Promise<RoleView> {
    return this.#ask(async (enforcer) => {
      const view = await enforcer.viewOf(enforcer.roleOf(caller));
      enforcer.scopeOf(view, caller);
      this.#log.watch(view.role);
      this.#log.warn(view);
      if (hasDrifted(view)) this.#log.tell(driftMessage(view));
      return view;
    });
  }

  /** The engine's advice on how the database is reached. Some lines are SQL to paste. */
  advise(views: readonly RoleView[]): Promise<string[]> {
    return this.#ask(({ engine }) => engine.advise?.(views.map(({ disclosure }) => disclosure)) ?? []);
  }

  /** Makes, in `folder` or on `scratch`, two databases that differ only in what is hidden from the caller. */
  buildTwins(caller: Caller, folder: string, onProgress: (step: string) => void, scratch?: Scratch): Promise<Twins> {
    return this.#ask(async (enforcer) => {
      const scope = enforcer.scopeOf(await enforcer.viewOf(enforcer.roleOf(caller)), caller);
      if (enforcer.engine.buildTwins) return enforcer.engine.buildTwins(scope, folder, onProgress, scratch);
      throw new ConfigError(`prove cannot build twins of a ${enforcer.engine.dialect.name} database.`);
    });
  }

  async #ask<Result>(work: (enforcer: Enforcer) => Result | Promise<Result>): Promise<Result> {
    try {
      return await work(await this.#inForce.enforcer());
    } catch (error) {
      throw asConfigError(error);
    }
  }
}
