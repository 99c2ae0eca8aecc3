import { hash } from "node:crypto";

// Owners store pseudonyms: they must be the same in every release and on every engine.

export const PSEUDONYM_DIGITS = 16;

const BLOCK_BYTES = 64;
const DIGEST_BYTES = 32;

/** HMAC is two hashes, each after one of these pads (RFC 2104). They are as secret as the key. */
export function hmacPads(key: string): [inner: Buffer, outer: Buffer] {
  const bytes = Buffer.from(key);
  const block = Buffer.alloc(BLOCK_BYTES);
  (bytes.length > BLOCK_BYTES ? hash("sha256", bytes, "buffer") : bytes).copy(block);
  return [Buffer.from(block.map((byte) => byte ^ 0x36)), Buffer.from(block.map((byte) => byte ^ 0x5c))];
}

/** Takes a value's bytes in hex. Not `createHmac`, whose set-up for each value would be most of the time of a copy. */
export function pseudonymiser(key: string): (hex: string) => string {
  const [innerPad, outerPad] = hmacPads(key);
  let inner = innerPad;
  const outer = Buffer.concat([outerPad], BLOCK_BYTES + DIGEST_BYTES);
  return (hex) => {
    const length = BLOCK_BYTES + hex.length / 2;
    if (inner.length < length) inner = Buffer.concat([innerPad], length);
    inner.write(hex, BLOCK_BYTES, "hex");
    outer.write(hash("sha256", inner.subarray(0, length), "binary"), BLOCK_BYTES, "binary");
    return hash("sha256", outer).slice(0, PSEUDONYM_DIGITS);
  };
}
