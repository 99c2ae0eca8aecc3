import { messageOf } from "../../errors.ts";
import { stampOf } from "../../gateway/file-stamp.ts";
import { cannotSignIn, notSignedIn } from "./rejection.ts";
import type { SignedIn } from "./signed-in.ts";
import { hasExpired, hashOf, parseTokens, readTokenText, type StoredToken } from "./token-file.ts";

/** Checks our own tokens against their file as it stands now, so a revocation holds from the next request on. */
export class TokenVerifier {
  readonly #file: string;
  #byHash = new Map<string, StoredToken>();
  #text: string | undefined;
  #stamp: string | undefined;

  constructor(file: string) {
    this.#file = file;
  }

  verify(token: string): SignedIn {
    try {
      this.#refresh();
    } catch (error) {
      // The old list is of no use: the edit may have been a revocation.
      throw cannotSignIn(messageOf(error));
    }
    const stored = this.#byHash.get(hashOf(token));
    if (!stored) throw notSignedIn("The token is unknown or revoked.");
    const { subject, role, variables } = stored;
    if (hasExpired(stored)) throw notSignedIn("The token has expired.", subject);
    return { subject, role, variables };
  }

  #refresh(): void {
    const stamp = stampOf(this.#file);
    if (stamp !== undefined && stamp === this.#stamp) return;
    const text = readTokenText(this.#file);
    if (text !== this.#text) {
      this.#byHash = new Map(parseTokens(text, this.#file).map((stored) => [stored.sha256, stored]));
    }
    this.#text = text;
    this.#stamp = stamp;
  }
}
