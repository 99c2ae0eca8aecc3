import type { Relation } from "../schema/catalog.ts";
import { bySources } from "./rebuild.ts";
import type { ScratchSession } from "./scratch-session.ts";
import type { Workshop } from "./workshop.ts";

// A materialised view is filled from the copied tables, even if it is stale or unfilled in the served database. So the
// twins show what its next refresh would.

/** Returns those that can be filled again in both twins, in the order to do that in. */
export async function fillViews(session: ScratchSession, { access, findings }: Workshop): Promise<Relation[]> {
  const views = [...access.catalog.byOid.values()].filter((each) => each.kind === "m" && !findings.hollow.has(each));
  const repeatable: Relation[] = [];
  for (const view of views.sort(bySources)) {
    const fill = async (): Promise<string | undefined> => {
      if (await session.refusalOf(`REFRESH MATERIALIZED VIEW ${view.sqlName}`)) return undefined;
      const digest = `SELECT sum(pg_catalog.hashtext(ROW(filled.*)::text COLLATE "C")) FROM ${view.sqlName} filled`;
      return (await session.list(digest))[0];
    };
    const first = await fill();
    if (first !== undefined && first === (await fill())) repeatable.push(view);
    else {
      findings.hollow.add(view);
      findings.leave(view.policyName, first === undefined ? "it cannot be filled" : "it changes with every refresh");
    }
  }
  return repeatable;
}

export async function refillViews(
  session: ScratchSession,
  views: readonly Relation[],
  { findings }: Workshop,
): Promise<void> {
  for (const view of views) {
    if (!(await session.refusalOf(`REFRESH MATERIALIZED VIEW ${view.sqlName}`))) continue;
    findings.hollow.add(view);
    findings.leave(view.policyName, "it cannot be filled from the scrambled rows");
  }
}
