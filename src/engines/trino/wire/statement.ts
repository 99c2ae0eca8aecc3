import { setMaxListeners } from "node:events";
import type { Deadline } from "../../../guard/deadline.ts";
import { cancelled, ScanTooLarge, timedOut, unavailable } from "../../../guard/refusals.ts";
import type { Coordinator } from "./coordinator.ts";
import { type Field, type Page, readPage, type Value } from "./page.ts";
import { foreignNextUri, sessionDenied } from "./refusals.ts";
import type { Request } from "./transport.ts";

/** How long it may take to tell the cluster that a query is no longer wanted. */
const CANCEL_MS = 5000;

export interface Bounds {
  readonly deadline: Deadline;
  readonly maxScanMb?: number;
  /** SQL that is sent as the prepared statement `q`. */
  readonly prepared?: string;
}

export interface Statement {
  readonly fields: readonly Field[];
  /** `onRow` returns false to stop, which cancels the query. If this fails, the rows so far are no answer. */
  read(onRow: (row: Value[]) => boolean): Promise<void>;
  /** Harmless when the query is over. */
  cancel(): void;
}

/** The message is Trino's own and may quote hidden values, so it belongs in no `Refusal` and in no log. */
export class StatementFailed extends Error {
  override readonly name = "StatementFailed";
  readonly errorName: string;
  readonly errorType: string;

  constructor(message: string, errorName: string, errorType: string) {
    super(message);
    this.errorName = errorName;
    this.errorType = errorType;
  }
}

/** One query, from its POST to its last page or its DELETE. It holds one page at a time. */
export class RunningStatement implements Statement {
  fields: readonly Field[] = [];
  /** Resolves once the query has ended, or all has been tried to end it. */
  readonly over: Promise<void>;
  readonly #coordinator: Coordinator;
  readonly #bounds: Bounds;
  readonly #stop = new AbortController();
  readonly #dropPost = new AbortController();
  #posted: Promise<unknown> | undefined;
  /** The path of the last `nextUri`. Undefined while there is no query to cancel. */
  #next: string | undefined;
  #rows: Value[][] = [];

  constructor(coordinator: Coordinator, bounds: Bounds) {
    this.#coordinator = coordinator;
    this.#bounds = bounds;
    this.over = new Promise((resolve) =>
      this.#stop.signal.addEventListener("abort", () => resolve(this.#endOnCluster())),
    );
  }

  /** Resolves once the columns are known. */
  start(sql: string, headers: Request["headers"]): Promise<void> {
    const { deadline, maxScanMb, prepared } = this.#bounds;
    const session = [`query_max_run_time=${deadline.remainingMs}ms`];
    if (maxScanMb !== undefined) session.push(`query_max_scan_physical_bytes=${bytesIn(maxScanMb)}B`);
    return this.#cancellingOnFailure(async () => {
      deadline.signal.throwIfAborted();
      // One call may run several statements at once.
      setMaxListeners(0, deadline.signal);
      deadline.signal.addEventListener("abort", this.cancel);
      const all = {
        ...headers,
        "X-Trino-Session": session.join(","),
        // Through a Buffer, since a lone surrogate cannot be encoded.
        ...(prepared !== undefined && {
          "X-Trino-Prepared-Statement": `q=${encodeURIComponent(Buffer.from(prepared).toString())}`,
        }),
      };
      // Only its reply says what to cancel, so the POST outlives the deadline.
      const posted = this.#fetch({ method: "POST", path: "/v1/statement", headers: all, body: sql }, this.#dropPost);
      this.#posted = posted;
      let { columns } = await deadline.race(posted);
      while (!columns && this.#next) ({ columns } = await this.#fetchNext(this.#next));
      this.fields = columns ?? [];
      this.#posted = undefined;
    });
  }

  async read(onRow: (row: Value[]) => boolean): Promise<void> {
    await this.#cancellingOnFailure(async () => {
      this.#stop.signal.throwIfAborted();
      while (this.#rows.splice(0).every((row) => onRow(row)) && this.#next) await this.#fetchNext(this.#next);
    });
    this.cancel();
  }

  readonly cancel = (): void => {
    const { signal } = this.#bounds.deadline;
    signal.removeEventListener("abort", this.cancel);
    this.#stop.abort(signal.aborted ? signal.reason : cancelled());
  };

  async #cancellingOnFailure(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      const { aborted, reason } = this.#stop.signal;
      this.cancel();
      throw aborted ? reason : error;
    }
  }

  #fetchNext(path: string): Promise<Page> {
    return this.#bounds.deadline.race(this.#fetch({ method: "GET", path }, this.#stop));
  }

  async #fetch(request: Request, hangUp: AbortController): Promise<Page> {
    const { origin } = this.#coordinator;
    const patience = { deadline: this.#bounds.deadline, stop: this.#stop.signal, hangUp: hangUp.signal };
    const page = readPage(await this.#coordinator.send(request, patience), origin);
    const next = page.nextUri ? new URL(page.nextUri) : undefined;
    this.#next = next && next.pathname + next.search;
    if (next && next.origin !== origin) throw foreignNextUri(origin, next.origin);
    this.#stop.signal.throwIfAborted();
    throwFailureOf(page, this.#bounds);
    if (page.data?.length && !page.columns && this.fields.length === 0) {
      throw unavailable(`${origin} sent rows without their columns.`);
    }
    this.#rows = page.data ?? [];
    return page;
  }

  /** If this fails, `query_max_run_time` ends the query. */
  async #endOnCluster(): Promise<void> {
    this.#rows = [];
    const giveUp = setTimeout(() => this.#dropPost.abort(), CANCEL_MS).unref();
    await this.#posted?.catch(() => {});
    clearTimeout(giveUp);
    if (!this.#next) return;
    const signal = AbortSignal.timeout(CANCEL_MS);
    const patience = { deadline: { remainingMs: CANCEL_MS }, stop: signal, hangUp: signal };
    await this.#coordinator.send({ method: "DELETE", path: this.#next }, patience).catch(() => {});
  }
}

function throwFailureOf({ stats, error, nextUri }: Page, { deadline, maxScanMb }: Bounds): void {
  const maxBytes = bytesIn(maxScanMb ?? Number.POSITIVE_INFINITY);
  // The cluster looks at this limit about once a second, which a short query slips through.
  if (stats.physicalInputBytes > maxBytes) throw new ScanTooLarge(maxScanMb);
  if (error?.errorName === "EXCEEDED_SCAN_LIMIT") {
    throw new ScanTooLarge(error.message?.includes(` ${maxBytes}B`) ? maxScanMb : undefined);
  }
  if (error?.errorName === "EXCEEDED_TIME_LIMIT") throw timedOut(deadline.limitMs);
  const denial = error?.errorName === "PERMISSION_DENIED" && sessionDenied(error.message ?? "");
  if (denial) throw denial;
  if (error) throw new StatementFailed(error.message ?? "", error.errorName, error.errorType);
  if (stats.state === "FAILED" && !nextUri) throw unavailable("Trino failed the query, and gave no cause.");
}

function bytesIn(megabytes: number): number {
  return Math.ceil(megabytes * 2 ** 20);
}
