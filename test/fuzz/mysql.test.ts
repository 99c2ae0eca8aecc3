import { expect, test } from "vitest";
import { tempFolder } from "../support/files.ts";
import { describeOnBoth, startMysql } from "../support/mysql.ts";
import { DIGEST_OPTIONS, fuzzTokens } from "./mysql/tokens.ts";
import { mysqlFlavour, SERVER_OPTIONS } from "./mysql/world.ts";
import { fuzzTwins } from "./run-twins.ts";
import { missingTraits } from "./wanted-traits.ts";

// For a long run: npm run fuzz -- --engine mariadb|mysql [--tokens]

describeOnBoth(({ product }) => {
  let started;
  const servers = () => {
    started ??= (async () => [
      await startMysql(product, [...SERVER_OPTIONS, ...DIGEST_OPTIONS]),
      await startMysql(product, SERVER_OPTIONS),
    ])();
    return started;
  };

  test("twins never differ, and answer as a database that holds only what is disclosed", {
    timeout: 180_000,
  }, async () => {
    const flavour = await mysqlFlavour(await servers());
    const run = { folder: tempFolder(), seed: 1, worlds: 12, queriesPerWorld: 40 };
    const tally = await fuzzTwins(flavour, run).finally(() => flavour.close());
    expect(tally.refusedWorlds).toEqual([]);
    expect(tally.differences.slice(0, 1)).toEqual([]);
    // Queries that fail everywhere would pass too.
    expect(tally.answered / tally.queries).toBeGreaterThan(0.85);
    expect(tally.withRows / tally.queries).toBeGreaterThan(0.45);
    expect(tally.comparedWithOracle / tally.queries).toBeGreaterThan(0.6);
    expect(missingTraits(tally)).toEqual([]);
    expect(tally.lookupsWithRows).toBeGreaterThan(0);
  });

  test("the server finds no table, variable or function in a text that the guard did not see", {
    timeout: 180_000,
  }, async () => {
    const tally = await fuzzTokens(await servers(), { folder: tempFolder(), seed: 1, queries: 1500 });
    expect(tally.differences.slice(0, 1)).toEqual([]);
    // Texts that are all refused would pass too.
    expect(tally.comparedWithServer / tally.queries).toBeGreaterThan(0.15);
    expect(tally.digests / tally.queries).toBeGreaterThan(0.15);
  });
});
