import * as z from "zod";
import type { ErrorAt } from "../errors.ts";
import { didYouMean } from "../nearest-name.ts";

/** Public-key algorithms only: with a shared secret, whoever can verify a token can also make one. */
const ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"] as const;

const parseUrl = (text: string): URL | undefined => (URL.canParse(text) ? new URL(text) : undefined);

const secureUrl = z.string().refine((text) => {
  const url = parseUrl(text);
  if (!url || url.username || url.password || url.hash) return false;
  return url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url.hostname));
}, "expected an https:// URL without a password or fragment (http:// only on loopback)");

const hostName = z
  .string()
  .regex(/^([\w.-]+|\[[\da-f:.]+\])$/i, "expected a host name such as db.example.com, with no scheme, port or *");

const origin = z
  .string()
  .refine(
    (text) => parseUrl(text)?.origin === text,
    "expected an origin such as https://chat.example.com, in lower case, with no path or final /",
  );

const claim = z.union([z.string().min(1), z.array(z.string()).min(1)], {
  error: "expected a claim's name, or a list of names that leads to a nested claim",
});

const jwtSettings = z.strictObject({
  issuer: secureUrl.describe("The identity provider. A token's iss must equal this."),
  audience: z.string().min(1).describe("This server's name at the provider. A token's aud must hold it."),
  client_ids: z
    .array(z.string().min(1))
    .min(1)
    .optional()
    .describe("A token's client_id must be one of these, and it may then lack aud, as Cognito's do."),
  jwks_url: secureUrl.describe("Where the provider publishes its public keys."),
  algorithms: z.array(z.enum(ALGORITHMS)).min(1).default(["RS256", "ES256"]).describe("Accepted signatures."),
  scopes: z
    .array(z.string().regex(/^[!#-[\]-~]+$/, "expected one OAuth scope, without spaces or quotes"))
    .optional()
    .describe("Scopes that clients are told to ask for. They are not checked."),
  subject_claim: claim.default("sub").describe("The claim that names the caller in the audit log and the limits."),
  role_claim: claim.default("role").describe("The claim that decides the role: text, or a list of texts."),
  roles: z
    .record(z.string(), z.string())
    .optional()
    .describe("The role for each value of the role claim. Without this, the value is the role's name."),
  variables: z.record(z.string(), claim).optional().describe("The claim behind each row-filter variable."),
});

export const httpSettings = z
  .strictObject({
    url: secureUrl.optional().describe("The address that clients use, as in https://db.example.com/mcp."),
    allowed_hosts: z.array(hostName).optional().describe("Host names to answer to, besides loopback and that of url."),
    allowed_origins: z.array(origin).optional().describe("Web pages that may call, besides those on loopback."),
    max_body_bytes: z.int().min(1024).default(1_048_576).describe("Largest request."),
    max_requests_per_minute: z.int().min(1).default(120_000).describe("For each subject, on each server."),
    max_concurrent_requests: z.int().min(1).default(64).describe("Running or waiting, for each subject and server."),
    jwt: jwtSettings.optional().describe("Accept access tokens from an identity provider."),
  })
  .describe("Settings for serve --http.");

export type HttpSettings = z.infer<typeof httpSettings>;
export type JwtSettings = z.infer<typeof jwtSettings>;
export type Claim = z.infer<typeof claim>;

/** Takes a host name as a URL spells it. */
export function isLoopback(hostname: string): boolean {
  return /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])$/.test(hostname);
}

/** Throws unless every role that a JWT can lead to exists. */
export function checkJwtRoles(http: HttpSettings | undefined, roleNames: readonly string[], errorAt: ErrorAt): void {
  if (!http?.jwt) return;
  if (roleNames.length === 0) throw errorAt(["http", "jwt"], "a JWT never gets the top level. Add `roles` for it.");
  for (const [value, role] of Object.entries(http.jwt.roles ?? {})) {
    if (roleNames.includes(role)) continue;
    throw errorAt(["http", "jwt", "roles", value], `there is no role "${role}".${didYouMean(role, roleNames)}`);
  }
}
