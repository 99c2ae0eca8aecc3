import { sourceOf } from "../../disclosure/disclosure.ts";
import { type QueryRequest, SchemaChanged } from "../../guard/query.ts";
import type { Plan, Prepared } from "../../guard/session.ts";
import { isPseudonym } from "../../masks/mask.ts";
import { isWord, type Token } from "../../sql/tokens.ts";
import { CLOCK_SELECT, readsClock, withFixedClock } from "./compatibility/fixed-clock.ts";
import { withRowCap } from "./compatibility/row-cap.ts";
import { readPlan, type StandInPlan, standInFor } from "./compatibility/stand-ins.ts";
import { compileFailure, generalFailure, runFailure } from "./failures.ts";
import { emptinessTest, showsStages } from "./guard/empty-tables.ts";
import { type CheckedQuery, type Cte, withCtes, withTablesReplaced } from "./guard/guarded-query.ts";
import { emptyProjectionOf, isBehindBarrier, type Mention, projectionOf } from "./guard/projection.ts";
import { SECRET_CHANGED } from "./guard/wrapped-key.ts";
import type { PseudonymKey } from "./pseudonym-key.ts";
import type { TableFacts } from "./table-facts.ts";
import { toCell } from "./values.ts";
import { type Field, StatementFailed, type TrinoClient } from "./wire/client.ts";

export interface Services {
  readonly client: TrinoClient;
  readonly facts: TableFacts;
  readonly key: PseudonymKey;
}

/** One query, from its checked tokens to its rows. */
export class PreparedQuery implements Prepared {
  readonly #services: Services;
  readonly #query: CheckedQuery;
  readonly #request: QueryRequest;
  readonly #mentions: readonly Mention[];
  #tokens: readonly Token[];

  static async of(services: Services, query: CheckedQuery, request: QueryRequest): Promise<PreparedQuery> {
    const { facts } = services;
    const { catalog, tableOf, resolution } = query;
    const mentions = [...tableOf].map(async ([reference, table]): Promise<Mention> => {
      const [types, reason] = await Promise.all([
        facts.typesOf(table, catalog),
        facts.reasonToSort(table, request.scope.disclosure, catalog),
      ]);
      const columns = table.columns.filter((column) => resolution.needed.get(reference)?.has(column) ?? true);
      return { table, types, columns, isSorted: reason !== undefined };
    });
    return new PreparedQuery(services, query, request, await request.deadline.race(Promise.all(mentions)));
  }

  private constructor(services: Services, query: CheckedQuery, request: QueryRequest, mentions: readonly Mention[]) {
    this.#services = services;
    this.#query = query;
    this.#request = request;
    this.#mentions = mentions;
    this.#tokens = withTablesReplaced(query);
  }

  async compile(): Promise<string[]> {
    await this.#explain("TYPE VALIDATE");
    const statement = await this.#services.client.start(
      `SELECT * FROM (${this.#overStandIns()}) LIMIT 0`,
      this.#request,
    );
    await statement.read(() => true);
    return statement.fields.map(({ name }) => name);
  }

  /** One plan is enough: the projections leave Trino no way to a hidden order. */
  async *plans(): AsyncIterable<Plan> {
    const { deadline, limits } = this.#request;
    const sql = await this.#guardedSql();
    const statement = await this.#services.client
      .start(sql, { deadline, maxScanMb: limits.max_scan_mb })
      .catch(async (error) => {
        if (!(error instanceof StatementFailed)) throw error;
        // Its message may tell of anything. If the caller's SQL is at fault, the stand-ins fail too.
        await this.#explain("TYPE VALIDATE");
        return { fields: [] as Field[], read: () => Promise.reject(error), cancel() {} };
      });
    const { fields } = statement;
    const read: Plan["read"] = async (add) => {
      // Trino holds no lock. Now that it has looked the tables up, we see whether they are still what we took them for.
      const [schema, rows] = await Promise.allSettled([
        this.#checkSchema(),
        statement.read((row) => add(row.map((value, at) => toCell(value, (fields[at] as Field).type)))),
      ]);
      if (schema.status === "rejected") throw schema.reason;
      if (rows.status === "rejected") throw this.#failureOf(rows.reason);
    };
    try {
      yield { hasHiddenOrder: false, columns: fields.map(({ name }) => name), notes: [], read };
    } finally {
      statement.cancel();
    }
  }

  async #guardedSql(): Promise<string> {
    const { scope, limits, deadline } = this.#request;
    const { lookups, stepCount } = await this.#planOverStandIns();
    const usesKey = this.#mentions.some(({ columns }) => columns.some(({ mask }) => isPseudonym(mask)));
    const key = usesKey ? await this.#services.key.sqlFor(scope.pseudonymKey, deadline) : "NULL";
    const setting = { catalog: this.#query.catalog, variables: scope.variables, key };
    const bounds = { deadline, maxScanMb: limits.max_scan_mb };
    const isEmpty = emptinessTest(this.#services.client, bounds, setting, showsStages(this.#tokens, stepCount));
    const ctes: Cte[] = [];
    for (const [at, mention] of this.#mentions.entries()) {
      const lookup = isBehindBarrier(mention) ? lookups[at] : undefined;
      const select = (await isEmpty(mention, lookup))
        ? emptyProjectionOf(mention, setting)
        : projectionOf(mention, lookup, setting);
      ctes.push({ columns: mention.columns, select });
    }
    return withCtes(withRowCap(this.#tokens, limits.max_rows + 1), ctes);
  }

  /** Asks the cluster for a plan only if that may give a key look-up. */
  async #planOverStandIns(): Promise<StandInPlan> {
    const hasConditions = this.#tokens.some((token) => isWord(token, "where", "on", "using", "having"));
    if (!hasConditions || !this.#mentions.some((mention) => isBehindBarrier(mention) && !mention.table.summary))
      return { lookups: [], stepCount: 0 };
    if (readsClock(this.#tokens)) {
      const [[seconds] = []] = await this.#services.client.rows(CLOCK_SELECT, this.#request);
      this.#tokens = withFixedClock(this.#tokens, Number(seconds));
    }
    return readPlan(await this.#explain("TYPE DISTRIBUTED, FORMAT JSON"), this.#mentions, this.#tokens);
  }

  #overStandIns(): string {
    return withCtes(this.#tokens, this.#mentions.map(standInFor));
  }

  /** Over the stand-ins. Throws the `Refusal` for SQL that does not compile. */
  async #explain(options: string): Promise<string> {
    try {
      return String(await this.#services.client.rows(`EXPLAIN (${options}) ${this.#overStandIns()}`, this.#request));
    } catch (error) {
      if (!(error instanceof StatementFailed)) throw error;
      // The column that it misses may be a new one.
      await this.#checkSchema();
      throw generalFailure(error) ?? compileFailure(error, this.#query);
    }
  }

  async #checkSchema(): Promise<void> {
    const { catalog, tables } = this.#query;
    if (!(await catalog.isCurrent(this.#services.client, this.#request.deadline, tables.map(sourceOf))))
      throw new SchemaChanged();
  }

  #failureOf(error: unknown): unknown {
    if (!(error instanceof StatementFailed)) return error;
    if (error.errorName !== "GENERIC_USER_ERROR" || error.message !== SECRET_CHANGED)
      return generalFailure(error) ?? runFailure(error, this.#query);
    this.#services.key.forget();
    return new SchemaChanged();
  }
}
