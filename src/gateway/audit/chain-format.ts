import { createHmac, hash as digestOf } from "node:crypto";

// What the writer and the verifier of a chained log agree on. docs/audit.md describes it, and it must not change.
// A log's text is held as "bytes": a string with one character for each byte, so that no decoding hides a change.

export const HASH_DIGITS = 32;
const KEY_ID_DIGITS = 8;
/** In `after`, it stands for the start of the file. */
export const START = "start";
export const LINE_START = '{"timestamp":';
/** The one other place for `LINE_START`, since the quotes of logged text are escaped: a variable of that name. */
const VARIABLES = '"variables":';
const CHAIN = ',"chain":{';
const ENDING =
  /,"chain":\{"key":"([0-9a-f]{8})","writer":"\w+"(?:,"after":\["([\w",]+)"\])?(?:,"own":"([0-9a-f]{32})","since":"([^"]*)")?\},"hash":"([0-9a-f]{32})"\}$/y;
const HASH_FIELD_LENGTH = ',"hash":""}'.length + HASH_DIGITS;
const BYTE_ORDER_MARK = "\xef\xbb\xbf";

/** A line's `chain`. */
export interface Link {
  /** Tells a line under another key from one that was changed. */
  readonly key: string;
  /** The hashes of the lines that its writer saw at the file's end, in their order. Absent on a pipe. */
  readonly after?: readonly string[];
  /** The hash of its writer's previous line, unless `after` has it. */
  readonly own?: string;
  /** When the file that holds `own` began. A log that begins later need not have that line. */
  readonly since?: string;
}

export class ChainKey {
  readonly id: string;
  readonly #secret: Buffer;

  constructor(secret: string) {
    this.#secret = Buffer.from(secret);
    this.id = this.#hashOf("", "utf8").slice(0, KEY_ID_DIGITS);
  }

  /** `json` is an entry. The random `writer` keeps two servers from ever writing the same line. */
  sign(json: string, writer: string, { after, own, since }: Omit<Link, "key">): { line: string; hash: string } {
    const signed = `${json.slice(0, -1)},"chain":${JSON.stringify({ key: this.id, writer, after, own, since })}`;
    const hash = this.#hashOf(signed, "utf8");
    return { line: `${signed},"hash":"${hash}"}`, hash };
  }

  hasSigned(bytes: string, hash: string): boolean {
    return this.#hashOf(bytes.slice(0, -HASH_FIELD_LENGTH), "latin1") === hash;
  }

  #hashOf(text: string, encoding: "utf8" | "latin1"): string {
    return createHmac("sha256", this.#secret).update(text, encoding).digest("hex").slice(0, HASH_DIGITS);
  }
}

/** What a line says of itself, which may be false. One without a link goes by the plain hash of its bytes. */
export function readLink(bytes: string): { readonly hash: string; readonly link?: Link } {
  ENDING.lastIndex = Math.max(bytes.lastIndexOf(CHAIN), 0);
  const [, key, after, own, since, hash] = ENDING.exec(bytes) ?? [];
  if (key && hash) return { hash, link: { key, after: after?.split('","'), own, since } };
  return { hash: digestOf("sha256", Buffer.from(bytes, "latin1")).slice(0, HASH_DIGITS) };
}

/** None for a blank line. Two if a server died in mid-line just as another was appending, which count as two lines. */
export function piecesOf(line: string): string[] {
  const text = line.endsWith("\r") ? line.slice(0, -1) : line;
  const pieces: string[] = [];
  let start = 0;
  for (let at = text.indexOf(LINE_START, 1); at > 0; at = text.indexOf(LINE_START, at + 1)) {
    if (text.endsWith(VARIABLES, at)) continue;
    pieces.push(text.slice(start, at));
    start = at;
  }
  // Whole JSON is one line, as every reader takes it. In pieces, a forged entry could pass for torn ones.
  if (pieces.length > 0 && isJson(text)) return [text];
  if (text) pieces.push(text.slice(start));
  return pieces;
}

export function isJson(bytes: string): boolean {
  try {
    JSON.parse(bytes);
    return true;
  } catch {
    return false;
  }
}

export function withoutByteOrderMark(bytes: string): string {
  return bytes.startsWith(BYTE_ORDER_MARK) ? bytes.slice(BYTE_ORDER_MARK.length) : bytes;
}

/** Of the line that the text starts with. */
export function timestampOf(bytes: string): string | undefined {
  return /^\{"timestamp":"([\w:.+-]+)"/.exec(bytes)?.[1];
}
