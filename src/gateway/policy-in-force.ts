import { isDeepStrictEqual } from "node:util";
import type { Engine, Target } from "../engines/engine.ts";
import { openEngine } from "../engines/registry.ts";
import type { Policy } from "../policy/policy.ts";
import { Enforcer } from "./enforcer.ts";
import type { OwnerLog } from "./owner-log.ts";
import type { PolicyFile } from "./policy-file.ts";
import { type Settings, targetOf } from "./settings.ts";

export type PolicySource = Pick<PolicyFile, "policy" | "lastSound" | "refresh">;

/** Keeps an `Enforcer` for the policy as it stands, on an engine for the database that it names. */
export class PolicyInForce {
  readonly source: PolicySource;
  /** The last that was made. Its policy may be outdated. */
  latest: Enforcer | undefined;
  readonly #settings: Settings;
  readonly #log: OwnerLog;
  #connection: { readonly target: Target; readonly engine: Promise<Engine> } | undefined;

  constructor(source: PolicySource, settings: Settings, log: OwnerLog) {
    this.source = source;
    this.#settings = settings;
    this.#log = log;
  }

  /** Looks at the policy's file. Throws a `ConfigError` while that is broken. */
  async enforcer(): Promise<Enforcer> {
    await this.source.refresh();
    const { policy } = this.source;
    if (this.latest?.policy === policy) return this.latest;
    const engine = await this.#engineFor(targetOf(policy, this.#settings, policy.roles[0] as Policy["roles"][0]));
    // The file was edited again while the engine opened.
    if (this.source.policy !== policy) return this.enforcer();
    if (this.latest?.policy !== policy) {
      if (this.latest) this.#log.write(`${policy.file} changed and was read again.`);
      this.latest = new Enforcer(policy, engine, this.#settings, (view) => this.#log.warn(view));
    }
    return this.latest;
  }

  async close(): Promise<void> {
    await (await this.#connection?.engine.catch(() => undefined))?.close();
  }

  #engineFor(target: Target): Promise<Engine> {
    if (!this.#connection || !isDeepStrictEqual(this.#connection.target, target)) {
      void this.close();
      this.#connection = { target, engine: openEngine(target) };
    }
    return this.#connection.engine;
  }
}
