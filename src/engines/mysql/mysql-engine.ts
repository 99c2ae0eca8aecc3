import type { Disclosure } from "../../disclosure/disclosure.ts";
import type { SourceSchema } from "../../disclosure/source-schema.ts";
import { ConfigError, type ErrorAt, Refusal } from "../../errors.ts";
import { Deadline, SCHEMA_TIMEOUT_MS } from "../../guard/deadline.ts";
import { runQuery } from "../../guard/pipeline.ts";
import type { QueryRequest, QueryResult } from "../../guard/query.ts";
import { unavailable } from "../../guard/refusals.ts";
import type { Analysis } from "../../guard/session.ts";
import type { Advice, Engine, RawCell, RawRead, Target } from "../engine.ts";
import { KeptCatalog } from "../outlined/kept-catalog.ts";
import { advise } from "./advice.ts";
import { mysqlDialect } from "./dialect.ts";
import { type CheckedQuery, checkQuery } from "./guard/guarded-query.ts";
import { prepareQuery } from "./prepared-query.ts";
import { readRaw } from "./read-raw.ts";
import { Catalog } from "./schema/catalog.ts";
import { vet } from "./vet.ts";
import { Connections } from "./wire/connections.ts";
import { StatementFailed, type Transaction } from "./wire/transaction.ts";

/** Queries run on the owner's MySQL or MariaDB, rewritten so that they see only masked rows. Nothing is installed there. */
export class MysqlEngine implements Engine {
  readonly dialect = mysqlDialect;
  readonly #connections: Connections;
  readonly #catalog = new KeptCatalog<Catalog>((previous) => this.#readCatalog(previous));

  constructor(target: Target) {
    this.#connections = new Connections(target);
  }

  async readSchema(): Promise<SourceSchema> {
    return (await this.#catalog.read()).schema;
  }

  async vet(disclosure: Disclosure, errorAt: ErrorAt): Promise<void> {
    const catalog = this.#catalog.of(disclosure);
    await this.#onSchema((transaction) => vet(transaction, disclosure, catalog, errorAt));
  }

  async query(request: QueryRequest): Promise<QueryResult> {
    const { scope, deadline, yieldsToLocks, limits } = request;
    const catalog = this.#catalog.of(scope.disclosure);
    const analysisOf = (checked: CheckedQuery, transaction: Transaction): Analysis => ({
      ...checked,
      ...checked.resolution,
      prepare: () => prepareQuery(transaction, checked, request),
    });
    try {
      return await this.#connections.transaction(
        { deadline, yieldsToLocks, mostRows: limits.max_rows + 1 },
        (transaction) => runQuery({ analyse: () => analysisOf(checkQuery(request, catalog), transaction) }, request),
      );
    } catch (error) {
      // A table that the catalog lacks may have been made since, and a right may have been taken away.
      const mayBeOutdated = error instanceof Refusal && error.message.startsWith("There is no table");
      if (mayBeOutdated || error instanceof ConfigError) await this.#catalog.checkAgain(request);
      throw error;
    }
  }

  async readRaw(read: RawRead, onRow: (row: readonly RawCell[]) => void): Promise<string[]> {
    return readRaw(this.#connections, await this.#catalog.last(), read, onRow);
  }

  async advise(disclosures: readonly Disclosure[]): Promise<Advice[]> {
    const [catalog] = disclosures.map((disclosure) => this.#catalog.of(disclosure));
    return catalog ? this.#onSchema((transaction) => advise(transaction, disclosures, catalog)) : [];
  }

  close(): Promise<void> {
    return this.#connections.close();
  }

  #readCatalog(previous: Catalog | undefined): Promise<Catalog> {
    return this.#onSchema((transaction) => Catalog.read(transaction, this.#connections.database, previous));
  }

  async #onSchema<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result> {
    try {
      return await Deadline.within(SCHEMA_TIMEOUT_MS, (deadline) =>
        this.#connections.transaction({ deadline, yieldsToLocks: true }, work),
      );
    } catch (error) {
      throw error instanceof StatementFailed
        ? unavailable(`The server cannot describe its schema: ${error.message}`)
        : error;
    }
  }
}
