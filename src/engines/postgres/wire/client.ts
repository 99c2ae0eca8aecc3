import { EventEmitter } from "node:events";
import pg from "pg";
import pgpass from "pgpass";
import { clipMessages } from "./clip-messages.ts";

// pg has no public way to see a message before it is buffered whole: its `stream` option lies beneath TLS. So this file
// replaces the private `attachListeners`, and uses other private members. Any release may change them, so package.json
// names one exact version, and the build bundles it, which also fixes the versions of pg-protocol and pg-pool.
// driver-internals.test.ts checks these members against a real server: run it after an upgrade.

const GOODBYE_MS = 500;

/** The driver's protocol layer, with the members that its type declarations leave out or have wrong. */
interface Protocol extends EventEmitter {
  readonly stream: pg.Connection["stream"];
  attachListeners(source: EventEmitter): void;
  connect(portOrPath: number | string, host?: string): void;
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

/** One message of the extended protocol, which takes a single statement whatever the text holds. */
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
  | { kind: "execute"; portal?: string; rows?: number; onRow?: (row: Row) => void };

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

function passwordFromFile(connection: object): Promise<string> {
  return new Promise((resolve, reject) => {
    const missing = "the server wants a password, and neither the URL, PGPASSWORD nor .pgpass has one";
    pgpass(connection, (password) => (password === undefined ? reject(new Error(missing)) : resolve(password)));
  });
}

/** A connection that sends many steps in one round trip, and never holds a huge value. */
export class Client extends pg.Client {
  declare readonly processID: number;
  declare readonly secretKey: number;
  declare readonly connectionParameters: { database?: string };
  /** The names of the statements that the server has kept. */
  readonly #prepared = new Set<string>();
  readonly #protocol = this.connection as unknown as Protocol;
  #maxValueBytes = Number.POSITIVE_INFINITY;
  #isClipping = false;

  /** `dbname` overrides the URL's path, as it does for psql. The driver does not know it. */
  constructor(config?: pg.ClientConfig & { dbname?: string }) {
    super(config);
    if (config?.dbname) this.database = this.connectionParameters.database = config.dbname;
    if (!this.password) Object.assign(this, { password: passwordFromFile });
    // A broken connection also fails the exchange that is waiting on it, which is where it is reported.
    this.on("error", () => {});
    // The driver leaves the socket open when it gives up on signing in, and that would keep the process alive.
    this.#protocol.on("error", () => this.#protocol.stream.destroy());
    const attach = this.#protocol.attachListeners.bind(this.#protocol);
    this.#protocol.attachListeners = (socket) => {
      const clipped = new EventEmitter();
      const emit = (message: Buffer): boolean => clipped.emit("data", message);
      socket.on(
        "data",
        clipMessages(emit, () => this.#maxValueBytes),
      );
      attach(clipped);
      this.#isClipping = true;
    };
  }

  /** Values are cut after `maxValueBytes`. Throws `StepFailed`, or the socket's error. */
  exchange(wanted: readonly Step[], maxValueBytes = Number.POSITIVE_INFINITY): Promise<void> {
    if (!this.#isClipping) return Promise.reject(new Error("this version of pg does not let huge values be cut"));
    const steps = wanted.filter((step) => !(step.kind === "parse" && step.name && this.#prepared.has(step.name)));
    const protocol = this.#protocol;
    let done = 0;
    let onFields: ((fields: Field[]) => void) | undefined;
    const advance = (): void => {
      const step = steps[done++];
      if (step?.kind !== "parse") return;
      onFields = step.onFields;
      if (step.name) this.#prepared.add(step.name);
    };
    const onNotice = ({ detail = "" }: { detail?: string }): void => {
      const step = steps[done];
      if (step?.kind === "parse") step.onNotice?.(detail);
    };
    return new Promise<void>((resolve, reject) => {
      const handlers = {
        submit: () => {
          this.#maxValueBytes = maxValueBytes;
          protocol.on("parseComplete", advance).on("bindComplete", advance).on("notice", onNotice);
          protocol.stream.cork();
          for (const step of steps) this.#send(step);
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
        handleReadyForQuery: () => resolve(),
        handleError: (error: Error) =>
          reject(error instanceof pg.DatabaseError ? new StepFailed(error, steps[done]) : error),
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
    const side = new pg.Connection() as unknown as Protocol;
    side.on("error", () => {}).once("connect", () => side.cancel(this.processID, this.secretKey));
    if (this.host.startsWith("/")) side.connect(`${this.host}/.s.PGSQL.${this.port}`);
    else side.connect(this.port, this.host);
    const giveUp = setTimeout(() => side.stream.destroy(), 2000);
    side.once("end", () => clearTimeout(giveUp));
  }

  #send(step: Step): void {
    if (step.kind === "parse") {
      this.#protocol.parse(step);
      if (step.onFields) this.#protocol.describe({ type: "S", name: step.name });
    } else if (step.kind === "bind") this.#protocol.bind(step);
    else this.#protocol.execute(step);
  }
}
