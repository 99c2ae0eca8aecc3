import type { DisclosedColumn, DisclosedTable } from "../disclosure/disclosure.ts";
import type { Cell, ColumnsRead } from "./query.ts";

// An engine's part in the pipeline. Each step gives the next, so none can be skipped. Any step may throw a `Refusal`.

type Awaitable<Result> = Result | Promise<Result>;

export interface Session<Request> {
  /** Refuses all but one SELECT over disclosed tables and allowed functions. It sees no hidden data. */
  analyse(request: Request): Awaitable<Analysis>;
}

export interface Analysis {
  readonly parameterCount: number;
  /** Those that the query reads. */
  readonly tables: readonly DisclosedTable[];
  /** For the audit log. Privacy does not rest on it. */
  readonly columnsRead: readonly ColumnsRead[];
  /** Columns that it does more with than select under their own name. Best effort: privacy does not rest on it. */
  readonly uses: readonly { readonly table: DisclosedTable; readonly column: DisclosedColumn }[];
  /** Puts the masked, filtered rows in the place of each table. Their columns are written by `columnSql`. */
  prepare(): Awaitable<Prepared>;
}

export interface Prepared {
  /** Gives the names of the result's columns, and runs nothing. */
  compile(): Awaitable<string[]>;
  /** The ways to run it, the fastest first. Refuses one that opens anything outside the disclosure. */
  plans(): Iterable<Plan> | AsyncIterable<Plan>;
}

export interface Plan {
  /** Hidden data could decide the order of its rows. */
  readonly hasHiddenOrder: boolean;
  readonly columns: string[];
  /** Anything particular to the engine that the caller must know to read the answer rightly. */
  readonly notes: string[];
  /** Runs this very plan, until `add` returns false. */
  read(add: (row: Cell[]) => boolean): Awaitable<void>;
}

export interface RunFailure {
  /** The engine's own words, which may quote any value that it was working on. */
  readonly message: string;
  /** The cause in words that hold no value. */
  readonly plainCause?: string;
  readonly hint: string;
  /** The tables whose masked rows were worked out while the query ran, and not beforehand. */
  readonly readInPlace: readonly DisclosedTable[];
  /** Code that is not the policy's may have failed on a raw value: a view, a generated column, a function, a conversion. */
  readonly mayComeFromDatabaseCode: boolean;
  /** For the owner's log, if the owner's SQL may be the cause. */
  readonly forOwner?: string;
}

/** What a session throws when the query fails on a value. The pipeline decides how much of it the caller hears. */
export class RunFailed extends Error {
  readonly failure: RunFailure;

  constructor(failure: RunFailure) {
    super("The query failed while running.");
    this.failure = failure;
  }
}
