import { LRUCache } from "lru-cache";
import type { DisclosedTable } from "../../../disclosure/disclosure.ts";
import { messageOf, Refusal } from "../../../errors.ts";
import type { Cell } from "../../../guard/query.ts";
import { type Analysis, type Plan, RunFailed, type Session } from "../../../guard/session.ts";
import { findColumnsRead } from "../columns-read.ts";
import type { Attachment } from "../file/attachment.ts";
import { type BoundValue, isStatementFault } from "../file/driver.ts";
import { REGEXP_HINT } from "../file/regexp.ts";
import { findColumnUses } from "../masked-use.ts";
import { type Announce, NotCompiled, type QueryJob } from "../messages.ts";
import { collationNotes, copyNotes, quotedTextNotes } from "../notes.ts";
import { checkNamesFit, withoutExcess } from "../result-size.ts";
import { searchHint, searchRefused, withoutInternals } from "../search-errors.ts";
import { foldCase, possibleNames, tokenize } from "../tokens.ts";
import { toBoundValue, toCell } from "../values.ts";
import type { FilterInPlace } from "./filter-in-place.ts";
import { MaskedViews } from "./masked-views.ts";
import { checkPlan } from "./plan-check.ts";
import { type Instruction, type PlanStep, programOf } from "./program.ts";
import { Rehearsal, type Rehearsed, type StandIns } from "./rehearsal.ts";
import { type Demand, demandsOf, type Route, saferRoute } from "./routes.ts";
import { type Routing, routingOf } from "./routing.ts";
import { rehearseSearchIfNeeded } from "./search-need.ts";
import { Source } from "./source.ts";
import { checkShape } from "./statement-shape.ts";
import type { Variables } from "./variables.ts";

/** What the rehearsal says of a statement. It saw no data and no parameter, so it can be kept. A plan is judged on every call. */
interface Accepted extends Omit<Analysis, "prepare"> {
  readonly columns: string[];
  readonly notes: string[];
  /** Worked out when it is first needed: a dry run may lack the variables. */
  routing(): Routing;
}

/** One scope's connection. It analyses a query by rehearsing it, and plans it on ever safer routes. */
export class SqliteSession implements Session<QueryJob> {
  readonly source: Source;
  readonly #views: MaskedViews;
  readonly #rehearsals = new LRUCache<string, Rehearsal>({ max: 16, dispose: (rehearsal) => rehearsal.close() });
  readonly #accepted = new LRUCache<string, Accepted>({ max: 32 });
  #hasKey = false;

  constructor(file: Attachment, announce: Announce) {
    this.source = new Source(file);
    this.#views = new MaskedViews(this.source, announce);
  }

  /** Call inside a read transaction, which must last until the rows are read. */
  analyse(job: QueryJob): Analysis {
    const accepted = this.#accepted.get(job.sql) ?? this.#rehearse(job);
    this.#accepted.set(job.sql, accepted);
    return {
      ...accepted,
      prepare: () => ({ compile: () => accepted.columns, plans: () => this.#plans(job, accepted) }),
    };
  }

  close(): void {
    this.#rehearsals.clear();
    this.source.file.close();
  }

  #rehearse({ sql, scope, limits }: QueryJob): Accepted {
    const tokens = tokenize(sql);
    const parameterCount = checkShape(tokens);
    const names = possibleNames(tokens);
    const named = scope.tables.filter(({ name }) => names.has(foldCase(name)));
    const rehearsed = this.#compileOnStandIns(sql, named);
    checkNamesFit(rehearsed.columns, limits);
    const uses = findColumnUses(rehearsed);
    const demands = demandsOf(rehearsed, uses, tokens, scope.tables, this.source);
    const tables = [...rehearsed.reads.keys()].flatMap((name) => named.filter((table) => table.name === name));
    let routing: Routing | undefined;
    return {
      parameterCount,
      routing: () => (routing ??= this.#route(sql, named, demands, scope.variables)),
      columns: rehearsed.columns,
      tables,
      columnsRead: findColumnsRead(rehearsed, tokens, tables, this.#views.storageOf),
      uses,
      notes: [
        ...quotedTextNotes(tokens, rehearsed.program),
        ...collationNotes(tokens, rehearsed.reads, named, this.#views.storageOf, this.source),
      ],
    };
  }

  #compileOnStandIns(sql: string, named: readonly DisclosedTable[]): Rehearsed {
    const searchable = named.filter(({ searchModule }) => searchModule);
    const rehearse = (text: string, isSearch: boolean): Rehearsed =>
      this.#rehearsalOf({ tables: named, searchable: isSearch ? searchable : [] }).rehearse(text);
    try {
      if (searchable.length === 0) return rehearse(sql, false);
      return rehearseSearchIfNeeded(
        sql,
        searchable.map(({ name }) => name),
        rehearse,
      );
    } catch (error) {
      throw (error instanceof NotCompiled && searchRefused(error.message, sql, named)) || error;
    }
  }

  #rehearsalOf(standIns: StandIns): Rehearsal {
    const { tables, searchable, behindBarrier = [] } = standIns;
    const key = JSON.stringify([tables, searchable, behindBarrier].map((each) => each.map(({ name }) => name).sort()));
    const rehearsal = this.#rehearsals.get(key) ?? new Rehearsal(standIns, this.#views.storageOf);
    this.#rehearsals.set(key, rehearsal);
    return rehearsal;
  }

  #route(sql: string, named: readonly DisclosedTable[], demands: readonly Demand[], variables: Variables): Routing {
    const { storageOf, canShowInPlace } = this.#views;
    const filterOf = (table: DisclosedTable): FilterInPlace | undefined => this.#views.filterOf(table, variables);
    const isSearch = demands.some(({ isSearched }) => isSearched);
    const searchable = named.filter(({ searchModule }) => isSearch && searchModule);
    const planWith = (behindBarrier: readonly DisclosedTable[]): PlanStep[] =>
      this.#rehearsalOf({ tables: named, searchable, behindBarrier }).planOf(sql);
    return routingOf({ sql, named, demands, planWith }, { storageOf, canShowInPlace, filterOf }, this.source);
  }

  /** Each plan moves a table towards its copy, and a copy has no hidden order, so one of them is safe. */
  *#plans(job: QueryJob, { routing, columns, notes }: Accepted): Generator<Plan> {
    this.#provideMaskFunctions(job.scope.pseudonymKey);
    const values = job.parameters.map(toBoundValue);
    const { storageOf } = this.#views;
    const routes = new Map(routing().routes);
    const freshCopies = new Set<string>();
    for (;;) {
      const openable = this.#views.arrange({ ...routing(), routes }, job, freshCopies);
      const inHiddenOrder = checkPlan(this.#program(job.sql, values, routes), openable, values);
      yield {
        hasHiddenOrder: inHiddenOrder.size > 0,
        columns,
        notes: [...notes, ...copyNotes(routes, this.source, job.limits)],
        read: (add) => this.#read(job, values, routes, add),
      };
      for (const [demand, route] of routes) {
        if (inHiddenOrder.has(demand.table.name))
          routes.set(demand, saferRoute(route, demand, storageOf(demand.table)));
      }
    }
  }

  /** For every call, with its values bound: a value can make the planner choose a partial index. */
  #program(sql: string, values: readonly BoundValue[], routes: ReadonlyMap<Demand, Route>): readonly Instruction[] {
    try {
      return this.source.guarded(searchedBy(routes), () => programOf(this.source.file, sql, values));
    } catch (error) {
      if (!isStatementFault(error)) throw error;
      throw new Refusal("QUERY_FAILED", "SQLite cannot plan the query over the masked tables.", {
        hint: "Write it more simply, with fewer tables or less nesting, and without INDEXED BY.",
        forOwner: `A query passed the rehearsal but could not be planned: ${messageOf(error)}`,
      });
    }
  }

  #read(
    { sql, limits }: QueryJob,
    values: readonly BoundValue[],
    routes: ReadonlyMap<Demand, Route>,
    add: (row: Cell[]) => boolean,
  ): void {
    try {
      this.source.guarded(searchedBy(routes), () => {
        const statement = this.source.file.prepare(sql);
        statement.setReturnArrays(true);
        statement.setReadBigInts(true);
        for (const row of statement.iterate(...values) as Iterable<unknown[]>) {
          const cells = row.map((value) => toCell(value, limits.max_cell_bytes));
          if (!add(withoutExcess(cells, limits))) break;
        }
      });
    } catch (error) {
      // The driver would report this failure again when the statement is next used.
      this.source.file.forgetStatements();
      if (!isStatementFault(error)) throw error;
      throw runFailed(withoutInternals(messageOf(error), this.source.schemaName), hintFor(sql, values, routes), routes);
    }
  }

  #provideMaskFunctions(key: string): void {
    if (this.#hasKey) return;
    this.source.maskFunctions.provide(this.source.database, key);
    this.#hasKey = true;
  }
}

function searchedBy(routes: ReadonlyMap<Demand, Route>): DisclosedTable[] {
  return [...routes].flatMap(([{ table }, route]) => (route === "searched" ? table : []));
}

/** From the query alone. The message may be withheld, and a hint that followed it would tell what it was. */
function hintFor(sql: string, values: readonly BoundValue[], routes: ReadonlyMap<Demand, Route>): string {
  return [
    ...(searchedBy(routes).length > 0 ? [searchHint(sql, values)] : []),
    ...(possibleNames(tokenize(sql)).has("regexp") ? [REGEXP_HINT] : []),
    "Guard against the values that break it, such as malformed JSON or an integer overflow.",
  ].join(" ");
}

function runFailed(message: string, hint: string, routes: ReadonlyMap<Demand, Route>): RunFailed {
  // Without their filters, which would have the message withheld: one that is read in place cannot fail.
  const readInPlace = [...routes].flatMap(([{ table }, route]) =>
    route === "sealed" ? [] : { ...table, rows: undefined },
  );
  return new RunFailed({
    message,
    hint,
    readInPlace,
    // Any of them: SQLite may work out a column that the query does not name.
    mayComeFromDatabaseCode: readInPlace.some(({ columns }) => columns.some(({ generatedFrom }) => generatedFrom)),
  });
}
