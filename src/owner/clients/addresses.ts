import { ConfigError } from "../../errors.ts";
import { isLoopback } from "../../policy/http-settings.ts";

// Addresses that go into a client's file. No message here quotes one, since it may hold a password.

/** The MCP endpoint of a server that runs with `serve --http`. */
export function endpointOf(written: string): URL {
  const url = URL.canParse(written) ? new URL(written) : undefined;
  if (url?.protocol !== "https:" && url?.protocol !== "http:") {
    throw new ConfigError("--url takes the server's address, such as https://db.example.com/mcp.");
  }
  if (url.username || url.password || url.search || url.hash) {
    throw new ConfigError("--url takes no user, password, ? or #. The token travels in a header.");
  }
  if (url.pathname === "/") url.pathname = "/mcp";
  return url;
}

export function travelsInTheClear({ protocol, hostname }: URL): boolean {
  return protocol === "http:" && !isLoopback(hostname);
}
