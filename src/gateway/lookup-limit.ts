import { Refusal } from "../errors.ts";
import type { Caller } from "./operation.ts";

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const MOST_SUBJECTS = 50_000;

/** The look-ups of about a minute. They are forgotten together, an hour after the last, so a subject has few of these. */
interface Batch {
  readonly startedAt: number;
  expiresAt: number;
  count: number;
}

/** Counts each subject's look-ups of the last hour, whatever the tool, the role or the version of the policy. */
export class LookupLimit {
  /** The subject whose last look-up is oldest comes first. */
  readonly #batches = new Map<Caller["subject"], Batch[]>();

  /** Counts all of `count`, or throws a `Refusal` and counts none. */
  take(subject: Caller["subject"], count: number, limit: number, now = Date.now()): void {
    this.#forgetIdleSubjects(now);
    const batches = (this.#batches.get(subject) ?? []).filter(({ expiresAt }) => expiresAt > now);
    if (count > limit) throw needsMoreThanLimit(count, limit);
    // The newest batch that leaves no room, counting back from now, is the one to wait for.
    let needed = count;
    for (const batch of batches.toReversed()) {
      needed += batch.count;
      if (needed > limit) throw limitReached(subject, limit, batch.expiresAt - now);
    }
    // To make room by forgetting a subject would give that one a new allowance.
    if (!this.#batches.has(subject) && this.#batches.size >= MOST_SUBJECTS) {
      const [oldest = []] = this.#batches.values();
      throw tooManySubjects(lastExpiry(oldest) - now);
    }

    const last = batches.at(-1);
    if (last && now - last.startedAt < MINUTE_MS) {
      last.count += count;
      last.expiresAt = Math.max(last.expiresAt, now + HOUR_MS);
    } else batches.push({ startedAt: now, expiresAt: now + HOUR_MS, count });
    this.#batches.delete(subject);
    this.#batches.set(subject, batches);
  }

  #forgetIdleSubjects(now: number): void {
    for (const [subject, batches] of this.#batches) {
      if (lastExpiry(batches) > now) return;
      this.#batches.delete(subject);
    }
  }
}

function lastExpiry(batches: readonly Batch[]): number {
  return batches.at(-1)?.expiresAt ?? 0;
}

function tryAgainIn(milliseconds: number): string {
  return `Try again in ${Math.ceil(milliseconds / MINUTE_MS)} minute(s). Queries without a look-up still work.`;
}

function limitReached(subject: Caller["subject"], limit: number, waitMs: number): Refusal {
  return new Refusal("RESOURCE_LIMIT", `This call would pass your limit of ${limit} look-up(s) an hour.`, {
    hint: tryAgainIn(waitMs),
    forOwner: `${subject ?? "The caller"} has reached max_lookups_per_hour (${limit}).`,
  });
}

function needsMoreThanLimit(count: number, limit: number): Refusal {
  return new Refusal("RESOURCE_LIMIT", `This tool looks up ${count} values, and your limit is ${limit} an hour.`, {
    hint: "Waiting will not help. Ask the owner to raise max_lookups_per_hour.",
    forOwner: `A named query looks up ${count} values in one call, which is more than max_lookups_per_hour (${limit}).`,
  });
}

function tooManySubjects(waitMs: number): Refusal {
  return new Refusal("RESOURCE_LIMIT", "Too many callers have made look-ups in the last hour.", {
    hint: tryAgainIn(waitMs),
    forOwner: `${MOST_SUBJECTS} subjects have made look-ups within an hour. Others are refused until there is room.`,
  });
}
