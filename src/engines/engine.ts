import type { DisclosedColumn, DisclosedTable, Disclosure } from "../disclosure/disclosure.ts";
import type { RelationRead, SourceSchema } from "../disclosure/source-schema.ts";
import type { Warning } from "../disclosure/warning.ts";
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

/** `environment` matches the variables that a driver reads. The other two can hold the password. */
export interface SignInSources {
  readonly environment: RegExp;
  readonly passwordVariable: string;
  readonly passwordFile?: string;
}

/** What is known of an engine before its driver is loaded. */
export interface Descriptor {
  /** Completes "The database must be …". */
  readonly addresses: string;
  owns(address: string): boolean;
  /** For a server. */
  signIn?(address: string): SignInSources;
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
  /** Its part of `vetRules`: compiles the `sqlToVet` of each table, and throws `errorAt(…)` for a rule that it cannot keep. */
  vet(disclosure: Disclosure, errorAt: ErrorAt): Promise<void>;
  /** Finds a connection or a process, and there hands its `Session` to `runQuery`. */
  query(request: QueryRequest): Promise<QueryResult>;
  /**
   * For the owner alone: hands over every row without masks, a few at a time, and holds no lock for longer than it must.
   * It gives the columns that the connection may not read, which are empty in each row. No error quotes a value.
   */
  readRaw(read: RawRead, onRow: (row: readonly RawCell[]) => void): Promise<string[]>;
  /** Advice for the owner on how the database is reached, such as rights that the policy does not need. */
  advise?(disclosures: readonly Disclosure[]): Promise<Advice[]>;
  /**
   * Makes a copy of the database, and one that differs from it only in what `scope` hides. The copies of a file go into
   * `folder`, and those of a server's database onto `scratch`. A scope that has a summary must have nothing else.
   */
  buildTwins?(scope: Scope, folder: string, onProgress: (step: string) => void, scratch?: Scratch): Promise<Twins>;
  /** For an engine that was opened on a scratch server: drops what `buildTwins` made, or was about to. */
  dropTwin?(made: ScratchObject): Promise<void>;
  close(): Promise<void>;
}

/** A warning that only an engine can give. */
export interface Advice extends Warning {
  /** Statements to paste. The text leads up to them, and ends in a colon. */
  readonly sql?: readonly string[];
}

export interface RawRead {
  readonly table: Pick<DisclosedTable, "name" | "sqlName">;
  readonly columns: readonly RawColumn[];
  /** The owner's SQL, without variables. */
  readonly where?: string;
  /** Asks for one row for each combination of `columns` that at least `minGroup` persons have. */
  readonly groups?: { readonly person: readonly RawColumn[]; readonly minGroup: number };
  /** In characters, or for binary data in bytes. */
  readonly longestCell: number;
}

export type RawColumn = Pick<DisclosedColumn, "name" | "computed">;

/** A value as text: an array as JSON, and NULL as empty. Of a longer one, the `start`. False for bytes that are no text. */
export type RawCell = string | { readonly start: string } | false;

/** A server on which the twins may be built. */
export interface Scratch {
  readonly server: Target;
  /** The most rows of each kind, visible and hidden, to copy from a table. */
  readonly sampleRows: number;
  /** Awaited before each is made. Whoever gave this drops it. */
  willMake(made: ScratchObject): Promise<void>;
}

/** A twin, or the role that builds and probes the twins. */
export interface ScratchObject {
  readonly kind: "DATABASE" | "ROLE";
  readonly name: string;
}

export interface Twins {
  /** The addresses of the two. */
  readonly original: string;
  readonly twin: string;
  readonly passwordCommand?: string;
  readonly changedValues: number;
  readonly removedRows: number;
  readonly hiddenTables: readonly string[];
  /** Where quoting their names is not enough. */
  readonly hiddenTablesInSql?: readonly string[];
  /** Hidden things that are the same in both, each with the reason. */
  readonly untouched: readonly string[];
  /** The columns and hidden rows that differ. */
  readonly scrambled: readonly string[];
  readonly readersOfKept: readonly KeptRead[];
  /** Each overload of the policy's `functions`. */
  readonly functions?: readonly ListedFunction[];
  /** Tables of which only a sample was copied. */
  readonly cutTables?: readonly string[];
  /** What could not be read, and was invented for both. */
  readonly madeUp?: readonly string[];
  /** What both lack, each with the reason. */
  readonly notRebuilt?: readonly string[];
  /** Disclosed columns through which, for one of those reasons, no leak could show. */
  readonly unread?: readonly string[];
}

/** A disclosed view or a listed function, and the hidden things that it reads which the policy relies on. */
export interface KeptRead {
  readonly kind: "view" | "function";
  readonly name: string;
  readonly reads: readonly string[];
}

export interface ListedFunction {
  readonly signature: string;
  readonly sqlName: string;
  /** As SQL. */
  readonly argumentTypes: readonly string[];
  /** How many of them have no default. */
  readonly required: number;
  /** What its body names. */
  readonly reads: readonly RelationRead[];
}
