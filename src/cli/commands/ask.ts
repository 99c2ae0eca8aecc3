import type { AskOptions } from "../../owner/ask/ask.ts";
import type { ToolCall } from "../../owner/ask/tool-call.ts";
import type { CliCommand } from "../cli-command.ts";
import { EXIT, Progress, print, printJson, tell } from "../terminal.ts";

export function addAsk(program: CliCommand): void {
  program
    .command("ask")
    .description("put a question to Claude, through the server (needs ANTHROPIC_API_KEY)")
    .argument("<question>", "in plain words")
    .option("--model <name>", "the Claude model", "claude-sonnet-5-6")
    .option("--max-turns <n>", "most replies from the model", "12")
    .option("--verbose", "show the server's log")
    .option("--json", "print the calls and the answer as JSON")
    .sharedOptions()
    .examples('ask "Which customer spent the most?" --policy policy.yaml')
    .action(runAsk);
}

async function runAsk(question: string, options: AskOptions & { verbose?: boolean; json?: boolean }): Promise<void> {
  const { ask } = await import("../../owner/ask/ask.ts");
  const progress = new Progress();
  const calls: ToolCall[] = [];
  const { answer, failure } = await ask(question, options, {
    onWaiting: (isWaiting) => (isWaiting ? progress.update(`Waiting for ${options.model}`) : progress.end()),
    onServerLog: (line) => {
      if (options.verbose) tell(`server: ${line}`);
    },
    onCall: (call) => {
      calls.push(call);
      if (!options.json) printCall(call);
    },
  });
  if (options.json) printJson({ calls, answer, failure: failure ?? null });
  else if (answer) {
    if (calls.length > 0) print();
    for (const line of answer.split(/\r?\n/)) print(line);
  }
  if (!failure) return;
  tell(failure);
  process.exitCode = EXIT.failed;
}

function printCall({ tool, input, refused, summary }: ToolCall): void {
  const { query, sql, ...rest } = input;
  const statement = String(query ?? sql ?? "").replace(/\s*\n\s*/g, " ");
  print([`> ${tool}`, statement, Object.keys(rest).length > 0 && JSON.stringify(rest)].filter(Boolean).join("  "));
  print(`  ${refused ? "REFUSED: " : ""}${summary}`);
}
