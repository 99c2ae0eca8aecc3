import { createHash } from "node:crypto";
import type { BigIntStats } from "node:fs";
import type { StatementSyncInstance } from "@photostructure/sqlite";
import { LRUCache } from "lru-cache";
import { messageOf } from "../../../errors.ts";
import { unavailable } from "../../../guard/refusals.ts";
import { foldCase } from "../tokens.ts";
import { DatabaseFile, type FileAccess } from "./database-file.ts";
import { type Database, faultOf, openEmptyDatabase, prepareCommand, rowsOf, unguessableName } from "./driver.ts";

const SMALLEST_PAGE_BYTES = 512n;
const CACHE_KIB = 32_000;
/** Only Linux lets the memory cap tell mapped pages from private ones. SQLite maps 2 GiB at most. */
const MAPPED_BYTES = process.platform === "linux" ? 2 ** 31 : 0;

export interface CatalogEntry {
  readonly type: "table" | "index" | "view" | "trigger";
  readonly name: string;
  readonly tbl_name: string;
  readonly rootpage: number;
  readonly sql: string | null;
}

/** The file at the start of a transaction. SQLite's two counters mean nothing once it has been detached. */
interface Seen {
  readonly stats: BigIntStats;
  readonly mark: string | undefined;
  readonly schemaVersion: number;
  readonly dataVersion: number;
}

/**
 * A read-only connection whose `main` is empty, with the owner's file attached under a name that no caller can guess.
 * It begins each read transaction, and tells whether the file's data or schema changed since the last.
 */
export class Attachment {
  readonly database: Database;
  readonly schemaName: string;
  /** Keyed by case-folded name. */
  readonly catalog: ReadonlyMap<string, CatalogEntry>;
  /** Apart from the catalog, since a trigger may have a table's name. */
  readonly triggers: readonly CatalogEntry[];
  /** A hash of the catalog: two files can have the same `schema_version`. */
  readonly version: string;
  /** The case-folded tables for which the planner has loaded statistics. */
  readonly analysed: ReadonlySet<string>;
  readonly #file: DatabaseFile;
  readonly #statements = new LRUCache<string, StatementSyncInstance>({ max: 10 });
  #seen: Seen;
  #isAttached = true;
  #dataVersion = 0;

  /** Returns inside a read transaction. */
  static open(path: string, access: FileAccess = "owner"): Attachment {
    const file = new DatabaseFile(path);
    const stats = file.stat();
    const schemaName = unguessableName();
    // ATTACH needs both databases in one text encoding, and says so only by failing.
    for (const encoding of ["UTF-8", "UTF-16le", "UTF-16be"]) {
      const database = openEmptyDatabase();
      try {
        database.exec(`PRAGMA encoding = '${encoding}'`);
        attach(database, file, access, schemaName);
        return new Attachment(database, schemaName, file, stats);
      } catch (error) {
        closeAttached(database, schemaName);
        if (!messageOf(error).includes("same text encoding")) throw error;
      }
    }
    throw unavailable(`${file.path}: the database has an unknown text encoding.`);
  }

  private constructor(database: Database, schemaName: string, file: DatabaseFile, stats: BigIntStats) {
    this.database = database;
    this.schemaName = schemaName;
    this.#file = file;
    // `main` is empty, but its cache size is also how much SQLite sorts in memory.
    for (const schema of ["main", "temp"]) database.exec(`PRAGMA ${schema}.cache_size = -${CACHE_KIB}`);
    // A copy that is built again passes through the journal, so that must be a file.
    database.exec("PRAGMA temp.journal_mode = TRUNCATE; PRAGMA query_only = ON");
    this.#seen = this.#beginReading(stats);
    this.#checkLength(stats.size);
    const entries = this.#readCatalog();
    this.catalog = new Map(
      entries.filter(({ type }) => type !== "trigger").map((entry) => [foldCase(entry.name), entry]),
    );
    this.triggers = entries.filter(({ type }) => type === "trigger");
    this.version = hashOf(entries);
    this.analysed = this.#readAnalysed();
  }

  /** Changes when the data may have. */
  get dataVersion(): number {
    return this.#dataVersion;
  }

  /** Begins a read transaction. False when the file was replaced or its schema changed: open a new `Attachment`. */
  begin(access: FileAccess, stats: BigIntStats): boolean {
    if (stats.ino !== this.#seen.stats.ino || stats.dev !== this.#seen.stats.dev) return false;
    try {
      const isSameSchema = this.#isAttached ? this.#beginAttached(stats) : this.#beginDetached(stats, access);
      if (isSameSchema) this.#checkLength(stats.size);
      return isSameSchema;
    } catch (error) {
      if (faultOf(error) !== "locked") return false;
      this.detach();
      throw error;
    }
  }

  /** Closes the owner's file until the next `begin`. Views and copies stay. */
  detach(): void {
    if (!this.#isAttached) return;
    this.end();
    this.forgetStatements();
    this.database.exec(`DETACH ${this.schemaName}`);
    this.#isAttached = false;
  }

  /** An open transaction would block the owner's writers. */
  end(): void {
    // The source is read-only, so this commits nothing but views and copies in `temp`.
    if (this.database.isTransaction) this.database.exec("COMMIT");
  }

  /** SQLite compiles a kept statement again whenever a bound value can change its plan. */
  prepare(sql: string): StatementSyncInstance {
    const statement = this.#statements.get(sql) ?? this.database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  forgetStatements(): void {
    this.#statements.clear();
  }

  close(): void {
    closeAttached(this.database, this.schemaName);
  }

  releaseMemory(): void {
    if (this.database.isOpen) this.database.exec("PRAGMA shrink_memory");
  }

  #beginAttached(stats: BigIntStats): boolean {
    const before = this.#seen;
    this.#seen = this.#beginReading(stats);
    const wasWritten = this.#seen.dataVersion !== before.dataVersion;
    if (wasWritten) this.#dataVersion++;
    if (this.#seen.schemaVersion !== before.schemaVersion) return false;
    if (stats.ctimeNs === before.stats.ctimeNs && stats.size === before.stats.size) return true;
    // A file copied over this one keeps the inode and may repeat both counters.
    return wasWritten && hashOf(this.#readCatalog()) === this.version;
  }

  #beginDetached(stats: BigIntStats, access: FileAccess): boolean {
    const { mark } = this.#seen;
    attach(this.database, this.#file, access, this.schemaName);
    this.#isAttached = true;
    this.#seen = this.#beginReading(stats);
    // One mark was taken before the last transaction and one inside this one, so a write between them cannot be missed.
    if (mark === undefined || mark !== this.#file.mark()) {
      this.#dataVersion++;
      if (hashOf(this.#readCatalog()) !== this.version) return false;
    }
    // Attaching loads the planner's statistics afresh, and the routes rest on which tables have any.
    const analysed = this.#readAnalysed();
    return analysed.size === this.analysed.size && [...analysed].every((table) => this.analysed.has(table));
  }

  #beginReading(stats: BigIntStats): Seen {
    const mark = this.#file.mark(stats);
    this.database.exec("BEGIN");
    return { stats, mark, schemaVersion: this.#pragma("schema_version"), dataVersion: this.#pragma("data_version") };
  }

  #pragma(name: string): number {
    return this.prepare(`PRAGMA ${this.schemaName}.${name}`).get()[name];
  }

  #readAnalysed(): Set<string> {
    const statistics = this.catalog.has("sqlite_stat1")
      ? rowsOf<{ tbl: unknown }>(this.database, `SELECT DISTINCT tbl FROM ${this.schemaName}.sqlite_stat1`)
      : [];
    return new Set(statistics.map(({ tbl }) => foldCase(String(tbl))));
  }

  /** SQLite notices missing pages, but reads the missing end of the last one as zeros, and rows vanish silently. */
  #checkLength(size: bigint): void {
    if (size % SMALLEST_PAGE_BYTES !== 0n && size < this.#pragma("page_count") * this.#pragma("page_size"))
      throw unavailable(`${this.#file.path}: the file is truncated.`);
  }

  #readCatalog(): CatalogEntry[] {
    const columns = "type, name, tbl_name, rootpage, sql";
    return rowsOf(this.database, `SELECT ${columns} FROM ${this.schemaName}.sqlite_schema`);
  }
}

function attach(database: Database, file: DatabaseFile, access: FileAccess, schemaName: string): void {
  const statement = prepareCommand(database, `ATTACH ? AS ${schemaName}`);
  const uri = file.uri(access);
  try {
    statement.run(uri);
  } catch (error) {
    if (!messageOf(error).includes("cannot reference objects in database")) throw error;
    // A view or trigger says `main.t`, which an attached file may not. This setting makes SQLite pass over it.
    database.enableDefensive(false);
    database.exec("PRAGMA writable_schema = ON");
    try {
      statement.run(uri);
    } finally {
      database.exec("PRAGMA writable_schema = OFF");
      database.enableDefensive(true);
    }
  }
  // A mapped file that shrinks ends the process, and without a lock nothing keeps it from shrinking.
  const mapped = access === "unlocked" ? 0 : MAPPED_BYTES;
  database.exec(`PRAGMA ${schemaName}.cache_size = -${CACHE_KIB}; PRAGMA ${schemaName}.mmap_size = ${mapped}`);
}

/** The driver closes only once its statements are garbage-collected, so release the lock, the file and `temp` first. */
function closeAttached(database: Database, schemaName: string): void {
  try {
    if (database.isTransaction) database.exec("ROLLBACK");
    database.exec(`PRAGMA temp_store = MEMORY; DETACH ${schemaName}`);
  } catch {
    // The file may not be attached.
  }
  // The driver holds on to an authorizer for good, which would keep the whole connection in memory.
  database.setAuthorizer(null);
  database.close();
}

function hashOf(entries: readonly CatalogEntry[]): string {
  return createHash("sha256").update(JSON.stringify(entries)).digest("hex");
}
