import type { Command } from "commander";
import { withExample, withSharedOptions } from "../../options.ts";

export function addInit(program: Command): void {
  const command = program
    .command("init")
    .description("draft a policy for a database, or update one after a migration")
    .option("--out <file>", "where to write the draft (default: --policy, else policy.yaml)")
    .option("--update", "follow a migration in an existing policy, keeping your edits and comments")
    .option("--json", "print each decision as JSON")
    .action(async (options) => (await import("./output.ts")).runInit(options));
  withExample(withSharedOptions(command), "init --db shop.db", "init --update --policy policy.yaml");
}
