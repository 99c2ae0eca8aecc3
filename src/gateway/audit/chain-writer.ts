import { randomBytes } from "node:crypto";
import { appendFileSync, fstatSync, readSync } from "node:fs";
import { type ChainKey, piecesOf, readLink, START, timestampOf, withoutByteOrderMark } from "./chain-format.ts";

const FIRST_LOOK_BYTES = 2048;
const LONGEST_LOOK_BYTES = 16 * 1024 * 1024;
const MOST_LINES_NAMED = 1000;
/** Enough for the first line's timestamp. */
const HEAD_BYTES = 64;
/** How long half a line may stand at the file's end before it counts as torn. */
const TORN_AFTER_MS = 100;

/**
 * Appends chained lines without a lock. Another server may get a line in between the look at the file's end and the
 * append. The next line then names them both, and so fixes the order in which they landed.
 */
export class ChainWriter {
  readonly #id = randomBytes(8).toString("hex");
  #previous: { readonly own: string; readonly since: string } | undefined;
  /** The size at which the file was found torn, so that a full disk does not make every call wait. */
  #tornAt: number | undefined;

  /** `json` is an entry. Throws if the line was not written. */
  append(descriptor: number, json: string, key: ChainKey): void {
    const seen = this.#look(descriptor);
    const previous = this.#previous && !seen?.after.includes(this.#previous.own) ? this.#previous : undefined;
    const { line, hash } = key.sign(json, this.#id, { after: seen?.after, ...previous });
    appendFileSync(descriptor, `${line}\n`);
    this.#previous = { own: hash, since: seen?.since ?? timestampOf(json) ?? "" };
  }

  /** Undefined for a pipe or a terminal, which cannot be read back. */
  #look(descriptor: number): { after: string[]; since: string | undefined } | undefined {
    for (let waitedMs = 0; ; waitedMs++) {
      const stats = fstatSync(descriptor);
      if (!stats.isFile()) return undefined;
      const after = lastHashes(descriptor, stats.size);
      if (after) return { after, since: timestampOf(withoutByteOrderMark(read(descriptor, 0, HEAD_BYTES))) };
      if (waitedMs > 2 * TORN_AFTER_MS) throw new Error("its last line stays unfinished");
      // A reader can see half of an append that is under way.
      if (waitedMs !== TORN_AFTER_MS && stats.size !== this.#tornAt) pauseOneMs();
      else {
        this.#tornAt = stats.size;
        appendFileSync(descriptor, "\n");
        this.#tornAt = undefined;
      }
    }
  }
}

/** From the line that the last chained one saw last, to the end. Undefined while the last line is unfinished. */
function lastHashes(descriptor: number, size: number): string[] | undefined {
  for (let length = FIRST_LOOK_BYTES; ; length *= 8) {
    const from = Math.max(0, size - length);
    const bytes = read(descriptor, from, size - from);
    // It was emptied just now.
    if (bytes.length < size - from) return undefined;
    const lines = (from === 0 ? withoutByteOrderMark(bytes) : bytes).split("\n");
    if (lines.pop()) return undefined;

    const hashes: string[] = [];
    let oldest: string | undefined;
    for (const line of lines.slice(from === 0 ? 0 : 1).reverse()) {
      for (const piece of piecesOf(line).reverse()) {
        const { hash, link } = readLink(piece);
        hashes.push(hash);
        if (hash === oldest) return hashes.reverse();
        oldest ??= link?.after?.at(-1);
      }
      if (hashes.length >= MOST_LINES_NAMED) break;
    }
    const isCutShort = hashes.length >= MOST_LINES_NAMED;
    if (!isCutShort && from > 0 && length < LONGEST_LOOK_BYTES) continue;
    if (!isCutShort && from === 0) hashes.push(START);
    // Where no line is chained yet, the chain begins at the last.
    return oldest === undefined ? hashes.slice(0, 1) : hashes.reverse();
  }
}

function read(descriptor: number, position: number, length: number): string {
  const buffer = Buffer.allocUnsafe(length);
  return buffer.toString("latin1", 0, readSync(descriptor, buffer, 0, length, position));
}

function pauseOneMs(): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
}
