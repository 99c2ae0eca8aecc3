import type { DisclosedTable } from "../../../disclosure/disclosure.ts";
import { messageOf, Refusal } from "../../../errors.ts";
import { quoteName } from "../dialect.ts";
import { type BoundValue, isStatementFault, unguessableName, withAnyName } from "../file/driver.ts";
import type { Announce, QueryJob } from "../messages.ts";
import { toBoundValue } from "../values.ts";
import { barrierSelect } from "./barrier.ts";
import { hasCapturableNames, rewriteKeepsMeaning, withoutCapturableNames } from "./capturable-names.ts";
import { type FilterInPlace, filterInPlace } from "./filter-in-place.ts";
import type { Openable } from "./plan-check.ts";
import { virtualTableAddress } from "./program.ts";
import { inlinedSelect, liveSelect } from "./projection.ts";
import type { Routing } from "./routing.ts";
import { type SealedCopy, sealCopy } from "./sealed-copy.ts";
import type { Source } from "./source.ts";
import { type Btree, readStorage, type Storage, type StoredTable } from "./storage.ts";
import type { Variables } from "./variables.ts";

/** Keeps, on one connection, a temporary view under each disclosed table's name. `temp` is searched first. */
export class MaskedViews {
  readonly #source: Source;
  readonly #announce: Announce;
  readonly #storage = new Map<string, Storage>();
  readonly #copies = new Map<string, SealedCopy>();
  readonly #canShowInPlace = new Map<string, boolean>();
  readonly #filters = new Map<string, FilterInPlace | undefined>();
  /** The SELECT behind each view that exists now. */
  readonly #shown = new Map<string, string>();
  /** Fails if it is ever read. For a name that a query holds but does not read, such as a column's. */
  readonly #placeholder = `SELECT * FROM temp.${unguessableName()}`;

  constructor(source: Source, announce: Announce) {
    this.#source = source;
    this.#announce = announce;
  }

  readonly storageOf = (table: DisclosedTable): Storage => {
    const storage = this.#storage.get(table.name) ?? readStorage(this.#source, table);
    this.#storage.set(table.name, storage);
    return storage;
  };

  /** False when the owner's SQL for this table needs a capturable name. It may then run only to fill a copy. */
  readonly canShowInPlace = (table: DisclosedTable): boolean => {
    const verdict = this.#canShowInPlace.get(table.name) ?? this.#worksWithoutCapturableNames(this.#stored(table));
    this.#canShowInPlace.set(table.name, verdict);
    return verdict;
  };

  /** Undefined when the filter may run only to fill a copy. A connection serves one scope, so the variables never change. */
  filterOf(table: DisclosedTable, variables: Variables): FilterInPlace | undefined {
    if (!this.#filters.has(table.name)) {
      this.#source.changeTemp(() => this.#hideAll());
      this.#filters.set(table.name, filterInPlace(this.#stored(table), variables));
    }
    return this.#filters.get(table.name);
  }

  /**
   * Puts each table on its route. Invariant: afterwards every table of the job's scope has a view, so no name that
   * passed the rehearsal can fall through to the source. The one exception is a table on the route `searched`.
   */
  arrange({ routes, wanted, ...shape }: Routing, job: QueryJob, fresh: Set<string>): Openable {
    const outdated = [...routes]
      .filter(([{ table }, route]) => route === "sealed" && !fresh.has(table.name))
      .map(([{ table }]) => table)
      .filter(({ name }) => !this.#copies.get(name)?.isFresh(job.limits.max_staleness_ms));
    if (outdated.length > 0) this.#seal(outdated, job.scope.variables);

    const sourceBtrees = new Map<number, Btree>();
    const barrierRootPages = new Set<number>();
    const lookedUp: (BoundValue | Uint8Array)[] = [];
    const copyRootPages = new Set<number>();
    const searched = new Map<unknown, DisclosedTable>();
    for (const [demand, route] of routes) {
      const { table, needsCopy } = demand;
      const stored = this.#stored(table);
      if (route === "inlined") this.#show(table, inlinedSelect(stored, needsCopy));
      else if (route === "searched") searched.set(this.#uncover(table), table);
      else if (route === "sealed") {
        const copy = this.#copies.get(table.name) as SealedCopy;
        fresh.add(table.name);
        this.#show(table, copy.select);
        for (const rootPage of copy.rootPages) copyRootPages.add(rootPage);
      } else if (route === "barrier") {
        const { condition, rootPages } = this.#filters.get(table.name) as FilterInPlace;
        const parameters = job.parameters.map(toBoundValue);
        const request = { ...shape, condition, parameters, wanted: wanted.get(demand) ?? [] };
        this.#show(table, barrierSelect(stored, request, lookedUp));
        for (const rootPage of rootPages) barrierRootPages.add(rootPage);
      } else {
        this.#show(table, liveSelect(stored, route === "live"));
        for (const [rootPage, btree] of stored.storage.btrees) sourceBtrees.set(rootPage, btree);
      }
    }
    const uncovered = new Set([...searched.values()].map(({ name }) => name));
    for (const table of job.scope.tables) {
      if (!this.#shown.has(table.name) && !uncovered.has(table.name)) this.#show(table, this.#placeholder);
    }
    this.#source.boundValues.lookedUp = lookedUp;
    return { sourceBtrees, barrierRootPages, copyRootPages, searched, tableFunctions: this.#source.tableFunctions };
  }

  /** No view can pass a search on, so the name must reach the owner's table. Returns that table's address. */
  #uncover({ name }: DisclosedTable): unknown {
    if (this.#shown.has(name)) this.#source.changeTemp(() => this.#hide(name));
    return virtualTableAddress(this.#source.database, this.#source.relationSql(name));
  }

  #stored(table: DisclosedTable): StoredTable {
    return { table, source: this.#source, storage: this.storageOf(table) };
  }

  #worksWithoutCapturableNames(stored: StoredTable): boolean {
    const select = stored.table.kind === "view" ? inlinedSelect(stored) : liveSelect(stored, false);
    if (!hasCapturableNames(select)) return true;
    this.#source.changeTemp(() => this.#hideAll());
    return rewriteKeepsMeaning(this.#source.database, select);
  }

  /** Invariant: a caller's query reaches the owner's SQL only through these views, and none holds a capturable name. */
  #show(table: DisclosedTable, select: string): void {
    if (this.#shown.get(table.name) === select) return;
    const columns = table.columns.map(({ name }) => quoteName(name));
    this.#source.changeTemp(() => {
      this.#hide(table.name);
      this.#define(`CREATE TEMP VIEW ${table.sqlName} (${columns}) AS ${withoutCapturableNames(select)}`);
    });
    this.#shown.set(table.name, select);
  }

  #hide(name: string): void {
    if (this.#shown.delete(name)) this.#define(`DROP VIEW temp.${quoteName(name)}`);
  }

  #define(sql: string): void {
    withAnyName(this.#source.database, () => this.#source.database.exec(sql));
  }

  /** So that the owner's SQL finds the source's tables. */
  #hideAll(): void {
    for (const name of [...this.#shown.keys()]) this.#hide(name);
  }

  #seal(tables: readonly DisclosedTable[], variables: Variables): void {
    this.#announce("sealing");
    this.#source.changeTemp(() => {
      this.#hideAll();
      for (const table of tables) {
        this.#copies.get(table.name)?.drop();
        this.#copies.delete(table.name);
        this.#copies.set(table.name, this.#copyOf(table, variables));
      }
    });
    this.#announce("running");
  }

  #copyOf(table: DisclosedTable, variables: Variables): SealedCopy {
    try {
      return sealCopy(this.#stored(table), variables);
    } catch (error) {
      if (!isStatementFault(error)) throw error;
      // The owner's SQL ran over raw values, and SQLite's message may quote one.
      throw new Refusal("QUERY_FAILED", `Table "${table.name}" could not be prepared.`, {
        hint: "Use other tables. The owner will find the cause in the server's log.",
        forOwner: `The filter, a computed column or the view definition of ${table.name} failed: ${messageOf(error)}`,
      });
    }
  }
}
