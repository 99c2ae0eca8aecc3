import { ownerSqlOf, sourceOf } from "../../../disclosure/disclosure.ts";
import type { RoleAccess } from "../guard/access.ts";
import { ownerExpression } from "../guard/owner-sql.ts";
import type { Relation } from "../schema/catalog.ts";
import { readBeneath, readByCalls } from "./reads.ts";
import { bySources } from "./rebuild.ts";
import type { ScratchSession } from "./scratch-session.ts";
import type { Structure } from "./structure.ts";
import type { Workshop } from "./workshop.ts";

// A materialised view is filled from the copied tables, even if it is stale or unfilled in the served database. So the
// twins show what its next refresh would.

/** Returns those that can be filled again in both twins, in the order to do that in. */
export async function fillViews(
  session: ScratchSession,
  structure: Structure,
  { access, findings }: Workshop,
): Promise<Relation[]> {
  const views = [...withinReach(access, structure)].filter((each) => each.kind === "m" && !findings.hollow.has(each));
  const repeatable: Relation[] = [];
  for (const view of views.sort(bySources)) {
    const fill = async (): Promise<string | undefined> => {
      if (await session.refusalOf(`REFRESH MATERIALIZED VIEW ${view.sqlName}`)) return undefined;
      const digest = `SELECT sum(pg_catalog.hashtext(ROW(filled.*)::text COLLATE "C")) FROM ${view.sqlName} filled`;
      return (await session.list(digest))[0];
    };
    const first = await fill();
    if (first !== undefined && first === (await fill())) {
      repeatable.push(view);
      findings.leave(`what ${view.policyName} holds today`, "the materialised view was filled afresh");
    } else {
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

/** What a query can read, directly or not. Filling any other view would run its code for nothing. */
function withinReach({ disclosure, catalog }: RoleAccess, structure: Structure): Set<Relation> {
  const ownerSql = disclosure.tables.items.flatMap(ownerSqlOf);
  const read = [
    ...disclosure.tables.items.map((table) => catalog.relationOf(sourceOf(table))),
    ...ownerSql.flatMap(({ sql, table }) => ownerExpression(sql, catalog.relationOf(table), catalog).relations),
  ];
  const calls = [...disclosure.functions, ...ownerSql.map(({ sql }) => sql)].join(" ");
  const beneath = [
    ...read.flatMap((each) => readBeneath(each, catalog, structure)),
    ...readByCalls(calls, catalog, structure),
  ];
  return new Set([...read, ...beneath.map(([relation]) => relation)]);
}
