import type { Client } from "./client.ts";

const MOST_STILL_RUNNING = 4;
/** A killed thread ends within this time, unless it is stuck. */
const ENDING_MS = 1000;

/**
 * A kill does not stop a thread that is inside one long function call. Each costs the caller a connection, so by
 * opening no new ones we keep such threads from piling up on the server.
 */
export class KilledThreads {
  readonly #killedAt = new Map<string, number>();

  add(connectionId: string): void {
    this.#killedAt.set(connectionId, performance.now());
  }

  /** For a new connection. Throws while too many are still running. */
  async checkRoom(client: Client): Promise<void> {
    const overdue = [...this.#killedAt].flatMap(([id, at]) => (performance.now() - at > ENDING_MS ? id : []));
    if (overdue.length < MOST_STILL_RUNNING) return;
    const threads = await client.rows("SHOW PROCESSLIST");
    const isRunning = (id: string): boolean =>
      threads.some(([each, , , , command]) => each === id && command === "Killed");
    for (const id of overdue) if (!isRunning(id)) this.#killedAt.delete(id);
    const running = overdue.filter(isRunning);
    if (running.length >= MOST_STILL_RUNNING)
      throw new Error(
        `threads ${running.join(", ")} were killed but still run. No connection is opened until one ends.`,
      );
  }
}
