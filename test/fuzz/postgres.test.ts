import { expect, test } from "vitest";
import { tempFolder } from "../support/files.ts";
import { describePostgres, sharedPostgres } from "../support/postgres.ts";
import { postgresFlavour } from "./postgres-world.ts";
import { fuzzTwins } from "./run-twins.ts";

/** For a longer run: POSTGRES_FUZZ_WORLDS=1000 npx vitest run test/fuzz/postgres */
const worlds = Number(process.env.POSTGRES_FUZZ_WORLDS ?? 8);

describePostgres("PostgreSQL", () => {
  test("twins never differ, and a filtered table answers as one without the hidden rows", {
    timeout: worlds * 20_000,
  }, async () => {
    const flavour = await postgresFlavour(await sharedPostgres());
    const tally = await fuzzTwins(flavour, { folder: tempFolder(), seed: 1, worlds, queriesPerWorld: 50 });
    expect(tally.differences.slice(0, 1)).toEqual([]);
    // Refusing everything would pass too.
    expect(tally.answered / tally.queries).toBeGreaterThan(0.85);
    expect(tally.withRows / tally.queries).toBeGreaterThan(0.5);
  });
});
