import { ConfigError } from "../../../errors.ts";
import { refuseUnset } from "../../../gateway/unset-variables.ts";
import { listen } from "../../../mcp/http/listener.ts";
import { hasExpired, readTokens, tokenFileOf } from "../../../mcp/http/token-file.ts";
import type { SharedOptions } from "../../../owner/options.ts";
import { withGateway } from "../../../owner/with-gateway.ts";
import { isLoopback } from "../../../policy/http-settings.ts";
import { tell } from "../../terminal.ts";

export async function serveHttp(address: string, options: SharedOptions): Promise<void> {
  const { host, port } = parseAddress(address);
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
    if (!isLoopback(host)) {
      tell("warning: Tokens and rows travel unencrypted. Put a TLS proxy in front, and name it in http.url.");
    }
    const listener = await listen({ gateway, toolset: options.toolset, host }, port);
    const signal = nextSignal();
    tell(`Listening on ${listener.url}`);
    await signal;
    const secondSignal = nextSignal();
    const stopping = listener.stop();
    tell("Finishing the calls in flight. A second signal stops them.");
    await Promise.race([stopping, secondSignal]);
  });
}

/** The host comes back as a URL spells it. */
function parseAddress(address: string): { host: string; port: number } {
  for (const part of address.split(/:(?![^{]*\})/)) refuseUnset("--http", part);
  const [, host = "127.0.0.1", port] = /^(?:([\w.-]+|\[[\da-f:.]+\]):)?(\d+)$/i.exec(address) ?? [];
  if (port === undefined || !URL.canParse(`http://${host}:${port}`)) {
    throw new ConfigError("--http takes PORT or HOST:PORT, as in 8080, 0.0.0.0:8080 or [::1]:8080.");
  }
  return { host: new URL(`http://${host}`).hostname, port: Number(port) };
}

function nextSignal(): Promise<unknown> {
  return new Promise((resolve) => process.on("SIGINT", resolve).on("SIGTERM", resolve));
}
