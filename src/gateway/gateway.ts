import { isDatabaseUrl } from "../address.ts";
import type { Target } from "../engines/engine.ts";
import { ConfigError, messageOf, Refusal } from "../errors.ts";
import { unavailable } from "../guard/refusals.ts";
import { DEFAULT_LIMITS } from "../policy/limits.ts";
import type { Policy } from "../policy/policy.ts";
import { type AuditEntry, AuditLog } from "./audit-log.ts";
import type { AuditFacts, Call, Caller, Operation, Reply } from "./operation.ts";
import { auditEntry, failure, toRefusal } from "./outcome.ts";
import { OwnerAccess } from "./owner-access.ts";
import { OwnerLog } from "./owner-log.ts";
import { PolicyFile } from "./policy-file.ts";
import { PolicyInForce, type PolicySource } from "./policy-in-force.ts";
import { RunningCall } from "./running-call.ts";
import { Scheduler } from "./scheduler.ts";
import { type GatewayOptions, type Settings, targetOf, toSettings } from "./settings.ts";

/** Which roles must work for a gateway to open. After a migration that broke one, a restart must not stop the others. */
export type NeededRoles = "every role" | "some role" | Caller;

/** The only way from a caller to an engine: it queues, checks and audits every call. */
export class Gateway {
  readonly settings: Settings;
  readonly owner: OwnerAccess;
  readonly #log: OwnerLog;
  readonly #inForce: PolicyInForce;
  readonly #auditLog: AuditLog | undefined;
  readonly #scheduler = new Scheduler();
  /** For each call in flight, the way to refuse it at once. */
  readonly #inFlight = new Set<(refusal: Refusal) => void>();

  /** Applies each role's rules. Throws a `ConfigError` if a needed role's fail, and tells the owner of any other. */
  static async open(options: GatewayOptions, needed: NeededRoles = "every role"): Promise<Gateway> {
    const settings = toSettings(options);
    const gateway = new Gateway(new PolicyFile(settings.policyFile), settings, new OwnerLog(options.log));
    try {
      if (needed !== "some role") await gateway.owner.views(needed === "every role" ? undefined : needed);
      await gateway.owner.soundViews();
      return gateway;
    } catch (error) {
      await gateway.close();
      throw error;
    }
  }

  constructor(source: PolicySource, settings: Settings, log = new OwnerLog()) {
    this.settings = settings;
    this.#log = log;
    this.#inForce = new PolicyInForce(source, settings, log);
    this.owner = new OwnerAccess(this.#inForce, log);
    const { policyFile, auditFile } = settings;
    const { address } = this.target;
    const ownFiles = isDatabaseUrl(address) ? [policyFile] : [policyFile, address];
    this.#auditLog = auditFile === undefined ? undefined : new AuditLog(auditFile, ownFiles);
  }

  /** For the owner alone: it may hold a password. */
  get target(): Target {
    const { policy } = this.#inForce.source;
    return targetOf(policy, this.settings, policy.roles[0] as Policy["roles"][0]);
  }

  /** Never throws. No data is returned unless its audit line was written. */
  async call<Data>(call: Call, operation: Operation<Data>): Promise<Reply<Data>> {
    const startedAt = performance.now();
    const facts: AuditFacts = { sql: operation.sql };
    let outcome: { data: Data } | Refusal;
    try {
      outcome = { data: await this.#perform(call, operation, facts) };
    } catch (error) {
      outcome = toRefusal(error);
      if (outcome.details.forOwner) this.tellOwner(outcome.details.forOwner);
    }
    const refusal = outcome instanceof Refusal ? outcome : undefined;
    if (!this.audit(auditEntry(call, facts, refusal, performance.now() - startedAt, this.#inForce.latest))) {
      const hint = "Try again later. The owner will find the cause in the server's log.";
      return failure(new Refusal("INTERNAL_ERROR", "The audit log cannot be written, so no data is given.", { hint }));
    }
    return outcome instanceof Refusal ? failure(outcome) : { ok: true, data: outcome.data, error: null };
  }

  /** False if the line could not be written. */
  audit(entry: Omit<AuditEntry, "timestamp">): boolean {
    try {
      this.#auditLog?.write(entry);
      return true;
    } catch (error) {
      this.tellOwner(`${this.settings.auditFile}: cannot write the audit log: ${messageOf(error)}`);
      return false;
    }
  }

  tellOwner(message: string): void {
    this.#log.tell(message);
  }

  /** The current policy or, while its file is broken, the last valid one. No data may be given on the strength of it. */
  async lastSoundPolicy(): Promise<Policy> {
    await this.#inForce.source.refresh().catch((error) => {
      if (!(error instanceof ConfigError)) throw error;
    });
    return this.#inForce.source.lastSound;
  }

  /** Calls in flight are refused, and so have their audit lines before the process can end. */
  async close(): Promise<void> {
    for (const refuse of this.#inFlight) refuse(unavailable("The server is closing."));
    await this.#inForce.close();
  }

  #perform<Data>(call: Call, operation: Operation<Data>, facts: AuditFacts): Promise<Data> {
    const role = this.#inForce.source.lastSound.roles.find(({ name }) => name === call.role);
    // The role may have been broken, or not in the policy, at start-up.
    if (role) this.#log.watch(role);
    const { workers } = role?.limits ?? DEFAULT_LIMITS;
    const surroundings = { scheduler: this.#scheduler, workers, enforcer: () => this.#inForce.enforcer() };
    return new Promise((resolve, reject) => {
      this.#inFlight.add(reject);
      new RunningCall(call, operation, facts, surroundings)
        .finish()
        .then(resolve, reject)
        .finally(() => this.#inFlight.delete(reject));
    });
  }
}
