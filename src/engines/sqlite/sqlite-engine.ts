import { setTimeout as sleep } from "node:timers/promises";
import { type DisclosedTable, type Disclosure, ownerSqlOf, tracedReads } from "../../disclosure/disclosure.ts";
import type { SourceSchema } from "../../disclosure/source-schema.ts";
import type { ErrorAt } from "../../errors.ts";
import { Deadline, SCHEMA_TIMEOUT_MS } from "../../guard/deadline.ts";
import { Locked, type QueryRequest, type QueryResult, type Scope } from "../../guard/query.ts";
import { unavailable } from "../../guard/refusals.ts";
import { parentsFirst } from "../../guard/sql-to-vet.ts";
import { DEFAULT_LIMITS, type Limits } from "../../policy/limits.ts";
import type { Advice, Engine, RawCell, RawRead, Twins } from "../engine.ts";
import { RAW_LOCK_WAIT_MS, RAW_TIMEOUT_MS } from "../raw-rows.ts";
import { adviceOn } from "./advice.ts";
import { explainCompileError } from "./compile-errors.ts";
import { sqliteDialect } from "./dialect.ts";
import { vetSummary } from "./guard/summary.ts";
import { type Job, NotCompiled, type OutcomeOf, type ScopeExcerpt } from "./messages.ts";
import { type PackedRows, unpack } from "./packed-rows.ts";
import { type Listeners, QueryProcess } from "./query-process.ts";
import { possibleNames, tokenize } from "./tokens.ts";

/** How long to wait for a lock: in a call that others may be queueing behind, and in work on the schema. */
const LOCK_WAIT_MS = { yielding: 50, schema: 1000 };
const LONGEST_PAUSE_MS = 50;

/** The server's side of the SQLite engine. Queries run only in child processes. */
export class SqliteEngine implements Engine {
  readonly dialect = sqliteDialect;
  readonly #file: string;
  #processes: QueryProcess[];
  #isClosed = false;

  constructor(file: string) {
    this.#file = file;
    this.#processes = [new QueryProcess(file)];
  }

  async readSchema(known?: SourceSchema): Promise<SourceSchema> {
    const schema = await this.#onSchema({ kind: "schema", knownVersion: known?.version });
    // A whole schema is read only after a policy edit or a migration. Both make every earlier copy useless.
    if (schema) for (const child of this.#processes) child.dropCopies();
    return schema ?? (known as SourceSchema);
  }

  async vet(disclosure: Disclosure, errorAt: ErrorAt): Promise<void> {
    for (const table of disclosure.tables.items) vetSummary(table, errorAt);
    const tables = parentsFirst(disclosure.tables.items, disclosure).filter((table) => ownerSqlOf(table).length > 0);
    if (tables.length === 0) return;
    const scope = excerpt({ id: "", disclosure, variables: {}, pseudonymKey: "" }, tables);
    const fault = await this.#onSchema({ kind: "vet", scope });
    if (fault) throw errorAt(fault.path, fault.cause);
  }

  async query({ scope, deadline, yieldsToLocks, onRead, ...request }: QueryRequest): Promise<QueryResult> {
    const { disclosure } = scope;
    const named = [...possibleNames(tokenize(request.sql))].flatMap((name) => disclosure.tables.find(name) ?? []);
    const behind = named.flatMap(tracedReads).flatMap((read) => disclosure.tables.find(read.relation) ?? []);
    const job = { kind: "query", ...request, scope: excerpt(scope, [...new Set([...named, ...behind])]) } as const;
    const waitMs = yieldsToLocks ? LOCK_WAIT_MS.yielding : deadline.limitMs;
    try {
      return await this.#run(job, request.limits, deadline, waitMs, { onRead });
    } catch (error) {
      throw error instanceof NotCompiled ? explainCompileError(error.message, named, disclosure) : error;
    }
  }

  async readRaw(read: RawRead, onRow: (row: readonly RawCell[]) => void): Promise<string[]> {
    const onRows = (rows: PackedRows): void => unpack(rows, read.columns.length, onRow);
    let after: string | undefined;
    do {
      const job = { kind: "raw", read, after } as const;
      const run = (deadline: Deadline): Promise<string | null> =>
        this.#run(job, DEFAULT_LIMITS, deadline, RAW_LOCK_WAIT_MS, { onRows });
      after = (await Deadline.within(RAW_TIMEOUT_MS, run)) ?? undefined;
    } while (after !== undefined);
    return [];
  }

  async advise(disclosures: readonly Disclosure[]): Promise<Advice[]> {
    return adviceOn(await this.readSchema(), disclosures);
  }

  async buildTwins(scope: Scope, folder: string, onProgress: (step: string) => void): Promise<Twins> {
    const { buildTwins } = await import("./twin/build-twins.ts");
    return buildTwins(this.#file, await this.readSchema(), scope, folder, onProgress);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all(this.#processes.map((child) => child.close()));
  }

  #onSchema<Sent extends Job>(job: Sent): Promise<OutcomeOf<Sent>> {
    return Deadline.within(SCHEMA_TIMEOUT_MS, (deadline) =>
      this.#run(job, DEFAULT_LIMITS, deadline, LOCK_WAIT_MS.schema),
    );
  }

  /** Tries again while the file is locked. It stops short of the deadline, so that the caller hears of the lock. */
  async #run<Sent extends Job>(
    job: Sent,
    limits: Limits,
    deadline: Deadline,
    waitMs: number,
    { onRead, onRows }: Listeners = {},
  ): Promise<OutcomeOf<Sent>> {
    let waitedMs = 0;
    let hasGivenRows = false;
    const passOn = (rows: PackedRows): void => {
      hasGivenRows = true;
      onRows?.(rows);
    };
    for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
      if (this.#isClosed) throw unavailable("The server is closing.");
      deadline.signal.throwIfAborted();
      const child = this.#idleProcess();
      try {
        return await child.run(job, limits, deadline, { onRead, onRows: passOn });
      } catch (error) {
        const hasTime = waitedMs < waitMs && deadline.remainingMs >= 2 * LONGEST_PAUSE_MS;
        // Another try would give those rows twice.
        if (!(error instanceof Locked && hasTime) || hasGivenRows) throw error;
      } finally {
        // Replace a killed process now, so that the next call does not wait for a launch.
        if (!child.isAlive && !this.#isClosed) this.#idleProcess();
      }
      await deadline.race(sleep(pauseMs));
      waitedMs += pauseMs;
    }
  }

  /** Always the first idle one, so that calls made one after another find its sealed copies. */
  #idleProcess(): QueryProcess {
    this.#processes = this.#processes.filter((child) => child.isAlive);
    const idle = this.#processes.find((child) => !child.isBusy);
    if (idle) return idle;
    const launched = new QueryProcess(this.#file);
    this.#processes.push(launched);
    return launched;
  }
}

function excerpt({ disclosure, ...scope }: Scope, tables: readonly DisclosedTable[]): ScopeExcerpt {
  return { ...scope, sourceVersion: disclosure.sourceVersion, tables };
}
