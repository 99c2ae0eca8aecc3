import { type CliCommand, collect } from "../../cli-command.ts";

export function addInit(program: CliCommand): void {
  program
    .command("init")
    .description("draft a policy for a database, or update one after a migration")
    .option("--out <file>", "where to write the draft (default: --policy, else policy.yaml)")
    .option("--tables <glob>", "draft only the tables that match, with * and ?; repeatable", collect)
    .option("--update", "follow a migration in an existing policy, keeping your edits and comments")
    .option(
      "--scope <table.column=:var>",
      "with --update and --role: add a role that sees only these rows and what belongs to them; repeatable",
      collect,
    )
    .option("--json", "print each decision as JSON")
    .sharedOptions()
    .examples(
      "init --db shop.db",
      'init --db shop.db --tables "order*" --tables products',
      "init --update --policy policy.yaml",
      "init --update --role support --scope categories.id=:category",
    )
    .action(async (options) => (await import("./output.ts")).runInit(options));
}
