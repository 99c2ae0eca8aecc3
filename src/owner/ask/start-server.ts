import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { SharedOptions } from "../../cli/options.ts";
import { EXIT, Progress, print, printJson, tell } from "../../cli/terminal.ts";
import { wholeNumber } from "../../cli/whole-number.ts";
import { ConfigError, messageOf } from "../../errors.ts";
import { PRODUCT } from "../../product.ts";
import { serverCommand } from "../server-command.ts";
import { claude } from "./claude.ts";
import { converse } from "./conversation.ts";
import type { ToolCall } from "./tool-call.ts";

interface AskOptions extends SharedOptions {
  readonly model: string;
  readonly maxTurns: string;
  readonly verbose?: boolean;
  readonly json?: boolean;
}

export async function runAsk(question: string, options: AskOptions): Promise<void> {
  const maxTurns = wholeNumber("--max-turns", options.maxTurns);
  if (!question.trim()) throw new ConfigError("The question is empty.");
  const model = claude(options.model);
  const server = await startServer(options);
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

async function startServer(options: AskOptions): Promise<Client> {
  // The server has no use for the API key.
  const inherited = Object.entries(process.env).filter(([name]) => !/^ANTHROPIC_/i.test(name));
  const env = Object.fromEntries(inherited) as Record<string, string>;
  const transport = new StdioClientTransport({ ...serverCommand(options), env, stderr: "pipe" });
  let lastMessage: string | undefined;
  createInterface(transport.stderr as Readable).on("line", (line) => {
    lastMessage = line.replace(`${PRODUCT.name}: `, "");
    if (options.verbose) tell(`server: ${lastMessage}`);
  });
  const client = new Client(PRODUCT);
  try {
    await client.connect(transport);
    return client;
  } catch (error) {
    await client.close();
    throw new ConfigError(lastMessage ?? `The server did not start: ${messageOf(error)}`);
  }
}

function printCall({ tool, input, refused, summary }: ToolCall): void {
  const { query, sql, ...rest } = input;
  const statement = String(query ?? sql ?? "").replace(/\s*\n\s*/g, " ");
  print([`> ${tool}`, statement, Object.keys(rest).length > 0 && JSON.stringify(rest)].filter(Boolean).join("  "));
  print(`  ${refused ? "REFUSED: " : ""}${summary}`);
}
