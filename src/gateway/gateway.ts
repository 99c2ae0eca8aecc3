import { EventEmitter } from "node:events";
import { ConfigError, messageOf, Refusal } from "../errors.ts";
import { unavailable } from "../guard/refusals.ts";
import { DEFAULT_LIMITS } from "../policy/limits.ts";
import type { Policy } from "../policy/policy.ts";
import type { Dialect } from "../sql/dialect.ts";
import type { Activity } from "./activity.ts";
import { type AuditEntry, AuditLog } from "./audit/log.ts";
import { AuditProbe } from "./audit/probe.ts";
import type { Database } from "./database.ts";
import type { Enforcer } from "./enforcer.ts";
import { LookupLimit } from "./lookup-limit.ts";
import type { AuditFacts, Call, Caller, Operation, Reply } from "./operation.ts";
import { auditEntry, failure, toRefusal } from "./outcome.ts";
import { OwnerAccess } from "./owner-access.ts";
import { OwnerLog, roleFaultMessage } from "./owner-log.ts";
import { PolicyFile } from "./policy-file.ts";
import { type EnforcedRole, PolicyInForce, type PolicySource } from "./policy-in-force.ts";
import { RoleProbe, type RoleState } from "./role-probe.ts";
import { RunningCall } from "./running-call.ts";
import { Scheduler } from "./scheduler.ts";
import { type GatewayOptions, type Settings, toSettings } from "./settings.ts";
import { type NeededRoles, startUp } from "./start-up.ts";

/** The only way from a caller to an engine: it queues, checks and audits every call. */
export class Gateway {
  readonly settings: Settings;
  readonly owner: OwnerAccess;
  readonly activity: Activity = new EventEmitter();
  readonly #log: OwnerLog;
  readonly #inForce: PolicyInForce;
  readonly #auditLog: AuditLog | undefined;
  readonly #auditProbe: AuditProbe | undefined;
  readonly #roleProbe: RoleProbe;
  /** For callers who have no database, and so will be refused. */
  readonly #spareScheduler = new Scheduler(this.activity);
  readonly #lookupLimit = new LookupLimit();
  /** For each call in flight, the way to refuse it at once. */
  readonly #inFlight = new Set<(refusal: Refusal) => void>();

  /** Applies each role's rules. Throws a `ConfigError` if a needed role's fail, and tells the owner of any other. */
  static async open(options: GatewayOptions, needed: NeededRoles = "every role"): Promise<Gateway> {
    const settings = toSettings(options);
    const gateway = new Gateway(new PolicyFile(settings.policyFile), settings, new OwnerLog(options.log));
    try {
      await startUp(gateway, needed);
      return gateway;
    } catch (error) {
      await gateway.close();
      throw error;
    }
  }

  constructor(source: PolicySource, settings: Settings, log = new OwnerLog()) {
    this.settings = settings;
    this.#log = log;
    this.#inForce = new PolicyInForce(source, settings, log, this.activity);
    this.owner = new OwnerAccess(this.#inForce, settings, log);
    this.#auditLog = settings.auditFile === undefined ? undefined : new AuditLog(settings.auditFile, source, settings);
    if (settings.auditFile && this.#auditLog) this.#auditProbe = new AuditProbe(settings.auditFile, this.#auditLog);
    this.#roleProbe = new RoleProbe(this.#inForce, settings);
  }

  /** The last valid policy, without a look at its file. No data may be given on the strength of it. */
  get lastReadPolicy(): Policy {
    return this.#inForce.source.lastSound;
  }

  /** Never throws. No data is returned unless its audit line was written. */
  async call<Data>(call: Call, operation: Operation<Data>): Promise<Reply<Data>> {
    const startedAt = performance.now();
    const facts: AuditFacts = { sql: operation.sql };
    let enforcer: Enforcer | undefined;
    const enforce = async (): Promise<EnforcedRole> => {
      const enforced = await this.#inForce.enforce(call);
      enforcer = enforced.enforcer;
      return enforced;
    };
    let outcome: { data: Data } | Refusal;
    try {
      outcome = { data: await this.#perform(call, operation, facts, enforce) };
    } catch (error) {
      outcome = toRefusal(error);
      this.#tellCause(call, outcome);
    }
    const refusal = outcome instanceof Refusal ? outcome : undefined;
    enforcer ??= this.#likelyDatabaseOf(call)?.enforcer;
    const { lastSound } = this.#inForce.source;
    const entry = auditEntry(call, facts, refusal, performance.now() - startedAt, lastSound, enforcer);
    const isAudited = this.audit(entry);
    const { decision, code } = isAudited ? entry : ({ decision: "error", code: "INTERNAL_ERROR" } as const);
    const milliseconds = performance.now() - startedAt;
    this.activity.emit("call", { tool: call.tool, role: call.role, decision, code, milliseconds });
    if (!isAudited) {
      const hint = "Try again later. The owner will find the cause in the server's log.";
      return failure(new Refusal("INTERNAL_ERROR", "The audit log cannot be written, so no data is given.", { hint }));
    }
    return outcome instanceof Refusal ? failure(outcome) : { ok: true, data: outcome.data, error: null };
  }

  /** False if the line could not be written. */
  audit(entry: Omit<AuditEntry, "timestamp">): boolean {
    try {
      this.#auditProbe?.closeGap();
      this.#auditLog?.write(entry);
      return true;
    } catch (error) {
      this.tellOwner(`${this.settings.auditFile}: cannot write the audit log: ${messageOf(error)}`);
      this.#auditProbe?.noteLoss();
      this.activity.emit("auditFailure");
      return false;
    }
  }

  /** Throws a `ConfigError` while the audit log cannot be written. */
  checkAuditLog(): void {
    this.#auditProbe?.check();
  }

  /** Whether each role's calls could be served now. No call is made, so nothing is queued or audited. */
  probeRoles(policy: Policy): Promise<RoleState>[] {
    return this.#roleProbe.probe(policy);
  }

  tellOwner(message: string): void {
    this.#log.tell(message);
  }

  /** The current policy or, while its file is broken, the last valid one. No data may be given on the strength of it. */
  async lastSoundPolicy(): Promise<Policy> {
    await this.#inForce.policy().catch((error) => {
      if (!(error instanceof ConfigError)) throw error;
    });
    return this.#inForce.source.lastSound;
  }

  /** That of the caller's database under the last sound policy. Undefined while there is none that can be opened. */
  async dialectOf({ role }: Caller): Promise<Dialect | undefined> {
    const opening = this.#inForce.databaseOf(role)?.engine();
    return (await opening?.catch(() => undefined))?.dialect;
  }

  /** Calls in flight are refused, and so have their audit lines before the process can end. */
  async close(): Promise<void> {
    for (const refuse of this.#inFlight) refuse(unavailable("The server is closing."));
    await this.#inForce.close();
  }

  #perform<Data>(
    call: Call,
    operation: Operation<Data>,
    facts: AuditFacts,
    enforce: () => Promise<EnforcedRole>,
  ): Promise<Data> {
    const role = this.#inForce.source.lastSound.roles.find(({ name }) => name === call.role);
    // The role may have been broken, or not in the policy, at start-up.
    if (role) this.#log.watch(role);
    const { workers } = role?.limits ?? DEFAULT_LIMITS;
    const surroundings = {
      queue: () => ({ scheduler: this.#inForce.databaseOf(call.role)?.scheduler ?? this.#spareScheduler, workers }),
      enforce,
      lookupLimit: this.#lookupLimit,
    };
    return new Promise((resolve, reject) => {
      this.#inFlight.add(reject);
      new RunningCall(call, operation, facts, surroundings)
        .finish()
        .then(resolve, reject)
        .finally(() => this.#inFlight.delete(reject));
    });
  }

  /** For the audit line of a call that was refused before it came to a database. */
  #likelyDatabaseOf({ role }: Caller): Database | undefined {
    const { databases } = this.#inForce;
    return databases.length === 1 ? databases[0] : this.#inForce.databaseOf(role);
  }

  #tellCause({ role }: Caller, { code, details: { forOwner } }: Refusal): void {
    if (!forOwner) return;
    // An engine's message need not say which database it is about.
    const isUnclear = code === "DATABASE_UNAVAILABLE" && this.#inForce.databases.length > 1;
    this.tellOwner(isUnclear ? roleFaultMessage(role, { message: forOwner }) : forOwner);
  }
}
