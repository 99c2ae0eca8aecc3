import { type Disclosure, isPublic, tracedReads } from "../../disclosure/disclosure.ts";
import type { RelationRead } from "../../disclosure/source-schema.ts";
import { type QueryData, query } from "../../gateway/operations/query.ts";
import type { Twins } from "../../gateway/owner-access.ts";
import type { Role } from "../../policy/role.ts";
import type { Dialect } from "../../sql/dialect.ts";
import { mentions } from "./calls.ts";
import type { Ask } from "./compare.ts";
import type { Causes, Evidence } from "./evidence.ts";

/** Notes the views and functions through which a leak would not show, even if every reply is the same. */
export function noteBlindSpots(disclosure: Disclosure, twins: Twins, evidence: Evidence, causes: Causes): void {
  const { tables, restricted } = disclosure;
  for (const { kind, name, reads } of twins.readersOfKept) {
    evidence.untouched.unshift(
      `the ${kind} ${name} (it reads ${[...new Set(reads)].join(", ")}, which the twins share)`,
    );
    const columns = (tables.get(name)?.columns ?? []).map((column) => `${name}.${column.name}`);
    const results = kind === "view" ? columns : [`${name}()`];
    causes.readersOfKept.set(name, results);
    evidence.unread.push(...results);
  }
  const views = tables.items.filter(({ kind }) => kind === "view");
  const isRuled = ({ relation }: RelationRead): boolean => Boolean(tables.find(relation) ?? restricted.find(relation));
  const readers = [
    // A view is how an unlisted table is meant to be shown.
    ...views.map((view) => ({ subject: `the view ${view.name}`, reads: tracedReads(view).filter(isRuled) })),
    ...(twins.functions ?? []).map(({ signature, reads }) => ({ subject: `the function ${signature}`, reads })),
  ];
  for (const { subject, reads } of readers) {
    const hidden = [...new Set(reads.flatMap((read) => hiddenIn(read, disclosure)))].join(", ");
    if (hidden)
      evidence.untouched.push(`${subject} on other values (it reads ${hidden}, and only the twins' values were tried)`);
  }
  causes.listsOnlyViews ||= views.length > 0 && views.length === tables.items.length;
  for (const view of views) {
    if (view.reads === "unknown") evidence.untouched.push(`the sources of ${view.name} (they cannot all be traced)`);
    const readsUnlisted = !tracedReads(view).every(isRuled);
    if (readsUnlisted && (view.rows !== undefined || !view.columns.every(isPublic))) {
      evidence.untouched.push(`the masks and filter of ${view.name} (an unlisted table behind it is left as it is)`);
    }
  }
}

function hiddenIn({ relation, columns }: RelationRead, { tables }: Disclosure): string[] {
  const table = tables.find(relation);
  if (!table) return [`the hidden table ${relation}`];
  const masked = table.columns.filter(({ name, mask }) => mask && columns.includes(name));
  return [
    ...masked.map(({ name }) => `masked ${relation}.${name}`),
    ...(table.rows === undefined ? [] : [`hidden rows of ${relation}`]),
  ];
}

export async function noteEmptyViews({ tables }: Disclosure, original: Ask, evidence: Evidence): Promise<void> {
  for (const { name, sqlName, columns } of tables.items.filter(({ kind }) => kind === "view")) {
    // Its stand-in is empty, whatever the view holds.
    if (columns.every((column) => evidence.unread.includes(`${name}.${column.name}`))) continue;
    const { ok, data } = await original(query({ query: `SELECT 1 FROM ${sqlName} LIMIT 1`, row_limit: 1 }));
    if (ok && (data as QueryData).rows.length === 0) evidence.untouched.push(`the view ${name} (it has no rows)`);
  }
}

/** The twins agree on a summary's rows only in its own round, which has no other table. */
export function noteQueriesOfSummaries({ queries, summaries }: Role, dialect: Dialect, evidence: Evidence): void {
  for (const [name, { sql }] of Object.entries(queries)) {
    for (const summary of Object.keys(summaries).filter((each) => mentions(sql, each, dialect))) {
      evidence.untouched.push(
        `the named query ${name} on the rows of ${summary} (a summary is empty beside other tables)`,
      );
    }
  }
}
