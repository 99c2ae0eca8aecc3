import type { Disclosure } from "../../../disclosure/disclosure.ts";
import { Refusal } from "../../../errors.ts";
import { listsBy } from "../../lists-by-key.ts";
import type { Catalog, Index, Relation } from "../schema/catalog.ts";
import type { GuardedQuery } from "./guarded-query.ts";
import { hidesRows, holdersOf, publicNames } from "./what-is-shown.ts";

export interface PlanNode {
  readonly "Node Type": string;
  readonly "Relation Name"?: string;
  readonly "Index Name"?: string;
  readonly Plans?: readonly PlanNode[];
}

export interface PlanVerdict {
  /** It reads an index in order, and hidden data has a say in that order. */
  readonly hasHiddenOrder: boolean;
  readonly isParallel: boolean;
}

/** The second gate: refuses a plan that opens a relation which the rewriting did not put there. */
export function checkPlan(plan: PlanNode, query: GuardedQuery, disclosure: Disclosure, catalog: Catalog): PlanVerdict {
  const nodes = [plan];
  for (const node of nodes) for (const child of node.Plans ?? []) nodes.push(child);
  const byName = listsBy(query.relations, ({ name }): string | undefined => name);
  const named = (name: string | undefined): Relation[] => byName.get(name) ?? [];
  const stray = nodes.find((node) => node["Relation Name"] !== undefined && named(node["Relation Name"]).length === 0);
  if (stray && !query.isOpaque) {
    throw new Refusal("QUERY_REJECTED", "The query would read something that the policy does not show.", {
      hint: "Read only the tables that the schema lists.",
      forOwner: `A query was refused because its plan reads ${stray["Relation Name"]}. Please report this as a bug.`,
    });
  }

  // A bitmap scan is not among these: it returns rows in the order of the heap.
  const inIndexOrder = nodes.filter((node) => /^Index (Only )?Scan$/.test(node["Node Type"]));
  const eachIndexOnce = new Map(inIndexOrder.map((node) => [`${node["Relation Name"]}\0${node["Index Name"]}`, node]));
  const hasHiddenOrder = [...eachIndexOnce.values()].some((node) => {
    const verdicts = named(node["Relation Name"]).flatMap((relation) => {
      const index = relation.indexes.find(({ name }) => name === node["Index Name"]);
      return index ? isOrderShown(index, relation, query, disclosure, catalog) : [];
    });
    return verdicts.length === 0 || verdicts.includes(false);
  });
  return { hasHiddenOrder, isParallel: nodes.some((node) => node["Node Type"].startsWith("Gather")) };
}

/** One of its relations has an index whose order is hidden. */
export function mayHaveHiddenOrder(query: GuardedQuery, disclosure: Disclosure, catalog: Catalog): boolean {
  return query.relations.some((relation) =>
    relation.indexes.some((index) => !isOrderShown(index, relation, query, disclosure, catalog)),
  );
}

/** True when the caller can read all that orders the index, in every row that has a say or is given. */
function isOrderShown(
  { columns, isBtree }: Index,
  relation: Relation,
  query: GuardedQuery,
  disclosure: Disclosure,
  catalog: Catalog,
): boolean {
  const holders = holdersOf(relation, disclosure, catalog);
  const views = query.views.filter((view) => catalog.relationOf(view).sources.columns.has(relation.oid));
  if (views.some((view) => view.columns.some(({ mask }) => mask))) return false;
  // A view may give rows that its table's own rule hides. In any index but a B-tree, each row's place depends on all.
  if ((views.length > 0 || !isBtree) && holders.some(hidesRows)) return false;
  return holders.length > 0 && holders.every((table) => columns.every((name) => publicNames(table).has(name)));
}
