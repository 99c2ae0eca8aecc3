import type { Engine, Target } from "../engines/engine.ts";
import { openEngine } from "../engines/registry.ts";
import { unavailable } from "../guard/refusals.ts";
import type { Activity } from "./activity.ts";
import type { Enforcer } from "./enforcer.ts";
import { Scheduler } from "./scheduler.ts";

/** What the roles of one database share. Nothing is shared between databases, so one that stalls holds up no other. */
export class Database {
  readonly target: Target;
  readonly scheduler: Scheduler;
  /** The last that was made. Its policy may be outdated. */
  enforcer: Enforcer | undefined;
  #engine: Promise<Engine> | undefined;
  #isClosed = false;

  constructor(target: Target, activity: Activity) {
    this.target = target;
    this.scheduler = new Scheduler(activity);
  }

  /** Opens it when it is first needed. A failure is not kept, so the next call sees a repair. */
  async engine(): Promise<Engine> {
    if (this.#isClosed) throw unavailable("The server is closing.");
    this.#engine ??= openEngine(this.target).catch((error) => {
      this.#engine = undefined;
      throw error;
    });
    return this.#engine;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await (await this.#engine?.catch(() => undefined))?.close();
  }
}
