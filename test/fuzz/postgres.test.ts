import { expect, test } from "vitest";
import { tempFolder } from "../support/files.ts";
import { describePostgres, startPostgres } from "../support/postgres.ts";
import { CLUSTER_SETTINGS, postgresFlavour } from "./postgres/world.ts";
import { fuzzTwins } from "./run-twins.ts";
import { missingTraits } from "./wanted-traits.ts";

// For a long run: npm run fuzz -- --engine postgres

describePostgres("PostgreSQL", () => {
  test("twins never differ, and answer as a database that holds only what is disclosed", {
    timeout: 180_000,
  }, async () => {
    const flavour = await postgresFlavour(await startPostgres({ settings: CLUSTER_SETTINGS }));
    const run = { folder: tempFolder(), seed: 1, worlds: 8, queriesPerWorld: 60 };
    const tally = await fuzzTwins(flavour, run).finally(() => flavour.close());
    expect(tally.refusedWorlds).toEqual([]);
    expect(tally.differences.slice(0, 1)).toEqual([]);
    // Queries that fail everywhere would pass too.
    expect(tally.answered / tally.queries).toBeGreaterThan(0.85);
    expect(tally.withRows / tally.queries).toBeGreaterThan(0.5);
    expect(tally.comparedWithOracle / tally.queries).toBeGreaterThan(0.75);
    expect(missingTraits(tally)).toEqual([]);
    expect(tally.lookupsWithRows).toBeGreaterThan(0);
  });
});
