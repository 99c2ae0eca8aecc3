import type { IncomingMessage, ServerResponse } from "node:http";
import { createMcpHandler, type Server } from "@modelcontextprotocol/server";
import { MCP_PATH } from "./discovery.ts";

/** Answers one request, in any version of the protocol, with a server made for it alone. */
export async function exchange(
  request: IncomingMessage,
  response: ServerResponse,
  parsedBody: unknown,
  server: Server,
): Promise<void> {
  const { method, socket } = request;
  // Closing the server aborts its calls. A cancel message cannot do that: it is a new request, with a new server.
  const cancel = (): void => void server.close();
  if (socket.destroyed) return;
  socket.once("close", cancel);
  try {
    // Not the SDK's Node adapter: it would serialise the parsed body again, into a stream that no one reads.
    const headers = request.headers as Record<string, string>;
    const webRequest = new Request(`http://localhost${MCP_PATH}`, { method, headers });
    const reply = await createMcpHandler(() => server).fetch(webRequest, { parsedBody });
    // The SDK asks to keep the connection open, but the client may not want that, or the listener may be stopping.
    reply.headers.delete("connection");
    response.writeHead(reply.status, Object.fromEntries(reply.headers));
    for await (const chunk of reply.body ?? []) response.write(chunk);
    response.end();
  } finally {
    socket.off("close", cancel);
  }
}
