import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { ConfigError, messageOf } from "../../errors.ts";
import { refuseUnset } from "../../gateway/unset-variables.ts";
import { PRODUCT } from "../../product.ts";
import { CALL_TIMEOUT_MS } from "../call-timeout.ts";
import { endpointOf } from "./endpoint-url.ts";

/** Offers a remote server's tools over stdio. It holds the caller's token, and neither the policy nor the database. */
export async function relay(written: string, tokenVariable: string): Promise<void> {
  const url = endpointOf(written);
  const token = process.env[tokenVariable]?.trim();
  refuseUnset(tokenVariable, token);
  // Checked here, because the error for a bad header would quote it.
  if (!token || !/^[\w.~+/=-]+$/.test(token)) {
    throw new ConfigError(`${tokenVariable} holds no token. The owner makes one with \`token create\`.`);
  }
  const remote = new Client(PRODUCT, { versionNegotiation: { mode: "auto" } });
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  try {
    await remote.connect(new StreamableHTTPClientTransport(url, { requestInit }));
  } catch (error) {
    throw new ConfigError(`${url.href}: cannot connect with the token in ${tokenVariable}: ${messageOf(error)}`);
  }
  process.stdin.once("end", () => void remote.close());
  serveStdio(() => {
    const server = new Server(PRODUCT, { capabilities: { tools: {} }, instructions: remote.getInstructions() });
    server.setRequestHandler("tools/list", async () => ({ tools: (await remote.listTools()).tools }));
    server.setRequestHandler("tools/call", ({ params }, { mcpReq: { signal } }) =>
      remote.callTool({ name: params.name, arguments: params.arguments }, { signal, timeout: CALL_TIMEOUT_MS }),
    );
    return server;
  });
}
