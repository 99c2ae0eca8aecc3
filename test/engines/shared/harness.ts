// What an engine supplies to inherit the shared suite. Write one `Harness`, and pass it to `sharedSuite` in
// test/engines/<engine>/shared.test.ts. Tests of what only that engine has go beside it. Its twin fuzzer needs a
// grammar of its own, and goes in test/fuzz.
//
// `write` and `connect` get standard SQL, with "quoted names", and translate what the engine spells differently. What
// the product gets is not translated: it takes those parts from `Spelling`, and has `?` for parameters.

/** A file's path or a URL, as `--db` takes it. */
type Database = string;

export interface Harness {
  /** Makes a new database from statements joined by `;`. It is removed when the test file is done. */
  write(sql: string): Database | Promise<Database>;
  /** Connects as the database's owner, past the product. */
  connect(db: Database): OwnerConnection | Promise<OwnerConnection>;
  /** Text that differs once any table's rows do. */
  contents(db: Database): string | Promise<string>;
  /** The same database, set to use an index wherever it can. Leave it out if the engine has no indexes. */
  favourIndexes?(db: Database): Database | Promise<Database>;
  /** Its planner knows how many rows of an index have a given value. */
  readonly weighsValuesInIndexes?: boolean;
  /** In place of those views of twins/row-order.ts whose rows this engine does not put in the order of `salary`. */
  readonly orderedViews?: Readonly<Record<string, string>>;
  /** Rows that tie in a window's ORDER BY come in an order that differs from one run to the next. */
  readonly shufflesTiesInWindows?: boolean;
  /** So do the rows of a join, a grouping or a set operation that has no ORDER BY. */
  readonly shufflesRows?: boolean;
  /** It has no keys and no NOT NULL, so `write` leaves them out, and a policy must give `person` and `references`. */
  readonly lacksConstraints?: boolean;
  readonly lacksNaturalJoin?: boolean;
  /** For an engine that cannot store every name: the most alike that it can. */
  readonly nearestNames?: Names;
  /** What the compact schema calls INT and TEXT, if not that. */
  readonly shownTypes?: { readonly int: string; readonly text: string };
  /** A CTE that is defined in a subquery cannot read a table. */
  readonly refusesTablesInNestedCtes?: boolean;
  /** `P` does not name the table `p`. */
  readonly tellsTablesByCase?: boolean;
  /** Where `json_keys` stops short of its reference function, on JSON in a text column. */
  readonly jsonLimits?: JsonLimits;
  /** A call takes tenths of a second, so drills get fewer rounds, and their short deadlines are longer. */
  readonly isSlow?: boolean;
  /** For an engine that `shufflesRows`, where their order cannot tell which plan it took. */
  readonly plans?: Plans;
  readonly locks?: Locks;
  readonly workers?: Workers;
  /** For each way in which the engine keeps readers and writers apart, the SQL that sets a new database to it. */
  readonly writeModes: Readonly<Record<string, string>>;
  /**
   * For an engine that cannot UPDATE, or replace a table in one step: what faults/under-load.ts does to its accounts
   * instead. They keep the balances, and can be run again in the same order.
   */
  readonly migrations?: readonly string[];
  readonly spelling: Spelling;
  readonly malformed: Malformed;
}

interface Names {
  table(name: string): string;
  column(name: string): string;
}

interface JsonLimits {
  /** A text with more characters, or more levels of brackets, gives NULL. */
  readonly longest: number;
  readonly deepestStored: number;
  /** A value that would give the result more levels is left out. */
  readonly deepestShown?: number;
}

interface OwnerConnection {
  /** Runs statements joined by `;`. */
  run(sql: string): unknown;
  /** Runs one SELECT, and gives each row as an array. */
  rows(sql: string): unknown[][] | Promise<unknown[][]>;
  close(): unknown;
}

/** Each gives a plan's steps and tables, without anything that names the database. */
interface Plans {
  ofOwner(db: Database, sql: string): Promise<unknown>;
  /** Of the last query that the product ran for a caller. */
  ofLastCall(db: Database): Promise<unknown>;
}

interface Locks {
  /** SQL after which no other connection can read the table, until this one runs COMMIT. */
  take(table: string): string;
  /** Other tables can be read meanwhile. */
  readonly arePerTable: boolean;
}

/** What runs the product's queries: a child process, or a connection or a query on the database's server. */
interface Workers {
  /** The ids of those that work on `db` for the product's process `pid`. */
  list(db: Database, pid: number): WorkerId[] | Promise<WorkerId[]>;
  stateOf(db: Database, id: WorkerId): WorkerState | Promise<WorkerState>;
  /** Ends it without warning. */
  kill(db: Database, id: WorkerId): unknown;
  /** They belong to a pooler, which keeps the idle ones after the product has gone. */
  readonly arePooled?: boolean;
}

type WorkerId = number | string;
type WorkerState = "busy" | "idle" | "gone";

/** What the dialects write differently. */
interface Spelling {
  /** Quotes a name, for the caller's SQL or the policy's. */
  name(name: string): string;
  /** A string literal, for the same. */
  text(value: string): string;
  /** What CAST takes for text. */
  readonly textType: string;
  /** A column's type under which texts are equal only if their bytes are. It can be a key. */
  readonly exactTextType: string;
  /** The value of a top-level key, as text. */
  jsonKey(column: string, key: string): string;
  /** A table of the engine's own catalog. */
  readonly catalog: string;
  /** A call that reaches outside the database. */
  readonly systemFunction: string;
  /** Leave it out if the engine has none. */
  readonly infinity?: string;
  /** The bytes 00 and ff. */
  readonly blob: string;
  /** A SELECT that computes until it is stopped. */
  readonly endless: string;
  /** A SELECT that sends its rows as it makes them, for an engine whose recursion does not. */
  readonly trillionRows?: string;
  /** A SELECT of `i` from 1 to `count`, for an engine whose recursion does not go that deep. */
  numbers?(count: number): string;
  /** For an engine that does not take `LIMIT … OFFSET …`. */
  page?(limit: number, offset: number): string;
  /** A SELECT that fails when its one parameter is a word, and quotes the word. */
  readonly failsOnParameter: string;
  /** A condition that fails where the column holds that word, and quotes it. It is true for any other text. */
  failsOn(column: string, word: string): string;
  /** Where `failsOn` can only quote its own text: a SELECT that fails on the column's value, and quotes that. */
  quotesValue?(table: string, column: string): string;
  /** An aggregate that lists values in the order in which they arrive. */
  listOf(column: string): string;
  /** Gathers the planner's statistics. */
  analyse(table: string): string;
  /** Runs statements, which may change the schema, so that others see all of them or none, if the engine can. */
  atomically?(sql: string): string;
  /** For an engine that cannot: one statement that gives each of two tables the other's name. */
  swapTables?(one: string, other: string): string;
  readonly capturable: {
    /**
     * A condition on the table `p` that means `listed = 1`, with a name that the engine looks for in outer queries. It
     * may read `staff`, whose one row has `sees = 1`.
     */
    readonly condition: string;
    /** A SELECT whose last column is the value of `inner`. Inside it, the condition is true for `listed = 0`. */
    enclose(inner: string): string;
  };
}

/** The engine's share of the drills that send damaged input. */
interface Malformed {
  /** How many to send: as many as take a few seconds. */
  readonly queryCount: number;
  readonly argumentCount: number;
  /** Sound queries on test/support/shop.ts, in syntax that only this engine has. */
  readonly queries: readonly string[];
  /** Its own keywords and names, to put into queries. */
  readonly words: readonly string[];
  /** What no reply may hold: the database's address, and the names that the guard makes up. */
  readonly internals: RegExp;
}

export const ANY_NAMES: Names = { table: (name) => name, column: (name) => name };

export const STANDARD_SPELLING = {
  name: (name) => `"${name.replaceAll('"', '""')}"`,
  text: (value) => `'${value.replaceAll("'", "''")}'`,
  textType: "TEXT",
  exactTextType: "TEXT",
  jsonKey: (column, key) => `${column} ->> '${key}'`,
} satisfies Partial<Spelling>;
