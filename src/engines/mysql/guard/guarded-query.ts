import type { DisclosedTable, Disclosure } from "../../../disclosure/disclosure.ts";
import type { QueryRequest } from "../../../guard/query.ts";
import { catalogRefused, unknownColumn, unknownTable } from "../../../guard/refusals.ts";
import { type Outline, outlineOf, type TableReference } from "../../../sql/outline.ts";
import { isWord } from "../../../sql/tokens.ts";
import { Edits, type Written } from "../../outlined/edit-tokens.ts";
import { type Resolution, resolveColumns } from "../../outlined/resolve-columns.ts";
import type { CheckedTokens } from "../../outlined/statement.ts";
import { joinsManyCopies, MOST_UNSHARED_CTES, searchesCopy } from "../compatibility/mysql-faults.ts";
import { needsOf } from "../compatibility/needs.ts";
import { cannotSearch, mysqlDialect } from "../dialect.ts";
import { isSameCteName, isSameTableName } from "../names.ts";
import type { Catalog } from "../schema/catalog.ts";
import type { Relation } from "../schema/relation.ts";
import { nameOf, quoteName, tokenize } from "../tokens.ts";
import type { Departures } from "../wire/transaction.ts";
import { bufferingOf } from "./buffering.ts";
import { checkStatement, checkTokens } from "./check-tokens.ts";
import { isCopy, Projections } from "./projection.ts";
import { modesFor } from "./sql-modes.ts";
import { canKeepTablesOnDisk } from "./tie-order.ts";
import { UNIQUE_NAME } from "./unique-name.ts";
import { writeTokens } from "./write-tokens.ts";

// The outline finds the tables, and each becomes a CTE. That is a convenience: `proveNoTableIsLeft` shows that a table
// which it has missed cannot be read.

/** A query in which every name that we found is allowed. */
export interface CheckedQuery extends CheckedTokens {
  readonly catalog: Catalog;
  readonly outline: Outline;
  readonly tableOf: ReadonlyMap<TableReference, DisclosedTable>;
  readonly tables: readonly DisclosedTable[];
  readonly resolution: Resolution;
}

export interface GuardedQuery {
  /** With the projections. */
  readonly sql: string;
  /** The caller's part of it. */
  readonly callers: Written;
  /** For `proveNoTableIsLeft`. Its CTEs are empty. */
  readonly probe: string;
  readonly relations: readonly Relation[];
  readonly usesKey: boolean;
  readonly departures: Departures;
}

/** Pure. Throws a `Refusal`. */
export function checkQuery({ sql, parameters, scope }: QueryRequest, catalog: Catalog): CheckedQuery {
  const checked = checkTokens(sql, parameters);
  const outline = outlineOf(checked.tokens, (one, other) => isSameCteName(catalog.server, one, other));
  const tableOf = new Map(outline.tables.map((each) => [each, tableCalled(each.parts, scope.disclosure, catalog)]));
  const resolution = resolveColumns(checked.tokens, outline, tableOf);
  return { ...checked, catalog, outline, tableOf, tables: [...new Set(tableOf.values())], resolution };
}

/** Writes what is sent to the server. Pure. Throws a `Refusal`. */
export function guardQuery(query: CheckedQuery, request: QueryRequest): GuardedQuery {
  const projections = new Projections(request.scope, query.catalog);
  const edits = new Edits(query.tokens, tokenize);
  const { ctes, copies } = replaceTables(query, request, projections, edits);
  dropDatabaseFromColumns(query, edits);

  // From here on nothing rests on the outline, or on the edits being right: an edit could put two tokens side by side.
  const { tokens } = edits;
  checkStatement(tokens);
  const asColumns = tokens.flatMap((token, at): [number, string][] =>
    tokens[at + 1]?.text === "." ? [[at, `_.${quoteName(nameOf(token) ?? "")}`]] : [],
  );
  // Ours come first in the outermost WITH, where no column of the caller's is in scope.
  const callersStart = isWord(tokens[0], "with") ? (isWord(tokens[1], "recursive") ? 2 : 1) : 0;
  const withCtes = ({ text, starts }: Written, selectOf: (select: string) => string): string => {
    const ours = [...ctes].map(([name, select]) => `${name} AS (${selectOf(select)})`).join(", ");
    if (ours === "" || callersStart === 0) return ours === "" ? text : `WITH ${ours} ${text}`;
    return `${text.slice(0, starts[callersStart])} ${ours}, ${text.slice(starts[callersStart])}`;
  };
  const written = writeTokens(tokens, new Map());
  const { modeNeeds, readsHiddenData } = projections;
  const modes = readsHiddenData ? modesFor(tokens, modeNeeds) : { checksDates: modeNeeds.dateChecks };
  if (searchesCopy(query, copies)) throw cannotSearch();
  return {
    sql: withCtes(written, (select) => select),
    callers: edits.byOriginal(written),
    probe: withCtes(writeTokens(tokens, new Map(asColumns)), () => "SELECT 1"),
    relations: [...projections.relations],
    usesKey: projections.usesKey,
    departures: {
      ...modes,
      joinsManyCopies: joinsManyCopies(query.outline, copies),
      keepsTablesOnDisk: projections.needsDisk,
    },
  };
}

/** Gives the SELECT of each CTE by its name, and the mentions that went behind the barrier. */
function replaceTables(
  query: CheckedQuery,
  { limits }: QueryRequest,
  projections: Projections,
  edits: Edits,
): { ctes: Map<string, string>; copies: Set<TableReference> } {
  const { tokens, catalog, tableOf } = query;
  const needOf = needsOf(query, catalog.server, limits.max_rows + 1);
  const buffering = bufferingOf(tokens, tableOf.size);
  const searches = tokens.some((token) => isWord(token, "match"));
  const canUseDisk = canKeepTablesOnDisk(tokens, catalog.server);
  const [ctes, names] = [new Map<string, string>(), new Map<string, string>()];
  const copies = new Set<TableReference>();
  for (const [reference, table] of tableOf) {
    const need = needOf(reference, table);
    const alias = quoteName(reference.alias ?? reference.parts.at(-1) ?? "");
    const key = buffering.kind === "sort" ? projections.tieBreakerOf(table, need) : [];
    if (buffering.kind === "sort") {
      const direction = isWord(tokens[buffering.last], "desc") ? " DESC" : "";
      for (const { name } of key) edits.add(buffering.last, `, ${alias}.${quoteName(name)}${direction}`);
    }
    const isOneScan = buffering.kind === "none";
    const risks = { showsBuffers: !isOneScan && key.length === 0, isOneScan, canUseDisk, searches };
    const select = projections.selectOf(table, { ...need, columns: new Set([...need.columns, ...key]) }, risks);
    const shared = catalog.server.product === "MySQL" && ctes.size < MOST_UNSHARED_CTES ? undefined : names.get(select);
    const name = shared ?? `${UNIQUE_NAME}_${ctes.size}`;
    names.set(select, name);
    ctes.set(name, select);
    if (isCopy(select)) copies.add(reference);
    edits.drop(reference);
    if (reference.hints) edits.drop(reference.hints);
    edits.add(reference.start, reference.takesAlias && reference.alias === undefined ? `${name} AS ${alias}` : name);
  }
  return { ctes, copies };
}

/** `shop.orders.id` becomes `orders.id`, since a CTE has no database. */
function dropDatabaseFromColumns({ tokens, catalog, tables }: CheckedQuery, edits: Edits): void {
  for (const [at, token] of tokens.entries()) {
    if (tokens[at + 1]?.text !== "." || tokens[at + 3]?.text !== "." || edits.isDropped(at)) continue;
    if (!isSameTableName(catalog.server, nameOf(token) ?? "", catalog.database))
      throw unknownColumn([at, at + 2, at + 4].map((part) => nameOf(tokens[part]) ?? "*").join("."), tables);
    edits.drop({ start: at, end: at + 2 });
  }
}

/** A hidden table, and one of another database, are answered like one that does not exist. */
function tableCalled(parts: readonly string[], disclosure: Disclosure, { server, database }: Catalog): DisclosedTable {
  const [name = "", qualifier = database] = parts.toReversed();
  const isOurs = parts.length <= 2 && isSameTableName(server, qualifier, database);
  const table = server.ignoresTableCase ? disclosure.tables.find(name) : disclosure.tables.get(name);
  if (isOurs && table && isSameTableName(server, table.name, name)) return table;
  const written = isOurs ? name : parts.join(".");
  throw mysqlDialect.isCatalog(written) ? catalogRefused() : unknownTable(written, disclosure);
}
