import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../../errors.ts";
import type { Deadline } from "../../../guard/deadline.ts";
import { Credential } from "./credential.ts";
import type { ConnectionParameters } from "./parameters.ts";
import { httpFailure, networkFailure } from "./refusals.ts";
import { type Reply, type Request, Transport } from "./transport.ts";

const BUSY = [502, 503, 504];
const TOO_MANY_REQUESTS = 429;
const MOST_TRIES_WHEN_BUSY = 10;
const MOST_TRIES_WHEN_CUT = 3;

interface Patience {
  /** No pause is begun that would outlast it. */
  readonly deadline: Pick<Deadline, "remainingMs">;
  /** Once it aborts, nothing more is sent. */
  readonly stop: AbortSignal;
  /** Drops a request that is under way. */
  readonly hangUp: AbortSignal;
}

/**
 * Sends a request until it is answered. Any may be repeated: a page keeps its address until the next one is asked for,
 * and a posted query does not start until its first `nextUri` is.
 */
export class Coordinator {
  readonly origin: string;
  readonly #user: string;
  readonly #transport: Transport;
  readonly #credential: Credential | undefined;
  readonly #closed = new AbortController();

  constructor(parameters: ConnectionParameters) {
    const { origin, user, signIn } = parameters;
    this.origin = origin;
    this.#user = user;
    this.#transport = new Transport(parameters);
    this.#credential = signIn && new Credential(user, signIn, this.#closed.signal);
  }

  /** Gives the reply's body. Fails with a `Refusal`, unless a signal has aborted. */
  async send(request: Request, { deadline, stop, hangUp }: Patience): Promise<string> {
    let [busy, cut, refused] = [0, 0, 0];
    for (let tries = 0; ; tries++) {
      this.#closed.signal.throwIfAborted();
      const authorization = this.#credential?.header();
      const headers = {
        ...request.headers,
        "X-Trino-User": this.#user,
        ...(authorization && { Authorization: await authorization }),
      };
      stop.throwIfAborted();
      let reply: Reply;
      try {
        reply = await this.#transport.exchange({ ...request, headers }, hangUp);
      } catch (error) {
        if (error instanceof Refusal) throw error;
        const fault = error as NodeJS.ErrnoException;
        if ((fault.code === "ECONNRESET" || fault.code === "EPIPE") && ++cut < MOST_TRIES_WHEN_CUT) continue;
        throw networkFailure(this.origin, fault);
      }

      const { status } = reply;
      if (status === (request.method === "DELETE" ? 204 : 200)) return reply.body;
      if (status === 401 && this.#credential?.forget(authorization) && ++refused === 1) continue;
      const mayPass = status === TOO_MANY_REQUESTS || (BUSY.includes(status) && ++busy < MOST_TRIES_WHEN_BUSY);
      const pauseMs = Math.max(backOffMs(tries), retryAfterMs(reply.headers["retry-after"]));
      if (!mayPass || pauseMs >= deadline.remainingMs) throw httpFailure(this.origin, status);
      await sleep(pauseMs, undefined, { signal: stop });
    }
  }

  close(): void {
    this.#closed.abort();
    this.#transport.close();
  }
}

/** The protocol's 50 to 100 ms at first, and then up to a second. */
function backOffMs(tries: number): number {
  return Math.min(1000, 50 * (1 + Math.random()) * 2 ** tries);
}

/** The header holds seconds or a date. */
function retryAfterMs(header = ""): number {
  return (/^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now()) || 0;
}
