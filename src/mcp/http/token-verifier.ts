import { messageOf } from "../../errors.ts";
import { stampOf } from "../../gateway/file-stamp.ts";
import { cannotSignIn, notSignedIn } from "./rejection.ts";
import type { SignedIn } from "./signed-in.ts";
import { hasExpired, hashOf, parseTokens, readTokenText, type StoredToken } from "./token-file.ts";

/** Checks a token from `token create` against the file as it is now, so a revocation holds from the next request on. */
export function tokenVerifier(file: string): (token: string) => SignedIn {
  let byHash = new Map<string, StoredToken>();
  let last: { readonly text?: string; readonly stamp?: string } = {};

  const refresh = (): void => {
    const stamp = stampOf(file);
    if (stamp !== undefined && stamp === last.stamp) return;
    const text = readTokenText(file);
    if (text !== last.text) byHash = new Map(parseTokens(text, file).map((stored) => [stored.sha256, stored]));
    last = { text, stamp };
  };

  return (token) => {
    try {
      refresh();
    } catch (error) {
      // The old list must not be used: the edit may have been a revocation.
      throw cannotSignIn(messageOf(error));
    }
    const stored = byHash.get(hashOf(token));
    if (!stored) throw notSignedIn("The token is unknown or revoked.");
    const { subject, role, variables } = stored;
    if (hasExpired(stored)) throw notSignedIn("The token has expired.", subject);
    return { subject, role, variables };
  };
}
