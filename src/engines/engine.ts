import type { Disclosure } from "../disclosure/disclosure.ts";
import type { SourceSchema } from "../disclosure/source-schema.ts";
import type { ErrorAt } from "../errors.ts";
import type { QueryRequest, QueryResult, Scope } from "../guard/query.ts";
import type { Dialect } from "../sql/dialect.ts";

// What an engine is. docs/architecture.md says how to add one.

/** Which database to open, and how. */
export interface Target {
  /** A URL, which may hold a password, or an absolute path. */
  readonly address: string;
  /** The policy's `schema`: what a bare table name means. */
  readonly schema?: string;
  /** A shell command that prints the password. It is run for each new connection. */
  readonly passwordCommand?: string;
}

/** What is known of an engine before its driver is loaded. */
export interface Descriptor {
  /** Completes "The database must be …". */
  readonly addresses: string;
  owns(address: string): boolean;
  /** For a server. `environment` matches the variables that its driver reads; the other two can hold the password. */
  readonly signIn?: { readonly environment: RegExp; readonly passwordVariable: string; readonly passwordFile: string };
  /** For SQL that must be read without a database. */
  loadDialect(): Promise<Dialect>;
  /** Problems with the database itself surface on first use. */
  open(target: Target): Promise<Engine>;
}

/**
 * One database. It fails with a `Refusal`, or with `SchemaChanged`. It does no queueing: the gateway decides how many
 * calls run at once. While idle it does not keep the process alive.
 */
export interface Engine {
  readonly dialect: Dialect;
  /** The structure as it is now. Returns `known` itself, cheaply, when nothing changed. */
  readSchema(known?: SourceSchema): Promise<SourceSchema>;
  /** Its part of `vetRules`: compiles each `ownerSqlOf` a table, and throws `errorAt(…)` for a rule that it cannot keep. */
  vet(disclosure: Disclosure, errorAt: ErrorAt): Promise<void>;
  /** Finds a connection or a process, and there hands its `Session` to `runQuery`. */
  query(request: QueryRequest): Promise<QueryResult>;
  /** Advice for the owner on how the database is reached, such as rights that the policy does not need. */
  advise?(disclosures: readonly Disclosure[]): Promise<string[]>;
  /** Writes into `folder` a copy of the database, and one that differs from it only in what `scope` hides. */
  buildTwins?(scope: Scope, folder: string, onProgress: (step: string) => void): Promise<Twins>;
  close(): Promise<void>;
}

export interface Twins {
  readonly original: string;
  readonly twin: string;
  readonly changedValues: number;
  readonly removedRows: number;
  readonly hiddenTables: readonly string[];
  /** Hidden things that are the same in both, each with the reason. */
  readonly untouched: readonly string[];
}
