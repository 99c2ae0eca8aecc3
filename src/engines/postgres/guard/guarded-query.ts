import { type DisclosedTable, sourceOf } from "../../../disclosure/disclosure.ts";
import type { QueryRequest } from "../../../guard/query.ts";
import { groupByKeyEdits } from "../compatibility/group-by-key.ts";
import { keyLookups } from "../compatibility/key-lookups.ts";
import { notesOn } from "../compatibility/notes.ts";
import { type Resolution, resolveColumns } from "../compatibility/resolve-columns.ts";
import { schemaPrefixEdits } from "../compatibility/schema-prefixes.ts";
import type { Relation } from "../schema/catalog.ts";
import { OID, parameterType } from "../values.ts";
import type { RoleAccess } from "./access.ts";
import { type CheckedTree, checkTree } from "./check-tree.ts";
import { type ParsedSelect, parseSelect } from "./parse-select.ts";
import { type BoundValue, Projections } from "./projection.ts";
import { replaceTable, resolveTables, type TableRead } from "./table-reads.ts";
import { findTableReferences } from "./table-references.ts";

/** The caller's SQL, checked, with a projection in place of every table. */
export interface GuardedQuery extends Omit<CheckedTree, "edits"> {
  readonly access: RoleAccess;
  readonly sql: string;
  /** The index in `sql` at which the projections end and the caller's text starts. */
  readonly callerStart: number;
  /** The caller's, then those of the projections. */
  readonly parameters: readonly BoundValue[];
  readonly tables: readonly DisclosedTable[];
  /** Every relation that it may open, or whose definition decides what it may see. */
  readonly relations: readonly Relation[];
  readonly orderBlind: Projections["orderBlind"];
  /** A function or a row security policy runs, which may open other relations. */
  readonly runsUnknownCode: boolean;
  /** Its conditions can use a value that differs each time it is planned. */
  readonly planMayVary: boolean;
  /** A function, a view, a foreign table or a generated column runs over raw values, so an error may quote one. */
  readonly runsDatabaseCode: boolean;
  readonly notes: string[];
}

/** A SELECT in which every name is allowed. */
interface CheckedQuery extends ParsedSelect {
  readonly access: RoleAccess;
  readonly names: CheckedTree;
  readonly reads: readonly TableRead[];
  readonly tables: readonly DisclosedTable[];
  readonly resolution: Resolution;
}

/** Pure. Throws a `Refusal`. */
export function checkQuery(sql: string, access: RoleAccess): CheckedQuery {
  const parsed = parseSelect(sql);
  const names = checkTree(parsed.text, parsed.tree, access);
  const references = findTableReferences(parsed.tree);
  const reads = resolveTables(references, access);
  const tables = [...new Set(reads.map(({ table }) => table))];
  return { ...parsed, access, names, reads, tables, resolution: resolveColumns(parsed.tree, references, reads) };
}

/** Writes what is sent to the server. The parameters at the indexes `asText` are sent as text. Pure. */
export function guardQuery(query: CheckedQuery, request: QueryRequest, asText: readonly number[]): GuardedQuery {
  const { text, tree, parameterCount, access, names, reads, tables, resolution } = query;
  const { catalog } = access;
  const grouping = groupByKeyEdits(text, tree, resolution, catalog);
  const prefixes = schemaPrefixEdits(text, tree, resolution, tables, grouping);
  const lookups = keyLookups(tree, resolution, request.parameters, catalog);

  const projections = new Projections(request.scope, access, parameterCount);
  const callers = text.edited([
    ...reads.map((read) =>
      replaceTable(text, read, projections.nameFor(read.table, !!read.node.inh, lookups.get(read) ?? [])),
    ),
    ...text.tokens.flatMap((token) => (token.text === ";" ? { ...token, text: "" } : [])),
    ...names.edits,
    ...grouping,
    ...prefixes,
  ]);

  const { ownerExpressions, frame, bound, orderBlind } = projections;
  const given = request.parameters.map((value) => ({
    value: value === null ? null : String(value),
    typeOid: parameterType(value),
  }));
  const named = new Set([
    ...tables.map((table) => catalog.relationOf(sourceOf(table))),
    ...ownerExpressions.flatMap(({ relations }) => relations),
  ]);
  const relations = catalog.relationsOf(
    new Set([...named].flatMap(({ oid, sources }) => [oid, ...sources.columns.keys()])),
  );
  const runsUnknownCode =
    names.callsListedFunction ||
    ownerExpressions.some((expression) => expression.runsUnknownCode) ||
    relations.some(({ kind, hasRowSecurity, sources }) => hasRowSecurity || (kind === "v" && !sources.isComplete));
  return {
    ...names,
    access,
    sql: frame.join(callers),
    callerStart: frame[0].length,
    parameters: [...given, ...bound].map((each, at) => (asText.includes(at) ? { ...each, typeOid: OID.text } : each)),
    tables,
    relations,
    orderBlind,
    runsUnknownCode,
    planMayVary: names.callsListedFunction || projections.hasVaryingColumn,
    runsDatabaseCode: runsUnknownCode || relations.some(computesWhenRead),
    notes: notesOn(tables, resolution.uses, access),
  };
}

function computesWhenRead({ kind, hasVirtualColumns }: Relation): boolean {
  return kind === "v" || kind === "f" || hasVirtualColumns;
}
