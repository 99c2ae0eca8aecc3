import { describe } from "vitest";
import { atEnd } from "./files.ts";
import { HOW_TO_GET_PGBOUNCER, PGBOUNCER, startPgBouncer } from "./pgbouncer.ts";
import { describePostgres } from "./postgres.ts";

const isSkipped = !PGBOUNCER && !process.env.CI;
if (isSkipped) process.stderr.write(`Skipping the pooler's tests. ${HOW_TO_GET_PGBOUNCER}\n`);

/** `describe`, for tests that need PgBouncer. Without it they are skipped, but in CI they fail. */
export const describePooler = isSkipped ? describe.skip : describePostgres;

/** A pooler that is stopped when the test file is done. */
export async function startPooler(cluster, settings) {
  const pooler = await startPgBouncer(cluster, settings);
  atEnd(() => pooler.stop());
  return pooler;
}
