import { ConfigError, messageOf } from "../../../errors.ts";
import type { Target } from "../../engine.ts";
import { type Client, type Row, StepFailed, statement, type Value } from "../wire/client.ts";
import { openClient } from "../wire/open-client.ts";

/** The server is in trouble, so trying another statement would not help: connection, resources, shutdown, disk. */
const SERVER_FAULT = /^(08|53|57|58)/;

/** The server refused a statement. Its message may quote a value, so it is given only where no row was involved. */
export class Refused extends Error {
  readonly serverMessage: string;

  constructor({ cause }: StepFailed) {
    super(`SQLSTATE ${cause.code}`);
    this.serverMessage = cause.message;
  }
}

/** A connection to the scratch server. Each statement commits by itself. */
export class ScratchSession {
  readonly #client: Client;

  /** Runs `work` on a new connection, and closes that. */
  static async on<Result>(target: Target, work: (session: ScratchSession) => Promise<Result>): Promise<Result> {
    const client = await openClient(target).catch((error) => {
      const causes = error instanceof AggregateError ? error.errors : [error];
      const cause = causes.map(messageOf).join("; ").replace("the URL, PGPASSWORD nor", "its URL nor");
      const advice = /password/.test(cause)
        ? ". PGPASSWORD and --password-command are used only if both URLs give the same host and port."
        : "";
      throw new ConfigError(`Cannot connect to the scratch server: ${cause}${advice}`);
    });
    try {
      const session = new ScratchSession(client);
      await session.run(`SELECT pg_catalog.set_config(name, value, false) FROM (VALUES ('statement_timeout', '0'),
        ('standard_conforming_strings', 'on'), ('default_transaction_read_only', 'off')) wanted (name, value)`);
      return await work(session);
    } finally {
      await client.end();
    }
  }

  private constructor(client: Client) {
    this.#client = client;
  }

  /** Throws `Refused`, or a `ConfigError` if the fault is not the statement's. */
  async run(sql: string, values?: readonly Value[]): Promise<Row[]> {
    const rows: Row[] = [];
    try {
      await this.#client.exchange(statement(sql, (row) => rows.push(row), values));
      return rows;
    } catch (error) {
      if (error instanceof StepFailed && !SERVER_FAULT.test(error.cause.code ?? "")) throw new Refused(error);
      throw new ConfigError(`The scratch server failed: ${messageOf(error)}`);
    }
  }

  /** The first column of each row. */
  async list(sql: string, values?: readonly Value[]): Promise<string[]> {
    return (await this.run(sql, values)).map(([value]) => value ?? "");
  }

  /** Undefined if it worked. */
  refusalOf(sql: string): Promise<Refused | undefined> {
    return this.run(sql).then(
      () => undefined,
      (error) => (error instanceof Refused ? error : Promise.reject(error)),
    );
  }
}
