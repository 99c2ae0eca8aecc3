import { expect, test } from "vitest";
import { tempFolder } from "../support/files.ts";
import { describeOnTrino } from "../support/trino.ts";
import { Random } from "./random.ts";
import { fuzzTwins } from "./run-twins.ts";
import { drawWorld, trinoFlavour } from "./trino/world.ts";
import { missingTraits } from "./wanted-traits.ts";

// For a long run: npm run fuzz -- --engine trino --queries 5000

test("the worlds of a long run hold every feature of a policy that needs no keys", () => {
  const traits = Array.from({ length: 20 }, (_, at) => drawWorld(new Random(at + 1)).traits).flat();
  const worldsWith = Object.fromEntries(traits.map((trait) => [trait, 1]));
  expect(missingTraits({ worldsWith })).toEqual(["via: declared key", "via: composite key"]);
  expect(new Set(traits.filter((trait) => trait.startsWith("mask: "))).size).toBe(13);
  expect(traits).toEqual(
    expect.arrayContaining([
      "open form",
      "sealed",
      "look-up",
      "view: nested",
      "no visible row",
      "hidden rows in one twin only",
      "partitioned by a public column",
      "partitioned by a masked column",
      "bucketed by a masked column",
    ]),
  );
});

describeOnTrino(({ cluster }) => {
  test("twins never differ, and answer as a schema that holds only what is disclosed", async () => {
    const flavour = trinoFlavour(cluster);
    // Its world has views, a summary, a look-up, and partitions that only one twin has.
    const run = { folder: tempFolder(), seed: 11, worlds: 1, queriesPerWorld: 100 };
    const tally = await fuzzTwins(flavour, run).finally(() => flavour.close());
    expect(tally.refusedWorlds).toEqual([]);
    expect(tally.differences.slice(0, 1)).toEqual([]);
    // Queries that fail everywhere would pass too.
    expect(tally.answered / tally.queries).toBeGreaterThan(0.7);
    expect(tally.withRows / tally.queries).toBeGreaterThan(0.4);
    expect(tally.comparedWithOracle / tally.queries).toBeGreaterThan(0.75);
    expect(tally.lookupsWithRows).toBeGreaterThan(0);
  });

  test("nor under the open form", async () => {
    const flavour = trinoFlavour(cluster);
    const run = { folder: tempFolder(), seed: 301, worlds: 1, queriesPerWorld: 20 };
    const tally = await fuzzTwins(flavour, run).finally(() => flavour.close());
    expect(tally).toMatchObject({ refusedWorlds: [], differences: [], worldsWith: { "open form": 1 } });
    expect(tally.withRows).toBeGreaterThan(5);
  });
});
