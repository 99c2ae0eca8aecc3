import type { DisclosedTable, Disclosure } from "../../../disclosure/disclosure.ts";
import type { QueryRequest } from "../../../guard/query.ts";
import { groupByKeyEdits } from "../convenience/group-by-key.ts";
import { keyLookups } from "../convenience/key-lookups.ts";
import { notesOn } from "../convenience/notes.ts";
import type { Resolution } from "../convenience/resolve-columns.ts";
import { resolveColumns } from "../convenience/resolve-columns.ts";
import { schemaPrefixEdits } from "../convenience/schema-prefixes.ts";
import type { Catalog, Relation } from "../schema/catalog.ts";
import { parameterType } from "../values.ts";
import { type CheckedTree, checkTree } from "./check-tree.ts";
import type { ParsedSelect } from "./parse-select.ts";
import { parseSelect } from "./parse-select.ts";
import { type BoundValue, Projections } from "./projection.ts";
import type { TableRead } from "./table-reads.ts";
import { replaceTable, resolveTables } from "./table-reads.ts";
import { findTableReferences } from "./table-references.ts";

/** The caller's SQL, checked, with a projection in place of every table. */
export interface GuardedQuery extends Omit<CheckedTree, "edits"> {
  readonly sql: string;
  /** The index in `sql` at which the projections end and the caller's text starts. */
  readonly callerStart: number;
  /** The caller's, then ours. */
  readonly parameters: readonly BoundValue[];
  readonly tables: readonly DisclosedTable[];
  /** Those of `tables` that are views. */
  readonly views: readonly DisclosedTable[];
  /** All that it may open, and all whose definitions decide what it may see. */
  readonly relations: readonly Relation[];
  /** A function or a row security policy may open more. */
  readonly isOpaque: boolean;
  /** Its conditions can use a value that differs each time it is planned. */
  readonly hasUnsteadyPlan: boolean;
  /** A function, a view, a foreign table or a generated column runs over raw values, so an error may quote one. */
  readonly runsDatabaseCode: boolean;
  readonly notes: string[];
}

/** A SELECT in which every name is allowed. */
export interface CheckedQuery extends ParsedSelect {
  readonly names: CheckedTree;
  readonly reads: readonly TableRead[];
  readonly tables: readonly DisclosedTable[];
  readonly resolution: Resolution;
}

/** Pure. Throws a `Refusal`. */
export function checkQuery(sql: string, disclosure: Disclosure, catalog: Catalog): CheckedQuery {
  const parsed = parseSelect(sql);
  const names = checkTree(parsed.text, parsed.tree, disclosure, catalog);
  const references = findTableReferences(parsed.tree);
  const reads = resolveTables(references, disclosure, catalog);
  const tables = [...new Set(reads.map(({ table }) => table))];
  return { ...parsed, names, reads, tables, resolution: resolveColumns(parsed.tree, references, reads) };
}

/** Writes what is sent to the server. Pure. */
export function guardQuery(query: CheckedQuery, { scope, parameters }: QueryRequest, catalog: Catalog): GuardedQuery {
  const { text, tree, parameterCount, reads, tables, resolution } = query;
  const { edits, ...checked } = query.names;
  const grouping = groupByKeyEdits(text, tree, resolution, catalog);
  const prefixes = schemaPrefixEdits(text, tree, resolution, tables, grouping);
  const lookups = keyLookups(tree, resolution, parameters, catalog);

  const projections = new Projections(scope, catalog, parameterCount);
  const callers = text.edited([
    ...reads.map((read) =>
      replaceTable(text, read, projections.nameFor(read.table, !!read.node.inh, lookups.get(read) ?? [])),
    ),
    ...text.tokens.flatMap((token) => (token.text === ";" ? { ...token, text: "" } : [])),
    ...[...edits, ...grouping, ...prefixes],
  ]);

  const { ownerExpressions, frame, bound } = projections;
  const named = new Set([
    ...tables.map((table) => catalog.relationOf(table)),
    ...ownerExpressions.flatMap(({ relations }) => relations),
  ]);
  const relations = catalog.relationsOf(
    new Set([...named].flatMap(({ oid, sources }) => [oid, ...sources.columns.keys()])),
  );
  const isOpaque =
    checked.callsListedFunction ||
    ownerExpressions.some((expression) => expression.isOpaque) ||
    relations.some(({ kind, hasRowSecurity, sources }) => hasRowSecurity || (kind === "v" && !sources.isComplete));
  return {
    ...checked,
    sql: frame.join(callers),
    callerStart: frame[0].length,
    parameters: [
      ...parameters.map((value) => ({ value: value === null ? null : String(value), typeOid: parameterType(value) })),
      ...bound,
    ],
    tables,
    views: tables.filter((table) => catalog.relationOf(table).kind === "v"),
    relations,
    isOpaque,
    hasUnsteadyPlan: checked.callsListedFunction || projections.hasUnsteadyColumn,
    runsDatabaseCode: isOpaque || relations.some(computesWhenRead),
    notes: notesOn(tables, resolution.uses, scope.disclosure, catalog),
  };
}

function computesWhenRead({ kind, hasVirtualColumns }: Relation): boolean {
  return kind === "v" || kind === "f" || hasVirtualColumns;
}
