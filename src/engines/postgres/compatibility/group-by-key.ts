import type { A_Indirection, ColumnRef, FuncCall, Node, ResTarget, SelectStmt } from "libpg-query";
import { AGGREGATES } from "../guard/allowed-names.ts";
import type { TableRead } from "../guard/table-reads.ts";
import { as, eachAs, lastPartOf, partsOf, walk } from "../guard/tree.ts";
import { quoteName } from "../names.ts";
import type { Catalog } from "../schema/catalog.ts";
import { type ColumnType, canBeGrouped, scalarOf } from "../schema/types.ts";
import { type Edit, insertAt, type SqlText } from "../sql-text.ts";
import { endOfGroupBy, expressionIds, type Grouping, groupingOf } from "./grouping.ts";
import type { Column } from "./namespace.ts";
import type { Resolution } from "./resolve-columns.ts";

/**
 * Grouping by a table's primary key lets a query select its other columns, but a projection has no key. So those
 * columns are added to GROUP BY, which changes no group. Where it would, or the type cannot be grouped, an
 * aggregate picks one value instead.
 */
export function groupByKeyEdits(text: SqlText, tree: Node, resolution: Resolution, catalog: Catalog): Edit[] {
  const edits: Edit[] = [];
  const idOf = expressionIds(resolution);
  const targets = new Map<ColumnRef | undefined, ResTarget>();
  /** The tables whose key is grouped by, while the walk is where their other columns would be refused. */
  const open = new Map<TableRead, Grouping>();
  /** The groupings that do not apply for now, because the walk is inside an aggregate or a grouped expression. */
  const suspended = new Set<Grouping>();

  const impliedBy = ({ origin }: Column): Grouping | undefined => {
    const grouping = origin && open.get(origin.read);
    return grouping && !suspended.has(grouping) && !grouping.inAnySet.has(origin) ? grouping : undefined;
  };
  // An heir may repeat its parent's key, with other values beside it.
  const mayRepeatKey = ({ node, relation }: TableRead): boolean => !!node.inh && catalog.lineage.hasHeirs(relation);
  const canBeAdded = (column: Column): boolean =>
    !!column.origin && !mayRepeatKey(column.origin.read) && isGroupable(column);

  function makeGrouped(reference: ColumnRef): void {
    const { kind, columns = [], read } = resolution.meanings.get(reference) ?? {};
    const implied = columns.filter(impliedBy);
    const target = targets.get(reference);
    const named = (sql: string, name: string): string =>
      target && !target.name ? `${sql} AS ${quoteName(name)}` : sql;
    const replace = (sql: string): void => {
      edits.push(text.replaceName(reference.location, reference.fields?.length ?? 1, sql));
    };
    const ofRow = read && (kind === "row" || (kind === "star" && !target)) ? open.get(read) : undefined;
    if (read && ofRow && !suspended.has(ofRow)) {
      const row = `${quoteName(read.alias)}.*`;
      if (columns.every(canBeAdded)) ofRow.added.add(row);
      else replace(named(`(pg_catalog.array_agg(${row}))[1]`, read.alias));
    } else if (!implied.every(canBeAdded) && columns.every(({ origin }) => origin)) {
      const isPicked = (column: Column): boolean => !!impliedBy(column) && !canBeAdded(column);
      replace(columns.map((column) => (isPicked(column) ? named(picked(column), column.name) : sqlOf(column))).join());
    }
    for (const column of implied.filter(canBeAdded)) impliedBy(column)?.added.add(sqlOf(column));
  }

  /** Adds only the column for `(table).column`, not the whole row. Returns whether it did. */
  function addField({ arg, indirection = [] }: A_Indirection): boolean {
    const { kind, columns = [] } = resolution.meanings.get(as("ColumnRef", arg) ?? {}) ?? {};
    const wanted = indirection.length === 1 && kind !== "column" ? partsOf(indirection)[0] : undefined;
    const column = columns.find(({ name }) => name === wanted);
    if (!column || !canBeAdded(column)) return false;
    impliedBy(column)?.added.add(sqlOf(column));
    return true;
  }

  /** `own` is the grouping of the SELECT that `node` is directly in. */
  function visit(node: unknown, own: Grouping | undefined): void {
    walk(node, (key, value) => {
      if (resolution.selects.has(value)) enter(value);
      else if (own && (isAggregate(key, value) || own.expressions.has(idOf(value)))) {
        suspended.add(own);
        visit(value, undefined);
        suspended.delete(own);
      } else if (key === "ColumnRef") makeGrouped(value);
      else if (key === "A_Indirection") return !addField(value);
      else return true;
      return false;
    });
  }

  function enter(select: SelectStmt): void {
    const { targetList = [], havingClause, sortClause, windowClause, distinctClause, ...beforeGrouping } = select;
    visit(beforeGrouping, undefined);
    const grouping = groupingOf(select, resolution, idOf);
    for (const target of eachAs("ResTarget", targetList)) targets.set(as("ColumnRef", target.val), target);
    if (grouping) for (const read of grouping.keyed) open.set(read, grouping);
    visit([targetList, havingClause, sortClause, windowClause, distinctClause], grouping);
    for (const read of grouping?.keyed ?? []) open.delete(read);
    if (grouping?.added.size) edits.push(insertAt(endOfGroupBy(text, grouping), `, ${[...grouping.added]}`));
  }

  if ([...resolution.selects.keys()].some(({ groupClause }) => groupClause)) visit(tree, undefined);
  return edits;
}

function isAggregate(key: string, { funcname, over }: FuncCall): boolean {
  return (
    /^(GroupingFunc|Json\w+Agg)$/.test(key) || (key === "FuncCall" && !over && AGGREGATES.has(lastPartOf(funcname)))
  );
}

const sqlOf = ({ origin, name }: Column): string => `${quoteName(origin?.read.alias ?? "")}.${quoteName(name)}`;

/** Undefined where a mask gives it a plain type of its own, and for a computed column. */
function storedType({ origin }: Column): ColumnType | undefined {
  const mask = origin?.column.mask;
  const type = origin?.read.relation.columns.get(origin.column.name)?.type;
  const isJson = type && scalarOf(type) === "json" && !type.isDomain;
  const keepsType = !mask || mask.kind === "hide" || (mask.kind === "json_keys" && isJson);
  return keepsType ? type : undefined;
}

function isGroupable(column: Column): boolean {
  const type = storedType(column);
  return !type || canBeGrouped(type) || (type.isArray && type.base === "other");
}

/** One of the group's values. An array of arrays could not hold an array, so that goes by way of text. */
function picked(column: Column): string {
  const type = storedType(column);
  const first = (sql: string): string => `((pg_catalog.array_agg(${sql}))[1])`;
  if (!type?.isArray) return first(sqlOf(column));
  if (isGroupable(column)) return `pg_catalog.min(${sqlOf(column)})`;
  return `${first(`${sqlOf(column)}::text`)}::pg_catalog.${quoteName(type.base)}[]`;
}
