import type { JWTPayload } from "jose";
import type { JwtSettings } from "../../policy/http-settings.ts";
import { isIdToken } from "./id-token.ts";

/** An issuer is quoted only if it looks like one, so that a token cannot write its own line in a log. */
const QUOTABLE_ISSUER = /^https?:\/\/[\w.:/-]{1,200}$/;
const ENTRA_V1 = "https://sts.windows.net/";

/** Why a token that the provider signed is not an access token for this server, and what to do. */
export function claimFault(claims: JWTPayload, type: unknown, settings: JwtSettings): string | undefined {
  if (claims.iss !== settings.issuer) return wrongIssuer(claims.iss, settings.issuer);
  if (isIdToken(claims, type)) return "The JWT is an ID token. Send the access token that came with it.";
  return wrongAudience(claims, settings);
}

function wrongIssuer(found: unknown, issuer: string): string {
  const named = typeof found === "string" && QUOTABLE_ISSUER.test(found) ? found : "missing or malformed";
  const remedy =
    named.startsWith(ENTRA_V1) && !issuer.startsWith(ENTRA_V1)
      ? "It is a version 1 token of Microsoft Entra. In the manifest of this server's app registration, the owner " +
        "sets api.requestedAccessTokenVersion to 2, and http.jwt.audience to that app's client id. Then sign in again."
      : "The two must be equal, a final / included. Sign in at that provider, or ask the owner.";
  return `The JWT's issuer is ${named}, and http.jwt.issuer is ${issuer}. ${remedy}`;
}

function wrongAudience(
  { aud, client_id, token_use = "access" }: JWTPayload,
  { audience, client_ids }: JwtSettings,
): string | undefined {
  if (client_ids && !client_ids.some((id) => id === client_id)) {
    return "The JWT's client_id is not in http.jwt.client_ids. Sign in with a listed client, or ask the owner to add it.";
  }
  if (aud === undefined) {
    const remedy =
      "For a provider that writes none, such as Cognito, the owner lists the client in http.jwt.client_ids.";
    if (!client_ids) return `The JWT has no aud. ${remedy}`;
    return token_use === "access" ? undefined : "The JWT's token_use is not access. Send the access token.";
  }
  if ([aud].flat().includes(audience)) return undefined;
  return "The JWT is for another service: its aud does not hold http.jwt.audience. Ask the provider for a token for this one.";
}
