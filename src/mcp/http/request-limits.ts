import { LRUCache } from "lru-cache";
import type { HttpSettings } from "../../policy/http-settings.ts";
import { Rejection } from "./rejection.ts";

const MOST_IN_FLIGHT = 2048;
const MOST_SUBJECTS = 10_000;
const MINUTE_MS = 60_000;

/** How much each subject may ask of this server. The allowance holds a minute's worth and refills evenly. */
export class RequestLimits {
  readonly #allowances = new LRUCache<string, { readonly spent: number; readonly at: number }>({ max: MOST_SUBJECTS });
  readonly #inFlight = new Map<string, number>();
  #allInFlight = 0;

  /** Runs `work` as `count` requests of the subject, or throws a `Rejection` at once. */
  async within(subject: string, count: number, settings: HttpSettings, work: () => Promise<void>): Promise<void> {
    const most = settings.max_concurrent_requests;
    if ((this.#inFlight.get(subject) ?? 0) + count > most) {
      throw overload(429, `You may have ${most} requests in flight. Wait for some to finish.`, subject);
    }
    if (this.#allInFlight + count > MOST_IN_FLIGHT) throw overload(503, "The server is busy. Try again.", subject);
    this.#spend(subject, count, settings.max_requests_per_minute);
    this.#count(subject, count);
    try {
      await work();
    } finally {
      this.#count(subject, -count);
    }
  }

  #spend(subject: string, count: number, perMinute: number): void {
    const now = performance.now();
    const last = this.#allowances.get(subject) ?? { spent: 0, at: now };
    const spent = Math.max(0, Math.min(last.spent, perMinute) - ((now - last.at) * perMinute) / MINUTE_MS) + count;
    if (spent > perMinute) {
      const seconds = Math.ceil(((spent - perMinute) * 60) / perMinute);
      throw overload(429, `You may send ${perMinute} requests a minute. Wait, then try again.`, subject, seconds);
    }
    this.#allowances.set(subject, { spent, at: now });
  }

  #count(subject: string, change: number): void {
    this.#allInFlight += change;
    const inFlight = (this.#inFlight.get(subject) ?? 0) + change;
    if (inFlight === 0) this.#inFlight.delete(subject);
    else this.#inFlight.set(subject, inFlight);
  }
}

function overload(status: number, message: string, subject: string, seconds = 1): Rejection {
  return new Rejection(status, message, { subject, headers: { "Retry-After": seconds } });
}
