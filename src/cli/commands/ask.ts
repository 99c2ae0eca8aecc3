import type { Command } from "commander";
import { ConfigError } from "../../errors.ts";
import type { ToolCall } from "../../owner/ask/tool-call.ts";
import type { SharedOptions } from "../../owner/options.ts";
import { wholeNumber, withExample, withSharedOptions } from "../options.ts";
import { EXIT, Progress, print, printJson, tell } from "../terminal.ts";

interface AskOptions extends SharedOptions {
  readonly model: string;
  readonly maxTurns: string;
  readonly verbose?: boolean;
  readonly json?: boolean;
}

export function addAsk(program: Command): void {
  const command = program
    .command("ask")
    .description("put a question to Claude, through the server (needs ANTHROPIC_API_KEY)")
    .argument("<question>", "in plain words")
    .option("--model <name>", "the Claude model", "claude-sonnet-5-6")
    .option("--max-turns <n>", "most replies from the model", "12")
    .option("--verbose", "show the server's log")
    .option("--json", "print the calls and the answer as JSON")
    .action(runAsk);
  withExample(withSharedOptions(command), 'ask "Which customer spent the most?" --policy policy.yaml');
}

async function runAsk(question: string, options: AskOptions): Promise<void> {
  const maxTurns = wholeNumber("--max-turns", options.maxTurns);
  if (!question.trim()) throw new ConfigError("The question is empty.");
  const { converse } = await import("../../owner/ask/conversation.ts");
  const { startServer } = await import("../../owner/ask/start-server.ts");
  const model = (await import("../../owner/ask/claude.ts")).claude(options.model);
  const server = await startServer(options, (line) => {
    if (options.verbose) tell(`server: ${line}`);
  });
  const progress = new Progress();
  const calls: ToolCall[] = [];
  try {
    const { answer, failure } = await converse(question, {
      server,
      maxTurns,
      model: (request) => {
        progress.update(`Waiting for ${options.model}`);
        return model(request).finally(() => progress.end());
      },
      onCall: (call) => {
        calls.push(call);
        if (!options.json) printCall(call);
      },
    });
    if (options.json) printJson({ calls, answer, failure: failure ?? null });
    else if (answer) for (const line of [...(calls.length > 0 ? [""] : []), ...answer.split(/\r?\n/)]) print(line);
    if (failure) {
      tell(failure);
      process.exitCode = EXIT.failed;
    }
  } finally {
    await server.close();
  }
}

function printCall({ tool, input, refused, summary }: ToolCall): void {
  const { query, sql, ...rest } = input;
  const statement = String(query ?? sql ?? "").replace(/\s*\n\s*/g, " ");
  print([`> ${tool}`, statement, Object.keys(rest).length > 0 && JSON.stringify(rest)].filter(Boolean).join("  "));
  print(`  ${refused ? "REFUSED: " : ""}${summary}`);
}
