import type { ColumnRef, FuncCall, Node, ResTarget } from "libpg-query";
import { AGGREGATES } from "../guard/allowed-names.ts";
import type { TableRead } from "../guard/table-reads.ts";
import { as, findAll, partsOf, walk } from "../guard/tree.ts";
import { quoteName } from "../names.ts";
import { canBeGrouped } from "../schema/types.ts";
import { type Edit, insertAt, type SqlText } from "../sql-text.ts";
import { type Column, outputMeant, type Resolution } from "./resolve-columns.ts";

/**
 * Grouping by a table's primary key lets a query select its other columns, but a subquery has no key. So those
 * columns are added to GROUP BY, which changes no group. One that cannot be grouped, such as json, is aggregated.
 */
export function groupByKeyEdits(text: SqlText, { selects, meanings }: Resolution): Edit[] {
  const spanOf = (node: Node, sql: string): Edit => {
    const { location, fields } = as("ColumnRef", node) ?? { ...as("A_Const", node), fields: undefined };
    const first = text.indexAt(location);
    return text.replace(first, text.endOfName(first, fields?.length ?? 1), sql);
  };

  return selects.flatMap(({ select, reads, outputs }) => {
    const { groupClause = [], targetList, havingClause, sortClause, windowClause, distinctClause } = select;
    const grouped = groupClause.flatMap(withoutParentheses).map((node) => {
      const meaning = meanings.get(as("ColumnRef", node) ?? {});
      return { node, origin: (meaning?.kind === "column" ? meaning.columns[0] : outputMeant(node, outputs))?.origin };
    });
    const isGrouped = (read: TableRead, name: string): boolean =>
      grouped.some(({ origin }) => origin?.read === read && origin.column.name === name);
    const keyed = reads.filter((read) => {
      const key = read.table.columns.filter(({ primaryKeyPosition }) => primaryKeyPosition > 0);
      // Any other mask gives several rows the same key.
      return (
        key.length > 0 && key.every(({ name, mask }) => isGrouped(read, name) && (!mask || mask.kind === "pseudonym"))
      );
    });
    const last = grouped.findLast(({ origin }) => origin);
    if (!last || keyed.length === 0) return [];

    const isImplied = ({ origin }: Column): boolean =>
      !!origin && keyed.includes(origin.read) && !isGrouped(origin.read, origin.column.name);
    const targets = new Map(findAll("ResTarget", targetList).map((target) => [as("ColumnRef", target.val), target]));
    const added = new Set<string>();
    const edits: Edit[] = [];
    for (const reference of outsideAggregates([targetList, havingClause, sortClause, windowClause, distinctClause])) {
      const { kind, columns = [], read } = meanings.get(reference) ?? {};
      const implied = columns.filter(isImplied);
      if (implied.length === 0) continue;
      const target = targets.get(reference);
      if (read && (kind === "row" || (kind === "star" && !target))) {
        const row = `(array_agg(${quoteName(read.alias)}.*))[1]`;
        const name = target && !target.name ? ` AS ${quoteName(read.alias)}` : "";
        if (implied.every(isGroupable)) added.add(`${quoteName(read.alias)}.*`);
        else edits.push(spanOf({ ColumnRef: reference }, row + name));
      } else if (!implied.every(isGroupable) && columns.every(({ origin }) => origin)) {
        const list = columns.map((column) => (isImplied(column) ? impliedValue(column, target) : sqlOf(column)));
        edits.push(spanOf({ ColumnRef: reference }, list.join(", ")));
      }
      if (kind !== "row") for (const column of implied.filter(isGroupable)) added.add(sqlOf(column));
    }
    return added.size === 0 ? edits : [...edits, insertAt(spanOf(last.node, "").end, `, ${[...added]}`)];
  });
}

function withoutParentheses(node: Node): Node[] {
  const row = as("RowExpr", node);
  return row?.row_format === "COERCE_IMPLICIT_CAST" ? (row.args ?? []).flatMap(withoutParentheses) : [node];
}

function outsideAggregates(tree: unknown): ColumnRef[] {
  const references: ColumnRef[] = [];
  walk(tree, (key, value) => {
    if (key === "ColumnRef") references.push(value);
    const { funcname, over } = value as FuncCall;
    const isAggregate = key === "FuncCall" && !over && AGGREGATES.has(partsOf(funcname).at(-1) ?? "");
    // A subquery's aggregate is its own, and may take a column of ours.
    if (key === "SelectStmt") references.push(...findAll("ColumnRef", value));
    return !isAggregate && key !== "SelectStmt";
  });
  return references;
}

const sqlOf = ({ origin, name }: Column): string => `${quoteName(origin?.read.alias ?? "")}.${quoteName(name)}`;

function isGroupable({ origin }: Column): boolean {
  const type = origin?.read.relation.columns.get(origin.column.name)?.type;
  const mask = origin?.column.mask;
  return !type || type.isArray || canBeGrouped(type) || (!!mask && mask.kind !== "hide");
}

function impliedValue(column: Column, target: ResTarget | undefined): string {
  if (isGroupable(column)) return sqlOf(column);
  return `((array_agg(${sqlOf(column)}))[1])${target && !target.name ? ` AS ${quoteName(column.name)}` : ""}`;
}
