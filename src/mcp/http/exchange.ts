import type { IncomingMessage, ServerResponse } from "node:http";
import { createMcpHandler, type Server } from "@modelcontextprotocol/server";
import { MCP_PATH } from "./discovery.ts";

/** Answers one request, of either protocol era, with a server made for it alone. */
export async function exchange(
  request: IncomingMessage,
  response: ServerResponse,
  parsedBody: unknown,
  server: Server,
): Promise<void> {
  const { method, socket } = request;
  // Closing the server aborts its calls. A 2025 client's cancellation is another request, which may reach another copy.
  const cancel = (): void => void server.close();
  if (socket.destroyed) return;
  socket.once("close", cancel);
  try {
    // Not the SDK's Node adapter: it would serialise the parsed body again, into a stream that no one reads.
    const headers = request.headers as Record<string, string>;
    const webRequest = new Request(`http://localhost${MCP_PATH}`, { method, headers });
    const reply = await createMcpHandler(() => server).fetch(webRequest, { parsedBody });
    // Whether the connection is kept is not the SDK's to say: the client may not want it, or we may be stopping.
    reply.headers.delete("connection");
    response.writeHead(reply.status, Object.fromEntries(reply.headers));
    for await (const chunk of reply.body ?? []) response.write(chunk);
    response.end();
  } finally {
    socket.off("close", cancel);
  }
}
