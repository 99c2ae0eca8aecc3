import { createServer, type ServerResponse } from "node:http";
import { finished } from "node:stream/promises";
import { setTimeout } from "node:timers/promises";
import { bind, type ListenAddress } from "./bind.ts";
import { MCP_PATH } from "./discovery.ts";
import { Endpoint, type EndpointOptions } from "./endpoint.ts";

export const TIMEOUTS = {
  headersTimeout: 10_000,
  requestTimeout: 30_000,
  connectionsCheckingInterval: 5000,
  // Longer than the usual minute of a proxy, which would otherwise send requests into a closing connection.
  keepAliveTimeout: 65_000,
};
const LAST_BYTES_MS = 5000;

export interface Listener {
  readonly url: string;
  /** Takes no more connections, and returns when the calls in flight have been answered. */
  stop(): Promise<void>;
}

export async function listen(options: Omit<EndpointOptions, "host">, address: ListenAddress): Promise<Listener> {
  const endpoint = new Endpoint({ ...options, host: address.host });
  const inFlight = new Map<ServerResponse, Promise<void>>();
  const server = createServer(TIMEOUTS, (request, response) => {
    if (!server.listening) response.setHeader("Connection", "close");
    inFlight.set(
      response,
      endpoint.handle(request, response).finally(() => inFlight.delete(response)),
    );
  });
  // Each pipelined request adds a listener to its socket, and Node would warn of a leak.
  server.on("connection", (socket) => socket.setMaxListeners(0));
  const origin = await bind(server, address, (message) => options.gateway.tellOwner(message));

  const stop = async (): Promise<void> => {
    options.readiness.stop();
    server.close();
    // Calls have deadlines of their own. A stalled client needs one here: Node's timeouts end with `close`.
    const gracePeriod = (): Promise<void> => setTimeout(LAST_BYTES_MS, undefined, { ref: false });
    const finish = async ([response, handling]: [ServerResponse, Promise<void>]): Promise<void> => {
      if (!response.headersSent) response.setHeader("Connection", "close");
      await Promise.race([handling, gracePeriod()]);
      if (!response.req.complete) response.req.destroy();
      await handling;
      await Promise.race([finished(response).catch(() => {}), gracePeriod()]);
    };
    while (inFlight.size > 0) await Promise.all([...inFlight].map(finish));
    server.closeAllConnections();
    endpoint.close();
  };
  return { url: origin + MCP_PATH, stop };
}
