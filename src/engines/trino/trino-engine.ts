import type { Disclosure } from "../../disclosure/disclosure.ts";
import type { SourceSchema } from "../../disclosure/source-schema.ts";
import { type ErrorAt, Refusal } from "../../errors.ts";
import { Deadline, SCHEMA_TIMEOUT_MS } from "../../guard/deadline.ts";
import { runQuery } from "../../guard/pipeline.ts";
import { type QueryRequest, type QueryResult, SchemaChanged } from "../../guard/query.ts";
import { unavailable } from "../../guard/refusals.ts";
import type { Analysis } from "../../guard/session.ts";
import type { Advice, Engine, RawCell, RawRead, Target } from "../engine.ts";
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
  #catalog: Catalog | undefined;
  /** A reading of the schema after a refusal. Calls share it, since it may outlast their deadlines. */
  #rereading: Promise<SourceSchema> | undefined;

  constructor(target: Target) {
    const client = new TrinoClient(target);
    this.#services = { client, facts: new TableFacts(client), key: new PseudonymKey(client) };
  }

  async readSchema(): Promise<SourceSchema> {
    const reading = Deadline.within(SCHEMA_TIMEOUT_MS, (deadline) =>
      Catalog.read(this.#services.client, deadline, this.#catalog),
    );
    this.#catalog = await reading.catch((error) => {
      throw error instanceof StatementFailed
        ? unavailable(`The cluster cannot describe its schema: ${error.message}`)
        : error;
    });
    return this.#catalog.schema;
  }

  async vet(disclosure: Disclosure, errorAt: ErrorAt): Promise<void> {
    await vet(this.#services, disclosure, this.#catalogOf(disclosure), errorAt).catch(throwOwnFailure);
  }

  async query(request: QueryRequest): Promise<QueryResult> {
    const { scope, deadline } = request;
    const catalog = this.#catalogOf(scope.disclosure);
    const analyse = (): Analysis => {
      const checked = checkQuery(request, catalog);
      return { ...checked, ...checked.resolution, prepare: () => PreparedQuery.of(this.#services, checked, request) };
    };
    try {
      return await runQuery({ analyse }, request);
    } catch (error) {
      // A table that the catalog lacks may have been made since, and one of our own statements may have met a migration.
      const isUnknownTable = error instanceof Refusal && error.message.startsWith("There is no table");
      if (!(isUnknownTable || error instanceof StatementFailed)) throw error;
      this.#rereading ??= this.readSchema().finally(() => {
        this.#rereading = undefined;
      });
      const { version } = await deadline.race(this.#rereading);
      return throwOwnFailure(version === scope.disclosure.sourceVersion ? error : new SchemaChanged());
    }
  }

  async readRaw(read: RawRead, onRow: (row: readonly RawCell[]) => void): Promise<string[]> {
    if (!this.#catalog) await this.readSchema();
    return readRaw(this.#services.client, this.#catalog as Catalog, read, onRow);
  }

  async advise(disclosures: readonly Disclosure[]): Promise<Advice[]> {
    const [catalog] = disclosures.map((disclosure) => this.#catalogOf(disclosure));
    return catalog ? advise(this.#services, disclosures, catalog) : [];
  }

  close(): Promise<void> {
    return this.#services.client.close();
  }

  #catalogOf(disclosure: Disclosure): Catalog {
    if (this.#catalog?.schema.version !== disclosure.sourceVersion) throw new SchemaChanged();
    return this.#catalog;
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
