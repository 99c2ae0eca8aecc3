import { expect, test } from "vitest";
import { tempFolder } from "../support/files.ts";
import { fuzzTwins } from "./run-twins.ts";
import { sqliteFlavour } from "./sqlite-world.ts";

test("SQLite twins never differ, and live views give the rows of sealed copies", async () => {
  const folder = tempFolder();
  const tally = await fuzzTwins(sqliteFlavour(folder), { folder, seed: 1, worlds: 30, queriesPerWorld: 50 });
  expect(tally.differences.slice(0, 1)).toEqual([]);
  // Refusing everything would pass too.
  expect(tally.withRows / tally.queries).toBeGreaterThan(0.5);
  expect(tally.comparedWithReference / tally.queries).toBeGreaterThan(0.4);
});
