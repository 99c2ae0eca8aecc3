import type { Deadline } from "../../../guard/deadline.ts";
import type { Server } from "../server.ts";

// All that the rest of the engine knows of a connection.

export interface Bounds {
  readonly deadline: Deadline;
  /** Throw `Locked` after a second, and do not wait longer for another session's lock. */
  readonly yieldsToLocks?: boolean;
  /** The most rows of a SELECT that has no LIMIT of its own. */
  readonly mostRows?: number;
}

/**
 * Read-only, with no default database. The metadata locks of the tables that it has opened last until it ends. Each
 * method sends one statement, and throws `StatementFailed` or a `Refusal`.
 */
export interface Transaction {
  readonly server: Server;
  /** For our own statements, whose results are small. */
  rows(sql: string): Promise<(string | null)[][]>;
  /** Has the server compile it, and runs nothing. */
  prepare(sql: string): Promise<Field[]>;
  /**
   * Hands over the server's own bytes for each value, until `onRow` returns false. Then the statement is stopped, and
   * the transaction takes no other.
   */
  stream(sql: string, onRow: (row: (Buffer | null)[], fields: readonly Field[]) => boolean): Promise<Streamed>;
  /** Puts the key's `hmacPads` in the session's variables `PADS`. They never stand in a statement, where a log would get them. */
  usePseudonymKey(key: string): Promise<void>;
  /** For the next `stream`. */
  depart(departures: Departures): Promise<void>;
}

/** How one query's settings differ from the session's. */
export interface Departures {
  readonly dropsStrictMode?: boolean;
  readonly dropsGroupCheck?: boolean;
  /** With NO_ZERO_IN_DATE, if the server has it. */
  readonly checksDates?: boolean;
  /** The planner looks only a few tables ahead. */
  readonly joinsManyCopies?: boolean;
  /** Its temporary tables are not held in memory. guard/tie-order.ts says why. */
  readonly keepsTablesOnDisk?: boolean;
}

export const PADS = ["@inner_pad", "@outer_pad"] as const;

export interface Streamed {
  /** The statement ran to its end. */
  readonly isWhole: boolean;
}

/** A column of a result, as the protocol describes it. */
export interface Field {
  readonly name: string;
  /** One of the protocol's `MYSQL_TYPE_…` numbers. */
  readonly type: number;
  /** Also true of numbers and dates. */
  readonly isBinary: boolean;
  readonly isJson: boolean;
  /** For a BIT that does not come straight from a table, its width. */
  readonly computedBits?: number;
}

/** The server's own error. Its message may quote any value, name or SQL. */
export class StatementFailed extends Error {
  readonly errno: number;

  constructor(errno: number, message: string) {
    super(message);
    this.errno = errno;
  }
}
