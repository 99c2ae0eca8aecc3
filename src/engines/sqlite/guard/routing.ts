import type { DisclosedTable } from "../../../disclosure/disclosure.ts";
import { outlineOf } from "../../../sql/outline.ts";
import { type WantedRows, wantedRowsOf } from "../key-lookups.ts";
import { countRescans } from "../rescans.ts";
import { isSameName, tokenize } from "../tokens.ts";
import { type WantedOrder, wantedOrderOf } from "../wanted-order.ts";
import type { PlanStep } from "./program.ts";
import { type Demand, firstRoutes, type Route, type TableFacts } from "./routes.ts";
import type { Source } from "./source.ts";
import { hasOneLoop } from "./statement-shape.ts";

/** How one query reads its tables. */
export interface Routing {
  readonly routes: ReadonlyMap<Demand, Route>;
  /** For the tables behind a barrier. */
  readonly wanted: ReadonlyMap<Demand, WantedRows>;
  /** It reads one table once, and nothing else. */
  readonly isAlone: boolean;
  readonly order?: WantedOrder;
}

interface RehearsedQuery {
  readonly sql: string;
  readonly named: readonly DisclosedTable[];
  readonly demands: readonly Demand[];
  /** Its plan on the rehearsal's empty database, with these tables behind a barrier. */
  planWith(behindBarrier: readonly DisclosedTable[]): PlanStep[];
}

export function routingOf(
  { sql, named, demands, planWith }: RehearsedQuery,
  facts: TableFacts,
  source: Source,
): Routing {
  const routes = firstRoutes(demands, facts);
  const behindBarrier = demands.filter((demand) => routes.get(demand) === "barrier");
  const withoutBarrier = { routes, wanted: new Map(), isAlone: false };
  const [first] = behindBarrier;
  if (!first) return withoutBarrier;

  const tokens = tokenize(sql);
  const isAlone = demands.length === 1 && hasOneLoop(tokens);
  // No index reaches through a barrier. SQLite makes one for a join on `=`, but any other needs those of a copy.
  if (!isAlone && countRescans(planWith(behindBarrier.map(({ table }) => table))) > countRescans(planWith([]))) {
    for (const demand of behindBarrier) routes.set(demand, "sealed");
    return withoutBarrier;
  }
  const outline = outlineOf(tokens, isSameName);
  const wanted = wantedRowsOf(outline, named, source);
  const narrowed = behindBarrier.filter(({ isBehindView }) => !isBehindView);
  return {
    routes,
    wanted: new Map(narrowed.map((demand) => [demand, wanted.get(demand.table) ?? []])),
    isAlone,
    order: isAlone ? wantedOrderOf(outline, first.table, facts.storageOf(first.table)) : undefined,
  };
}
