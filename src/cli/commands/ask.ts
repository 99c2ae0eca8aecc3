import type { Command } from "commander";
import { withExample, withSharedOptions } from "../options.ts";

export function addAsk(program: Command): void {
  const command = program
    .command("ask")
    .description("put a question to Claude, through the server (needs ANTHROPIC_API_KEY)")
    .argument("<question>", "in plain words")
    .option("--model <name>", "the Claude model", "claude-sonnet-5-6")
    .option("--max-turns <n>", "most replies from the model", "12")
    .option("--verbose", "show the server's log")
    .option("--json", "print the calls and the answer as JSON")
    .action(async (question, options) => (await import("../../owner/ask/start-server.ts")).runAsk(question, options));
  withExample(withSharedOptions(command), 'ask "Which customer spent the most?" --policy policy.yaml');
}
