import type { EventEmitter } from "node:events";
import type { ErrorCode } from "../errors.ts";

/** What a gateway announces as it works, for whoever counts it. No event holds SQL, a subject or a value. */
export type Activity = EventEmitter<{
  call: [call: EndedCall];
  auditFailure: [];
  /** A call joined or left those that wait for a worker. */
  waiting: [change: 1 | -1];
  /** A call took a worker or gave it back. */
  running: [change: 1 | -1];
  /** A call's wait for a worker is over, with or without one. Zero if a worker was free. */
  waited: [milliseconds: number];
}>;

export interface EndedCall {
  /** The name that the caller sent, which may be any text. */
  readonly tool: string;
  readonly role: string | undefined;
  readonly decision: "allowed" | "denied" | "error";
  readonly code: ErrorCode | undefined;
  readonly milliseconds: number;
}
