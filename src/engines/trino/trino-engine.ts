import type { Disclosure } from "../../disclosure/disclosure.ts";
import type { SourceSchema } from "../../disclosure/source-schema.ts";
import { type ErrorAt, Refusal } from "../../errors.ts";
import { Deadline, SCHEMA_TIMEOUT_MS } from "../../guard/deadline.ts";
import { runQuery } from "../../guard/pipeline.ts";
import type { QueryRequest, QueryResult } from "../../guard/query.ts";
import { unavailable } from "../../guard/refusals.ts";
import type { Analysis } from "../../guard/session.ts";
import type { Advice, Engine, RawCell, RawRead, Target } from "../engine.ts";
import { KeptCatalog } from "../outlined/kept-catalog.ts";
import { advise } from "./advice.ts";
import { trinoDialect } from "./dialect.ts";
import { generalFailure } from "./failures.ts";
import { checkQuery } from "./guard/guarded-query.ts";
import { PreparedQuery, type Services } from "./prepared-query.ts";
import { PseudonymKey } from "./pseudonym-key.ts";
import { readRaw } from "./read-raw.ts";
import { Catalog } from "./schema/catalog.ts";
import { TableFacts } from "./table-facts.ts";
import { vet } from "./vet.ts";
import { StatementFailed, TrinoClient } from "./wire/client.ts";

/** Queries run on the owner's Trino cluster, rewritten so that they see only masked rows. */
export class TrinoEngine implements Engine {
  readonly dialect = trinoDialect;
  readonly #services: Services;
  readonly #catalog = new KeptCatalog<Catalog>((previous) => this.#readCatalog(previous));

  constructor(target: Target) {
    const client = new TrinoClient(target);
    this.#services = { client, facts: new TableFacts(client), key: new PseudonymKey(client) };
  }

  async readSchema(): Promise<SourceSchema> {
    return (await this.#catalog.read()).schema;
  }

  async vet(disclosure: Disclosure, errorAt: ErrorAt): Promise<void> {
    await vet(this.#services, disclosure, this.#catalog.of(disclosure), errorAt).catch(throwOwnFailure);
  }

  async query(request: QueryRequest): Promise<QueryResult> {
    const catalog = this.#catalog.of(request.scope.disclosure);
    const analyse = (): Analysis => {
      const checked = checkQuery(request, catalog);
      return { ...checked, ...checked.resolution, prepare: () => PreparedQuery.of(this.#services, checked, request) };
    };
    try {
      return await runQuery({ analyse }, request);
    } catch (error) {
      // A table that the catalog lacks may have been made since, and one of our own statements may have met a migration.
      const isUnknownTable = error instanceof Refusal && error.message.startsWith("There is no table");
      if (isUnknownTable || error instanceof StatementFailed) await this.#catalog.checkAgain(request);
      return throwOwnFailure(error);
    }
  }

  async readRaw(read: RawRead, onRow: (row: readonly RawCell[]) => void): Promise<string[]> {
    return readRaw(this.#services.client, await this.#catalog.last(), read, onRow);
  }

  async advise(disclosures: readonly Disclosure[]): Promise<Advice[]> {
    const [catalog] = disclosures.map((disclosure) => this.#catalog.of(disclosure));
    return catalog ? advise(this.#services, disclosures, catalog) : [];
  }

  close(): Promise<void> {
    return this.#services.client.close();
  }

  #readCatalog(previous: Catalog | undefined): Promise<Catalog> {
    return Deadline.within(SCHEMA_TIMEOUT_MS, (deadline) =>
      Catalog.read(this.#services.client, deadline, previous),
    ).catch((error) => {
      throw error instanceof StatementFailed
        ? unavailable(`The cluster cannot describe its schema: ${error.message}`)
        : error;
    });
  }
}

/** For a statement that holds nothing of the caller's. */
function throwOwnFailure(error: unknown): never {
  if (!(error instanceof StatementFailed)) throw error;
  throw (
    generalFailure(error) ??
    unavailable(`The cluster could not describe a table: ${error.errorName}. Its query history has more.`)
  );
}
