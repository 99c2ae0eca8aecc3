import type { DisclosedTable } from "../../disclosure/disclosure.ts";
import type { SourceSchema } from "../../disclosure/source-schema.ts";
import type { ErrorCode, PolicyPath, RefusalDetails } from "../../errors.ts";
import type { ColumnsRead, QueryRequest, QueryResult, Scope } from "../../guard/query.ts";
import type { RawRead } from "../engine.ts";
import type { PackedRows } from "./packed-rows.ts";

// What the server and its query processes say to each other.

/** A scope with only the tables that one job needs, so that a message stays small however large the schema. */
export interface ScopeExcerpt extends Omit<Scope, "disclosure"> {
  readonly sourceVersion: string;
  readonly tables: readonly DisclosedTable[];
}

export interface QueryJob extends Omit<QueryRequest, "scope" | "deadline" | "yieldsToLocks" | "onRead"> {
  readonly kind: "query";
  readonly scope: ScopeExcerpt;
}

export interface RawJob {
  readonly kind: "raw";
  readonly read: RawRead;
  /** The last rowid of the job before. */
  readonly after: string | undefined;
}

export type Job =
  | QueryJob
  | RawJob
  | { readonly kind: "schema"; readonly knownVersion: string | undefined }
  | { readonly kind: "vet"; readonly scope: ScopeExcerpt };

export interface OwnerSqlFault {
  readonly path: PolicyPath;
  readonly cause: string;
}

export type OutcomeOf<Sent extends Job> = {
  readonly query: QueryResult;
  /** Null when `knownVersion` is still current. */
  readonly schema: SourceSchema | null;
  readonly vet: OwnerSqlFault | null;
  /** The next job's `after`. Null at the end of the table. */
  readonly raw: string | null;
}[Sent["kind"]];

/** Gets no reply. */
export const DROP_COPIES = "drop copies";

/** The answer to a reply of the kind "rows". A process sends no more of those until it has it. */
export const ROWS_TAKEN = "rows taken";

/** Tells the server which time limit applies from now on: that for making copies, or the call's deadline. */
export type Announce = (phase: "sealing" | "running") => void;

export type Reply =
  | { readonly kind: "sealing" | "running" | "locked" | "schema changed" }
  | { readonly kind: "reading"; readonly read: readonly ColumnsRead[] }
  | { readonly kind: "rows"; readonly rows: PackedRows }
  | { readonly kind: "done"; readonly outcome: OutcomeOf<Job> }
  | { readonly kind: "refused"; readonly code: ErrorCode; readonly message: string; readonly details: RefusalDetails }
  | { readonly kind: "not compiled"; readonly message: string };

/** SQLite's complaint about a statement in the rehearsal. It holds nothing hidden. */
export class NotCompiled extends Error {}

/** What the watchdog writes to standard output before it ends a process at a cap. */
export const OUT_OF_MEMORY = "out of memory";
export const OUT_OF_TEMPORARY_SPACE = "out of temporary space";
