import {
  createRemoteJWKSet,
  errors,
  type JWTPayload,
  type JWTVerifyGetKey,
  type JWTVerifyResult,
  jwtVerify,
} from "jose";
import { messageOf } from "../../errors.ts";
import type { Claim, JwtSettings } from "../../policy/http-settings.ts";
import { claimFault } from "./claim-fault.ts";
import { cannotSignIn, noAccess, notForThisServer, notSignedIn, Rejection } from "./rejection.ts";
import { type SignedIn, subjectName } from "./signed-in.ts";

const CLOCK_TOLERANCE_SECONDS = 5;

/** Checks the identity provider's access tokens, and turns their claims into a role and variables. */
export class JwtVerifier {
  /** Kept across edits of the policy, since it caches the provider's keys. */
  #keySet: { readonly url: string; readonly getKey: JWTVerifyGetKey } | undefined;

  async verify(token: string, settings: JwtSettings, roleNames: readonly string[]): Promise<SignedIn> {
    const { payload: claims, protectedHeader } = await this.#signedAndCurrent(token, settings);
    const fault = claimFault(claims, protectedHeader.typ, settings);
    if (fault) throw notForThisServer(fault);
    const subject = subjectName.safeParse(textOf(claimAt(claims, settings.subject_claim))).data;
    if (subject === undefined) throw notSignedIn("The JWT has no usable subject claim.");
    const variables = Object.entries(settings.variables ?? {}).flatMap(([name, claim]) => {
      const value = textOf(claimAt(claims, claim));
      return value === undefined ? [] : [[name, value] as const];
    });
    const [role, ...others] = rolesIn(claims, settings).filter((name) => roleNames.includes(name));
    // A caller without a role would get the rules of the policy's top level.
    if (role === undefined) throw noAccess("The JWT's role claim is missing or names no role.", subject);
    if (others.length > 0) throw noAccess("The JWT's role claim names more than one role.", subject);
    return { subject, role, variables: Object.fromEntries(variables) };
  }

  async #signedAndCurrent(token: string, { algorithms, jwks_url }: JwtSettings): Promise<JWTVerifyResult> {
    if (this.#keySet?.url !== jwks_url) this.#keySet = { url: jwks_url, getKey: remoteKeys(jwks_url) };
    const rules = { algorithms, requiredClaims: ["exp"], clockTolerance: CLOCK_TOLERANCE_SECONDS };
    try {
      return await jwtVerify(token, this.#keySet.getKey, rules);
    } catch (error) {
      if (error instanceof Rejection) throw error;
      // The error's message is left out, since it may quote the token.
      const { code = "an unusable key", claim } = error as { code?: string; claim?: string };
      throw notSignedIn(`The JWT was refused: ${code}${claim ? ` (${claim})` : ""}.`);
    }
  }
}

/** A provider that is down is not the caller's fault: a 401 would send every client to sign in again. */
function remoteKeys(url: string): JWTVerifyGetKey {
  const getKey = createRemoteJWKSet(new URL(url));
  return (header, token) =>
    getKey(header, token).catch((error: Error) => {
      if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWKSMultipleMatchingKeys) throw error;
      throw cannotSignIn(`The keys at http.jwt.jwks_url cannot be read: ${messageOf(error.cause ?? error)}`);
    });
}

function rolesIn(claims: JWTPayload, { role_claim, roles }: JwtSettings): string[] {
  const values = [claimAt(claims, role_claim)].flat().flatMap((value) => textOf(value) ?? []);
  return [...new Set(roles ? values.flatMap((value) => textOf(claimAt(roles, value)) ?? []) : values)];
}

function claimAt(claims: object, claim: Claim): unknown {
  let value: unknown = claims;
  for (const name of [claim].flat()) {
    value = value instanceof Object && Object.hasOwn(value, name) ? Reflect.get(value, name) : undefined;
  }
  return value;
}

/** A number beyond the safe integers is refused: parsing rounded it, perhaps to another tenant's id. */
function textOf(value: unknown): string | undefined {
  return typeof value === "string" || Number.isSafeInteger(value) ? String(value) : undefined;
}
