import type { AuditEntry } from "../../gateway/audit/log.ts";
import { type Counts, noCalls } from "../audit/summary.ts";

const MOST_BARS = 60;
const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
/** Each is a multiple of the one before, so bars merge without being split. */
const PERIODS = [
  ["minute", MINUTE],
  ["10 minutes", 10 * MINUTE],
  ["hour", HOUR],
  ["6 hours", 6 * HOUR],
  ["day", DAY],
  ["week", 7 * DAY],
  ["4 weeks", 28 * DAY],
  ["52 weeks", 364 * DAY],
] as const;

type Bar = Counts & { readonly start: number };

/** Counts calls by period, and takes a longer period whenever the bars would be too many. */
export class Timeline {
  #bars = new Map<number, Bar>();
  #level = 0;
  #first = Number.POSITIVE_INFINITY;
  #last = Number.NEGATIVE_INFINITY;

  get period(): { name: string; milliseconds: number } {
    const [name, milliseconds] = PERIODS[this.#level] as (typeof PERIODS)[number];
    return { name, milliseconds };
  }

  /** In order of time, without the empty ones. */
  get bars(): Bar[] {
    return [...this.#bars.values()].sort((left, right) => left.start - right.start);
  }

  add({ timestamp, decision }: AuditEntry): void {
    const time = Date.parse(timestamp);
    this.#first = Math.min(this.#first, time);
    this.#last = Math.max(this.#last, time);
    while (this.#last - this.#first > MOST_BARS * this.period.milliseconds && this.#level < PERIODS.length - 1) {
      this.#widen();
    }
    this.#barAt(time)[decision]++;
  }

  #widen(): void {
    const narrow = this.#bars;
    this.#bars = new Map();
    this.#level++;
    for (const { start, allowed, denied, error } of narrow.values()) {
      const bar = this.#barAt(start);
      bar.allowed += allowed;
      bar.denied += denied;
      bar.error += error;
    }
  }

  #barAt(time: number): Bar {
    const { milliseconds } = this.period;
    const start = Math.floor(time / milliseconds) * milliseconds;
    if (!this.#bars.has(start)) this.#bars.set(start, { start, ...noCalls() });
    return this.#bars.get(start) as Bar;
  }
}
