import { ConfigError } from "../../../errors.ts";
import type { Target } from "../../engine.ts";
import { type CommandBounds, passwordFromCommand } from "../../server/password-command.ts";
import { Client } from "./client.ts";
import { KilledThreads } from "./killed-threads.ts";
import { type Link, openLink } from "./link.ts";
import { type ConnectionParameters, readParameters } from "./parameters.ts";
import { Session } from "./session.ts";
import { SERVER_RUN, type SetUp, setUp } from "./set-up.ts";

/** Opens connections to one server. No error holds the password. */
export class Connector {
  readonly database: string;
  readonly #parameters: ConnectionParameters;
  readonly #passwordCommand: string | undefined;
  readonly #killed = new KilledThreads();

  /** Throws a `ConfigError` for a parameter that cannot be honoured. */
  constructor({ address, schema, passwordCommand }: Target) {
    this.#parameters = readParameters(address, process.env);
    this.#passwordCommand = passwordCommand;
    this.database = schema ?? this.#parameters.database;
    if (!this.database) {
      throw new ConfigError("The database URL names no database. End it in one, as in mysql://user@host/shop.");
    }
  }

  /** `hangUp` destroys the connection, now or later. */
  connect(hangUp: AbortSignal, command: CommandBounds): Promise<Session> {
    return this.#open(hangUp, command, undefined, async (client, { socket, connection }) => {
      const found = await setUp(client, this.database);
      await this.#killed.checkRoom(client);
      // A name may have several addresses, and only this one knows the session.
      const address = socket.remoteAddress;
      // A proxy that numbers connections itself might take the server's number for one of its own.
      const isKillable = String(connection.threadId) === found.connectionId;
      return new Session(client, found, async (signal) =>
        isKillable ? this.#kill(found, address, signal) : undefined,
      );
    });
  }

  #kill({ serverRun, connectionId }: SetUp, address: string | undefined, signal: AbortSignal): Promise<void> {
    return this.#open(signal, { limitMs: this.#parameters.timeoutMs, signal }, address, async (killer) => {
      // Behind a load balancer, or after a restart, the number may be someone else's.
      const [[run] = []] = await killer.rows(`SELECT ${SERVER_RUN} LIMIT 1`);
      // It fails if the session has ended by itself.
      if (run === serverRun) await killer.rows(`KILL CONNECTION ${connectionId}`).catch(() => {});
      this.#killed.add(connectionId);
      killer.end();
    });
  }

  /** `begin` counts towards the time limit for connecting. */
  async #open<Result>(
    hangUp: AbortSignal,
    command: CommandBounds,
    address: string | undefined,
    begin: (client: Client, link: Link) => Promise<Result>,
  ): Promise<Result> {
    const { timeoutMs, socket, host, port } = this.#parameters;
    const password = this.#passwordCommand
      ? await passwordFromCommand(this.#passwordCommand, { ...command, limitMs: Math.min(timeoutMs, command.limitMs) })
      : this.#parameters.password;
    const giveUp = new AbortController();
    const timer = setTimeout(() => giveUp.abort(), timeoutMs);
    try {
      const link = await openLink({ ...this.#parameters, password }, AbortSignal.any([hangUp, giveUp.signal]), address);
      return await begin(new Client(link), link);
    } catch (error) {
      const isLate = giveUp.signal.aborted;
      giveUp.abort();
      throw isLate ? new Error(`${socket ?? `${host}:${port}`} did not answer within connect-timeout`) : error;
    } finally {
      clearTimeout(timer);
    }
  }
}
