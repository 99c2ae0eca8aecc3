// A long run of the SQLite twin fuzzer: npm run fuzz -- [--queries N] [--seed N]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Progress } from "../src/cli/terminal.ts";
import { fuzzTwins } from "../test/fuzz/run-twins.ts";
import { sqliteFlavour } from "../test/fuzz/sqlite-world.ts";

const QUERIES_PER_WORLD = 100;

const { values } = parseArgs({
  options: { queries: { type: "string", default: "100000" }, seed: { type: "string", default: "1" } },
});
const folder = mkdtempSync(join(tmpdir(), "private-db-mcp-fuzz-"));
const progress = new Progress();
try {
  const { differences, ...counts } = await fuzzTwins(sqliteFlavour(folder), {
    folder,
    seed: Number(values.seed),
    worlds: Math.ceil(Number(values.queries) / QUERIES_PER_WORLD),
    queriesPerWorld: QUERIES_PER_WORLD,
    onWorld: (tally) => progress.update(`${tally.queries} queries, ${tally.differences.length} differences`),
  });
  progress.end();
  for (const difference of differences) console.log(JSON.stringify(difference));
  console.log(JSON.stringify({ ...counts, differences: differences.length }));
  process.exitCode = differences.length > 0 ? 1 : 0;
} finally {
  rmSync(folder, { recursive: true });
}
