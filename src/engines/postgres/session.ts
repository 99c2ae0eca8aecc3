import type { DisclosedTable } from "../../disclosure/disclosure.ts";
import type { QueryRequest } from "../../guard/query.ts";
import type { Prepared, Session } from "../../guard/session.ts";
import type { CheckedQuery } from "./guard/guarded-query.ts";
import { checkQuery, guardQuery } from "./guard/guarded-query.ts";
import { compileQuery, plansOf } from "./plan-query.ts";
import { readRows } from "./read-rows.ts";
import type { Catalog } from "./schema/catalog.ts";
import { OID } from "./values.ts";
import type { Transaction } from "./wire/connections.ts";

export interface Attempt {
  readonly transaction: Transaction;
  readonly catalog: Catalog;
  /** The indexes of parameters whose type the server could not tell in an earlier attempt. */
  readonly textParameters: readonly number[];
  /** Compiles the owner's SQL for tables that were locked when the role's rules were vetted. */
  vetLate(tables: readonly DisclosedTable[]): Promise<void>;
  /** The server has shown that the catalog is current, as far as this query reads it. */
  onCatalogConfirmed(): void;
}

/** PostgreSQL's part in the pipeline: parse and check, rewrite, have the server plan, read. */
export function postgresSession(attempt: Attempt): Session<QueryRequest> {
  return {
    analyse(request) {
      const checked = checkQuery(request.sql, request.scope.disclosure, attempt.catalog);
      return {
        parameterCount: checked.parameterCount,
        tables: checked.tables,
        uses: checked.resolution.uses.map(({ read, column }) => ({ table: read.table, column })),
        prepare: () => prepare(checked, request, attempt),
      };
    },
  };
}

async function prepare(checked: CheckedQuery, request: QueryRequest, attempt: Attempt): Promise<Prepared> {
  const { transaction, catalog, textParameters } = attempt;
  await attempt.vetLate(checked.tables);
  const guarded = guardQuery(checked, request, catalog);
  const parameters = guarded.parameters.map((bound, at) =>
    textParameters.includes(at) ? { ...bound, typeOid: OID.text } : bound,
  );
  const run = { transaction, query: { ...guarded, parameters }, disclosure: request.scope.disclosure, catalog };
  return {
    compile: async () => (await compileQuery(run)).map(({ name }) => name),
    async *plans() {
      for await (const planned of plansOf(run)) {
        attempt.onCatalogConfirmed();
        yield {
          hasHiddenOrder: planned.hasHiddenOrder,
          columns: planned.fields.map(({ name }) => name),
          notes: guarded.notes,
          read: (add) => readRows(run, planned, request.limits, add),
        };
      }
    },
  };
}
