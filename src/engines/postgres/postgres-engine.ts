import type { DisclosedTable, Disclosure } from "../../disclosure/disclosure.ts";
import type { SourceSchema } from "../../disclosure/source-schema.ts";
import type { ErrorAt } from "../../errors.ts";
import { ConfigError, Refusal } from "../../errors.ts";
import { Deadline, SCHEMA_TIMEOUT_MS } from "../../guard/deadline.ts";
import { runQuery } from "../../guard/pipeline.ts";
import { Locked, type QueryRequest, type QueryResult, SchemaChanged } from "../../guard/query.ts";
import { unavailable } from "../../guard/refusals.ts";
import type { Dialect } from "../../sql/dialect.ts";
import type { Engine } from "../engine.ts";
import { advise } from "./advice.ts";
import { UntypedParameter } from "./plan-query.ts";
import { Catalog } from "./schema/catalog.ts";
import { STAMP } from "./schema/catalog-sql.ts";
import { CODE_STAMPS } from "./schema/code-sql.ts";
import { LEAVE_PATH } from "./schema/search-path.ts";
import type { Attempt } from "./session.ts";
import { postgresSession } from "./session.ts";
import { compileOwnerSql, vetAgainstCatalog } from "./vet.ts";
import { StepFailed, statement } from "./wire/client.ts";
import { Connections, type Transaction } from "./wire/connections.ts";
import { ROLES_SETTINGS } from "./wire/settings.ts";

/** Queries run in the owner's cluster, rewritten so that they see only masked rows. Nothing is installed there. */
export class PostgresEngine implements Engine {
  readonly dialect: Dialect;
  readonly #connections: Connections;
  /** Those that were locked when the policy was vetted. Each is vetted before it is first read. */
  readonly #unvetted = new WeakMap<DisclosedTable, ErrorAt>();
  #catalog: Catalog | undefined;
  #stamp: string | undefined;
  /** Refused calls share it, since it may outlast their deadlines. */
  #rereading: Promise<SourceSchema> | undefined;

  constructor(url: string, dialect: Dialect) {
    this.dialect = dialect;
    this.#connections = new Connections(url);
  }

  async readSchema(): Promise<SourceSchema> {
    const catalog = await this.#onSchema(async (transaction) => {
      const found: string[] = [];
      const keep = (row: unknown[]): number => found.push(...(row as string[]));
      await transaction.send([
        // Compiling the catalog queries to machine code would take longer than running them.
        ...statement("SET LOCAL jit = off"),
        ...statement("SET LOCAL search_path TO DEFAULT"),
        ...statement("SELECT pg_catalog.array_to_json(pg_catalog.current_schemas(false))", keep),
        ...LEAVE_PATH,
        ...statement(CODE_STAMPS, keep, ["true"]),
        ...statement(ROLES_SETTINGS, keep),
        ...statement(STAMP, keep),
      ]);
      if (this.#catalog && found.join() === this.#stamp) return this.#catalog;
      const [schemas = "", codeStamp = "", typeStamp = "", styles = ""] = found;
      const surroundings = { schemas: JSON.parse(schemas), codeStamp, typeStamp, styles: JSON.parse(styles) };
      this.#catalog = await Catalog.read(transaction, surroundings, this.#catalog);
      this.#stamp = found.join();
      return this.#catalog;
    });
    return catalog.schema;
  }

  async vet(disclosure: Disclosure, errorAt: ErrorAt): Promise<void> {
    const catalog = this.#catalogOf(disclosure);
    vetAgainstCatalog(disclosure, catalog, errorAt);
    let tables = disclosure.tables.items;
    while (tables.length > 0) {
      const locked = await this.#onSchema((transaction) => compileOwnerSql(transaction, tables, catalog, errorAt));
      if (!locked) return;
      this.#unvetted.set(locked, errorAt);
      tables = tables.slice(tables.indexOf(locked) + 1);
    }
  }

  async query(request: QueryRequest, textParameters: readonly number[] = []): Promise<QueryResult> {
    const { scope, deadline, yieldsToLocks } = request;
    const catalog = this.#catalogOf(scope.disclosure);
    let isCatalogConfirmed = false;
    const attempt: Omit<Attempt, "transaction"> = {
      catalog,
      textParameters,
      vetLate: (tables) => this.#vetLate(tables, deadline, catalog),
      onCatalogConfirmed: () => (isCatalogConfirmed = true),
    };
    try {
      return await this.#connections.transaction({ purpose: "query", deadline, yieldsToLocks }, (transaction) =>
        runQuery(postgresSession({ ...attempt, transaction }), request),
      );
    } catch (error) {
      if (error instanceof UntypedParameter) return this.query(request, [...textParameters, error.index]);
      if (error instanceof SchemaChanged) this.#stamp = undefined;
      // A plan compares only the relations that it reads. An earlier refusal may rest on any other.
      const blamesQuery =
        error instanceof Refusal && (error.code === "QUERY_FAILED" || error.code === "QUERY_REJECTED");
      if (!(error instanceof ConfigError || (blamesQuery && !isCatalogConfirmed))) throw error;
      this.#rereading ??= this.readSchema().finally(() => {
        this.#rereading = undefined;
      });
      const { version } = await deadline.race(this.#rereading);
      throw version === scope.disclosure.sourceVersion ? error : new SchemaChanged();
    }
  }

  async advise(disclosures: readonly Disclosure[]): Promise<string[]> {
    const [catalog = this.#catalog] = disclosures.map((disclosure) => this.#catalogOf(disclosure));
    const locked = disclosures.flatMap(({ tables }) => tables.items).filter((table) => this.#unvetted.has(table));
    return [
      ...new Set(locked.map(({ name }) => `${name} is locked, so its rows and computed rules are not checked yet.`)),
      ...(catalog ? await this.#onSchema((transaction) => advise(transaction, disclosures, catalog)) : []),
    ];
  }

  close(): Promise<void> {
    return this.#connections.close();
  }

  async #vetLate(tables: readonly DisclosedTable[], deadline: Deadline, catalog: Catalog): Promise<void> {
    const late = tables.filter((table) => this.#unvetted.has(table));
    const errorAt = late[0] && this.#unvetted.get(late[0]);
    if (!errorAt) return;
    const bounds = { purpose: "schema", deadline, yieldsToLocks: true } as const;
    const locked = await this.#connections.transaction(bounds, (each) => compileOwnerSql(each, late, catalog, errorAt));
    if (locked) throw new Locked();
    for (const table of late) this.#unvetted.delete(table);
  }

  #catalogOf({ sourceVersion }: Disclosure): Catalog {
    if (this.#catalog?.schema.version !== sourceVersion) throw new SchemaChanged();
    return this.#catalog;
  }

  async #onSchema<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result> {
    try {
      return await Deadline.within(SCHEMA_TIMEOUT_MS, (deadline) =>
        this.#connections.transaction({ purpose: "schema", deadline, yieldsToLocks: true }, work),
      );
    } catch (error) {
      if (!(error instanceof StepFailed)) throw error;
      throw unavailable(`PostgreSQL (13 or newer is needed) cannot describe its schema: ${error.message}`);
    }
  }
}
