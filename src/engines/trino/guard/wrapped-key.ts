import { hash, randomBytes } from "node:crypto";
import { hmacBlock } from "../../../masks/pseudonym.ts";
import { quoteName } from "../tokens.ts";

// Trino keeps each query's text, plan and headers in its history, but no row that it read. So the pseudonym key goes
// into the text only under a one-time pad, which the query works out from a random secret in a table of one row.

/** Its catalog, schema and name. */
export type SecretTable = readonly [string, string, string];

export const SHORTEST_SECRET = 32;
/** The message of a query whose key was wrapped under another secret than the table has now. */
export const SECRET_CHANGED = "private-db-mcp: the secret has changed";

const WORD_BYTES = 8;

/** What the owner runs once. The cluster draws the secret, so that these statements do not hold it either. */
export function secretSetUp(table: SecretTable): string[] {
  return [
    `CREATE SCHEMA IF NOT EXISTS ${table.slice(0, 2).map(quoteName).join(".")}`,
    `CREATE TABLE IF NOT EXISTS ${table.map(quoteName).join(".")} AS SELECT CAST(uuid() AS varchar) || CAST(uuid() AS varchar) AS secret`,
  ];
}

/** One row, however many the table has. */
export function secretSelect(table: SecretTable): string {
  return `SELECT min(secret) AS secret FROM ${table.map(quoteName).join(".")}`;
}

/** A subquery whose value, as a key of `hmac_sha256`, is as good as `key`. */
export function wrappedKeySql(key: string, secret: string, table: SecretTable): string {
  const nonce = randomBytes(16).toString("hex");
  const pad = hash("sha512", nonce + secret, "buffer");
  const wrapped = Buffer.from(hmacBlock(key).map((byte, at) => byte ^ pad.readUInt8(at)));
  const words = Array.from({ length: wrapped.length / WORD_BYTES }, (_, word) => {
    const at = word * WORD_BYTES;
    const ofPad = `from_big_endian_64(substr(pad, ${at + 1}, ${WORD_BYTES}))`;
    return `to_big_endian_64(bitwise_xor(${ofPad}, BIGINT '${wrapped.readBigInt64BE(at)}'))`;
  });
  // Under another secret, the pseudonyms would be wrong and look right.
  const unwrapped = `IF(sha256(pad) = X'${hash("sha256", pad)}', concat(${words}), fail('${SECRET_CHANGED}'))`;
  return `(SELECT ${unwrapped} FROM (SELECT sha512(to_utf8('${nonce}' || secret)) AS pad FROM (${secretSelect(table)})))`;
}
