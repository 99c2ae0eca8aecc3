import { constants } from "@photostructure/sqlite";
import type { DisclosedTable } from "../../../disclosure/disclosure.ts";
import { messageOf, type Refusal } from "../../../errors.ts";
import { catalogRefused, functionRefused, notASelect } from "../../../guard/refusals.ts";
import { quoteName } from "../dialect.ts";
import { type Database, openEmptyDatabase, rowsOf, unguessableName, withAnyName } from "../file/driver.ts";
import { NotCompiled } from "../messages.ts";
import { nothingToSearch } from "../search-errors.ts";
import { foldCase } from "../tokens.ts";
import { ALLOWED_FUNCTIONS, isCatalogName, SEARCH_FUNCTIONS } from "./allowed-functions.ts";
import { OFFSET, withFixedEstimate } from "./barrier.ts";
import {
  type Instruction,
  MAIN,
  opensBtree,
  opensVirtualTable,
  type PlanStep,
  programOf,
  tableFunctionAddresses,
  virtualTableAddress,
  writes,
} from "./program.ts";
import type { Authorizer } from "./source.ts";
import type { Storage } from "./storage.ts";

const { SQLITE_OK, SQLITE_DENY, SQLITE_SELECT, SQLITE_RECURSIVE, SQLITE_READ, SQLITE_FUNCTION } = constants;

export interface Rehearsed {
  readonly columns: string[];
  readonly program: readonly Instruction[];
  /** The disclosed tables that the statement reads, with the columns it refers to. */
  readonly reads: ReadonlyMap<string, ReadonlySet<string>>;
  /** What each of the program's cursors is open on, if that is a stand-in or one of its indexes. */
  readonly cursors: ReadonlyMap<number, StandInBtree>;
  /** The stand-ins and their indexes, by root page. */
  readonly btrees: ReadonlyMap<number, StandInBtree>;
  /** Whether the tables that can be searched stood as full-text tables. */
  readonly isSearch: boolean;
}

export interface StandInBtree {
  readonly table: DisclosedTable;
  readonly isIndex: boolean;
  /** An index's columns. */
  readonly key: readonly string[];
}

export interface StandIns {
  readonly tables: readonly DisclosedTable[];
  /** Those of `tables` that stand as full-text tables. */
  readonly searchable: readonly DisclosedTable[];
  /** Those that stand behind a barrier, to see what that does to a plan. */
  readonly behindBarrier?: readonly DisclosedTable[];
}

/**
 * The first check: an empty database with nothing in it but stand-ins for some disclosed tables. A statement that
 * compiles here names nothing else, and its errors are safe to pass on. As in the real run, each table is a view,
 * unless the query searches it.
 */
export class Rehearsal {
  readonly #database: Database = openEmptyDatabase();
  readonly #tableFunctions = tableFunctionAddresses(this.#database);
  readonly #standIns = new Map<string, DisclosedTable>();
  readonly #btrees = new Map<number, StandInBtree>();
  readonly #indexKeys = new Map<string, string[]>();
  readonly #disclosedNames = new Set<string>();
  readonly #searchSchema = unguessableName();
  readonly #barrierName = unguessableName();
  /** The stand-ins of full-text tables, by address. */
  readonly #searchable = new Map<unknown, DisclosedTable>();
  #reads = new Map<string, Set<string>>();
  #refusal: Refusal | undefined;

  constructor({ tables, searchable, behindBarrier = [] }: StandIns, storageOf: (table: DisclosedTable) => Storage) {
    if (searchable.length > 0) this.#database.exec(`ATTACH ':memory:' AS ${this.#searchSchema}`);
    withAnyName(this.#database, () => {
      // Short names first: `a` needs the name `a_content` for a moment, which may be another table's.
      for (const table of tables.toSorted((left, right) => left.name.length - right.name.length)) {
        if (searchable.includes(table)) this.#addSearchStandIn(table);
        else this.#addStandIn(table, storageOf(table), behindBarrier.includes(table));
      }
    });
    for (const table of searchable) {
      this.#searchable.set(virtualTableAddress(this.#database, `${this.#searchSchema}.${table.sqlName}`), table);
    }
    type Entry = { type: string; name: string; tbl_name: string; rootpage: number };
    for (const entry of rowsOf<Entry>(
      this.#database,
      "SELECT type, name, tbl_name, rootpage FROM main.sqlite_schema",
    )) {
      const table = this.#standIns.get(entry.tbl_name);
      const key = this.#indexKeys.get(entry.name) ?? [];
      if (table) this.#btrees.set(entry.rootpage, { table, isIndex: entry.type === "index", key });
    }
    this.#database.setAuthorizer(this.#authorize);
  }

  rehearse(sql: string): Rehearsed {
    this.#reads = new Map();
    this.#refusal = undefined;
    let columns: string[];
    let program: Instruction[];
    try {
      columns = this.#database
        .prepare(sql)
        .columns()
        .map(({ name }) => name);
      program = programOf(this.#database, sql);
    } catch (error) {
      throw this.#refusal ?? new NotCompiled(messageOf(error));
    }
    if (columns.length === 0 || program.some(writes)) throw notASelect();
    if (opensVirtualTable(program, this.#tableFunctions, this.#searchable)) throw catalogRefused();

    // The authorizer is not told of a table that is only joined with NATURAL or USING. The program shows it.
    const cursors = new Map<number, StandInBtree>();
    for (const [, opcode, cursor, rootPage, database, address] of program) {
      const searched = opcode === "VOpen" ? this.#searchable.get(address) : undefined;
      if (searched) this.#columnsReadOf(searched.name);
      if (!opensBtree(opcode)) continue;
      const btree = database === MAIN ? this.#btrees.get(rootPage) : undefined;
      if (!btree) throw catalogRefused();
      cursors.set(cursor, btree);
      this.#columnsReadOf(btree.table.name);
    }
    return { columns, program, reads: this.#reads, cursors, btrees: this.#btrees, isSearch: this.#searchable.size > 0 };
  }

  /** For a statement that has been rehearsed. The barriers' own steps are left out. */
  planOf(sql: string): PlanStep[] {
    const own = new Set<number>();
    return rowsOf<PlanStep>(this.#database, `EXPLAIN QUERY PLAN ${sql}`).filter(({ id, parent, detail }) => {
      if (own.has(parent) || detail.includes(this.#barrierName)) own.add(id);
      return !own.has(id);
    });
  }

  close(): void {
    // The driver holds on to an authorizer for good, which would keep this object in memory.
    this.#database.setAuthorizer(null);
    this.#database.close();
  }

  /** With the source's indexes as far as they are public, so that the plan shows whether the query needs one. */
  #addStandIn(table: DisclosedTable, storage: Storage, isBehindBarrier: boolean): void {
    const standIn = unguessableName();
    const names = table.columns.map(({ name }) => quoteName(name));
    const definitions = table.columns.map(({ name, mask, affinity }, at) => {
      if (name === storage.publicRowidAlias) return `${names[at]} INTEGER PRIMARY KEY`;
      return `${names[at]} ${mask && mask.kind !== "bucket" ? "TEXT" : affinity}`;
    });
    const indexes = storage.publicIndexes.map((index, at) => {
      const key = index.map(({ name }) => name);
      this.#indexKeys.set(`${standIn}_${at}`, key);
      return `CREATE INDEX main.${standIn}_${at} ON ${standIn} (${key.map((name) => quoteName(name))});`;
    });
    const rows = `SELECT * FROM main.${standIn}`;
    const select = isBehindBarrier ? withFixedEstimate(`${rows} ${OFFSET}`, this.#barrierName) : rows;
    this.#database.exec(`
      CREATE TABLE main.${standIn} (${definitions}); ${indexes.join("")}
      CREATE TEMP VIEW ${quoteName(table.name)} (${names}) AS ${select}`);
    this.#standIns.set(standIn, table);
    this.#disclosedNames.add(table.name);
  }

  /** Without its backing tables: in the real run, their names would reach the owner's. Compiling does not need them. */
  #addSearchStandIn(table: DisclosedTable): void {
    const schema = this.#searchSchema;
    const columns = table.columns.map(({ name }) => quoteName(name));
    this.#database.exec(`CREATE VIRTUAL TABLE ${schema}.${table.sqlName} USING ${table.searchModule} (${columns})`);
    const backing = rowsOf<{ name: string }>(
      this.#database,
      `SELECT name FROM ${schema}.sqlite_schema WHERE type = 'table' AND rootpage > 0`,
    );
    for (const { name } of backing) this.#database.exec(`DROP TABLE ${schema}.${quoteName(name)}`);
    this.#disclosedNames.add(table.name);
  }

  #columnsReadOf(table: string): Set<string> {
    const columns = this.#reads.get(table) ?? new Set();
    this.#reads.set(table, columns);
    return columns;
  }

  readonly #authorize: Authorizer = (action, table, name) => {
    const refusal = this.#judge(action, table ?? "", name ?? "");
    this.#refusal ??= refusal;
    return refusal ? SQLITE_DENY : SQLITE_OK;
  };

  #judge(action: number, table: string, name: string): Refusal | undefined {
    if (action === SQLITE_SELECT || action === SQLITE_RECURSIVE) return undefined;
    if (action === SQLITE_FUNCTION && SEARCH_FUNCTIONS.has(foldCase(name))) {
      return this.#searchable.size > 0 ? undefined : nothingToSearch(foldCase(name));
    }
    if (action === SQLITE_FUNCTION) return ALLOWED_FUNCTIONS.has(name) ? undefined : functionRefused(name);
    // The first use of a virtual table such as dbstat announces itself as a change to the catalog.
    if (action !== SQLITE_READ) return table === "sqlite_master" ? catalogRefused() : notASelect();
    const standIn = this.#standIns.get(table);
    if (standIn) this.#columnsReadOf(standIn.name);
    // By name alone: for an alias in WHERE, SQLite reports the schema of the last table in FROM.
    else if (this.#disclosedNames.has(table)) this.#columnsReadOf(table).add(name);
    // A read of no column may be of a CTE. If it is of a catalog, the program shows that.
    else if (name !== "" && isCatalogName(table)) return catalogRefused();
    return undefined;
  }
}
