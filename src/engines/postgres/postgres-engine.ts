import { type DisclosedTable, type Disclosure, sourceOf } from "../../disclosure/disclosure.ts";
import type { SourceSchema } from "../../disclosure/source-schema.ts";
import { warning, withoutRepeats } from "../../disclosure/warning.ts";
import { ConfigError, type ErrorAt, Refusal } from "../../errors.ts";
import { Deadline, SCHEMA_TIMEOUT_MS } from "../../guard/deadline.ts";
import { runQuery } from "../../guard/pipeline.ts";
import { Locked, type QueryRequest, type QueryResult, SchemaChanged, type Scope } from "../../guard/query.ts";
import { unavailable } from "../../guard/refusals.ts";
import type { Analysis } from "../../guard/session.ts";
import { parentsFirst } from "../../guard/sql-to-vet.ts";
import type { Dialect } from "../../sql/dialect.ts";
import type { Advice, Engine, RawCell, RawRead, Scratch, ScratchObject, Target, Twins } from "../engine.ts";
import { advise } from "./advice.ts";
import { postgresDialect } from "./dialect.ts";
import { RoleAccess } from "./guard/access.ts";
import { checkQuery, guardQuery } from "./guard/guarded-query.ts";
import { PolicyNames } from "./names.ts";
import { PreparedQuery, UntypedParameter } from "./prepared-query.ts";
import { Catalog } from "./schema/catalog.ts";
import { STAMP } from "./schema/catalog-sql.ts";
import { CODE_STAMPS } from "./schema/code-sql.ts";
import { LEAVE_PATH } from "./schema/search-path.ts";
import { compileOwnerSql, vetAgainstCatalog, vetSummaries } from "./vet.ts";
import { StepFailed, statement } from "./wire/client.ts";
import { Connections, type Transaction } from "./wire/connections.ts";
import { ROLE_SETTINGS } from "./wire/settings.ts";

/** Queries run in the owner's cluster, rewritten so that they see only masked rows. Nothing is installed there. */
export class PostgresEngine implements Engine {
  readonly dialect: Dialect;
  readonly #target: Target;
  readonly #connections: Connections;
  /** The tables that were locked when the policy was vetted. Each is vetted before it is first read. */
  readonly #unvetted = new WeakMap<DisclosedTable, ErrorAt>();
  #catalog: Catalog | undefined;
  #stamp: string | undefined;
  /** A reading of the schema after a refusal. Calls share it, since it may outlast their deadlines. */
  #rereading: Promise<SourceSchema> | undefined;

  constructor(target: Target) {
    this.dialect = postgresDialect(new PolicyNames(target.schema));
    this.#target = target;
    this.#connections = new Connections(target);
  }

  async readSchema(): Promise<SourceSchema> {
    const catalog = await this.#onSchema(async (transaction) => {
      const found: string[] = [];
      const keep = (row: unknown[]): void => {
        found.push(...(row as string[]));
      };
      await transaction.send([
        // Compiling the catalog queries to machine code would take longer than running them.
        ...statement("SET LOCAL jit = off"),
        ...this.#connections.enterOwnPath,
        ...statement("SELECT pg_catalog.array_to_json(pg_catalog.current_schemas(false))", keep),
        ...LEAVE_PATH,
        ...statement(CODE_STAMPS, keep, ["true"]),
        ...statement(ROLE_SETTINGS, keep),
        ...statement(STAMP, keep),
      ]);
      if (this.#catalog && found.join() === this.#stamp) return this.#catalog;
      const [schemas = "", codeStamp = "", typeStamp = "", styles = ""] = found;
      const surroundings = { schemas: JSON.parse(schemas), codeStamp, typeStamp, styles: JSON.parse(styles) };
      this.#catalog = await Catalog.read(transaction, surroundings, this.#target, this.#catalog);
      this.#stamp = found.join();
      return this.#catalog;
    });
    return catalog.schema;
  }

  async vet(disclosure: Disclosure, errorAt: ErrorAt): Promise<void> {
    const { catalog } = this.#accessOf(disclosure);
    vetAgainstCatalog(disclosure, catalog, errorAt);
    let tables = parentsFirst(disclosure.tables.items, disclosure);
    while (tables.length > 0) {
      const locked = await this.#onSchema((transaction) => compileOwnerSql(transaction, tables, catalog, errorAt));
      if (!locked) break;
      this.#unvetted.set(locked, errorAt);
      tables = tables.slice(tables.indexOf(locked) + 1);
    }
    vetSummaries(disclosure, catalog, errorAt);
  }

  /** `textParameters` are the indexes of those whose type the server could not tell in an earlier attempt. */
  async query(request: QueryRequest, textParameters: readonly number[] = []): Promise<QueryResult> {
    const { scope, deadline, yieldsToLocks } = request;
    const access = this.#accessOf(scope.disclosure);
    let prepared: PreparedQuery | undefined;
    const analyse = (transaction: Transaction): Analysis => {
      const checked = checkQuery(request.sql, access);
      const prepare = async (): Promise<PreparedQuery> => {
        await this.#vetLate(parentsFirst(checked.tables, scope.disclosure), deadline, access.catalog);
        prepared = new PreparedQuery(transaction, guardQuery(checked, request, textParameters), request.limits);
        return prepared;
      };
      const { uses, named } = checked.resolution;
      const columnsRead = checked.tables.map(({ name, columns }) => ({
        table: name,
        columns: columns.flatMap((column) => (named.has(column) ? column.name : [])),
      }));
      return { ...checked, uses, columnsRead, prepare };
    };
    try {
      return await this.#connections.transaction({ purpose: "query", deadline, yieldsToLocks }, (transaction) =>
        runQuery({ analyse: () => analyse(transaction) }, request),
      );
    } catch (error) {
      if (error instanceof UntypedParameter) return this.query(request, [...textParameters, error.index]);
      if (error instanceof SchemaChanged) this.#stamp = undefined;
      // A query that was refused before it was planned may have been judged by an outdated catalog.
      const blamesQuery =
        error instanceof Refusal && (error.code === "QUERY_FAILED" || error.code === "QUERY_REJECTED");
      if (!(error instanceof ConfigError || (blamesQuery && !prepared?.isCatalogConfirmed))) throw error;
      this.#rereading ??= this.readSchema().finally(() => {
        this.#rereading = undefined;
      });
      const { version } = await deadline.race(this.#rereading);
      throw version === scope.disclosure.sourceVersion ? error : new SchemaChanged();
    }
  }

  async readRaw(read: RawRead, onRow: (row: readonly RawCell[]) => void): Promise<string[]> {
    if (!this.#catalog) await this.readSchema();
    return (await import("./read-raw.ts")).readRaw(this.#connections, this.#catalog as Catalog, read, onRow);
  }

  async advise(disclosures: readonly Disclosure[]): Promise<Advice[]> {
    const accesses = disclosures.map((disclosure) => this.#accessOf(disclosure));
    const catalog = this.#catalog;
    const locked = disclosures
      .flatMap(({ tables }) => tables.items.map(sourceOf))
      .filter((table) => this.#unvetted.has(table));
    return [
      ...withoutRepeats(
        locked.map(({ name }) =>
          warning("upkeep", name, `${name} is locked, so its rows and computed rules are not checked yet.`),
        ),
      ),
      ...(catalog ? await this.#onSchema((transaction) => advise(transaction, accesses, catalog)) : []),
    ];
  }

  async buildTwins(scope: Scope, _: string, onProgress: (step: string) => void, scratch?: Scratch): Promise<Twins> {
    if (!scratch) {
      throw new ConfigError(
        "On PostgreSQL, prove builds its twins in databases of its own, and drops them. " +
          "Pass --scratch URL: a server where that role may create databases. It may be the same cluster.",
      );
    }
    const { buildTwins } = await import("./twin/build-twins.ts");
    return buildTwins(this.#connections, this.#accessOf(scope.disclosure), scope, scratch, onProgress);
  }

  async dropTwin(made: ScratchObject): Promise<void> {
    return (await import("./twin/scratch-server.ts")).drop(this.#target, made);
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

  #accessOf(disclosure: Disclosure): RoleAccess {
    if (this.#catalog?.schema.version !== disclosure.sourceVersion) throw new SchemaChanged();
    return new RoleAccess(disclosure, this.#catalog);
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
