import type { OutgoingHttpHeaders } from "node:http";

export interface RejectionDetails {
  readonly headers?: OutgoingHttpHeaders;
  /** The cause for the audit log, where the caller is told less. Holds no text taken from the request. */
  readonly reason?: string;
  readonly subject?: string;
}

/** A request that is turned away before it reaches a tool. The message is for the caller. */
export class Rejection extends Error {
  readonly status: number;
  readonly details: RejectionDetails;

  constructor(status: number, message: string, details: RejectionDetails = {}) {
    super(message);
    this.status = status;
    this.details = details;
  }
}

/** One answer for every bad credential, so that it does not tell which tokens exist. */
export function notSignedIn(reason: string, subject?: string): Rejection {
  const message = "The bearer token is missing, wrong, expired or revoked. Sign in again, or ask the owner for one.";
  return new Rejection(401, message, { reason, subject });
}

/** For a JWT with a good signature. Its holder can read its claims anyway, so the cause gives nothing away. */
export function notForThisServer(message: string): Rejection {
  return new Rejection(401, message);
}

export function noAccess(reason: string, subject: string): Rejection {
  const message = "Your credential does not lead to exactly one role in the owner's policy. Ask the owner for access.";
  return new Rejection(403, message, { reason, subject });
}

export function cannotSignIn(reason: string): Rejection {
  const message = "Credentials cannot be checked right now. The owner will find the cause in the server's log.";
  return new Rejection(503, message, { reason, headers: { "Retry-After": 5 } });
}
