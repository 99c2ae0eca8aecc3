import type { CliCommand } from "../../cli-command.ts";

export function addProve(program: CliCommand): void {
  program
    .command("prove")
    .description("look for a leak by comparing the database with a scrambled twin (SQLite); exit 1 unless it passes")
    .option("--json", "print the evidence as JSON")
    .sharedOptions()
    .examples("prove --policy policy.yaml --role support --var region=north")
    .action(async (options) => (await import("./output.ts")).runProve(options));
}
