import type { Outline } from "../../sql/outline.ts";
import { isWord } from "../../sql/tokens.ts";
import { isLoop, type PlanStep } from "./guard/program.ts";

// No index reaches through a barrier. SQLite makes up for that with an automatic index, but only for `=`. These rules
// guess from two plans where that is not enough. A wrong guess costs only time.

const ONE_ROW = /^SCAN CONSTANT ROW|^SEARCH .* USING INTEGER PRIMARY KEY \(rowid=\?\)/;
const RUNS_ONCE = /^(MATERIALIZE|SCALAR SUBQUERY|LIST SUBQUERY)/;
/** A SEARCH that uses nothing is a scan for min() or max(). */
const READS_ALL = /^SCAN (?!CONSTANT ROW)|^SEARCH(?!.* USING )/;
const READS_RANGE = /^SEARCH .*[<>]\?\)/;

/** True if the plan behind barriers may take quadratic time where the plan with indexes does not. */
export function needsIndexesOfCopy(
  indexed: readonly PlanStep[],
  behindBarriers: readonly PlanStep[],
  outline: Outline,
): boolean {
  const [fast, slow] = [repeatedSteps(indexed), repeatedSteps(behindBarriers)];
  const excess = (count: (steps: readonly PlanStep[]) => number): number => count(slow) - count(fast);
  const matching = (pattern: RegExp) => (steps: readonly PlanStep[]) =>
    steps.filter(({ detail }) => pattern.test(detail)).length;
  const isCorrelated = matching(/^CORRELATED/)(fast) > 0;
  return (
    excess(matching(READS_ALL)) > 0 ||
    excess(matching(READS_RANGE)) < 0 ||
    excess(countReruns) > 0 ||
    (isCorrelated && hasSubqueryForFirstRow(outline))
  );
}

/** Those that run again for each row of another. */
function repeatedSteps(plan: readonly PlanStep[]): PlanStep[] {
  const repeated = new Map<number, PlanStep>();
  const parentsOfLoops = new Set<number>();
  for (const step of plan) {
    const { id, parent, detail } = step;
    const isInLoop = parentsOfLoops.has(parent) && (isLoop(step) || detail.startsWith("CORRELATED"));
    const isRepeated = isInLoop || repeated.has(parent) || detail === "RECURSIVE STEP";
    if (isRepeated && !RUNS_ONCE.test(detail)) repeated.set(id, step);
    if (isLoop(step) && !ONE_ROW.test(detail)) parentsOfLoops.add(parent);
  }
  return [...repeated.values()];
}

/** A co-routine that is scanned starts again each time, so a barrier would read its hidden rows again too. */
function countReruns(repeated: readonly PlanStep[]): number {
  const parents = new Set(repeated.flatMap(({ parent, detail }) => (detail.startsWith("CO-ROUTINE") ? parent : [])));
  const isScanned = new Set(repeated.flatMap(({ parent, detail }) => (READS_ALL.test(detail) ? parent : [])));
  const isRecursive = new Set(repeated.flatMap(({ id, detail }) => (detail === "RECURSIVE STEP" ? id : [])));
  return [...parents].filter((parent) => isScanned.has(parent) && !isRecursive.has(parent)).length;
}

/** An index finds the latest row of a group at once. A plan does not show that. */
function hasSubqueryForFirstRow({ subqueries, syntax }: Outline): boolean {
  let end = 0;
  return syntax.tokens.some((token, at) => {
    if (subqueries.has(at)) end = Math.max(end, syntax.after(at));
    return at < end && isWord(token, "min", "max", "order");
  });
}
