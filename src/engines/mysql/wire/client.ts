import { EventEmitter } from "node:events";
import type { FieldPacket, QueryError } from "mysql2";
import type { Link } from "./link.ts";
import { type Field, StatementFailed, type Streamed } from "./transaction.ts";

const BINARY_CHARSET = 63;
const BINARY_FLAG = 128;
const BIT_TYPE = 16;
const JSON_TYPE = 245;
/** Shutdown, an aborted or killed session, and a session that was idle for too long. The server hangs up after each. */
const ENDS_SESSION = new Set([1053, 1152, 1153, 1158, 1159, 1160, 1161, 1184, 1927, 3169, 4031]);
const GOODBYE_MS = 1000;

type Row = (Buffer | null)[];

/** The connection is gone. */
export class ConnectionLost extends Error {}

/** The server began a row past `LARGEST_ROW_MB`, and the connection was closed on it. */
export class RowTooLarge extends Error {}

/** The driver's connection with promises. A statement fails with one of the two errors above, or `StatementFailed`. */
export class Client extends EventEmitter {
  readonly #link: Link;
  /** Each statement that the server has not finished, with the way to fail it. */
  readonly #pending = new Map<Promise<unknown>, (error: Error) => void>();
  #failure: Error | undefined;

  constructor(link: Link) {
    super();
    this.#link = link;
    link.connection.on("error", (error) => this.#break(error));
    link.socket.once("close", () => {
      this.#break(new Error("the server closed the connection"));
      this.emit("end");
    });
  }

  get isBroken(): boolean {
    return this.#failure !== undefined;
  }

  get isBusy(): boolean {
    return this.#pending.size > 0;
  }

  /** Resolves when no statement is left to wait for. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#pending.keys());
  }

  async rows(sql: string): Promise<(string | null)[][]> {
    const rows: (string | null)[][] = [];
    await this.stream(sql, (row) => {
      rows.push(row.map((value) => value?.toString() ?? null));
      return true;
    });
    return rows;
  }

  prepare(sql: string): Promise<Field[]> {
    return this.#send((resolve, fail) => {
      this.#link.connection.prepare(sql, (error, statement) => {
        if (error) return fail(error);
        statement.close();
        resolve((statement as unknown as { columns: FieldPacket[] }).columns.map(fieldOf));
      });
    });
  }

  /** Settles as soon as `onRow` returns false or throws. The client is then busy until the other rows have gone by. */
  stream(sql: string, onRow: (row: Row, fields: readonly Field[]) => boolean): Promise<Streamed> {
    return new Promise((resolve, reject) => {
      let fields: Field[] = [];
      let wantsRows = true;
      const onResult = (row: unknown): void => {
        if (!wantsRows || !Array.isArray(row)) return;
        try {
          wantsRows = onRow(row, fields);
          if (!wantsRows) resolve({ isWhole: false });
        } catch (error) {
          wantsRows = false;
          reject(error);
        }
      };
      this.#send<void>((done, fail) => {
        this.#link.connection
          .query(sql)
          .on("fields", (packets: unknown) => {
            fields = ((packets ?? []) as FieldPacket[]).map(fieldOf);
          })
          .on("result", onResult)
          .on("error", fail)
          .on("end", done);
      }).then(() => resolve({ isWhole: true }), reject);
    });
  }

  ref(): void {
    this.#link.socket.ref();
  }

  unref(): void {
    this.#link.socket.unref();
  }

  /** Says goodbye, so that the server logs no aborted connection. */
  end(): void {
    this.ref();
    if (this.isBroken) return;
    this.#link.connection.end(() => {});
    setTimeout(() => this.destroy(), GOODBYE_MS).unref();
  }

  destroy(): void {
    this.#break(new Error("the connection was closed"));
  }

  #send<Result>(
    start: (resolve: (result: Result) => void, fail: (error: QueryError) => void) => void,
  ): Promise<Result> {
    if (this.#failure) return Promise.reject(this.#failure);
    let abandon: (error: Error) => void = () => {};
    const sent = new Promise<Result>((resolve, reject) => {
      abandon = reject;
      start(resolve, (error) => {
        const { errno, fatal, message } = error;
        if (fatal || errno === undefined || ENDS_SESSION.has(errno)) this.#break(error);
        reject(this.#failure ?? new StatementFailed(errno ?? 0, message));
      });
    }).finally(() => this.#pending.delete(sent));
    this.#pending.set(sent, abandon);
    return sent;
  }

  #break(cause: Error & { code?: unknown; sqlState?: string }): void {
    // The server has the same code for a statement that is too long for it.
    const isOurLimit = cause.code === "ER_NET_PACKET_TOO_LARGE" && cause.sqlState === undefined;
    this.#failure ??= isOurLimit ? new RowTooLarge() : new ConnectionLost(cause.message);
    for (const abandon of this.#pending.values()) abandon(this.#failure);
    this.#link.socket.destroy();
  }
}

function fieldOf(packet: FieldPacket): Field {
  const { name, columnType: type = 0, characterSet, extendedFormat, orgTable, flags, columnLength } = packet;
  const isJson = type === JSON_TYPE || extendedFormat === "json";
  const field = { name, type, isBinary: characterSet === BINARY_CHARSET, isJson };
  // MariaDB names a table for an expression in a merged subquery too, but flags it.
  const isComputedBit = type === BIT_TYPE && (!orgTable || (Number(flags) & BINARY_FLAG) !== 0);
  return isComputedBit ? { ...field, computedBits: columnLength } : field;
}
