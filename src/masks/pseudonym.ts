import { createHmac, hash } from "node:crypto";

// Owners store pseudonyms: they must be the same in every release and on every engine.

export const PSEUDONYM_DIGITS = 16;

const BLOCK_BYTES = 64;
const [SPACE, CAPITAL_A, CAPITAL_Z, TO_LOWER_CASE] = [0x20, 0x41, 0x5a, 0x20];

export function pseudonymOf(value: string | Uint8Array, key: string): string {
  return createHmac("sha256", bytesOf(key)).update(value).digest("hex").slice(0, PSEUDONYM_DIGITS);
}

/** Without outer spaces, and with A to Z lowered. Other letters stay, since engines and locales disagree on their case. */
export function folded(value: string | Uint8Array): Uint8Array {
  const bytes = Buffer.from(value);
  const isKept = (byte: number): boolean => byte !== SPACE;
  const trimmed = bytes.subarray(Math.max(bytes.findIndex(isKept), 0), bytes.findLastIndex(isKept) + 1);
  return trimmed.map((byte) => (byte >= CAPITAL_A && byte <= CAPITAL_Z ? byte + TO_LOWER_CASE : byte));
}

/** The key as HMAC uses it, in one block of the hash (RFC 2104). */
export function hmacBlock(key: string): Buffer {
  const bytes = bytesOf(key);
  const block = Buffer.alloc(BLOCK_BYTES);
  (bytes.length > BLOCK_BYTES ? hash("sha256", bytes, "buffer") : bytes).copy(block);
  return block;
}

/** For a server that has SHA-256 but no HMAC, which is two hashes, each after one of these. As secret as the key. */
export function hmacPads(key: string): [inner: Buffer, outer: Buffer] {
  const block = hmacBlock(key);
  return [Buffer.from(block.map((byte) => byte ^ 0x36)), Buffer.from(block.map((byte) => byte ^ 0x5c))];
}

/** A role without pseudonyms has an empty key. Anyone could work out a pseudonym made with that. */
function bytesOf(key: string): Buffer {
  if (key === "") throw new Error("A mask asked for the pseudonym key, and was not given one.");
  return Buffer.from(key);
}
