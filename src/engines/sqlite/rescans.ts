import type { PlanStep } from "./guard/program.ts";

const LOOP = /^(SCAN|SEARCH|MULTI-INDEX OR)\b/;
/** A SEARCH that uses nothing is a scan for min() or max(). */
const READS_ALL = /^SCAN|^SEARCH(?!.* USING )/;
const ONE_ROW = /^SCAN CONSTANT ROW|^SEARCH .* USING INTEGER PRIMARY KEY \(rowid=\?\)/;

/** How many times a plan has a whole table read again for each row of another. That takes quadratic time. */
export function countRescans(plan: readonly PlanStep[]): number {
  const repeated = new Set<number>();
  const parentsOfLoops = new Set<number>();
  let rescans = 0;
  for (const { id, parent, detail } of plan) {
    const runsOnce = /^(MATERIALIZE|SCALAR SUBQUERY|LIST SUBQUERY)/.test(detail);
    const isInLoop = parentsOfLoops.has(parent) && (LOOP.test(detail) || detail.startsWith("CORRELATED"));
    if (!runsOnce && (isInLoop || repeated.has(parent) || detail === "RECURSIVE STEP")) repeated.add(id);
    if (!LOOP.test(detail) || ONE_ROW.test(detail)) continue;
    parentsOfLoops.add(parent);
    if (repeated.has(id) && READS_ALL.test(detail)) rescans++;
  }
  return rescans;
}
