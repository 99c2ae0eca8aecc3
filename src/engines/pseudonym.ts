import { createHmac, createSecretKey } from "node:crypto";

export const PSEUDONYM_DIGITS = 16;

/** Owners store pseudonyms: this must give the same result in every release and on every engine. */
export function pseudonymiser(key: string): (value: string | Uint8Array) => string {
  const secret = createSecretKey(key, "utf8");
  return (value) => createHmac("sha256", secret).update(value).digest("hex").slice(0, PSEUDONYM_DIGITS);
}
