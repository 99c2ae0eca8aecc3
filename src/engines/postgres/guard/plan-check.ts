import { hasMasks, hidesRows, sourceOf } from "../../../disclosure/disclosure.ts";
import { Refusal } from "../../../errors.ts";
import { listsBy } from "../../../lists-by-key.ts";
import type { Index, Relation } from "../schema/catalog.ts";
import { publicNames } from "./access.ts";
import type { GuardedQuery } from "./guarded-query.ts";

interface PlanNode {
  readonly "Node Type": string;
  readonly "Relation Name"?: string;
  readonly "Index Name"?: string;
  readonly "Subplan Name"?: string;
  readonly Plans?: readonly PlanNode[];
}

interface PlanVerdict {
  /** It reads an index in order, and that order depends on hidden data. */
  readonly hasHiddenOrder: boolean;
  readonly isParallel: boolean;
}

/** A check on the rewriting: refuses a plan that opens a relation which no projection reads. */
export function checkPlan(plan: PlanNode, query: GuardedQuery): PlanVerdict {
  const nodes = nodesOf(plan);
  const byName = listsBy(query.relations, ({ name }): string | undefined => name);
  const named = (name: string | undefined): Relation[] => byName.get(name) ?? [];
  const stray = nodes.find((node) => node["Relation Name"] !== undefined && named(node["Relation Name"]).length === 0);
  if (stray && !query.runsUnknownCode) {
    throw new Refusal("QUERY_REJECTED", "The query would read something that the policy does not show.", {
      hint: "Read only the tables that the schema lists.",
      forOwner: `A query was refused because its plan reads ${stray["Relation Name"]}. Please report this as a bug.`,
    });
  }

  // A bitmap scan is not among these: it returns rows in the order of the heap.
  const inIndexOrder = nodesOf(plan, query.orderBlind).filter((node) => /^Index (Only )?Scan$/.test(node["Node Type"]));
  const eachIndexOnce = new Map(inIndexOrder.map((node) => [`${node["Relation Name"]}\0${node["Index Name"]}`, node]));
  const hasHiddenOrder = [...eachIndexOnce.values()].some((node) => {
    const verdicts = named(node["Relation Name"]).flatMap((relation) => {
      const index = relation.indexes.find(({ name }) => name === node["Index Name"]);
      return index ? isOrderShown(index, relation, query) : [];
    });
    return verdicts.length === 0 || verdicts.includes(false);
  });
  return { hasHiddenOrder, isParallel: nodes.some((node) => node["Node Type"].startsWith("Gather")) };
}

function nodesOf(plan: PlanNode, skipped?: ReadonlySet<string | undefined>): PlanNode[] {
  const nodes = [plan];
  for (const node of nodes)
    for (const child of node.Plans ?? []) if (!skipped?.has(child["Subplan Name"])) nodes.push(child);
  return nodes;
}

/** One of its relations has an index whose order is hidden. */
export function mayHaveHiddenOrder(query: GuardedQuery): boolean {
  return query.relations.some((relation) => relation.indexes.some((index) => !isOrderShown(index, relation, query)));
}

/** True when the caller can read the index's columns, in every row that is returned or affects the order. */
function isOrderShown({ columns, isBtree }: Index, relation: Relation, { tables, access }: GuardedQuery): boolean {
  const showing = access.tablesShowing(relation);
  const views = tables.map(sourceOf).filter((table) => {
    const { kind, sources } = access.catalog.relationOf(table);
    return kind === "v" && sources.columns.has(relation.oid);
  });
  if (views.some(hasMasks)) return false;
  // A view may give rows that its table's own rule hides. In any index but a B-tree, each row's place depends on all.
  if ((views.length > 0 || !isBtree) && showing.some(hidesRows)) return false;
  return showing.length > 0 && showing.every((table) => columns.every((name) => publicNames(table).has(name)));
}
