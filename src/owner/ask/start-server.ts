import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { ConfigError, messageOf } from "../../errors.ts";
import { PRODUCT } from "../../product.ts";
import type { SharedOptions, Tell } from "../options.ts";
import { serverCommand } from "../server-command.ts";

export async function startServer(options: SharedOptions, onLog: Tell): Promise<Client> {
  // The server has no use for the API key.
  const inherited = Object.entries(process.env).filter(([name]) => !/^ANTHROPIC_/i.test(name));
  const env = Object.fromEntries(inherited) as Record<string, string>;
  const transport = new StdioClientTransport({ ...serverCommand(options), env, stderr: "pipe" });
  let lastMessage: string | undefined;
  createInterface(transport.stderr as Readable).on("line", (line) => {
    lastMessage = line.replace(`${PRODUCT.name}: `, "");
    onLog(lastMessage);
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
