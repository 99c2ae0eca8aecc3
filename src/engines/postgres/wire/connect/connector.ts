import { TLSSocket } from "node:tls";
import pg from "pg";
import { messageOf } from "../../../../errors.ts";
import type { Target } from "../../../engine.ts";
import { type CommandBounds, passwordFromCommand } from "../../../server/password-command.ts";
import { Client, type Link, type Row, statement } from "../client.ts";
import { type ConnectionParameters, readParameters } from "./parameters.ts";
import { passwordFromFile } from "./password-file.ts";
import { type Server, serversOf } from "./servers.ts";
import { allowedMethods, signInCheck } from "./sign-in.ts";
import { openSocket, TlsFailed, Unreachable } from "./socket.ts";
import { type Startup, startupOf } from "./startup.ts";

const DEFAULT_TIMEOUT_SECONDS = 10;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** The server does not admit this user in this way. A wrong password has another code. */
const NOT_ADMITTED = "28000";
const STARTING_OR_STOPPING = "57P03";

const SESSION_KINDS = `SELECT
  CASE WHEN pg_catalog.pg_is_in_recovery() THEN 'standby' ELSE 'primary' END,
  CASE WHEN pg_catalog.current_setting('transaction_read_only')::bool THEN 'read-only' ELSE 'read-write' END`;

class WrongKindOfServer extends Error {}

/** Opens connections to one database, trying its servers and the ways to reach each in libpq's order. */
export class Connector {
  readonly startup: Startup;
  readonly #parameters: ConnectionParameters;
  readonly #passwordCommand: string | undefined;
  readonly #timeoutMs: number;

  /** Throws a `ConfigError` for a parameter that cannot be honoured. */
  constructor({ address, passwordCommand }: Target) {
    this.#parameters = readParameters(address, process.env);
    this.startup = startupOf(this.#parameters, process.env);
    this.#passwordCommand = passwordCommand;
    const seconds = Number(this.#parameters.connect_timeout ?? DEFAULT_TIMEOUT_SECONDS);
    this.#timeoutMs = seconds > 0 ? Math.min(seconds * 1000, LONGEST_TIMER_MS) : LONGEST_TIMER_MS;
    // These two also check their parameters.
    serversOf(this.#parameters);
    allowedMethods(this.#parameters);
  }

  /** `hangUp` destroys the connection, now or later. */
  async connect(hangUp = new AbortController().signal, command?: CommandBounds): Promise<Client> {
    const limitMs = Math.min(this.#timeoutMs, command?.limitMs ?? this.#timeoutMs);
    const password = this.#passwordCommand
      ? await passwordFromCommand(this.#passwordCommand, { ...command, limitMs })
      : this.#parameters.password;
    const { target_session_attrs: wanted = "any" } = this.#parameters;
    const servers = serversOf(this.#parameters);
    const failures: unknown[] = [];
    for (const kind of wanted === "prefer-standby" ? ["standby", "any"] : [wanted]) {
      for (const server of servers) {
        for (const triesTls of this.#waysTo(server)) {
          try {
            return await this.#attempt({ server, triesTls, kind, password }, hangUp);
          } catch (error) {
            failures.push(error);
            if (!mayTryOtherWay(error, triesTls)) break;
          }
        }
        if (hangUp.aborted || !mayTryNextServer(failures.at(-1), server)) throw together(failures);
      }
    }
    throw together(failures);
  }

  /** For each attempt, whether it asks for TLS. */
  #waysTo({ endpoint }: Server): boolean[] {
    const { sslmode } = this.#parameters;
    if ("path" in endpoint || sslmode === "disable") return [false];
    if (sslmode === "allow") return [false, true];
    return sslmode === "prefer" ? [true, false] : [true];
  }

  async #attempt({ server, triesTls, kind, password }: Attempt, hangUp: AbortSignal): Promise<Client> {
    const giveUp = new AbortController();
    const timer = setTimeout(() => giveUp.abort(), this.#timeoutMs);
    try {
      const socket = await openSocket(server, this.#parameters, triesTls, AbortSignal.any([hangUp, giveUp.signal]));
      const client = new Client(this.#linkOver(socket, server, password));
      await client.connect();
      if (kind === "any" || (await kindsOf(client)).includes(kind)) return client;
      await client.end();
      throw new WrongKindOfServer(`${server.host}:${server.port} is not ${kind}, which target_session_attrs asks for`);
    } catch (error) {
      const isLate = giveUp.signal.aborted;
      giveUp.abort();
      throw isLate ? new Unreachable(`${server.host}:${server.port} did not answer within connect_timeout`) : error;
    } finally {
      clearTimeout(timer);
    }
  }

  #linkOver(socket: Link["socket"], server: Server, password: string | undefined): Link {
    const parameters = this.#parameters;
    const isEncrypted = socket instanceof TLSSocket;
    // A name may have several addresses, and only this one knows the session.
    const endpoint = socket.remoteAddress ? { host: socket.remoteAddress, port: server.port } : server.endpoint;
    return {
      ...this.startup,
      socket,
      reopen: (signal) => openSocket({ ...server, endpoint }, parameters, isEncrypted, signal),
      password: () => password ?? passwordFromFile(server, this.startup.identity, parameters.passfile),
      bindsChannel: isEncrypted && parameters.channel_binding !== "disable",
      checkMessage: signInCheck(parameters, isEncrypted),
      exchangeTimeoutMs: Number(parameters.query_timeout) || undefined,
    };
  }
}

interface Attempt {
  readonly server: Server;
  readonly triesTls: boolean;
  /** A value of `target_session_attrs`. */
  readonly kind: string;
  readonly password: string | undefined;
}

async function kindsOf(client: Client): Promise<Row> {
  let kinds: Row = [];
  await client.exchange(statement(SESSION_KINDS, (row) => (kinds = row)));
  return kinds;
}

/** A password that was wrong over TLS is not sent again without it. */
function mayTryOtherWay(error: unknown, triedTls: boolean): boolean {
  if (!(error instanceof pg.DatabaseError)) return error instanceof TlsFailed;
  return !triedTls || error.code === NOT_ADMITTED;
}

function mayTryNextServer(error: unknown, { isGuess }: Server): boolean {
  if (error instanceof Unreachable || error instanceof WrongKindOfServer) return true;
  const { code } = error as pg.DatabaseError;
  return code === STARTING_OR_STOPPING || (code === NOT_ADMITTED && isGuess === true);
}

function together(failures: readonly unknown[]): unknown {
  return failures.length === 1 ? failures[0] : new Error([...new Set(failures.map(messageOf))].join("; "));
}
