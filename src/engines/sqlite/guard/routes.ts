import { type DisclosedTable, isPublic, tracedReads } from "../../../disclosure/disclosure.ts";
import { isPseudonym } from "../../../masks/mask.ts";
import { isWord, type Token } from "../../../sql/tokens.ts";
import type { ColumnUse } from "../masked-use.ts";
import { foldCase, possibleNames, tokenize } from "../tokens.ts";
import type { FilterInPlace } from "./filter-in-place.ts";
import { takesAllColumns } from "./missing-collations.ts";
import { hasSubquery } from "./owner-sql.ts";
import type { Rehearsed } from "./rehearsal.ts";
import type { Source } from "./source.ts";
import { ROWID_NAMES, type Storage } from "./storage.ts";

// Invariant: a route depends on definitions, the policy and the query, never on a row or on statistics. Twins take
// the same route, and so give their rows in the same order.

/**
 * `live`: in place. `unindexed`: in place, without indexes. `barrier`: in place, behind the barrier. `inlined`: a view
 * over its tables' routes. `searched`: a wholly public full-text table in a query that searches, with no view of ours
 * before it.
 */
export type Route = "live" | "unindexed" | "barrier" | "inlined" | "searched" | "sealed";

/** What a query asks of one table. */
export interface Demand {
  readonly table: DisclosedTable;
  readonly columns: ReadonlySet<string>;
  /** Without an index it would be much slower. */
  readonly needsIndex: boolean;
  /** A derived column needs an index, which only a copy can have. */
  readonly needsCopy: boolean;
  /** An inlined view reads it, so the query does not name all its uses. */
  readonly isBehindView: boolean;
  readonly isInlined: boolean;
  readonly isSearched: boolean;
}

const SEEKS = new Set(["SeekGE", "SeekGT", "SeekLE", "SeekLT", "IfNoHope"]);

/** For each table that the query reads, directly or through an inlined view. */
export function demandsOf(
  rehearsed: Rehearsed,
  uses: readonly ColumnUse[],
  tokens: readonly Token[],
  tables: readonly DisclosedTable[],
  source: Source,
): Demand[] {
  const indexed = new Set<string | undefined>();
  let isBuildingIndex = false;
  for (const [, opcode, cursor] of rehearsed.program) {
    if (opcode === "OpenAutoindex" || opcode === "IdxInsert") isBuildingIndex = opcode === "OpenAutoindex";
    if (SEEKS.has(opcode) || (isBuildingIndex && opcode === "Rewind")) {
      indexed.add(rehearsed.cursors.get(cursor)?.table.name);
    }
  }
  const inlined = tables.filter((table) => rehearsed.reads.has(table.name) && canInline(table, tables, source));
  const behindViews = new Set(inlined.flatMap((view) => tracedReads(view).map(({ relation }) => relation)));
  const joinsByName = tokens.some((token) => isWord(token, "natural", "using"));
  // The rehearsal does not look inside a view, so any condition anywhere may need an index.
  const viewTokens = [...inlined.map(({ name }) => name), ...behindViews].flatMap((name) => source.viewTokens(name));
  const mayNeedIndex = [...tokens, ...viewTokens].some((token) => isWord(token, "where", "join"));

  const needsOwnIndex = ({ column, kinds }: ColumnUse): boolean =>
    kinds.has("join key") || (isPseudonym(column.mask) && kinds.has("matched"));
  const needCopies = new Set(uses.filter(needsOwnIndex).map(({ table }) => table.name));

  return tables.flatMap((table) => {
    const isBehindView = behindViews.has(table.name);
    const named = rehearsed.reads.get(table.name);
    if (!named && !isBehindView) return [];
    return {
      table,
      // The rehearsal is not told of columns that NATURAL or USING compare, nor of those a view's SELECT reads.
      columns: named && !joinsByName && !isBehindView ? named : new Set(table.columns.map(({ name }) => name)),
      needsIndex: (isBehindView && mayNeedIndex) || indexed.has(table.name),
      needsCopy: needCopies.has(table.name),
      isBehindView,
      isInlined: canInline(table, tables, source),
      isSearched: rehearsed.isSearch && table.searchModule !== undefined,
    };
  });
}

/** What the routes depend on, besides the query. */
export interface TableFacts {
  storageOf(table: DisclosedTable): Storage;
  canShowInPlace(table: DisclosedTable): boolean;
  filterOf(table: DisclosedTable): FilterInPlace | undefined;
}

/** The routes to try first. */
export function firstRoutes(demands: readonly Demand[], facts: TableFacts): Map<Demand, Route> {
  const checked = ({ table }: Demand, route: Route): Route => {
    if (route === "sealed" || !facts.canShowInPlace(table)) return "sealed";
    if (route !== "barrier") return route;
    const { storedOrder, lacksCollation, avoidIndexes } = facts.storageOf(table);
    return storedOrder.length > 0 && !lacksCollation && !avoidIndexes && facts.filterOf(table) ? route : "sealed";
  };
  const routes = new Map(demands.map((each) => [each, checked(each, fastestRoute(each, facts.storageOf(each.table)))]));
  const readByFilters = new Set(
    [...routes].flatMap(([{ table }, route]) => (route === "barrier" ? [...(facts.filterOf(table)?.reads ?? [])] : [])),
  );
  // Hidden statistics choose the index through which a filter reads a table. The plan check would take it for the caller's.
  for (const [demand, route] of routes) {
    const { name, columns } = demand.table;
    const isPlanChecked = (route === "live" || route === "unindexed") && columns.some(({ mask }) => mask);
    if (isPlanChecked && readByFilters.has(foldCase(name))) routes.set(demand, checked(demand, "barrier"));
  }
  return routes;
}

function fastestRoute(demand: Demand, storage: Storage): Route {
  const { table } = demand;
  if (demand.isSearched) return "searched";
  // Whatever the query: a copy runs the view on the source's tables, where a hidden index may decide its values.
  if (demand.isInlined) return "inlined";
  if (storage.btrees.size === 0 || storage.isOrderHidden) return "sealed";
  if (demand.needsCopy || table.sealed || mustBeCopied(table)) return "sealed";
  if (table.rows !== undefined) return "barrier";
  if (storage.isSizeHidden) return "sealed";
  return isUnsafeToPlan(demand, storage) ? saferRoute("live", demand, storage) : "live";
}

/** The next route to try when hidden values could decide the order. */
export function saferRoute(route: Route, demand: Demand, storage: Storage): Route {
  return route === "live" && storage.obeysNotIndexed && !demand.needsIndex ? "unindexed" : "sealed";
}

/** A computed column's subquery would find the masked views, not the source's tables, unless it runs while sealing. */
function mustBeCopied({ columns, summary }: DisclosedTable): boolean {
  return summary !== undefined || columns.some(({ computed }) => computed && hasSubquery(computed));
}

function isUnsafeToPlan({ table, columns }: Demand, { unsafeToPlan }: Storage): boolean {
  if (unsafeToPlan === "always") return true;
  if (unsafeToPlan.size === 0) return false;
  return table.columns.some(({ name, mask, computed, generatedFrom = [] }) => {
    if (mask || !columns.has(name)) return false;
    const sources = computed ? [...possibleNames(tokenize(computed))] : [name, ...generatedFrom].map(foldCase);
    return sources.some((column) => unsafeToPlan.has(column));
  });
}

/** True when the view's own SELECT gives the same rows over the masked tables as over the source's. */
function canInline(view: DisclosedTable, tables: readonly DisclosedTable[], source: Source): boolean {
  if (view.kind !== "view" || view.reads === "unknown" || view.rows !== undefined || mustBeCopied(view)) return false;
  if (source.rewrittenView(view.name)) return false;
  const tokens = source.viewTokens(view.name);
  const names = possibleNames(tokens);
  const isWhole = takesAllColumns(tokens);
  if (names.has("main") || tokens.some((token) => isWord(token, "indexed"))) return false;
  return tracedReads(view).every(({ relation, columns }) => {
    const table = tables.find(({ name }) => name === relation);
    if (!table || table.kind === "virtual" || table.rows !== undefined) return false;
    // The masked views have no rowid, and SQLite renames a view's column that is called true or false.
    const shown = new Set(table.columns.filter(isPublic).map(({ name }) => foldCase(name)));
    for (const name of ["true", "false"]) shown.delete(name);
    if (ROWID_NAMES.some((name) => names.has(name) && !shown.has(name))) return false;
    const seesComputed = table.columns.some(({ name, computed }) => computed && (isWhole || names.has(foldCase(name))));
    return !seesComputed && columns.every((name) => shown.has(foldCase(name)));
  });
}
