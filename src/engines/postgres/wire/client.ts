import { createHash } from "node:crypto";
import { EventEmitter } from "node:events";
import type { Socket } from "node:net";
import pg from "pg";
import { clipMessages } from "./clip-messages.ts";
import { DATA_ROW, valuesIn } from "./data-row.ts";

// pg has no public way to see a message before it is buffered whole, or before it answers a request for the password. So
// this file replaces the private `attachListeners`, and uses other private members. Any release may change them, so
// package.json names one exact version, and the build bundles it, which also fixes the version of pg-protocol.
// driver-internals.test.ts checks these members against a real server: run it after an upgrade.

const GOODBYE_MS = 500;
const CANCEL_PATIENCE_MS = 2000;

/** The driver's protocol layer, with the members that its type declarations leave out or have wrong. */
interface Protocol extends EventEmitter {
  readonly stream: pg.Connection["stream"];
  attachListeners(source: EventEmitter): void;
  cancel(processId: number, secret: number): void;
  parse(message: { text: string; name?: string; types?: readonly number[] }): void;
  bind(message: { portal?: string; statement?: string; values?: readonly Value[] }): void;
  describe(message: { type: "S" | "P"; name?: string }): void;
  execute(message: { portal?: string; rows?: number }): void;
  sync(): void;
}

export type Value = string | Buffer | null;
export type Row = (string | null)[];
export type Field = Pick<pg.FieldDef, "name" | "dataTypeID">;

/**
 * One message of the extended protocol, which takes a single statement whatever the text holds. A statement's name only
 * saves parsing it again, and is dropped behind a pooler: put its `parse` just before its `bind` each time.
 */
export type Step =
  | {
      kind: "parse";
      text: string;
      name?: string;
      types?: readonly number[];
      onFields?: (fields: Field[]) => void;
      onNotice?: (detail: string) => void;
    }
  | { kind: "bind"; portal?: string; statement?: string; values?: readonly Value[] }
  | {
      kind: "execute";
      portal?: string;
      rows?: number;
      onRow?: (row: Row) => void;
      /** For many rows: they go to `onRow` without passing through the driver. */
      isBulk?: boolean;
    };

/** The server refused a step, and skipped those after it. */
export class StepFailed extends Error {
  override readonly cause: pg.DatabaseError;
  readonly step: Step | undefined;

  constructor(cause: pg.DatabaseError, step: Step | undefined) {
    super(cause.message);
    this.cause = cause;
    this.step = step;
  }
}

export function statement(text: string, onRow?: (row: Row) => void, values?: readonly Value[]): Step[] {
  return [
    { kind: "parse", text },
    { kind: "bind", values },
    { kind: "execute", onRow },
  ];
}

/** The same for a statement of ours that every call sends. A connection parses and plans it once. */
export function keptStatement(text: string): (onRow?: (row: Row) => void, values?: readonly Value[]) => Step[] {
  const name = createHash("sha256").update(text).digest("hex").slice(0, 16);
  return (onRow, values) => [
    { kind: "parse", name, text },
    { kind: "bind", statement: name, values },
    { kind: "execute", onRow },
  ];
}

/** What a client needs to sign in. */
export interface Link {
  /** Connected, and encrypted if it is to be. */
  readonly socket: Socket;
  /** Opens another socket to the same server, protected in the same way. */
  reopen(signal: AbortSignal): Promise<Socket>;
  readonly identity: { readonly user: string; readonly database: string; readonly options?: string };
  /** The server's settings that are given by name when signing in. */
  readonly settings: Readonly<Record<string, string>>;
  password(): string;
  readonly bindsChannel: boolean;
  /** Sees each of the server's messages before the driver does, and throws to end the connection. */
  checkMessage(message: Buffer): void;
  readonly exchangeTimeoutMs: number | undefined;
}

/** A connection that sends many steps in one round trip, and never holds a huge value. */
export class Client extends pg.Client {
  declare readonly processID: number;
  declare readonly secretKey: number;
  declare readonly ref: () => void;
  declare readonly unref: () => void;
  readonly #link: Link;
  /** The names of the statements that the server has kept. */
  readonly #prepared = new Set<string>();
  readonly #protocol = this.connection as unknown as Protocol;
  #maxValueBytes = Number.POSITIVE_INFINITY;
  #runningStep: () => Step | undefined = () => undefined;
  #isClipping = false;
  #isBroken = false;
  #hasOwnBackend: boolean | undefined;

  constructor(link: Link) {
    const { socket } = link;
    // The driver fills what is left out here from the environment. It is told of no TLS, since the socket has its own.
    super({
      ...link.identity,
      stream: () => socket,
      ssl: false,
      sslnegotiation: "postgres",
      password: link.password,
      enableChannelBinding: link.bindsChannel,
      query_timeout: link.exchangeTimeoutMs,
    });
    this.#link = link;
    Object.assign(socket, { connect: () => queueMicrotask(() => this.#protocol.emit("connect")) });
    // A broken connection also fails the exchange that is waiting on it, which is where it is reported.
    this.on("error", () => {
      this.#isBroken = true;
    });
    // The driver leaves the socket open when it gives up on signing in, and that would keep the process alive.
    this.#protocol.on("error", () => socket.destroy());
    const attach = this.#protocol.attachListeners.bind(this.#protocol);
    this.#protocol.attachListeners = () => attach(this.#checkedMessages());
  }

  get isBroken(): boolean {
    return this.#isBroken;
  }

  /** No other client uses this session, so what it holds is ours, and is still there for the next transaction. */
  get hasOwnBackend(): boolean {
    return this.#hasOwnBackend === true;
  }

  /** Takes `pg_backend_pid()`. A pooler makes up the id that it gives at sign-in, so there the two differ. */
  noteBackend(processId: number): void {
    this.#hasOwnBackend = this.#hasOwnBackend !== false && processId === this.processID;
  }

  /** The driver calls this for its first message. */
  getStartupConf(): Record<string, string> {
    return { ...this.#link.identity, ...this.#link.settings };
  }

  /** Values are cut after `maxValueBytes`. Throws `StepFailed`, or the socket's error. */
  exchange(wanted: readonly Step[], maxValueBytes = Number.POSITIVE_INFINITY): Promise<void> {
    if (!this.#isClipping) return Promise.reject(new Error("this version of pg does not let huge values be cut"));
    const usesNames = this.hasOwnBackend;
    const isKept = (step: Step): boolean => step.kind === "parse" && this.#prepared.has(step.name ?? "");
    const steps = usesNames ? wanted.filter((step) => !isKept(step)) : wanted;
    const protocol = this.#protocol;
    let done = 0;
    let onFields: ((fields: Field[]) => void) | undefined;
    const advance = (): void => {
      const step = steps[done++];
      if (step?.kind !== "parse") return;
      onFields = step.onFields;
      if (usesNames && step.name) this.#prepared.add(step.name);
    };
    const onNotice = ({ detail = "" }: { detail?: string }): void => {
      const step = steps[done];
      if (step?.kind === "parse") step.onNotice?.(detail);
    };
    return new Promise<void>((resolve, reject) => {
      const handlers = {
        // The driver replaces this with what stops its timer for `query_timeout`.
        callback: () => {},
        submit: () => {
          this.#maxValueBytes = maxValueBytes;
          this.#runningStep = () => steps[done];
          protocol.on("parseComplete", advance).on("bindComplete", advance).on("notice", onNotice);
          protocol.stream.cork();
          for (const step of steps) this.#send(usesNames ? step : unnamed(step));
          protocol.sync();
          protocol.stream.uncork();
        },
        handleRowDescription: ({ fields }: { fields: Field[] }) => onFields?.(fields),
        handleDataRow: ({ fields }: { fields: Row }) => {
          const step = steps[done];
          if (step?.kind === "execute") step.onRow?.(fields);
        },
        handleCommandComplete: advance,
        handlePortalSuspended: advance,
        handleReadyForQuery: () => {
          handlers.callback();
          resolve();
        },
        handleError: (error: Error) => {
          handlers.callback();
          reject(error instanceof pg.DatabaseError ? new StepFailed(error, steps[done]) : error);
        },
      };
      this.query(handlers);
    }).finally(() => protocol.off("parseComplete", advance).off("bindComplete", advance).off("notice", onNotice));
  }

  /** A server behind a stalled network never answers the goodbye, and the socket would keep the process alive. */
  override end(callback?: (error: Error) => void): Promise<void> {
    setTimeout(() => this.#protocol.stream.destroy(), GOODBYE_MS).unref();
    return super.end(callback as (error: Error) => void) as unknown as Promise<void>;
  }

  /** Asks the server, over a second connection, to stop what this one is running. */
  requestCancel(): void {
    const send = (stream: Socket): void => {
      const side = new pg.Connection({ stream: () => stream }) as unknown as Protocol;
      side.cancel(this.processID, this.secretKey);
      // The server hangs up when it has acted. A pooler may drop the request if we do so first.
      stream.resume();
    };
    this.#link.reopen(AbortSignal.timeout(CANCEL_PATIENCE_MS)).then(send, () => {});
  }

  /** The socket's bytes as whole messages, each cut to size and checked. */
  #checkedMessages(): EventEmitter {
    const { socket, checkMessage } = this.#link;
    const messages = new EventEmitter();
    const pass = (message: Buffer): void => {
      if (socket.destroyed) return;
      checkMessage(message);
      const step = message[0] === DATA_ROW ? this.#runningStep() : undefined;
      if (step?.kind === "execute" && step.isBulk) step.onRow?.(valuesIn(message));
      else messages.emit("data", message);
    };
    const take = clipMessages(pass, () => this.#maxValueBytes);
    socket.on("data", (chunk) => {
      try {
        take(chunk);
      } catch (error) {
        this.#protocol.emit("error", error);
      }
    });
    this.#isClipping = true;
    return messages;
  }

  #send(step: Step): void {
    if (step.kind === "parse") {
      this.#protocol.parse(step);
      if (step.onFields) this.#protocol.describe({ type: "S", name: step.name });
    } else if (step.kind === "bind") this.#protocol.bind(step);
    else this.#protocol.execute(step);
  }
}

function unnamed(step: Step): Step {
  if (step.kind === "parse") return { ...step, name: undefined };
  return step.kind === "bind" ? { ...step, statement: undefined } : step;
}
