import type { Command } from "commander";
import { withExample, withSharedOptions } from "../../options.ts";

export function addProve(program: Command): void {
  const command = program
    .command("prove")
    .description("look for a leak by comparing the database with a scrambled twin (SQLite); exit 1 unless it passes")
    .option("--json", "print the evidence as JSON")
    .action(async (options) => (await import("./output.ts")).runProve(options));
  withExample(withSharedOptions(command), "prove --policy policy.yaml --role support --var region=north");
}
