import { setTimeout as sleep } from "node:timers/promises";
import { cancelled } from "../../../guard/refusals.ts";
import type { Target } from "../../engine.ts";
import type { SecretTable } from "../guard/wrapped-key.ts";
import { Coordinator } from "./coordinator.ts";
import type { Value } from "./page.ts";
import { readParameters } from "./parameters.ts";
import { type Bounds, RunningStatement, type Statement } from "./statement.ts";

export type { Field, Value } from "./page.ts";
export { type Bounds, type Statement, StatementFailed } from "./statement.ts";

const CLOSE_MS = 2000;
const NO_CATALOG = "private_db_mcp_has_no_default_catalog";

/** Runs queries on one cluster. It fails with a `Refusal`, or with `StatementFailed`. */
export class TrinoClient {
  readonly catalog: string;
  readonly schema: string;
  readonly user: string;
  readonly secretTable: SecretTable;
  readonly #coordinator: Coordinator;
  readonly #headers: Readonly<Record<string, string>>;
  readonly #running = new Set<RunningStatement>();
  #isClosed = false;

  /** Throws a `ConfigError` for a parameter that cannot be honoured. */
  constructor(target: Target) {
    const parameters = readParameters(target, process.env);
    this.catalog = parameters.catalog;
    this.schema = parameters.schema;
    this.user = parameters.user;
    this.secretTable = parameters.secretTable;
    this.#coordinator = new Coordinator(parameters);
    this.#headers = {
      // The guard relies on a name without a catalog finding no table. With none here, the cluster's default would apply.
      "X-Trino-Catalog": NO_CATALOG,
      "Content-Type": "text/plain; charset=utf-8",
      "X-Trino-Source": "private-db-mcp",
      // Without it, times are rounded to milliseconds.
      "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",
      ...(parameters.timeZone && { "X-Trino-Time-Zone": parameters.timeZone }),
    };
  }

  /** Resolves once Trino has given the result's columns, or has finished. Follow it with `read` or `cancel`. */
  async start(sql: string, bounds: Bounds): Promise<Statement> {
    if (this.#isClosed) throw cancelled();
    const statement = new RunningStatement(this.#coordinator, bounds);
    this.#running.add(statement);
    void statement.over.then(() => this.#running.delete(statement));
    await statement.start(sql, this.#headers);
    return statement;
  }

  /** For small results. */
  async rows(sql: string, bounds: Bounds): Promise<Value[][]> {
    const rows: Value[][] = [];
    await (await this.start(sql, bounds)).read((row) => rows.push(row) > 0);
    return rows;
  }

  /** Cancels what still runs, and waits briefly for the cluster to hear of it. */
  async close(): Promise<void> {
    this.#isClosed = true;
    const running = [...this.#running];
    for (const statement of running) statement.cancel();
    await Promise.race([Promise.all(running.map(({ over }) => over)), sleep(CLOSE_MS, undefined, { ref: false })]);
    this.#coordinator.close();
  }
}
