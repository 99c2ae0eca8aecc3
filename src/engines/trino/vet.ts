import {
  type DisclosedTable,
  type Disclosure,
  type OwnerSql,
  ownerSqlOf,
  readsValue,
  sourceOf,
} from "../../disclosure/disclosure.ts";
import { ConfigError, type ErrorAt, type PolicyPath } from "../../errors.ts";
import { Deadline, SCHEMA_TIMEOUT_MS } from "../../guard/deadline.ts";
import { SchemaChanged } from "../../guard/query.ts";
import { parentsFirst, sqlToVet } from "../../guard/sql-to-vet.ts";
import { asWritten, generalFailure } from "./failures.ts";
import { barrierTrial } from "./guard/barrier.ts";
import { canBeLiteral } from "./guard/literals.ts";
import { maskFault } from "./guard/mask-sql.ts";
import { sortKeysOf } from "./guard/sort-keys.ts";
import { summaryFault } from "./guard/summary.ts";
import type { Services } from "./prepared-query.ts";
import type { Catalog, Cluster } from "./schema/catalog.ts";
import type { TrinoType } from "./types.ts";
import { StatementFailed } from "./wire/client.ts";

const TABLES_AT_ONCE = 4;
const passedTrial = new WeakSet<Cluster>();

/** Throws for a rule that Trino cannot keep. */
export async function vet(
  services: Services,
  disclosure: Disclosure,
  catalog: Catalog,
  errorAt: ErrorAt,
): Promise<void> {
  const { client, facts, key } = services;
  const tables = disclosure.tables.items;
  for (const list of ["functions", "extensions"] as const) {
    if (disclosure[list].length > 0)
      throw errorAt([list], "is for PostgreSQL. On Trino, call the function in a computed column.");
  }

  /** Turns a failure of `work` into an error at that place in the policy. */
  const at = <Result>(
    path: PolicyPath,
    table: DisclosedTable,
    work: (deadline: Deadline) => Promise<Result>,
    advice = "",
  ): Promise<Result> =>
    Deadline.within(SCHEMA_TIMEOUT_MS, (deadline) =>
      work(deadline).catch(async (error) => {
        if (!(error instanceof ConfigError || error instanceof StatementFailed)) throw error;
        const general =
          error instanceof StatementFailed && error.errorName !== "PERMISSION_DENIED" && generalFailure(error);
        if (general) throw general;
        if (!(await catalog.isCurrent(client, deadline, [sourceOf(table)]))) throw new SchemaChanged();
        throw errorAt(path, `${asWritten(error.message)}. ${advice}`.trim());
      }),
    );

  /** Alone, so that each of its names is known to mean something of its own. */
  async function compile({ table, column, sql }: OwnerSql, deadline: Deadline): Promise<void> {
    // In WHERE, so that an aggregate or a window function, which would mix rows, is an error.
    const types = await facts.variableTypes(table, column ? `(${sql}\n) IS NULL` : sql, catalog, deadline);
    const odd = types.find((type) => !canBeLiteral(type));
    if (odd) throw new ConfigError(`a variable cannot be of the type ${odd.base}. CAST it from text.`);
  }

  async function vetColumns(table: DisclosedTable): Promise<void> {
    const { path, summary, columns } = table;
    const raw = await at(path, table, () => facts.rawTypesOf(sourceOf(table), catalog));
    const ofSummary = summary && summaryFault(summary, ({ name }) => raw.get(name) as TrinoType);
    if (ofSummary) throw errorAt(ofSummary.path, ofSummary.cause);
    for (const { name, mask } of columns) {
      const fault = mask && maskFault(mask, raw.get(name) as TrinoType);
      if (fault) throw errorAt([...path, "masks", name], fault);
    }
    const reason = await facts.reasonToSort(table, disclosure, catalog);
    if (!reason && ownerSqlOf(table).length === 0 && !columns.some((column) => column.mask && readsValue(column)))
      return;
    const { shown } = await at(path, table, () => facts.typesOf(table, catalog));
    const unsortable =
      reason && columns.filter(readsValue).find(({ name }) => !sortKeysOf(name, shown.get(name) as TrinoType));
    if (unsortable) {
      const { base } = shown.get(unsortable.name) as TrinoType;
      throw errorAt(
        path,
        `${table.name} ${reason}, so its rows must be sorted, which ${unsortable.name} (${base}) cannot be. Hide that column.`,
      );
    }
  }

  for (const table of parentsFirst(tables, disclosure)) {
    for (const ownerSql of sqlToVet(table))
      await at(ownerSql.path, table, (deadline) => compile(ownerSql, deadline), ownerSql.advice);
  }
  for (let start = 0; start < tables.length; start += TABLES_AT_ONCE) {
    const results = await Promise.allSettled(tables.slice(start, start + TABLES_AT_ONCE).map(vetColumns));
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }
  await Deadline.within(SCHEMA_TIMEOUT_MS, async (deadline) => {
    if (disclosure.usesPseudonyms) await key.secret(deadline);
    const reasons = await Promise.all(tables.map((table) => facts.reasonToSort(table, disclosure, catalog)));
    const guarded = tables.find(({ rows }, at) => rows !== undefined || reasons[at]);
    if (guarded && !(await keepsBarriers(services, catalog.cluster, deadline)))
      throw errorAt(
        guarded.path,
        `Trino ${catalog.cluster.version} moves conditions past the barrier that keeps them off hidden rows, so ${guarded.name} cannot be served.`,
      );
  });
}

async function keepsBarriers({ client }: Services, cluster: Cluster, deadline: Deadline): Promise<boolean> {
  if (passedTrial.has(cluster)) return true;
  try {
    const hasPassed = (await client.rows(barrierTrial(), { deadline })).flat().every((count) => count === 0);
    if (hasPassed) passedTrial.add(cluster);
    return hasPassed;
  } catch (error) {
    if (!(error instanceof StatementFailed)) throw error;
    const general = generalFailure(error);
    if (general) throw general;
    return false;
  }
}
