import type { Disclosure } from "../disclosure/disclosure.ts";
import type { Lookup } from "../disclosure/lookups.ts";
import type { ErrorCode } from "../errors.ts";
import type { Parameter, QueryResult } from "../guard/query.ts";
import type { Limits } from "../policy/limits.ts";
import type { Role } from "../policy/role.ts";
import type { Dialect } from "../sql/dialect.ts";

/** Who asks. It comes from the command line or a credential, never from a tool's arguments. */
export interface Caller {
  readonly role?: string;
  readonly variables?: Readonly<Record<string, string>>;
  readonly subject?: string;
}

export interface Call extends Caller {
  /** Its name in the audit log. */
  readonly tool: string;
  readonly signal?: AbortSignal;
}

export interface ReplyError {
  readonly code: ErrorCode;
  readonly message: string;
  readonly hint?: string;
}

export type Reply<Data> =
  | { readonly ok: true; readonly data: Data; readonly error: null }
  | { readonly ok: false; readonly data: null; readonly error: ReplyError };

/** Something a caller can ask for. Only the gateway performs one, and so checks, queues and audits it. */
export interface Operation<Data> {
  /** The caller's SQL, for the audit log. */
  readonly sql?: string;
  /** The schema need not be read first, since a query notices a migration by itself. */
  readonly startsWithQuery?: boolean;
  readonly ignoresPin?: boolean;
  perform(access: Access): Promise<Data> | Data;
}

/** All that an operation may use. No hidden data can be reached from it, though `role` names hidden things. */
export interface Access {
  readonly role: Role;
  readonly disclosure: Disclosure;
  readonly dialect: Dialect;
  readonly limits: Limits;
  /** What the operation adds to its audit line. */
  readonly facts: AuditFacts;
  query(sql: string, parameters?: readonly Parameter[], limits?: Partial<Limits>): Promise<QueryResult>;
  /** The pseudonyms, by parameter. It counts each against the caller's limit, and throws a `Refusal` past that. */
  lookUp(guesses: readonly Guess[]): ReadonlyMap<string, string>;
}

/** A look-up's argument. It may be a real hidden value, so it goes into no reply and no log. */
export interface Guess {
  readonly lookup: Lookup;
  readonly text: string;
}

export interface AuditFacts {
  sql?: string;
  tables?: readonly string[];
  /** These two grow with each query that starts to read rows. */
  columns?: Set<string>;
  source_columns?: Set<string>;
  variables?: Readonly<Record<string, string>>;
  row_count?: number;
  looked_up?: readonly string[];
  /** The hash of the policy that the call ran under. By its end, another may be in force. */
  policy?: string;
}
