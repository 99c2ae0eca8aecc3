import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { messageOf } from "../../errors.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { httpSettings, isLoopback } from "../../policy/http-settings.ts";
import type { Toolset } from "../../policy/tool-names.ts";
import { bind, type ListenAddress } from "../http/bind.ts";
import { checkHostAndOrigin } from "../http/host-and-origin.ts";
import { TIMEOUTS } from "../http/listener.ts";
import type { Readiness } from "../http/readiness.ts";
import { Rejection } from "../http/rejection.ts";
import { Metrics } from "./metrics.ts";

const METRICS_PATH = "/metrics";
const DEFAULT_SETTINGS = httpSettings.parse({});

export interface MetricsOptions {
  readonly gateway: Gateway;
  readonly toolset: Toolset | undefined;
  readonly readiness: Readiness;
}

export interface MetricsListener {
  readonly url: string;
  countRejection(status: number): void;
  close(): void;
}

/** Serves Prometheus's text format, with no sign-in, and nothing else. */
export async function listenForScrapes(
  { gateway, toolset, readiness }: MetricsOptions,
  address: ListenAddress,
): Promise<MetricsListener> {
  const metrics = new Metrics(gateway, toolset);

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    // A web page must not read a port that was kept to this machine. Elsewhere, scrapers come by any name or address.
    if (isLoopback(address.host)) {
      checkHostAndOrigin(request, gateway.lastReadPolicy.http ?? DEFAULT_SETTINGS, address.host);
    }
    const [path] = (request.url ?? "").split("?");
    if (path !== METRICS_PATH) throw new Rejection(404, `Nothing is here. The metrics are at ${METRICS_PATH}.`);
    if (request.method !== "GET" && request.method !== "HEAD") {
      throw new Rejection(405, "Only GET and HEAD are served.", { headers: { Allow: "GET, HEAD" } });
    }
    const text = await metrics.text(await readiness.findings());
    response.writeHead(200, { "Content-Type": metrics.contentType }).end(text);
  }

  function toRejection(error: unknown): Rejection {
    if (error instanceof Rejection) return error;
    gateway.tellOwner(`Cannot collect the metrics: ${messageOf(error)}`);
    return new Rejection(500, "The server failed. The owner will find the cause in the server's log.");
  }

  const server = createServer(TIMEOUTS, (request, response) => {
    answer(request, response).catch((error) => {
      const { status, message, details } = toRejection(error);
      response.writeHead(status, { "Content-Type": "text/plain", ...details.headers }).end(`${message}\n`);
    });
  });
  const origin = await bind(server, address, (message) => gateway.tellOwner(message));
  return {
    url: origin + METRICS_PATH,
    countRejection: (status) => metrics.countRejection(status),
    close: () => server.close().closeAllConnections(),
  };
}
