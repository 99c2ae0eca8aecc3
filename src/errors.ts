export const ERROR_CODES = [
  "INVALID_INPUT",
  "QUERY_REJECTED",
  "QUERY_FAILED",
  "RESOURCE_LIMIT",
  "DATABASE_UNAVAILABLE",
  "SCHEMA_MISMATCH",
  "POLICY_MISMATCH",
  "INTERNAL_ERROR",
] as const;

export type ErrorCode = (typeof ERROR_CODES)[number];

export interface RefusalDetails {
  /** What the caller should do instead. */
  readonly hint?: string;
  /** Stands in for the message in the audit log. Required when the message may quote a result or parameter value. */
  readonly reason?: string;
  /** The cause in the owner's terms. May name files and hidden tables, so it never reaches the caller. */
  readonly forOwner?: string;
  /** For the audit log: the tables that the call was refused for. */
  readonly tables?: readonly string[];
}

/** The one error a caller ever sees. Its message and hint hold no hidden name or value, path, URL or stack. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  readonly code: ErrorCode;
  readonly details: RefusalDetails;

  constructor(code: ErrorCode, message: string, details: RefusalDetails = {}) {
    super(message);
    this.code = code;
    this.details = details;
  }
}

/** Something only the owner can mend. Its message is for the owner's terminal and never reaches a caller. */
export class ConfigError extends Error {
  override readonly name = "ConfigError";
}

export type PolicyPath = readonly PropertyKey[];

/** Makes an error that names the file, line and key of a place in the policy. */
export type ErrorAt = (path: PolicyPath, cause: string) => ConfigError;

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For the owner's terminal, where the cause is no secret. */
export function asConfigError(error: unknown): unknown {
  return error instanceof Refusal ? new ConfigError(error.details.forOwner ?? error.message) : error;
}
