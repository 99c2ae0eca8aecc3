import type { AuditEntry } from "../../gateway/audit-log.ts";
import { Latest } from "../audit/latest.ts";
import type { LogReader } from "../audit/log-reader.ts";
import { Summariser, type Summary } from "../audit/summary.ts";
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
  /** The newest first. */
  readonly refusals: readonly ShownRefusal[];
  readonly damage?: string;
}

/** With `role`, only that role's calls. */
export async function readActivity(
  log: LogReader,
  role: string | undefined,
  scrubber: Scrubber,
  onProgress: (calls: number) => void,
): Promise<Activity> {
  const [summariser, timeline, latest] = [new Summariser(), new Timeline(), new Latest<AuditEntry>(MOST_REFUSALS)];
  let read = 0;
  for await (const batch of log.read()) {
    for (const entry of batch.filter((each) => role === undefined || each.role === role)) {
      summariser.add(entry);
      timeline.add(entry);
      if (entry.decision === "denied") latest.add(entry);
    }
    read += batch.length;
    onProgress(read);
  }
  const refusals = latest.items.reverse().map(({ timestamp, role, tool, sql, code, reason = "" }) => ({
    timestamp,
    role,
    request: sql ? scrubber.sql(sql) : tool,
    // A request that never became a call has no code, and its reason names the caller's address.
    reason: code ? scrubber.reason(reason) : "Turned away by the HTTP server.",
  }));
  return { summary: summariser.summary, timeline, refusals, damage: log.takeDamage() };
}
