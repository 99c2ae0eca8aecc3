import { LRUCache } from "lru-cache";
import { messageOf, Refusal } from "../../../errors.ts";
import type { Cell } from "../../../guard/query.ts";
import { type Analysis, type Plan, RunFailed, type Session } from "../../../guard/session.ts";
import { pseudonymOf } from "../../../masks/pseudonym.ts";
import type { Attachment } from "../file/attachment.ts";
import { type BoundValue, isStatementFault } from "../file/driver.ts";
import { findColumnUses } from "../masked-use.ts";
import type { Announce, QueryJob } from "../messages.ts";
import { copyNotes, quotedTextNotes } from "../notes.ts";
import { checkNamesFit, withoutExcess } from "../result-size.ts";
import { foldCase, possibleNames, tokenize } from "../tokens.ts";
import { toBoundValue, toCell } from "../values.ts";
import { MaskedViews } from "./masked-views.ts";
import { checkPlan } from "./plan-check.ts";
import { type Instruction, programOf } from "./program.ts";
import { Rehearsal } from "./rehearsal.ts";
import { type Demand, demandsOf, fastestRoute, type Route, saferRoute } from "./routes.ts";
import { Source } from "./source.ts";
import { checkShape } from "./statement-shape.ts";

/** What the rehearsal says of a statement. It saw no data and no parameter, so it can be kept. A plan is judged on every call. */
interface Accepted extends Omit<Analysis, "prepare"> {
  readonly columns: string[];
  readonly notes: string[];
  readonly demands: readonly Demand[];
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
    const key = JSON.stringify(named.map(({ name }) => name).sort());
    const rehearsal = this.#rehearsals.get(key) ?? new Rehearsal(named, this.#views.storageOf);
    this.#rehearsals.set(key, rehearsal);

    const rehearsed = rehearsal.rehearse(sql);
    checkNamesFit(rehearsed.columns, limits);
    const uses = findColumnUses(rehearsed);
    return {
      parameterCount,
      demands: demandsOf(rehearsed, uses, tokens, scope.tables, this.source),
      columns: rehearsed.columns,
      tables: [...rehearsed.reads.keys()].flatMap((name) => named.filter((table) => table.name === name)),
      uses,
      notes: quotedTextNotes(tokens, rehearsed.program),
    };
  }

  /** Each plan moves a table towards its copy, and a copy has no hidden order, so one of them is safe. */
  *#plans(job: QueryJob, { demands, columns, notes }: Accepted): Generator<Plan> {
    this.#providePseudonyms(job.scope.pseudonymKey);
    const values = job.parameters.map(toBoundValue);
    const { storageOf, canShowInPlace } = this.#views;
    const routes = new Map<Demand, Route>();
    for (const demand of demands) {
      const route = fastestRoute(demand, storageOf(demand.table));
      routes.set(demand, route === "sealed" || canShowInPlace(demand.table) ? route : "sealed");
    }
    const freshCopies = new Set<string>();
    for (;;) {
      const openable = this.#views.arrange(routes, job, freshCopies);
      const inHiddenOrder = checkPlan(this.#program(job.sql, values), openable);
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
  #program(sql: string, values: readonly BoundValue[]): readonly Instruction[] {
    try {
      return this.source.guarded(() => programOf(this.source.file, sql, values));
    } catch (error) {
      if (!isStatementFault(error)) throw error;
      throw new Refusal("QUERY_FAILED", "SQLite cannot plan the query over the masked tables.", {
        hint: "Write it more simply, with fewer tables or less nesting, and without INDEXED BY or MATCH.",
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
      this.source.guarded(() => {
        const statement = this.source.file.prepare(sql);
        statement.setReturnArrays(true);
        statement.setReadBigInts(true);
        for (const row of statement.iterate(...values) as Iterable<unknown[]>) {
          const cells = row.map((value) => toCell(value, limits.max_cell_bytes));
          if (!add(withoutExcess(cells, limits))) break;
        }
      });
    } catch (error) {
      throw isStatementFault(error) ? runFailed(error, routes) : error;
    }
  }

  /** Under a name that no caller can guess and the rehearsal does not have. */
  #providePseudonyms(key: string): void {
    if (this.#hasKey) return;
    const { database, pseudonymFunction } = this.source;
    const decoder = new TextDecoder(database.prepare("PRAGMA encoding").get().encoding, { ignoreBOM: true });
    const isUtf16 = decoder.encoding !== "utf-8";
    database.function(pseudonymFunction, { deterministic: true }, (hex: string, type: string) => {
      const bytes = Buffer.from(hex, "hex");
      return type === "null" ? null : pseudonymOf(isUtf16 && type === "text" ? decoder.decode(bytes) : bytes, key);
    });
    this.#hasKey = true;
  }
}

function runFailed(error: unknown, routes: ReadonlyMap<Demand, Route>): RunFailed {
  const readInPlace = [...routes].flatMap(([{ table }, route]) => (route === "sealed" ? [] : table));
  return new RunFailed({
    message: messageOf(error),
    hint: "Guard against the values that break it, such as malformed JSON or an integer overflow.",
    readInPlace,
    // Any of them: SQLite may work out a column that the query does not name.
    mayComeFromDatabaseCode: readInPlace.some(({ columns }) => columns.some(({ generatedFrom }) => generatedFrom)),
  });
}
