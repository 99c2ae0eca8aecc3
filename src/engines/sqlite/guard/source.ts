import { createHash } from "node:crypto";
import { type BigIntStats, statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { constants, type StatementSyncInstance } from "@photostructure/sqlite";
import { LRUCache } from "lru-cache";
import { messageOf } from "../../../errors.ts";
import { unavailable } from "../../refusals.ts";
import { foldCase, type Token, tokenize } from "../tokens.ts";
import { ALLOWED_FUNCTIONS, TABLE_FUNCTIONS } from "./allowed-functions.ts";
import {
  type BoundValue,
  type Database,
  faultOf,
  openEmptyDatabase,
  prepareCommand,
  rowsOf,
  unguessableName,
} from "./driver.ts";
import { type Instruction, tableFunctionAddresses } from "./program.ts";

const { SQLITE_OK, SQLITE_DENY, SQLITE_SELECT, SQLITE_RECURSIVE, SQLITE_READ, SQLITE_FUNCTION } = constants;

const SMALLEST_PAGE_BYTES = 512n;
const CACHE_KIB = 32_000;
/** Only Linux lets the memory cap tell mapped pages from private ones. SQLite maps 2 GiB at most. */
const MAPPED_BYTES = process.platform === "linux" ? 2 ** 31 : 0;

export interface CatalogEntry {
  readonly type: "table" | "index" | "view";
  readonly name: string;
  readonly tbl_name: string;
  readonly rootpage: number;
  readonly sql: string | null;
}

export type Authorizer = NonNullable<Parameters<Database["setAuthorizer"]>[0]>;

/** A read-only connection whose `main` is empty, with the owner's file attached under a name no caller can guess. */
export class Source {
  readonly database: Database;
  readonly schemaName: string;
  readonly pseudonymFunction = unguessableName();
  readonly tableFunctions: ReadonlySet<unknown>;
  /** Keyed by case-folded name. */
  readonly catalog: ReadonlyMap<string, CatalogEntry>;
  /** A hash of the catalog: two files can have the same `schema_version`. */
  readonly version: string;
  /** The case-folded tables for which the planner has loaded statistics. */
  readonly analysed: ReadonlySet<string>;
  readonly #file: string;
  readonly #statements: Record<"begin" | "end" | "schemaVersion" | "dataVersion", StatementSyncInstance>;
  readonly #compiled = new LRUCache<string, StatementSyncInstance>({ max: 8 });
  readonly #programs = new WeakMap<StatementSyncInstance, readonly Instruction[]>();
  #wasCompiled = false;
  #seen: { stats: BigIntStats; schemaVersion: number; dataVersion: number };
  #authorizer: Authorizer | undefined;

  /** Returns inside a read transaction. */
  static open(file: string): Source {
    const stats = statFile(file);
    const schemaName = unguessableName();
    // ATTACH needs both databases in one text encoding, and says so only by failing.
    for (const encoding of ["UTF-8", "UTF-16le", "UTF-16be"]) {
      const database = openEmptyDatabase();
      try {
        database.exec(`PRAGMA encoding = '${encoding}'`);
        attach(database, file, schemaName);
        return new Source(database, schemaName, file, stats);
      } catch (error) {
        closeAttached(database, schemaName);
        if (!messageOf(error).includes("same text encoding")) throw error;
      }
    }
    throw unavailable(`${file}: the database has an unknown text encoding.`);
  }

  private constructor(database: Database, schemaName: string, file: string, stats: BigIntStats) {
    this.database = database;
    this.schemaName = schemaName;
    this.#file = file;
    // `main` is empty, but its cache size is also how much SQLite sorts in memory.
    for (const schema of ["main", "temp", schemaName]) database.exec(`PRAGMA ${schema}.cache_size = -${CACHE_KIB}`);
    database.exec(`
      PRAGMA ${schemaName}.mmap_size = ${MAPPED_BYTES}; PRAGMA temp.journal_mode = MEMORY; PRAGMA query_only = ON`);
    this.tableFunctions = tableFunctionAddresses(database);
    database.setAuthorizer((...request) => {
      this.#wasCompiled = true;
      return this.#authorizer?.(...request) ?? SQLITE_OK;
    });
    this.#statements = {
      begin: prepareCommand(database, "BEGIN"),
      // The source is read-only, so this commits nothing but views and copies in `temp`.
      end: prepareCommand(database, "COMMIT"),
      schemaVersion: database.prepare(`PRAGMA ${schemaName}.schema_version`),
      dataVersion: database.prepare(`PRAGMA ${schemaName}.data_version`),
    };
    this.#seen = { stats, ...this.#beginReading() };
    this.#checkLength(stats.size);
    const entries = this.#readCatalog();
    this.catalog = new Map(entries.map((entry) => [foldCase(entry.name), entry]));
    this.version = hashOf(entries);
    const statistics = this.catalog.has("sqlite_stat1")
      ? rowsOf<{ tbl: unknown }>(database, `SELECT DISTINCT tbl FROM ${schemaName}.sqlite_stat1`)
      : [];
    this.analysed = new Set(statistics.map(({ tbl }) => foldCase(String(tbl))));
  }

  /** The definition of a view. Empty for anything else. */
  viewTokens(name: string): Token[] {
    const entry = this.catalog.get(foldCase(name));
    return entry?.type === "view" ? tokenize(entry.sql ?? "") : [];
  }

  /** Changes when another connection commits. */
  get dataVersion(): number {
    return this.#seen.dataVersion;
  }

  /** Begins a read transaction. False when the file was replaced or its schema changed: open a new `Source`. */
  begin(): boolean {
    const before = this.#seen;
    const stats = statFile(this.#file);
    if (stats.ino !== before.stats.ino || stats.dev !== before.stats.dev) return false;
    try {
      this.#seen = { stats, ...this.#beginReading() };
      if (this.#seen.schemaVersion !== before.schemaVersion) return false;
      this.#checkLength(stats.size);
      if (stats.ctimeNs === before.stats.ctimeNs && stats.size === before.stats.size) return true;
      // A file copied over this one keeps the inode and may repeat both counters.
      return this.#seen.dataVersion !== before.dataVersion && hashOf(this.#readCatalog()) === this.version;
    } catch (error) {
      if (faultOf(error) === "locked") throw error;
      return false;
    }
  }

  /** An open transaction would block the owner's writers. */
  end(): void {
    if (this.database.isTransaction) this.#statements.end.run();
  }

  close(): void {
    closeAttached(this.database, this.schemaName);
  }

  /** Kept until a view changes. SQLite compiles it again whenever a bound value can change its plan. */
  prepare(sql: string): StatementSyncInstance {
    const statement = this.#compiled.get(sql) ?? this.database.prepare(sql);
    this.#compiled.set(sql, statement);
    return statement;
  }

  /** The bytecode of `sql` with these values. Read again whenever SQLite compiles, as it asks the authorizer then. */
  programOf(sql: string, values: readonly BoundValue[]): readonly Instruction[] {
    const statement = this.prepare(`EXPLAIN ${sql}`);
    const known = this.#programs.get(statement);
    this.#wasCompiled = false;
    if (known) statement.get(...values);
    if (known && !this.#wasCompiled) return known;
    this.#programs.delete(statement);
    statement.setReturnArrays(true);
    const program: Instruction[] = statement.all(...values);
    this.#programs.set(statement, program);
    return program;
  }

  /** Lets `work` change `temp`. No caller's SQL runs inside it. */
  changeTemp(work: () => void): void {
    this.#compiled.clear();
    this.database.exec("PRAGMA query_only = OFF");
    try {
      work();
    } finally {
      this.database.exec("PRAGMA query_only = ON");
    }
  }

  /** For the caller's SQL. A second gate only: SQLite reports no read for a column that a join names in USING. */
  guarded<Result>(work: () => Result): Result {
    return this.authorizedBy(this.#onlyThroughViews, work);
  }

  authorizedBy<Result>(authorizer: Authorizer, work: () => Result): Result {
    this.#authorizer = authorizer;
    try {
      return work();
    } finally {
      this.#authorizer = undefined;
    }
  }

  releaseMemory(): void {
    if (this.database.isOpen) this.database.exec("PRAGMA shrink_memory");
  }

  readonly #onlyThroughViews: Authorizer = (action, table, name, schema, view) => {
    if (action === SQLITE_SELECT || action === SQLITE_RECURSIVE) return SQLITE_OK;
    const isAllowed =
      action === SQLITE_FUNCTION
        ? ALLOWED_FUNCTIONS.has(name ?? "") || name === this.pseudonymFunction
        : action === SQLITE_READ &&
          (!name || schema === "temp" || (schema === "main" ? TABLE_FUNCTIONS.includes(table ?? "") : view !== null));
    return isAllowed ? SQLITE_OK : SQLITE_DENY;
  };

  #beginReading(): { schemaVersion: number; dataVersion: number } {
    this.#statements.begin.run();
    return {
      schemaVersion: this.#statements.schemaVersion.get().schema_version,
      dataVersion: this.#statements.dataVersion.get().data_version,
    };
  }

  /** SQLite notices missing pages, but reads the missing end of the last one as zeros, and rows vanish silently. */
  #checkLength(size: bigint): void {
    if (size % SMALLEST_PAGE_BYTES === 0n) return;
    const pragma = (name: string): number => this.database.prepare(`PRAGMA ${this.schemaName}.${name}`).get()[name];
    if (size < pragma("page_count") * pragma("page_size")) throw unavailable(`${this.#file}: the file is truncated.`);
  }

  #readCatalog(): CatalogEntry[] {
    const columns = "type, name, tbl_name, rootpage, sql";
    return rowsOf(this.database, `SELECT ${columns} FROM ${this.schemaName}.sqlite_schema WHERE type <> 'trigger'`);
  }
}

function attach(database: Database, file: string, schemaName: string): void {
  const statement = database.prepare(`ATTACH ? AS ${schemaName}`);
  const uri = `${pathToFileURL(file).href}?mode=ro`;
  try {
    statement.run(uri);
  } catch (error) {
    if (!messageOf(error).includes("cannot reference objects in database")) throw error;
    // A view or trigger says `main.t`, which an attached file may not. This setting makes SQLite pass over it.
    database.enableDefensive(false);
    database.exec("PRAGMA writable_schema = ON");
    statement.run(uri);
    database.exec("PRAGMA writable_schema = OFF");
    database.enableDefensive(true);
  }
}

/** The driver really closes only once its statements are collected, so the lock, the file and `temp` go first. */
function closeAttached(database: Database, schemaName: string): void {
  try {
    if (database.isTransaction) database.exec("ROLLBACK");
    database.exec(`DETACH ${schemaName}; PRAGMA temp_store = MEMORY`);
  } catch {
    // The file may never have been attached.
  }
  // The driver never lets go of an authorizer, and ours leads to the statements.
  database.setAuthorizer(null);
  database.close();
}

function hashOf(entries: readonly CatalogEntry[]): string {
  return createHash("sha256").update(JSON.stringify(entries)).digest("hex");
}

function statFile(file: string): BigIntStats {
  const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
  if (!stats?.isFile()) throw unavailable(`${file}: ${stats ? "this is not a file" : "there is no such file"}.`);
  return stats;
}
