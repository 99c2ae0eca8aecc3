import { type Disclosure, isPublic, tracedReads } from "../../disclosure/disclosure.ts";
import { type QueryData, query } from "../../gateway/operations/query.ts";
import type { Twins } from "../../gateway/owner-access.ts";
import type { Ask } from "./compare.ts";
import type { Causes, Evidence } from "./evidence.ts";

/** Notes the views and functions through which a leak would not show, even if every reply is the same. */
export function noteBlindSpots(disclosure: Disclosure, twins: Twins, evidence: Evidence, causes: Causes): void {
  const { tables, restricted } = disclosure;
  for (const { kind, name, reads } of twins.readersOfKept) {
    evidence.untouched.unshift(
      `the ${kind} ${name} (it reads ${[...new Set(reads)].join(", ")}, which the twins share)`,
    );
    if (kind !== "view") continue;
    causes.viewsOfKept.add(name);
    evidence.unread.push(...(tables.get(name)?.columns ?? []).map((column) => `${name}.${column.name}`));
  }
  const views = tables.items.filter(({ kind }) => kind === "view");
  causes.listsOnlyViews = views.length > 0 && views.length === tables.items.length;
  for (const view of views) {
    if (view.reads === "unknown") evidence.untouched.push(`the sources of ${view.name} (they cannot all be traced)`);
    const readsUnlisted = tracedReads(view).some(({ relation }) => !tables.get(relation) && !restricted.get(relation));
    if (readsUnlisted && (view.rows !== undefined || !view.columns.every(isPublic))) {
      evidence.untouched.push(`the masks and filter of ${view.name} (an unlisted table behind it is left as it is)`);
    }
  }
}

export async function noteEmptyViews({ tables }: Disclosure, original: Ask, evidence: Evidence): Promise<void> {
  for (const { name, sqlName } of tables.items.filter(({ kind }) => kind === "view")) {
    const { ok, data } = await original(query({ query: `SELECT 1 FROM ${sqlName} LIMIT 1`, row_limit: 1 }));
    if (ok && (data as QueryData).rows.length === 0) evidence.untouched.push(`the view ${name} (it has no rows)`);
  }
}
