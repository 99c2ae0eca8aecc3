import type { DisclosedTable } from "../../../disclosure/disclosure.ts";
import { outlineOf } from "../../../sql/outline.ts";
import { needsIndexesOfCopy } from "../barrier-cost.ts";
import { type WantedRows, wantedRowsOf } from "../key-lookups.ts";
import { isSameName, tokenize } from "../tokens.ts";
import { type WantedOrder, wantedOrderOf } from "../wanted-order.ts";
import { isLoop, type PlanStep } from "./program.ts";
import { type Demand, firstRoutes, type Route, type TableFacts } from "./routes.ts";
import type { Source } from "./source.ts";

/** How one query reads its tables. */
export interface Routing {
  readonly routes: ReadonlyMap<Demand, Route>;
  /** For the tables behind a barrier. */
  readonly wanted: ReadonlyMap<Demand, WantedRows>;
  /** It has one loop, over one table. SQLite's own plan says so, and not our reading of the text. */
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

  const plan = planWith(behindBarrier.map(({ table }) => table));
  const isAlone = demands.length === 1 && plan.filter(isLoop).length === 1;
  const outline = outlineOf(tokenize(sql), isSameName);
  if (!isAlone && needsIndexesOfCopy(planWith([]), plan, outline)) {
    for (const demand of behindBarrier) routes.set(demand, "sealed");
    return withoutBarrier;
  }
  const wanted = wantedRowsOf(outline, named, source);
  const narrowed = behindBarrier.filter(({ isBehindView }) => !isBehindView);
  return {
    routes,
    wanted: new Map(narrowed.map((demand) => [demand, wanted.get(demand.table) ?? []])),
    isAlone,
    order: isAlone ? wantedOrderOf(outline, first.table, facts.storageOf(first.table)) : undefined,
  };
}
