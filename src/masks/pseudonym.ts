import { createHmac, hash } from "node:crypto";

// Owners store pseudonyms: they must be the same in every release and on every engine.

export const PSEUDONYM_DIGITS = 16;

const BLOCK_BYTES = 64;

export function pseudonymOf(value: string | Uint8Array, key: string): string {
  return createHmac("sha256", bytesOf(key)).update(value).digest("hex").slice(0, PSEUDONYM_DIGITS);
}

/** For a server that has SHA-256 but no HMAC, which is two hashes, each after one of these (RFC 2104). As secret as the key. */
export function hmacPads(key: string): [inner: Buffer, outer: Buffer] {
  const bytes = bytesOf(key);
  const block = Buffer.alloc(BLOCK_BYTES);
  (bytes.length > BLOCK_BYTES ? hash("sha256", bytes, "buffer") : bytes).copy(block);
  return [Buffer.from(block.map((byte) => byte ^ 0x36)), Buffer.from(block.map((byte) => byte ^ 0x5c))];
}

/** A role without pseudonyms has an empty key. Anyone could work out a pseudonym made with that. */
function bytesOf(key: string): Buffer {
  if (key === "") throw new Error("A mask asked for the pseudonym key, and was not given one.");
  return Buffer.from(key);
}
