import { SET_OPERATORS } from "../../../sql/outline/reader.ts";
import { isWord, type Token } from "../../../sql/tokens.ts";
import { type Bounds, StatementFailed, type TrinoClient } from "../wire/client.ts";
import type { Lookup } from "./lookup-sql.ts";
import { isBehindBarrier, type Mention, rawSelect, type Setting } from "./projection.ts";

// Where a look-up leaves no partition, Trino plans without the scan. Where it leaves one of hidden rows, the scan stays.
// The rows are the same, but the plan is not, so such a table is replaced by `emptyProjectionOf` it.

/** So few steps stay well below the 150 stages that a cluster allows by default. */
const MOST_STEPS_OF_SMALL_PLAN = 40;

/**
 * Whether the caller could tell one scan from another by the stages of the plan. A union puts the scans of one catalog
 * into one stage, and a large plan can be made to fail by one stage more.
 */
export function showsStages(tokens: readonly Token[], stepCount: number): boolean {
  return stepCount > MOST_STEPS_OF_SMALL_PLAN || tokens.some((token) => isWord(token, ...SET_OPERATORS));
}

/**
 * For one query. As a rule it is enough to ask the planner, which reads nothing, and to give it a scan where it would have
 * none. With `isExact`, a table is empty if it has no visible row, which takes reading up to the first.
 */
export function emptinessTest(
  client: TrinoClient,
  bounds: Bounds,
  setting: Setting,
  isExact: boolean,
): (mention: Mention, lookup: Lookup | undefined) => Promise<boolean> {
  const answers = new Map<string, boolean>();

  async function ask(select: string): Promise<boolean> {
    try {
      if (isExact) return (await client.rows(`${select} LIMIT 1`, bounds)).length === 0;
      const plan = await client.rows(`EXPLAIN (TYPE IO, FORMAT JSON) ${select}`, bounds);
      return JSON.parse(String(plan)).inputTableColumnInfos.length === 0;
    } catch (error) {
      // The query itself will fail in the same way, and be answered like any that does.
      if (error instanceof StatementFailed && error.errorType === "USER_ERROR") return false;
      throw error;
    }
  }

  return async (mention, lookup) => {
    const { table, isSorted } = mention;
    // A sorted table's rows come from one node, whatever is read.
    if (!isBehindBarrier(mention) || table.summary || (isSorted && !isExact)) return false;
    if (!isSorted && !setting.catalog.mayBePartitioned(table)) return false;
    const select = rawSelect({ ...mention, columns: [] }, lookup, setting);
    if (!answers.has(select)) answers.set(select, await ask(select));
    return answers.get(select) as boolean;
  };
}
