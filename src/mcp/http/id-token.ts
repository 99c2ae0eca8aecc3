import type { JWTPayload } from "jose";

/**
 * An ID token tells a client who signed in, and grants nothing. No one claim marks it at every provider, so this goes
 * by what each is known to write. A token with none of these marks passes.
 */
export function isIdToken(claims: JWTPayload, headerType: unknown): boolean {
  const has = (...names: string[]): boolean => names.some((name) => name in claims);
  // Cognito, Keycloak and Okta name the kind.
  if (claims.token_use === "id" || claims.typ === "ID" || textOf(claims.jti).startsWith("ID.")) return true;
  // Some access tokens repeat the marks below: Keycloak's had a nonce until version 25.
  const isAccessToken =
    claims.token_use === "access" || claims.typ === "Bearer" || /at\+jwt$/i.test(textOf(headerType));
  if (isAccessToken || has("scope", "scp") || isFromDex(claims)) return false;
  if (has("at_hash", "c_hash")) return true;
  // Entra's access tokens always name the client. Its ID tokens, known by these three claims, may lack a nonce.
  const isFromEntra = has("tid") && has("uti") && has("ver");
  return !has("azp", "appid", "client_id") && (has("nonce") || isFromEntra);
}

/** Dex makes its access tokens as ID tokens. Its subject is a protobuf message of two texts: user and connector. */
function isFromDex({ sub }: JWTPayload): boolean {
  const bytes = Buffer.from(textOf(sub), "base64url");
  return bytes[0] === 0x0a && bytes.includes(0x12);
}

function textOf(claim: unknown): string {
  return typeof claim === "string" ? claim : "";
}
