import type { Deadline } from "../../guard/deadline.ts";
import type { CommandBounds } from "./password-command.ts";

export const IDLE_MS = 300_000;
/** Less than all of a call's time, so that a command that hangs is reported as that, and not as a slow query. */
const COMMAND_SHARE_OF_DEADLINE = 0.9;

interface Pooled {
  readonly isBroken: boolean;
  ref(): void;
  unref(): void;
  end(): unknown;
  once(event: "end", listener: () => void): unknown;
}

interface Connector<Client> {
  /** `hangUp` destroys the connection, now or later. */
  connect(hangUp: AbortSignal, command: CommandBounds): Promise<Client>;
}

/** Keeps connections for the next call. It has no limit, since the gateway decides how many queries run at once. */
export class Pool<Client extends Pooled> {
  readonly #connector: Connector<Client>;
  readonly #idle: { readonly client: Client; readonly expiry: NodeJS.Timeout }[] = [];
  /** Each settles when a connection has ended, or has failed to open. */
  readonly #lifetimes = new Set<Promise<unknown>>();
  readonly #closing = new AbortController();
  /** Destroys every socket, also one that a stalled network keeps from connecting. */
  readonly #hangUp = new AbortController();

  constructor(connector: Connector<Client>) {
    this.#connector = connector;
  }

  /** The deadline ends the password command. Connecting goes on past it, so that a slow server is there for the next call. */
  async take(deadline: Deadline): Promise<Client> {
    for (let idle = this.#idle.pop(); idle; idle = this.#idle.pop()) {
      clearTimeout(idle.expiry);
      idle.client.ref();
      if (!idle.client.isBroken) return idle.client;
      idle.client.end();
    }
    const connecting = this.#connector.connect(this.#hangUp.signal, {
      signal: AbortSignal.any([deadline.signal, this.#closing.signal]),
      limitMs: Math.ceil(deadline.remainingMs * COMMAND_SHARE_OF_DEADLINE),
    });
    const lifetime: Promise<unknown> = connecting
      .then((client) => new Promise<void>((resolve) => client.once("end", resolve)))
      .catch(() => {})
      .finally(() => this.#lifetimes.delete(lifetime));
    this.#lifetimes.add(lifetime);
    return connecting;
  }

  giveBack(client: Client, isReusable: boolean): void {
    if (!isReusable || this.#closing.signal.aborted) {
      client.end();
      return;
    }
    client.unref();
    // The oldest is at the front, and all wait equally long.
    const expiry = setTimeout(() => this.#idle.shift()?.client.end(), IDLE_MS).unref();
    this.#idle.push({ client, expiry });
  }

  /** Connections that are in use have `patienceMs` to be given back. */
  async close(patienceMs: number): Promise<void> {
    this.#closing.abort();
    for (const { client, expiry } of this.#idle.splice(0)) {
      clearTimeout(expiry);
      client.end();
    }
    const giveUp = setTimeout(() => this.#hangUp.abort(), patienceMs);
    await Promise.all(this.#lifetimes);
    clearTimeout(giveUp);
  }
}
