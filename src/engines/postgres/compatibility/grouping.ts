import type { Node, SelectStmt } from "libpg-query";
import { primaryKeyOf } from "../../../disclosure/source-schema.ts";
import { listsBy } from "../../../lists-by-key.ts";
import { isExactPseudonym } from "../../../masks/mask.ts";
import { memoize } from "../../../memoize.ts";
import type { TableRead } from "../guard/table-reads.ts";
import { as } from "../guard/tree.ts";
import { isWord, type SqlText } from "../sql-text.ts";
import type { Origin } from "./namespace.ts";
import type { Resolution } from "./resolve-columns.ts";

const AFTER_GROUP_BY = /^(having|window|order|limit|offset|fetch|union|intersect|except|;)$/i;

/** What a GROUP BY clause says. */
export interface Grouping {
  /** The tables whose whole primary key is in every grouping set. */
  readonly keyed: readonly TableRead[];
  /** The columns in any grouping set. They are NULL in the rows of the other sets, so they must not be added. */
  readonly inAnySet: ReadonlySet<Origin>;
  /** The ids of what it groups by, other than columns. */
  readonly expressions: ReadonlySet<number>;
  /** The position of a token in the clause. */
  readonly location: number | undefined;
  /** The SQL that is to be added to the clause. */
  readonly added: Set<string>;
}

/** Undefined unless the SELECT groups by a table's key. */
export function groupingOf(select: SelectStmt, resolution: Resolution, idOf: ExpressionId): Grouping | undefined {
  const { span, outputMeant } = resolution.selects.get(select) ?? {};
  const isOuter = (origin: Origin | undefined): boolean => !!origin && origin.position < (span?.[0] ?? 0);
  const inAnySet = new Set<Origin>();
  const expressions = new Set<number>();
  let location: number | undefined;

  /** The columns that are in every grouping set which the item gives. */
  const alwaysGrouped = (item: Node): Origin[] => {
    const [set, row] = [as("GroupingSet", item), as("RowExpr", item)];
    if (row?.row_format === "COERCE_IMPLICIT_CAST") return (row.args ?? []).flatMap(alwaysGrouped);
    if (set) {
      const [first = [], ...others] = (set.content ?? []).map((each) => new Set(alwaysGrouped(each)));
      // ROLLUP and CUBE both give the empty set.
      return set.kind === "GROUPING_SET_SETS" ? [...first].filter((one) => others.every((each) => each.has(one))) : [];
    }
    const meaning = resolution.meanings.get(as("ColumnRef", item) ?? {});
    const [column] = meaning?.kind === "column" ? meaning.columns : [];
    // An output's name counts before a column of an enclosing query.
    const output = column && !isOuter(column.origin) ? undefined : outputMeant?.(item);
    const { origin } = output ?? column ?? {};
    if (!origin) {
      expressions.add(idOf(output?.node ?? item));
      return [];
    }
    location ??= (as("ColumnRef", item) ?? as("A_Const", item))?.location;
    inAnySet.add(origin);
    return isOuter(origin) ? [] : [origin];
  };

  const always = listsBy(new Set((select.groupClause ?? []).flatMap(alwaysGrouped)), ({ read }) => read);
  const keyed = [...always].flatMap(([read, origins]) => {
    const key = primaryKeyOf(read.table.columns);
    const grouped = new Set(origins.map(({ column }) => column));
    // Any other mask gives several rows the same key.
    const isKeyed = key.every((column) => grouped.has(column) && (!column.mask || isExactPseudonym(column.mask)));
    return key.length > 0 && isKeyed ? read : [];
  });
  return keyed.length > 0 ? { keyed, inAnySet, expressions, location, added: new Set() } : undefined;
}

/** The byte after the clause's last token. */
export function endOfGroupBy(text: SqlText, { location }: Grouping): number {
  const { tokens } = text;
  const opens = (at: number): number => Number(tokens[at]?.text === "(") - Number(tokens[at]?.text === ")");
  let at = text.indexAt(location);
  // Back to its start, past any subquery, which may have a GROUP BY of its own.
  for (let inside = 0; at > 0 && (inside > 0 || !isWord(tokens[at], "by") || !isWord(tokens[at - 1], "group")); ) {
    inside = Math.max(0, inside - opens(--at));
  }
  for (let depth = 0; at + 1 < tokens.length; at++) {
    const isNextClause = AFTER_GROUP_BY.test(tokens[at + 1]?.text ?? "") && tokens[at]?.text !== ".";
    depth += opens(at + 1);
    if (depth < 0 || (depth === 0 && isNextClause)) break;
  }
  return tokens[at]?.end ?? 0;
}

type ExpressionId = (node: object) => number;

/** Gives equal numbers to expressions that say the same, wherever they stand and however a column is spelled. */
export function expressionIds({ meanings }: Resolution): ExpressionId {
  const byContent = new Map<unknown, number>();
  const idOf: ExpressionId = memoize((node: object): number => {
    const meaning = meanings.get(node);
    const origin = meaning?.kind === "column" ? meaning.columns[0]?.origin : undefined;
    const fields = Object.entries(node).filter(([key]) => !/location|_(start|end)$/.test(key));
    const content =
      origin ?? JSON.stringify(fields.map(([key, value]) => [key, typeof value === "object" ? idOf(value) : value]));
    const id = byContent.get(content) ?? byContent.size;
    byContent.set(content, id);
    return id;
  });
  return idOf;
}
