import type { Command } from "commander";
import { withExample, withSharedOptions } from "../options.ts";

export function addReveal(program: Command): void {
  const command = program
    .command("reveal")
    .description("look up the value behind a pseudonym, or the pseudonym of a value")
    .argument("<table.column>", "a column that the policy pseudonymises")
    .argument("<pseudonym>", "its 16 hex digits, or at least the first 4; with --reverse, the value")
    .option("--reverse", "print the pseudonym of a value")
    .option("--json", "print the matches as JSON")
    .action(async (column, sought, options) => (await import("../reveal.ts")).runReveal(column, sought, options));
  withExample(
    withSharedOptions(command),
    "reveal customers.email 9f3a1c0de2b45a67 --policy policy.yaml",
    "reveal customers.email --reverse ada@example.org --policy policy.yaml",
  );
}
