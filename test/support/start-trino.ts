import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { TRINO_PREFIX, TrinoCluster } from "./trino-cluster.ts";

/**
 * The cluster for a run of tests, the fuzzer or a benchmark. TRINO_CLUSTER names the folder of one that
 * scripts/trino.ts has started, which saves a minute and is left running.
 */
export async function startTrino(options) {
  if (process.env.TRINO_CLUSTER) return { cluster: new TrinoCluster(process.env.TRINO_CLUSTER), remove() {} };
  const cluster = await TrinoCluster.create(mkdtempSync(join(tmpdir(), "private-db-mcp-trino-")));
  await cluster.start(options);
  await cluster.makeSecret();
  const remove = async () => {
    await cluster.stop();
    rmSync(cluster.folder, { recursive: true, force: true });
  };
  return { cluster, remove };
}

/** Vitest runs this once, and only if a test of Trino is to run. */
export default async function (project) {
  if (!TRINO_PREFIX && !process.env.CI) return undefined;
  const { cluster, remove } = await startTrino();
  project.provide("trinoFolder", cluster.folder);
  return remove;
}
