import { Refusal } from "../errors.ts";
import { cancelled } from "../guard/refusals.ts";
import type { Activity } from "./activity.ts";

const MOST_WAITING = 1024;
const MOST_WAITING_PER_SUBJECT = 256;
const LONGEST_WAIT_MS = 30_000;

export interface Turn {
  /** Undefined for the one caller of a stdio server. */
  readonly subject: string | undefined;
  readonly workers: number;
  readonly signal: AbortSignal | undefined;
}

interface Waiting extends Turn {
  start(): void;
}

/**
 * Decides which calls run. Roles with the same number of workers share them. One with another number has its own:
 * counted together, a role with many workers would keep a role with few from ever starting.
 */
export class Scheduler {
  readonly #pools = new Map<number, Pool>();
  readonly #activity: Activity | undefined;

  constructor(activity?: Activity) {
    this.#activity = activity;
  }

  run<Result>(turn: Turn, work: () => Promise<Result>): Promise<Result> {
    const pool = this.#pools.get(turn.workers) ?? new Pool(this.#activity);
    this.#pools.set(turn.workers, pool);
    return pool.run(turn, work);
  }
}

/** Subjects take turns, and none takes the last worker while it holds another. */
class Pool {
  readonly #running = new Map<string | undefined, number>();
  /** In the order in which the subjects are served next. */
  readonly #queues = new Map<string | undefined, Set<Waiting>>();
  readonly #activity: Activity | undefined;
  #runningCount = 0;
  #waitingCount = 0;

  constructor(activity: Activity | undefined) {
    this.#activity = activity;
  }

  async run<Result>(turn: Turn, work: () => Promise<Result>): Promise<Result> {
    if (turn.signal?.aborted) throw whyAborted(turn.signal);
    if (this.#hasRoomFor(turn)) {
      this.#count(turn, 1);
      this.#activity?.emit("waited", 0);
    } else await this.#wait(turn);
    try {
      return await work();
    } finally {
      this.#count(turn, -1);
      this.#sendToBack(turn.subject);
      this.#startWaiting();
    }
  }

  #hasRoomFor({ subject, workers }: Turn): boolean {
    const share = subject === undefined ? workers : Math.max(1, workers - 1);
    return this.#runningCount < workers && (this.#running.get(subject) ?? 0) < share;
  }

  #count({ subject }: Turn, change: 1 | -1): void {
    this.#runningCount += change;
    this.#activity?.emit("running", change);
    const running = (this.#running.get(subject) ?? 0) + change;
    if (running === 0) this.#running.delete(subject);
    else this.#running.set(subject, running);
  }

  #wait(turn: Turn): Promise<void> {
    const { subject, signal } = turn;
    const queue = this.#queues.get(subject) ?? new Set();
    if (this.#waitingCount >= MOST_WAITING || queue.size >= MOST_WAITING_PER_SUBJECT) throw busy();
    const queuedAt = performance.now();
    return new Promise((resolve, reject) => {
      const leave = (refusal?: Refusal): void => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", onAbort);
        queue.delete(waiting);
        if (queue.size === 0) this.#queues.delete(subject);
        this.#waitingCount--;
        this.#activity?.emit("waiting", -1);
        this.#activity?.emit("waited", performance.now() - queuedAt);
        if (refusal) reject(refusal);
        else resolve();
      };
      const waiting: Waiting = { ...turn, start: leave };
      const onAbort = (): void => leave(whyAborted(signal));
      const timer = setTimeout(() => leave(busy()), LONGEST_WAIT_MS);
      signal?.addEventListener("abort", onAbort);
      this.#queues.set(subject, queue.add(waiting));
      this.#waitingCount++;
      this.#activity?.emit("waiting", 1);
    });
  }

  #startWaiting(): void {
    for (const [subject, queue] of this.#queues) {
      const [next] = queue;
      if (!next || !this.#hasRoomFor(next)) continue;
      this.#count(next, 1);
      next.start();
      // A Map's iterator visits a re-added entry again, so this subject may start another call in this loop.
      this.#sendToBack(subject);
    }
  }

  #sendToBack(subject: string | undefined): void {
    const queue = this.#queues.get(subject);
    if (!queue) return;
    this.#queues.delete(subject);
    this.#queues.set(subject, queue);
  }
}

/** A deadline's signal carries its refusal. A client's cancellation carries none. */
function whyAborted(signal: AbortSignal | undefined): Refusal {
  return signal?.reason instanceof Refusal ? signal.reason : cancelled();
}

function busy(): Refusal {
  return new Refusal("RESOURCE_LIMIT", "The server is busy: too many calls are waiting.", {
    hint: "Wait for your earlier calls to finish, then try again.",
  });
}
