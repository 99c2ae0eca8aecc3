import type { DisclosedTable } from "../../../disclosure/disclosure.ts";
import type { ColumnName, QueryRequest } from "../../engine.ts";
import { refuseBlindUse, wrongParameterCount } from "../../refusals.ts";
import { groupByKeyEdits } from "../honest/group-by-key.ts";
import { keyLookups } from "../honest/key-lookups.ts";
import { resolveColumns } from "../honest/resolve-columns.ts";
import { schemaPrefixEdits } from "../honest/schema-prefixes.ts";
import type { Catalog, Relation } from "../schema/catalog.ts";
import { parameterType } from "../values.ts";
import type { Value } from "../wire/client.ts";
import { checkTree } from "./check-tree.ts";
import { parseSelect } from "./parse-select.ts";
import { Projections } from "./projection.ts";
import { replaceTable, resolveTables } from "./table-reads.ts";
import { findTableReferences } from "./table-references.ts";

/** The caller's SQL, checked, with a masked subquery in place of every table. */
export interface GuardedQuery {
  readonly sql: string;
  /** The caller's parameters, then ours. */
  readonly values: readonly Value[];
  readonly types: readonly number[];
  readonly tables: readonly DisclosedTable[];
  /** All that it may open, and all whose definitions decide what it may see. */
  readonly relations: readonly Relation[];
  /** A function or a row security policy may open more. */
  readonly isOpaque: boolean;
  /** The owner's SQL runs over raw values, so an error may quote one. */
  readonly runsOwnersSql: boolean;
  readonly maskedUses: ColumnName[];
  readonly notes: string[];
}

/** The way from SQL text to what is sent. Pure. Throws a `Refusal`. */
export function guardQuery(request: QueryRequest, catalog: Catalog): GuardedQuery {
  const { scope, parameters } = request;
  const { text, tree, parameterCount } = parseSelect(request.sql);
  const checked = checkTree(tree, scope.disclosure, catalog);
  const references = findTableReferences(tree);
  const reads = resolveTables(references, scope.disclosure, catalog);
  // Also what keeps the caller from naming one of our parameters.
  if (parameterCount !== parameters.length) throw wrongParameterCount(parameterCount, parameters.length);

  const tables = [...new Set(reads.map(({ table }) => table))];
  const resolution = resolveColumns(tree, references, reads);
  if (request.refuseBlindUse) refuseBlindUse(resolution.maskedUses, tables);
  const grouping = groupByKeyEdits(text, resolution);
  const prefixes = schemaPrefixEdits(text, tree, resolution, tables, grouping);
  const lookups = keyLookups(resolution);

  const projections = new Projections(scope, catalog, parameterCount);
  const sql = text.edited([
    ...reads.map((read) =>
      replaceTable(text, read, projections.of(read.table, read.alias, !!read.node.inh, lookups.get(read) ?? [])),
    ),
    ...text.tokens.flatMap((token) => (token.text === ";" ? { ...token, text: "" } : [])),
    ...[...checked.edits, ...grouping, ...prefixes],
  ]);

  const { ownerExpressions } = projections;
  const named = [...reads.map(({ relation }) => relation), ...ownerExpressions.flatMap(({ relations }) => relations)];
  const relations = catalog.relationsOf(new Set(named.flatMap(({ oid, sources }) => [oid, ...sources.columns.keys()])));
  const isOpaque =
    checked.callsOwnersFunction ||
    ownerExpressions.some((expression) => expression.isOpaque) ||
    relations.some(({ kind, hasRowSecurity, sources }) => hasRowSecurity || (kind === "v" && !sources.isComplete));
  return {
    sql,
    values: [...parameters.map((value) => (value === null ? null : String(value))), ...projections.values],
    types: parameters.map(parameterType),
    tables,
    relations,
    isOpaque,
    runsOwnersSql: isOpaque || ownerExpressions.length > 0 || relations.some(computesWhenRead),
    maskedUses: resolution.maskedUses,
    notes: resolution.caseBlindUses.map(
      (name) => `${name} is citext, but operators here compare it with regard to case. Use lower() or ILIKE.`,
    ),
  };
}

function computesWhenRead({ kind, columns }: Relation): boolean {
  return kind === "v" || kind === "f" || [...columns.values()].some(({ generated }) => generated === "v");
}
