import { setTimeout as sleep } from "node:timers/promises";
import { ConfigError, Refusal } from "../errors.ts";
import { Deadline } from "../guard/deadline.ts";
import { type ColumnsRead, Locked, SchemaChanged } from "../guard/query.ts";
import { unavailable } from "../guard/refusals.ts";
import { MASKS } from "../masks/table.ts";
import { noteColumnsRead } from "./audit/columns-read.ts";
import { type Enforcer, NotApplied, type RoleView } from "./enforcer.ts";
import type { LookupLimit } from "./lookup-limit.ts";
import type { AuditFacts, Call, Guess, Operation } from "./operation.ts";
import { roleFaultMessage } from "./owner-log.ts";
import { hasDrifted, schemaMismatch } from "./pin.ts";
import type { EnforcedRole } from "./policy-in-force.ts";
import type { Scheduler } from "./scheduler.ts";

const FIRST_LOCK_PAUSE_MS = 100;
const LONGEST_LOCK_PAUSE_MS = 800;
const MOST_WAITS_FOR_RULES = 10;

interface Surroundings {
  /** Asked for each turn, since an edit may move the role to another database. */
  queue(): { readonly scheduler: Scheduler; readonly workers: number };
  enforce(): Promise<EnforcedRole>;
  readonly lookupLimit: LookupLimit;
}

/**
 * One call, from the queue to its data, under one deadline. While it waits for a lock, or for its role's rules to be
 * applied, it holds no worker, so that other calls go on.
 */
export class RunningCall<Data> {
  readonly #call: Call;
  readonly #operation: Operation<Data>;
  readonly #facts: AuditFacts;
  readonly #surroundings: Surroundings;
  /** The column of each parameter that has been counted, so that another attempt does not count it again. */
  readonly #lookedUp = new Map<string, string>();
  /** Starts with the call's first turn. */
  #deadline: Deadline | undefined;
  #resumeDeadline: (() => void) | undefined;
  /** What to say if the time runs out now. Undefined while the operation itself runs. */
  #timeoutRefusal: (() => Refusal) | undefined;
  /** From the last attempt. The next may run out of time while it waits for the same lock. */
  #lockedOut: (() => Refusal) | undefined;
  #lockPauseMs = FIRST_LOCK_PAUSE_MS;
  #waitsForRules = 0;

  constructor(call: Call, operation: Operation<Data>, facts: AuditFacts, surroundings: Surroundings) {
    this.#call = call;
    this.#operation = operation;
    this.#facts = facts;
    this.#surroundings = surroundings;
  }

  async finish(): Promise<Data> {
    try {
      return await this.#takeTurns();
    } catch (error) {
      const isLate = error === this.#deadline?.signal.reason && !this.#call.signal?.aborted;
      throw isLate && this.#timeoutRefusal ? this.#timeoutRefusal() : error;
    } finally {
      this.#deadline?.end();
    }
  }

  async #takeTurns(): Promise<Data> {
    for (;;) {
      const { scheduler, workers } = this.#surroundings.queue();
      const turn = { subject: this.#call.subject, signal: this.#deadline?.signal ?? this.#call.signal, workers };
      try {
        return await scheduler.run(turn, () => this.#attempt());
      } catch (error) {
        if (this.#deadline && error instanceof NotApplied) await this.#waitForRules(error, this.#deadline);
        else if (this.#deadline && error instanceof Locked) await this.#waitForLock(error, this.#deadline);
        else throw error;
      }
    }
  }

  async #attempt(): Promise<Data> {
    this.#resumeDeadline?.();
    this.#resumeDeadline = undefined;
    // Only now: the policy may have been tightened while this call waited.
    const { role, enforcer } = await this.#surroundings.enforce();
    this.#facts.policy = enforcer.policy.hash;
    this.#deadline ??= new Deadline(role.limits.timeout_ms, this.#call.signal);
    const deadline = this.#deadline;
    this.#timeoutRefusal ??= () => rulesTookTooLong(deadline);
    const fresh = !this.#operation.startsWithQuery;
    return deadline.race(enforcer.withView(role, fresh, (view) => this.#perform(enforcer, view, deadline)));
  }

  async #perform(enforcer: Enforcer, view: RoleView, deadline: Deadline): Promise<Data> {
    deadline.signal.throwIfAborted();
    this.#timeoutRefusal = this.#lockedOut;
    if (hasDrifted(view) && !this.#operation.ignoresPin) throw schemaMismatch(view);
    const { engine } = enforcer;
    const { role, disclosure, limits } = view;
    const scope = enforcer.scopeOf(view, this.#call);
    this.#facts.variables = disclosure.variables.length > 0 ? scope.variables : undefined;
    const onRead = (read: readonly ColumnsRead[]): void => {
      this.#timeoutRefusal = undefined;
      noteColumnsRead(this.#facts, read, view);
    };
    const common = { scope, refusesHiddenUse: role.onMaskedUse === "refuse", deadline, yieldsToLocks: true, onRead };
    try {
      return await this.#operation.perform({
        role,
        disclosure,
        dialect: engine.dialect,
        limits,
        facts: this.#facts,
        query: (sql, parameters = [], tighter = {}) =>
          engine.query({ ...common, sql, parameters, limits: { ...limits, ...tighter } }),
        lookUp: (guesses) => this.#lookUp(guesses, view, scope.pseudonymKey),
      });
    } catch (error) {
      if (error instanceof SchemaChanged) this.#timeoutRefusal = () => rulesTookTooLong(deadline);
      throw error;
    }
  }

  /** A guess counts before its query runs, since a failure or a slow answer can also tell whether it matched. */
  #lookUp(guesses: readonly Guess[], { limits, dialect }: RoleView, key: string): Map<string, string> {
    const uncounted = guesses.filter(({ lookup }) => !this.#lookedUp.has(lookup.parameter));
    if (uncounted.length > 0) {
      this.#surroundings.lookupLimit.take(this.#call.subject, uncounted.length, limits.max_lookups_per_hour);
      for (const { lookup } of uncounted) this.#lookedUp.set(lookup.parameter, lookup.name);
      this.#facts.looked_up = [...this.#lookedUp.values()];
    }
    const pseudonymOf = ({ lookup: { column, mask }, text }: Guess): string =>
      String(MASKS.pseudonym.reference(dialect.storedText(text, column), mask.setting, key));
    return new Map(guesses.map((guess) => [guess.lookup.parameter, pseudonymOf(guess)]));
  }

  async #waitForRules({ applying }: NotApplied, deadline: Deadline): Promise<void> {
    if (++this.#waitsForRules > MOST_WAITS_FOR_RULES) throw unavailable("The schema or the policy keeps changing.");
    this.#timeoutRefusal = () => rulesTookTooLong(deadline);
    try {
      await deadline.race(applying);
    } catch (error) {
      if (error instanceof ConfigError) throw new ConfigError(roleFaultMessage(this.#call.role, error));
      if (!(error instanceof SchemaChanged)) throw error;
    }
    // After an edit every waiting call queues a second time. Time in the queue is never charged to the deadline.
    this.#resumeDeadline = deadline.pause();
  }

  async #waitForLock(locked: Locked, deadline: Deadline): Promise<void> {
    const pauseMs = this.#lockPauseMs;
    if (deadline.remainingMs < 2 * pauseMs) throw locked;
    this.#lockedOut = () => locked;
    this.#timeoutRefusal = this.#lockedOut;
    this.#lockPauseMs = Math.min(pauseMs * 2, LONGEST_LOCK_PAUSE_MS);
    await deadline.race(sleep(pauseMs));
  }
}

function rulesTookTooLong({ limitMs }: Deadline): Refusal {
  const message = `The time limit of ${limitMs} ms passed while the server was holding the policy against the schema.`;
  return new Refusal("RESOURCE_LIMIT", message, { hint: "Your query is not the cause. Send it again shortly." });
}
