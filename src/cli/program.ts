import type { Command } from "commander";
import { ConfigError } from "../errors.ts";
import { didYouMean } from "../nearest-name.ts";
import { PRODUCT } from "../product.ts";
import { CliCommand } from "./cli-command.ts";
import { addAsk } from "./commands/ask.ts";
import { addAudit } from "./commands/audit/command.ts";
import { addCheck } from "./commands/check/command.ts";
import { addConnect } from "./commands/connect.ts";
import { addDemo } from "./commands/demo.ts";
import { addDiff } from "./commands/diff/command.ts";
import { addInit } from "./commands/init/command.ts";
import { addProve } from "./commands/prove/command.ts";
import { addQuery } from "./commands/query.ts";
import { addReport } from "./commands/report.ts";
import { addReveal } from "./commands/reveal.ts";
import { addServe } from "./commands/serve/command.ts";
import { addToken } from "./commands/token.ts";

/** All of these load whenever a server starts. So each imports its work, and any heavy library, only when it runs. */
const COMMANDS = [
  addServe,
  addDemo,
  addInit,
  addCheck,
  addDiff,
  addQuery,
  addConnect,
  addAsk,
  addProve,
  addReveal,
  addAudit,
  addReport,
  addToken,
];

export function createProgram(): Command {
  const program = new CliCommand(PRODUCT.name)
    .description("Lets an AI assistant query a private SQL database. Your policy file decides what it may see.")
    .version(PRODUCT.version)
    .examples("demo", "init --db shop.db", "--policy policy.yaml")
    .exitOverride();
  for (const add of COMMANDS) add(program);
  refuseUnknownCommands(program);
  return program;
}

/** A misspelt command reaches the default one as an argument. */
function refuseUnknownCommands(program: Command): void {
  const names = program.commands.map((command) => command.name());
  const serve = program.commands[names.indexOf("serve")] as Command;
  serve.allowExcessArguments().hook("preAction", ({ args: [word] }) => {
    if (word !== undefined)
      throw new ConfigError(`There is no command "${word}".${didYouMean(word, names)} See --help.`);
  });
}
