import { expect, test } from "vitest";
import { tempFolder } from "../support/files.ts";
import { fuzzTwins } from "./run-twins.ts";
import { sqliteFlavour } from "./sqlite/world.ts";
import { missingTraits } from "./wanted-traits.ts";

test("SQLite twins never differ, and give plain SQLite's answer over the disclosed data", async () => {
  const folder = tempFolder();
  const tally = await fuzzTwins(sqliteFlavour(folder), { folder, seed: 1, worlds: 30, queriesPerWorld: 50 });
  expect(tally.differences.slice(0, 1)).toEqual([]);
  expect(tally.refusedWorlds).toEqual([]);
  // Queries that do not compile, or that find nothing, would pass too.
  expect(tally.answered / tally.queries).toBeGreaterThan(0.9);
  expect(tally.withRows / tally.queries).toBeGreaterThan(0.45);
  expect(tally.comparedWithOracle / tally.queries).toBeGreaterThan(0.6);
  expect(missingTraits(tally)).toEqual([]);
  expect(tally.lookupsWithRows).toBeGreaterThan(0);
  expect(tally.comparedWithReference).toBeGreaterThan(0);
});
