import type { RevealOptions } from "../../owner/reveal.ts";
import type { CliCommand } from "../cli-command.ts";
import { EXIT, print, printJson, tell } from "../terminal.ts";

export function addReveal(program: CliCommand): void {
  program
    .command("reveal")
    .description("look up the value behind a pseudonym, or the pseudonym of a value")
    .argument("<table.column>", "a column that the policy pseudonymises")
    .argument("<pseudonym>", "its 16 hex digits, or at least the first 4; with --reverse, the value")
    .option("--reverse", "print the pseudonym of a value")
    .option("--json", "print the matches as JSON")
    .sharedOptions()
    .examples(
      "reveal customers.email 9f3a1c0de2b45a67 --policy policy.yaml",
      "reveal customers.email --reverse ada@example.org --policy policy.yaml",
    )
    .action(runReveal);
}

async function runReveal(column: string, sought: string, options: RevealOptions & { json?: boolean }): Promise<void> {
  const matches = await (await import("../../owner/reveal.ts")).reveal(column, sought, options);
  const [first, ...others] = matches;
  // Under a folded pseudonym, several spellings share one.
  const isAmbiguous = others.some(({ pseudonym }) => pseudonym !== first?.pseudonym);
  if (options.json) printJson(matches);
  else if (options.reverse ? isAmbiguous : others.length > 0) {
    const rows = matches.map(({ pseudonym, value }) => [pseudonym, value]);
    (await import("../table.ts")).printTable(["pseudonym", "value"], rows);
  } else if (first) print(options.reverse ? first.pseudonym : first.value);
  if (isAmbiguous && !options.reverse) tell("Several values match, and there may be more. Give more digits.");
  if (first) return;
  tell(`No row of ${column} has that ${options.reverse ? "value" : "pseudonym under this key"}.`);
  process.exitCode = EXIT.failed;
}
