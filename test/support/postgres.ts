import { describe } from "vitest";
import { atEnd } from "./files.ts";
import { HOW_TO_GET_POSTGRES, POSTGRES_BIN, startCluster } from "./postgres-cluster.ts";

export { PASSWORD, runSql } from "./postgres-cluster.ts";

const isSkipped = !POSTGRES_BIN && !process.env.CI;
if (isSkipped) process.stderr.write(`Skipping the PostgreSQL tests. ${HOW_TO_GET_POSTGRES}\n`);

/** `describe`, for tests that need a cluster. Without PostgreSQL they are skipped, but in CI they fail. */
export const describePostgres = describe.skipIf(isSkipped);

/** A cluster of its own, removed when the test file is done. */
export async function startPostgres(options) {
  const cluster = await startCluster(options);
  atEnd(() => cluster.remove());
  return cluster;
}

let shared;

/** The cluster that the tests of one file share. */
export function sharedPostgres() {
  shared ??= startPostgres();
  return shared;
}

/** The URL of a new database made by `sql`. */
export async function writePostgres(sql) {
  return (await sharedPostgres()).database(sql);
}
