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

/** Not with `URL`, which rejects the form for a Unix socket: `postgres://user:password@/shop?host=/run`. */
export function withoutPassword(databaseUrl: string): string {
  const [, scheme, authority = "", rest = ""] = /^(.*?:\/\/)([^/?#]*)(.*)$/s.exec(databaseUrl) ?? [];
  if (/[@#]/.test(rest)) {
    throw new ConfigError(
      "The database URL is ambiguous. In its password and parameters, write @ as %40, / as %2F, ? as %3F and # as %23.",
    );
  }
  const [path, ...query] = rest.split("?");
  const isPassword = (pair: string): boolean =>
    [...new URLSearchParams(pair).keys()].some((name) => /password/i.test(name));
  const kept = query
    .join("?")
    .split("&")
    .filter((pair) => pair && !isPassword(pair));
  return `${scheme}${authority.replace(/:.*@/s, "@")}${path}${kept.length > 0 ? `?${kept.join("&")}` : ""}`;
}
