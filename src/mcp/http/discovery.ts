import type { IncomingMessage } from "node:http";
import { getOAuthProtectedResourceMetadataUrl } from "@modelcontextprotocol/server";
import type { HttpSettings, JwtSettings } from "../../policy/http-settings.ts";
import { PRODUCT } from "../../product.ts";

// How a client without a token finds the identity provider (RFC 9728).

export const MCP_PATH = "/mcp";
/** Clients ask for it as it is, and with the endpoint's public path after it. */
export const METADATA_PATH = /^\/\.well-known\/oauth-protected-resource(\/|$)/;

/** The endpoint as clients know it. The Host header must have passed its check. */
export function resourceOf({ headers }: IncomingMessage, { url }: HttpSettings): string {
  return url ?? `http://${new URL(`http://${headers.host}`).host}${MCP_PATH}`;
}

export function resourceMetadata(resource: string, { issuer, scopes }: JwtSettings): object {
  return {
    resource,
    resource_name: PRODUCT.name,
    authorization_servers: [issuer],
    scopes_supported: scopes,
    bearer_methods_supported: ["header"],
  };
}

/** The WWW-Authenticate header of a 401. */
export function challengeFor(request: IncomingMessage, settings: HttpSettings): string {
  const { jwt } = settings;
  const parameters = {
    realm: PRODUCT.name,
    error: request.headers.authorization && "invalid_token",
    scope: jwt?.scopes?.join(" "),
    resource_metadata: jwt && getOAuthProtectedResourceMetadataUrl(new URL(resourceOf(request, settings))),
  };
  const given = Object.entries(parameters).filter(([, value]) => value);
  return `Bearer ${given.map(([name, value]) => `${name}=${JSON.stringify(value)}`).join(", ")}`;
}
