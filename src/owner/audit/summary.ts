import type { AuditEntry } from "../../gateway/audit/log.ts";
import { columnsOf } from "./columns-read.ts";
import { tablesReadOrRefused } from "./tables-read.ts";

/** A caller chooses the tool names that are logged, so the number of groups needs a bound. */
const MOST_GROUPS = 5000;
const OTHERS = "(others)";

export type Counts = Record<AuditEntry["decision"], number>;
export type Group = Counts & { readonly name: string };

export const noCalls = (): Counts => ({ allowed: 0, denied: 0, error: 0 });
export const totalOf = ({ allowed, denied, error }: Counts): number => allowed + denied + error;

class Tally {
  readonly #groups = new Map<string, Group>();

  add(name: string | undefined, decision: AuditEntry["decision"]): void {
    if (name === undefined) return;
    const key = this.#groups.size < MOST_GROUPS || this.#groups.has(name) ? name : OTHERS;
    if (!this.#groups.has(key)) this.#groups.set(key, { name: key, ...noCalls() });
    (this.#groups.get(key) as Group)[decision]++;
  }

  /** The busiest first. */
  get groups(): Group[] {
    return [...this.#groups.values()].sort((left, right) => totalOf(right) - totalOf(left));
  }
}

export const GROUPINGS = ["tool", "table", "column", "role", "subject", "variable", "code"] as const;
type Grouping = (typeof GROUPINGS)[number];

export interface Summary extends Counts {
  readonly calls: number;
  readonly rows: number;
  readonly first: string | null;
  readonly last: string | null;
  readonly by: Readonly<Record<Grouping, readonly Group[]>>;
}

export class Summariser {
  readonly #counts = noCalls();
  readonly #by = Object.fromEntries(GROUPINGS.map((key) => [key, new Tally()])) as Record<Grouping, Tally>;
  #rows = 0;
  // Servers that share a file need not write in order of time.
  #first = Number.POSITIVE_INFINITY;
  #last = Number.NEGATIVE_INFINITY;

  add(entry: AuditEntry): void {
    const { decision, timestamp, row_count = 0 } = entry;
    const time = Date.parse(timestamp);
    this.#first = Math.min(this.#first, time);
    this.#last = Math.max(this.#last, time);
    this.#counts[decision]++;
    this.#rows += row_count;
    for (const key of ["tool", "role", "subject", "code"] as const) this.#by[key].add(entry[key], decision);
    for (const table of tablesReadOrRefused(entry)) this.#by.table.add(table, decision);
    for (const column of columnsOf(entry)) this.#by.column.add(column, decision);
    for (const variable of variablesOf(entry)) this.#by.variable.add(variable, decision);
  }

  get summary(): Summary {
    const calls = totalOf(this.#counts);
    const timestamp = (time: number): string | null => (calls > 0 ? new Date(time).toISOString() : null);
    const by = Object.fromEntries(GROUPINGS.map((key) => [key, this.#by[key].groups])) as Record<Grouping, Group[]>;
    return { calls, ...this.#counts, rows: this.#rows, first: timestamp(this.#first), last: timestamp(this.#last), by };
  }
}

/** Each as `name=value`. */
export function variablesOf({ variables = {} }: AuditEntry): string[] {
  return Object.entries(variables).map(([name, value]) => `${name}=${value}`);
}

/** `2026-03-01 14:30:05`, in UTC. */
export function shortTime(time: string | number): string {
  return new Date(time).toISOString().slice(0, 19).replace("T", " ");
}
