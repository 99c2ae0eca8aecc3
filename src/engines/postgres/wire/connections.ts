import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, Refusal } from "../../../errors.ts";
import type { Deadline } from "../../../guard/deadline.ts";
import { cancelled, timedOut, unavailable } from "../../../guard/refusals.ts";
import type { Target } from "../../engine.ts";
import { Pool } from "../../server/pool.ts";
import { type Client, keptStatement, type Row, type Step, StepFailed, statement } from "./client.ts";
import { Connector } from "./connect/connector.ts";
import { allSettingsOf } from "./connect/startup.ts";
import { SETTINGS } from "./settings.ts";

export const LOCK_NOT_AVAILABLE = "55P03";

const ROLLBACK = statement("ROLLBACK");
const CANCEL_ATTEMPTS = 5;
const CANCEL_AGAIN_AFTER_MS = 200;

/** Longer than most DDL holds a lock, and short enough that calls on a locked table leave the workers to others. */
const LOCK_PATIENCE_MS = 25;
const SERVER_GRACE_MS = 1000;

const ROLE_TIMEOUT_MS = `(pg_catalog.date_part('epoch', pg_catalog.current_setting('statement_timeout')::interval) * 1000)::int`;
// The server keeps the deadline too, in case this process dies.
const setUp = keptStatement(
  `SELECT ${[
    `pg_catalog.set_config('statement_timeout', least($1::int, CASE WHEN $2 THEN nullif(${ROLE_TIMEOUT_MS}, 0) END)::text, true)`,
    "pg_catalog.set_config('idle_in_transaction_session_timeout', $1::text, true)",
    "pg_catalog.set_config('lock_timeout', coalesce($3, pg_catalog.current_setting('lock_timeout')), true)",
    ...Object.entries(SETTINGS).map(([name, value]) => `pg_catalog.set_config('${name}', '${value}', true)`),
    "pg_catalog.pg_backend_pid()",
    ROLE_TIMEOUT_MS,
  ]}`,
);

/** Sets aside the role and the settings that another client of a pooler has left. Our rollback gives them back. */
const CLEAN_SESSION = ["RESET SESSION AUTHORIZATION", "RESET ROLE", "RESET ALL"].flatMap((sql) => statement(sql));
const SET_LOCALLY = "SELECT pg_catalog.set_config($1, $2, true)";
const BEHIND_POOLER = "WHERE pg_catalog.pg_backend_pid() OPERATOR(pg_catalog.<>) $3";

/** A read-only transaction. Each call is one round trip, and throws `StepFailed` or a `Refusal`. */
export interface Transaction {
  send(steps: readonly Step[], maxValueBytes?: number): Promise<void>;
  /** Sends the last steps, and rolls back in the same round trip. */
  finish(steps: readonly Step[], maxValueBytes?: number): Promise<void>;
}

type Settings = ReturnType<typeof allSettingsOf>;
type State = "unused" | "open" | "finished" | "broken";

interface Bounds {
  readonly deadline: Deadline;
  /** Fail soon with `LOCK_NOT_AVAILABLE`, and do not wait for another session's lock. */
  readonly yieldsToLocks?: boolean;
  /**
   * Work on the schema wants one snapshot, and is not held to the role's own time limit. A query wants to see DDL that
   * was committed while it waited for its locks.
   */
  readonly purpose: "schema" | "query";
}

/** Nothing runs on these outside a read-only transaction with a deadline. */
export class Connections {
  /** Goes back to the search path that the role, the database or the URL has set. */
  readonly enterOwnPath: readonly Step[];
  readonly #pool: Pool<Client>;
  readonly #settings: Settings;
  readonly #running = new Set<(refusal: Refusal) => void>();
  #closing: Promise<void> | undefined;

  constructor(target: Target) {
    const connector = new Connector(target);
    this.#pool = new Pool(connector);
    this.#settings = allSettingsOf(connector.startup);
    const path = this.#settings.findLast(([name]) => name === "search_path");
    this.enterOwnPath = path ? statement(SET_LOCALLY, undefined, path) : statement("SET LOCAL search_path TO DEFAULT");
  }

  /** Takes a connection at the first step. If the server is still busy when `work` ends, it is told to stop. */
  async transaction<Result>(bounds: Bounds, work: (transaction: Transaction) => Promise<Result>): Promise<Result> {
    const { signal } = bounds.deadline;
    if (this.#closing) throw unavailable("The server is closing.");
    signal.throwIfAborted();
    let stop: (refusal: Refusal) => void = () => {};
    const stopped = new Promise<never>((_, reject) => {
      stop = reject;
    });
    // Avoids an unhandled rejection if it is stopped while no step is waiting.
    stopped.catch(() => {});
    const onAbort = (): void => stop(signal.reason as Refusal);
    signal.addEventListener("abort", onAbort);
    this.#running.add(stop);

    let connecting: Promise<Client> | undefined;
    let inFlight: Promise<void> | undefined;
    let state = "unused" as State;
    let statementLimitMs = Number.POSITIVE_INFINITY;
    try {
      const send: Transaction["send"] = async (steps, maxValueBytes) => {
        connecting ??= this.#pool.take(bounds.deadline).catch((error) => Promise.reject(cannotConnect(error)));
        const client = await Promise.race([stopped, connecting]);
        const opening =
          state === "unused" ? begin(client, this.#settings, bounds, (limitMs) => (statementLimitMs = limitMs)) : [];
        const sentAt = performance.now();
        state = "open";
        inFlight = client.exchange([...opening, ...steps], maxValueBytes).finally(() => {
          inFlight = undefined;
        });
        await Promise.race([inFlight, stopped]).catch((error: unknown) => {
          if (error instanceof Refusal) throw error;
          if (!(error instanceof StepFailed) || endsSession(error)) {
            state = "broken";
            throw cannotConnect(error);
          }
          // The server has one code for its time limit and for an administrator's cancel.
          const isLate = performance.now() - sentAt >= statementLimitMs;
          throw error.cause.code === "57014" && isLate ? timedOut(statementLimitMs) : error;
        });
      };
      const finish: Transaction["finish"] = async (steps, maxValueBytes) => {
        await send([...steps, ...ROLLBACK], maxValueBytes);
        state = "finished";
      };
      return await work({ send, finish });
    } finally {
      signal.removeEventListener("abort", onAbort);
      this.#running.delete(stop);
      const tidying = connecting
        ?.then(async (client) => this.#pool.giveBack(client, await tidyUp(client, state, inFlight)))
        .catch(() => {});
      // Waiting lets the next call have this connection, unless that means waiting for a server that may be gone.
      if (state !== "unused" && !inFlight) await tidying;
    }
  }

  async close(): Promise<void> {
    for (const stop of this.#running) stop(cancelled());
    // Long enough for the running queries to be cancelled on the server.
    this.#closing ??= this.#pool.close(2 * CANCEL_ATTEMPTS * CANCEL_AGAIN_AFTER_MS);
    await this.#closing;
  }
}

/** `onLimit` is given the time limit that the server applies: the role's own, if that is the smaller. */
function begin(
  client: Client,
  settings: Settings,
  { deadline, purpose, yieldsToLocks }: Bounds,
  onLimit: (limitMs: number) => void,
): Step[] {
  const backstop = String(Math.min(deadline.remainingMs + SERVER_GRACE_MS, 2 ** 31 - 1));
  const values = [backstop, String(purpose === "query"), yieldsToLocks ? String(LOCK_PATIENCE_MS) : null];
  const onRow = (row: Row): void => {
    client.noteBackend(Number(row.at(-2)));
    onLimit(Number(row.at(-1)));
  };
  return [
    ...statement(`BEGIN ISOLATION LEVEL ${purpose === "query" ? "READ COMMITTED" : "REPEATABLE READ"} READ ONLY`),
    ...(client.hasOwnBackend ? [] : asNewSession(client, settings)),
    ...setUp(onRow, values),
  ];
}

/** A pooler applies our own settings with SET, so that cleaning the session loses them too, or it drops them unsaid. */
function asNewSession({ processID }: Client, settings: Settings): Step[] {
  const ours = settings.flatMap((setting) =>
    statement(`${SET_LOCALLY} ${BEHIND_POOLER}`, undefined, [...setting, String(processID)]),
  );
  return [...CLEAN_SESSION, ...ours];
}

/** Stops what is running and ends the transaction. Returns whether the connection can be used again. */
async function tidyUp(client: Client, state: State, inFlight: Promise<void> | undefined): Promise<boolean> {
  const settlesSoon = (work: Promise<unknown>): Promise<boolean> =>
    Promise.race([work.then(() => true), sleep(CANCEL_AGAIN_AFTER_MS, false, { ref: false })]);
  const isReusable = !inFlight && state !== "broken";
  // The server ignores a cancel between two steps. A late one could hit the next query, so the connection is dropped.
  for (let attempt = 0; inFlight && attempt < CANCEL_ATTEMPTS; attempt++) {
    client.requestCancel();
    if (await settlesSoon(inFlight.catch(() => {}))) break;
  }
  return isReusable && state === "open" ? settlesSoon(client.exchange(ROLLBACK)).catch(() => false) : isReusable;
}

/** By code as well, since the severity is in the server's language. */
function endsSession({ cause }: StepFailed): boolean {
  return cause.severity === "FATAL" || /^(08(?!P01)|57P|25P03)/.test(cause.code ?? "");
}

/** The message may name the host, the user and the database, but never holds the URL or the password. */
function cannotConnect(error: unknown): Refusal {
  return unavailable(`PostgreSQL: ${messageOf(error)}`);
}
