import { ConfigError } from "../../../errors.ts";
import { refuseUnset } from "../../../gateway/unset-variables.ts";
import type { ListenAddress } from "../../../mcp/http/bind.ts";
import { type Listener, listen } from "../../../mcp/http/listener.ts";
import { Readiness } from "../../../mcp/http/readiness.ts";
import { hasExpired, readTokens, tokenFileOf } from "../../../mcp/http/token-file.ts";
import type { MetricsListener, MetricsOptions } from "../../../mcp/metrics/metrics-listener.ts";
import type { SharedOptions } from "../../../owner/options.ts";
import { withGateway } from "../../../owner/with-gateway.ts";
import { isLoopback } from "../../../policy/http-settings.ts";
import { tell } from "../../terminal.ts";

export async function serveHttp(written: { http: string; metrics?: string }, options: SharedOptions): Promise<void> {
  const address = parseAddress("--http", written.http);
  const metricsAddress = written.metrics === undefined ? undefined : parseAddress("--metrics", written.metrics);
  if (address.port !== 0 && address.port === metricsAddress?.port && address.host === metricsAddress.host) {
    throw new ConfigError("--metrics needs a port of its own, since it has no sign-in. Choose another than --http's.");
  }
  if (options.role !== undefined || options.var) {
    throw new ConfigError(
      "Over HTTP, role and variables come from the credential. Pass --role and --var to `token create`.",
    );
  }
  await withGateway(options, "some role", async (gateway) => {
    const policy = await gateway.owner.policy();
    if (readTokens(tokenFileOf(policy.file)).every(hasExpired) && !policy.http?.jwt) {
      tell("warning: No one can sign in yet. Make a token with: private-db-mcp token create --subject NAME");
    }
    if (!isLoopback(address.host)) {
      tell("warning: Tokens and rows travel unencrypted. Put a TLS proxy in front, and name it in http.url.");
    }
    const served = { gateway, toolset: options.toolset, readiness: new Readiness(gateway, tell) };
    // First, so that no call comes before it is counted, or is cut off because this port is taken.
    const metrics = metricsAddress && (await serveMetrics(served, metricsAddress));
    try {
      const listener = await listen({ ...served, onRejection: (status) => metrics?.countRejection(status) }, address);
      if (metrics) tell(`Metrics are at ${metrics.url}`);
      await serveUntilSignal(listener);
    } finally {
      metrics?.close();
    }
  });
}

async function serveMetrics(options: MetricsOptions, address: ListenAddress): Promise<MetricsListener> {
  if (!isLoopback(address.host)) {
    tell("warning: The metrics have no sign-in, and name roles and tools. Keep their port from callers.");
  }
  const { listenForScrapes } = await import("../../../mcp/metrics/metrics-listener.ts");
  return listenForScrapes(options, address);
}

async function serveUntilSignal(listener: Listener): Promise<void> {
  const signal = nextSignal();
  tell(`Listening on ${listener.url}`);
  await signal;
  const secondSignal = nextSignal();
  const stopping = listener.stop();
  tell("Finishing the calls in flight. A second signal stops them.");
  await Promise.race([stopping, secondSignal]);
}

function parseAddress(option: string, address: string): ListenAddress {
  for (const part of address.split(/:(?![^{]*\})/)) refuseUnset(option, part);
  const [, host = "127.0.0.1", port] = /^(?:([\w.-]+|\[[\da-f:.]+\]):)?(\d+)$/i.exec(address) ?? [];
  if (port === undefined || !URL.canParse(`http://${host}:${port}`)) {
    throw new ConfigError(`${option} takes PORT or HOST:PORT, as in 8080, 0.0.0.0:8080 or [::1]:8080.`);
  }
  return { option, host: new URL(`http://${host}`).hostname, port: Number(port) };
}

function nextSignal(): Promise<unknown> {
  return new Promise((resolve) => process.on("SIGINT", resolve).on("SIGTERM", resolve));
}
