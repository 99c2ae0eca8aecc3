import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe } from "vitest";
import { startPostgres } from "./postgres.ts";
import { POSTGRES_BIN } from "./postgres-cluster.ts";

const bin = process.env.PGVECTOR_BIN ?? POSTGRES_BIN;

function hasExtensions() {
  try {
    const shared = execFileSync(join(bin, "pg_config"), ["--sharedir"], { encoding: "utf8" }).trim();
    return ["vector", "postgis_raster"].every((name) => existsSync(join(shared, "extension", `${name}.control`)));
  } catch {
    return false;
  }
}

const isSkipped = !process.env.CI && !hasExtensions();
if (isSkipped) {
  process.stderr.write(
    "Skipping the tests of pgvector and PostGIS. Install both (micromamba create -p DIR -c conda-forge postgresql " +
      "pgvector postgis), and set PGVECTOR_BIN to DIR/bin.\n",
  );
}

/** `describe`, for tests that need pgvector and PostGIS. Without them they are skipped, but in CI they fail. */
export const describeWithPgvector = describe.skipIf(isSkipped);

let cluster;

/** The URL of a new database made by `sql`, in a cluster that has both. */
export async function writeWithPgvector(sql) {
  cluster ??= startPostgres({ bin });
  return (await cluster).database(sql);
}
