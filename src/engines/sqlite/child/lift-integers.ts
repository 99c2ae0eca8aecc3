import { isWord, replaceTokens, withDepth } from "../../../sql/tokens.ts";
import type { QueryJob } from "../messages.ts";
import { tokenize } from "../tokens.ts";

/** Not 0 or 1, which the planner treats as flags. */
const LIFTABLE = /^([2-9]|[1-9]\d{1,14})$/;
const COMPARISON = /^[<>=!]+$/;

/**
 * Turns `WHERE id = 7` into `WHERE id = ?`, so that a look-up of another key is not rehearsed again.
 *
 * Invariant: this runs before the pipeline, so every check sees the SQL and the values that run, as if the caller had
 * sent them. It changes only integers that the outermost WHERE compares, which are part of no column's name.
 */
export function liftIntegers(job: QueryJob): QueryJob {
  if (job.parameters.length > 0) return job;
  const tokens = tokenize(job.sql);
  if (tokens.some(({ kind }) => kind === "parameter")) return job;
  const lifted = new Map<number, number>();
  let isInWhere = false;
  for (const [at, token] of withDepth(tokens).entries()) {
    if (token.depth !== 0) continue;
    if (isWord(token, "where", "select", "group", "having", "window", "order")) isInWhere = isWord(token, "where");
    const next = tokens[at + 1];
    const standsAlone = COMPARISON.test(tokens[at - 1]?.text ?? "") && (next?.kind !== "symbol" || next.text === ";");
    if (isInWhere && standsAlone && LIFTABLE.test(token.text)) lifted.set(token.start, Number(token.text));
  }
  if (lifted.size === 0) return job;
  const sql = replaceTokens(
    job.sql,
    () => tokens,
    ({ start }) => (lifted.has(start) ? "?" : undefined),
  );
  return { ...job, sql, parameters: [...lifted.values()] };
}
