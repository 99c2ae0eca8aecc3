import type { CliCommand } from "../../cli-command.ts";

export function addProve(program: CliCommand): void {
  program
    .command("prove")
    .description("look for a leak by comparing the database with a scrambled twin; exit 1 unless it passes")
    .option(
      "--scratch <url>",
      "for PostgreSQL: a server on which to build the twins, in databases that are dropped again",
    )
    .option(
      "--sample-rows <n>",
      "for PostgreSQL: the most visible rows, and hidden ones, to copy of a table (default: 5000)",
    )
    .option("--json", "print the evidence as JSON")
    .sharedOptions()
    .examples(
      "prove --policy policy.yaml --role support --var region=north",
      "prove --policy policy.yaml --scratch postgres://me@localhost/postgres",
    )
    .action(async (options) => (await import("./output.ts")).runProve(options));
}
