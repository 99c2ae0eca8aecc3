import { ConfigError } from "../../errors.ts";
import { refuseUnsetInAddress } from "../../gateway/unset-variables.ts";

/** The MCP endpoint of a server that runs with `serve --http`. No message quotes it, since it may hold a password. */
export function endpointOf(written: string): URL {
  refuseUnsetInAddress("the server's URL", written);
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
