// npm run bench -- [--only NAME,NAME] [--scale 10] [--peer COMMAND] [--queries FOLDER] [--full]
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { environment } from "../scripts/environment.ts";

const { values: options } = parseArgs({
  options: {
    only: { type: "string" },
    scale: { type: "string", default: "1" },
    peer: { type: "string" },
    queries: { type: "string" },
    full: { type: "boolean", default: false },
  },
});
const known = readdirSync(new URL("scenarios", import.meta.url)).map((file) => file.replace(/\.ts$/, ""));
const chosen = options.only?.split(",") ?? known;
if (!chosen.every((name) => known.includes(name))) throw new Error(`--only takes some of: ${known.join(", ")}`);

const folder = mkdtempSync(join(tmpdir(), "private-db-mcp-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
process.on("SIGINT", () => process.exit(130));
const results = [];
console.log(environment());

for (const scenario of chosen) {
  console.log(`\n${scenario}`);
  const { default: run } = await import(`./scenarios/${scenario}.ts`);
  // Each scenario is one default export, and takes this.
  await run({
    /** Scratch space, shared so that a generated database is built once. */
    folder,
    /** 1, or 10 for ten times the rows, tables or lines. */
    scale: Number(options.scale),
    /** Run soak tests at their full length. */
    full: options.full,
    peer: options.peer,
    queries: options.queries,
    /** The fourth argument may hold a target, `atMost` or `atLeast`, and a `detail`. */
    report(label, value, unit, { atMost, atLeast, detail } = {}) {
      const target =
        atMost !== undefined ? `at most ${atMost}` : atLeast !== undefined ? `at least ${atLeast}` : undefined;
      const isMissed = value > atMost || value < atLeast;
      results.push({ scenario, label, value, unit, target, isMissed, detail });
      const remarks = [target && `${isMissed ? "MISSED" : "met"}: ${target}`, detail].filter(Boolean).join("; ");
      console.log(`  ${label.padEnd(58)} ${`${Number(value.toPrecision(3))} ${unit}`.padEnd(14)} ${remarks}`.trimEnd());
    },
  });
}

mkdirSync("reports", { recursive: true });
writeFileSync("reports/bench.json", JSON.stringify({ environment: environment(), options, results }, null, 2));
