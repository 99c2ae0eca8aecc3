import { randomBytes } from "node:crypto";
import { describe, inject } from "vitest";
import { HOW_TO_GET, TRINO_PREFIX, TrinoCluster } from "./trino-cluster.ts";

/** A new schema of the catalog `lake`, filled by statements that may leave out its name. Gives that name. */
export async function newSchema(cluster, statements = [], catalog = "lake") {
  const schema = `s${randomBytes(6).toString("hex")}`;
  await cluster.run([`CREATE SCHEMA ${schema}`, ...statements], { catalog, schema });
  return schema;
}

/**
 * `describe`, for tests that need the cluster. Without Trino they are skipped, but in CI they fail. `tests` gets the
 * `cluster` that all files share, and `write(statements)`, which gives the address of a new schema there.
 */
export function describeOnTrino(tests) {
  if (!TRINO_PREFIX && !process.env.CI) {
    process.stderr.write(`Skipping the Trino tests. ${HOW_TO_GET}\n`);
    describe.skip("Trino", () => tests({}));
    return;
  }
  const cluster = new TrinoCluster(inject("trinoFolder"));
  const write = async (statements, options) => cluster.addressOf(await newSchema(cluster, statements), options);
  describe("Trino", () => tests({ cluster, write }));
}
