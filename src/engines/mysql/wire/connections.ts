import { messageOf, Refusal } from "../../../errors.ts";
import { Locked } from "../../../guard/query.ts";
import { cancelled, timedOut, unavailable } from "../../../guard/refusals.ts";
import type { Target } from "../../engine.ts";
import { Pool } from "../../server/pool.ts";
import { ConnectionLost, RowTooLarge } from "./client.ts";
import { Connector } from "./connector.ts";
import { LARGEST_ROW_MB } from "./link.ts";
import type { Session } from "./session.ts";
import { type Bounds, StatementFailed, type Transaction } from "./transaction.ts";

/** Long enough for the running queries to be killed. */
const CLOSING_MS = 2000;

/** MySQL's and MariaDB's. */
const TIMED_OUT = [3024, 1969];
/** A wait that was too long, and a deadlock with a migration. */
const LOCKED = [1205, 1213];
const INTERRUPTED = 1317;

/** Waits for `work` only until the call is stopped. */
type Race = <Result>(work: Promise<Result>) => Promise<Result>;

/** Nothing runs on these outside a read-only transaction with a deadline. */
export class Connections {
  readonly database: string;
  readonly #pool: Pool<Session>;
  readonly #running = new Set<AbortController>();
  readonly #kills = new Set<Promise<unknown>>();
  /** Stops the kills that are still under way when closing has taken too long. */
  readonly #hangUp = new AbortController();
  #closing: Promise<unknown> | undefined;

  constructor(target: Target) {
    const connector = new Connector(target);
    this.database = connector.database;
    this.#pool = new Pool(connector);
  }

  /** If the server is still busy when `work` ends, it is told to stop. */
  async transaction<Result>(bounds: Bounds, work: (transaction: Transaction) => Promise<Result>): Promise<Result> {
    const { deadline } = bounds;
    if (this.#closing) throw unavailable("The server is closing.");
    deadline.signal.throwIfAborted();
    const stop = new AbortController();
    const stopped = new Promise<never>((_, reject) =>
      stop.signal.addEventListener("abort", () => reject(stop.signal.reason)),
    );
    stopped.catch(() => {});
    const race: Race = (step) => Promise.race([stopped, step]);
    const onAbort = (): void => stop.abort(deadline.signal.reason);
    deadline.signal.addEventListener("abort", onAbort);
    this.#running.add(stop);

    let session: Session | undefined;
    const take = async (): Promise<Session> => {
      session = undefined;
      const taking = this.#pool.take(deadline);
      try {
        session = await race(taking);
        return session;
      } catch (error) {
        // A slow server is there for the next call.
        taking.then((late) => this.#pool.giveBack(late, true)).catch(() => {});
        throw error instanceof Refusal ? error : cannotConnect(error);
      }
    };
    try {
      let current = await take();
      let isFirst = true;
      const send = async <Answer>(step: (session: Session) => Promise<Answer>): Promise<Answer> => {
        stop.signal.throwIfAborted();
        const opens = isFirst;
        isFirst = false;
        for (;;) {
          try {
            if (opens) await race(current.keepTo(bounds));
            return await race(step(current));
          } catch (error) {
            // It died while it was idle. Nothing has been read, so another can take its place.
            if (!(opens && current.wasIdle && error instanceof ConnectionLost)) throw refusalFor(error, current);
            current = await take();
          }
        }
      };
      return await work({
        get server() {
          return current.server;
        },
        async rows(sql) {
          const rows = await send(({ client }) => client.rows(sql));
          // The row limit stays on, which saves two round trips, and seldom cuts. A SET would clear the warnings.
          if (rows.length !== bounds.mostRows || /^SHOW WARNINGS/i.test(sql)) return rows;
          await send((session) => session.liftRowLimit());
          const all = await send(({ client }) => client.rows(sql));
          await send((session) => session.keepTo(bounds));
          return all;
        },
        prepare: (sql) => send(({ client }) => client.prepare(sql)),
        async stream(sql, onRow) {
          // Rows that were handed over cannot be taken back, so this is never the statement that is tried again.
          if (isFirst) await send(({ client }) => client.rows("DO 0"));
          const streamed = await send(({ client }) =>
            client.stream(sql, (row, fields) => !stop.signal.aborted && onRow(row, fields)),
          );
          if (!streamed.isWhole) stop.abort(new Error("A statement was sent after one that was stopped."));
          return streamed;
        },
        usePseudonymKey: (key) => send((session) => session.usePseudonymKey(key)),
        depart: (departures) => send((session) => session.depart(departures)),
      });
    } finally {
      deadline.signal.removeEventListener("abort", onAbort);
      stop.abort(cancelled());
      if (session) await this.#release(session);
      this.#running.delete(stop);
    }
  }

  async close(): Promise<void> {
    for (const stop of this.#running) stop.abort(cancelled());
    this.#closing ??= this.#pool.close(CLOSING_MS).then(() => Promise.all(this.#kills));
    const giveUp = setTimeout(() => this.#hangUp.abort(), CLOSING_MS);
    await this.#closing;
    clearTimeout(giveUp);
  }

  async #release(session: Session): Promise<void> {
    if (await session.rollBack()) return this.#pool.giveBack(session, true);
    const kill: Promise<unknown> = session.kill(this.#hangUp.signal).finally(() => this.#kills.delete(kill));
    this.#kills.add(kill);
  }
}

function refusalFor(error: unknown, { limitMs }: Session): unknown {
  if (error instanceof ConnectionLost) return cannotConnect(error);
  if (error instanceof RowTooLarge) {
    return new Refusal("RESOURCE_LIMIT", `A row of the result is larger than ${LARGEST_ROW_MB} MB.`, {
      hint: "Select fewer columns, or shorten long values with LEFT().",
    });
  }
  if (!(error instanceof StatementFailed)) return error;
  if (TIMED_OUT.includes(error.errno)) return timedOut(limitMs);
  if (LOCKED.includes(error.errno)) return new Locked();
  return error.errno === INTERRUPTED ? cancelled() : error;
}

/** The message may name the host, the user and the database, but never holds the URL or the password. */
function cannotConnect(error: unknown): Refusal {
  return unavailable(`The database server: ${messageOf(error)}`);
}
