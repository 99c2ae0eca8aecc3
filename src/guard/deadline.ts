import type { Refusal } from "../errors.ts";
import { cancelled, timedOut } from "./refusals.ts";

/** For work on the schema. Calls share it, so no one call's deadline cuts it off. */
export const SCHEMA_TIMEOUT_MS = 60_000;

/** The time that one call has for everything it does. It starts when it is made. Call `end` when the call is over. */
export class Deadline {
  readonly limitMs: number;
  readonly #controller = new AbortController();
  readonly #cancellation: AbortSignal | undefined;
  #endsAt: number;
  #timer: NodeJS.Timeout | undefined;

  static async within<Result>(limitMs: number, work: (deadline: Deadline) => Promise<Result>): Promise<Result> {
    const deadline = new Deadline(limitMs);
    try {
      return await work(deadline);
    } finally {
      deadline.end();
    }
  }

  constructor(limitMs: number, cancellation?: AbortSignal) {
    this.limitMs = limitMs;
    this.#cancellation = cancellation;
    this.#endsAt = performance.now() + limitMs;
    this.#runFor(limitMs);
    if (cancellation?.aborted) this.#cancel();
    cancellation?.addEventListener("abort", this.#cancel);
  }

  /** Aborts when the time is up or the caller cancels. Its `reason` is the `Refusal` to give. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get remainingMs(): number {
    return Math.max(1, Math.ceil(this.#endsAt - performance.now()));
  }

  /** Stops waiting for `work` when the signal aborts. The work itself goes on: other calls may be waiting for it. */
  race<Result>(work: Promise<Result>): Promise<Result> {
    const { signal } = this;
    return new Promise((resolve, reject) => {
      const onAbort = (): void => reject(signal.reason as Refusal);
      if (signal.aborted) onAbort();
      signal.addEventListener("abort", onAbort);
      work.then(resolve, reject).finally(() => signal.removeEventListener("abort", onAbort));
    });
  }

  /** Stops the clock for a step that has a limit of its own. Returns the function that starts it again. */
  pause(): () => void {
    const { remainingMs } = this;
    clearTimeout(this.#timer);
    return () => {
      if (this.#timer) this.#runFor(remainingMs);
    };
  }

  end(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#cancellation?.removeEventListener("abort", this.#cancel);
  }

  #runFor(milliseconds: number): void {
    clearTimeout(this.#timer);
    this.#endsAt = performance.now() + milliseconds;
    this.#timer = setTimeout(() => this.#controller.abort(timedOut(this.limitMs)), milliseconds);
  }

  readonly #cancel = (): void => this.#controller.abort(cancelled());
}
