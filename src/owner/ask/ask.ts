import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { ConfigError, messageOf } from "../../errors.ts";
import { PRODUCT } from "../../product.ts";
import { type SharedOptions, wholeNumber } from "../options.ts";
import { serverCommand } from "../server-command.ts";
import { claude } from "./claude.ts";
import { converse, type Listener, type Outcome } from "./conversation.ts";

export interface AskOptions extends SharedOptions {
  readonly model: string;
  readonly maxTurns: string;
}

export async function ask(question: string, options: AskOptions, listener: Listener): Promise<Outcome> {
  const maxTurns = wholeNumber("--max-turns", options.maxTurns);
  if (!question.trim()) throw new ConfigError("The question is empty.");
  const model = claude(options.model);
  const server = await startServer(options, listener);
  return converse(question, { server, model, maxTurns }, listener).finally(() => server.close());
}

async function startServer(options: SharedOptions, { onServerLog }: Listener): Promise<Client> {
  // The server has no use for the API key.
  const inherited = Object.entries(process.env).filter(([name]) => !/^ANTHROPIC_/i.test(name));
  const env = Object.fromEntries(inherited) as Record<string, string>;
  const transport = new StdioClientTransport({ ...serverCommand(options), env, stderr: "pipe" });
  let lastMessage: string | undefined;
  createInterface(transport.stderr as Readable).on("line", (line) => {
    lastMessage = line.replace(`${PRODUCT.name}: `, "");
    onServerLog(lastMessage);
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
