import type { AuditEntry } from "../../gateway/audit/log.ts";
import type { LogReader } from "../audit/log-reader.ts";
import { Summariser, type Summary } from "../audit/summary.ts";
import { ColumnCalls } from "./column-calls.ts";
import type { Matrix } from "./matrix.ts";
import type { Scrubber } from "./scrubber.ts";
import { Timeline } from "./timeline.ts";

const MOST_REFUSALS = 15;

/** A refused call, without its caller's name or anything typed that could be a value. */
export interface ShownRefusal {
  readonly timestamp: string;
  readonly role?: string;
  readonly request: string;
  readonly reason: string;
}

export interface Activity {
  readonly summary: Summary;
  readonly timeline: Timeline;
  readonly columns: ColumnCalls;
  /** The newest first. */
  readonly refusals: readonly ShownRefusal[];
  /** The number of calls whose line has no link to the one before. */
  readonly unchained: number;
  readonly damage?: string;
}

/** With `role`, only that role's calls. */
export async function readActivity(
  log: LogReader,
  role: string | undefined,
  matrices: readonly Matrix[],
  scrubberOf: (role: string | undefined) => Scrubber,
  onProgress: (step: string) => void,
): Promise<Activity> {
  const [summariser, timeline, columns] = [new Summariser(), new Timeline(), new ColumnCalls(matrices)];
  let unchained = 0;
  let latest: AuditEntry[] = [];
  await log.forEach((entry) => {
    if (role !== undefined && entry.role !== role) return;
    summariser.add(entry);
    timeline.add(entry);
    columns.add(entry);
    if (!("chain" in entry)) unchained++;
    if (entry.decision === "denied") latest = [entry, ...latest].slice(0, MOST_REFUSALS);
  }, onProgress);
  const refusals = latest.map(({ timestamp, role, tool, sql, code, reason = "" }) => ({
    timestamp,
    role,
    request: sql ? scrubberOf(role).sql(sql) : tool,
    // A request that never became a call has no code, and its reason names the caller's address.
    reason: code ? scrubberOf(role).reason(reason) : "Turned away by the HTTP server.",
  }));
  return { summary: summariser.summary, timeline, columns, refusals, unchained, damage: log.takeDamage() };
}
