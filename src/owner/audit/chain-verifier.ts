import {
  type ChainKey,
  HASH_DIGITS,
  isJson,
  LINE_START,
  type Link,
  piecesOf,
  readLink,
  START,
  timestampOf,
  withoutByteOrderMark,
} from "../../gateway/audit/chain-format.ts";
import { HashList } from "./hash-list.ts";
import type { CheckedFile, Fault, Place, Verdict } from "./verdict.ts";

/** Past this many, a log is read no further. */
const MOST_FAULTS = 100;
/** Holds a file's start in the list of hashes, so that the first line has something before it. */
const START_HASH = "0".repeat(HASH_DIGITS);

type Mutable<Fields> = { -readonly [Key in keyof Fields]: Fields[Key] };

/** A line's number among those of all files. Blank lines have none. */
type Position = number;

interface Found extends Pick<Fault, "kind"> {
  readonly at: Position;
  last?: Position;
  readonly other?: Position;
}

/**
 * Takes the lines of one or more files, oldest first. Each must carry its own keyed hash, and the lines that it names
 * must stand before it, next to each other and in that order.
 */
export class ChainVerifier {
  readonly #keys: ReadonlyMap<string, ChainKey>;
  readonly #hashes = new HashList();
  readonly #files: Mutable<CheckedFile>[] = [];
  /** Each position whose place does not follow from that of the one before. */
  readonly #places: (Place & { readonly at: Position })[] = [];
  readonly #found: Found[] = [];
  /** Hashes that were named and not seen, and where they belong. If one comes later, it was moved. */
  readonly #missing = new Map<string, Position>();
  /** What looks like torn lines. Each passes only once a chained line has named it. */
  readonly #fragments = new Set<Position>();
  readonly #torn: Position[] = [];
  #fileStart: Position = 0;
  #line = 0;
  /** The timestamps of the first line, and of the first whose hash is right. Anyone can have written the former. */
  #beganAt: string | undefined;
  #signedSince: string | undefined;
  #hasChainBegun = false;
  #lastUnchainedEntry: Position = -1;
  #continuesEarlierFile = false;

  constructor(keys: readonly ChainKey[]) {
    this.#keys = new Map(keys.map((key) => [key.id, key]));
  }

  get hasSeenEnough(): boolean {
    return this.#found.length + this.#missing.size + this.#fragments.size >= MOST_FAULTS;
  }

  startFile(file: string): void {
    this.#files.push({ file, chained: 0, unchained: 0, piped: 0, under_other_keys: 0, last_hash: null });
    this.#fileStart = this.#hashes.length;
    this.#line = 0;
    this.#places.push({ at: this.#fileStart, file, line: 0 });
    this.#hashes.add(START_HASH);
  }

  /** `bytes` has no line end. Only a file's last line can be unfinished. */
  add(bytes: string, isUnfinished = false): void {
    const pieces = piecesOf(++this.#line === 1 ? withoutByteOrderMark(bytes) : bytes);
    for (const [number, piece] of pieces.entries()) {
      const at = this.#hashes.length;
      const { line, at: knownAt } = this.#places.at(-1) as Place & { at: Position };
      if (line + at - knownAt !== this.#line) this.#places.push({ at, file: this.#file.file, line: this.#line });
      this.#beganAt ??= timestampOf(piece) ?? "";

      const { hash, link } = readLink(piece);
      const earlier = this.#hashes.add(hash);
      const wantedAt = this.#missing.get(hash);
      if (wantedAt !== undefined) this.#found.push({ kind: "moved", at: wantedAt, other: at });
      this.#missing.delete(hash);
      if (!link) this.#addUnchained(at, piece, isUnfinished && number === pieces.length - 1);
      else if (this.#isGenuine(at, piece, hash, link, earlier)) this.#checkLink(at, link, number > 0);
      if (link) this.#hasChainBegun = true;
    }
  }

  /** `expected` are hashes that the owner kept. */
  verdict(expected: readonly string[]): Verdict {
    const isComplete = !this.hasSeenEnough;
    const found = [...this.#found, ...[...this.#fragments].map((at): Found => ({ kind: "damaged", at }))];
    for (const at of new Set(this.#missing.values())) {
      // A line that was changed beyond knowing is missed too, and needs naming only once.
      const isNamed = found.some((each) => each.kind !== "moved" && (each.last ?? each.at) === at - 1);
      if (!isNamed) found.push({ kind: "removed", at });
    }
    const faults = found
      .sort((left, right) => left.at - right.at)
      .map(({ kind, at, last, other }) => ({
        kind,
        ...this.#placeOf(at),
        last_line: last === undefined ? undefined : this.#placeOf(last).line,
        other: other === undefined ? undefined : this.#placeOf(other),
      }));
    const missingHashes = isComplete ? expected.filter((hash) => this.#hashes.placeOf(hash) === undefined) : [];
    return {
      verified: faults.length + missingHashes.length === 0 && this.#files.some(({ chained }) => chained > 0),
      complete: isComplete,
      files: this.#files,
      faults,
      missing_hashes: missingHashes,
      torn: this.#torn.map((at) => this.#placeOf(at)),
      continues_earlier_file: this.#continuesEarlierFile,
    };
  }

  get #file(): Mutable<CheckedFile> {
    return this.#files.at(-1) as CheckedFile;
  }

  #addUnchained(at: Position, bytes: string, isUnfinished: boolean): void {
    const isFragment = looksTorn(bytes);
    if (!isFragment) this.#lastUnchainedEntry = at;
    if (!this.#hasChainBegun) this.#file.unchained++;
    else if (!isFragment) this.#fault(isJson(bytes) ? "added" : "damaged", at);
    else if (isUnfinished) this.#torn.push(at);
    else this.#fragments.add(at);
  }

  #isGenuine(at: Position, bytes: string, hash: string, link: Link, earlier: Position | undefined): boolean {
    const key = this.#keys.get(link.key);
    if (!key) {
      this.#file.under_other_keys++;
      this.#fault("other key", at);
    } else if (!key.hasSigned(bytes, hash)) this.#fault("changed", at);
    else if (earlier !== undefined) this.#found.push({ kind: "repeated", at, other: earlier });
    else {
      this.#signedSince ??= timestampOf(bytes);
      this.#file.chained++;
      this.#file.last_hash = hash;
      return true;
    }
    return false;
  }

  #checkLink(at: Position, { after, own, since = "" }: Link, sharesLine: boolean): void {
    if (after) this.#checkAfter(at, after, sharesLine);
    else this.#file.piped++;
    if (own === undefined || this.#hashes.placeOf(own) !== undefined) return;
    if (since < (this.#beganAt ?? "") && since < (this.#signedSince ?? "")) this.#continuesEarlierFile = true;
    else this.#miss(own, at);
  }

  #checkAfter(at: Position, after: readonly string[], sharesLine: boolean): void {
    const end = this.#find(after.at(-1) as string);
    const first = (end ?? 0) - after.length + 1;
    if (end === undefined || !after.every((hash, offset) => this.#isAt(first + offset, hash))) {
      this.#explainBreak(at, after);
      return;
    }
    for (let named = first; named <= end; named++) if (this.#fragments.delete(named)) this.#torn.push(named);
    // Its writer saw a line end there.
    if (sharesLine && end === at - 1) this.#fault("changed", at);
    if (this.#hasChainBegun) return;
    // What stands between the chain's first line and what its writer saw is not older than the chain.
    for (let between = end + 1; between < at && !this.hasSeenEnough; between++) {
      if (between <= this.#lastUnchainedEntry) this.#fault("added", between);
      else this.#fragments.add(between);
      this.#file.unchained = Math.max(0, this.#file.unchained - 1);
    }
  }

  #explainBreak(at: Position, after: readonly string[]): void {
    let next = at;
    let isNextNamed = false;
    for (const hash of after.toReversed()) {
      const place = this.#find(hash);
      if (place === undefined) this.#miss(hash, next);
      else if (isNextNamed && place !== next - 1 && !this.#hasFaultWithin(place, next)) {
        this.#found.push({ kind: "moved", at: next, other: place });
      }
      isNextNamed = place !== undefined;
      next = place ?? next;
    }
  }

  /** One edit breaks several links, and is told once. */
  #hasFaultWithin(one: Position, other: Position): boolean {
    const [from, to] = [Math.min(one, other), Math.max(one, other)];
    const isWithin = (at: Position | undefined): boolean => at !== undefined && at >= from && at <= to;
    return (
      this.#found.some(({ at, last, other }) => [at, last, other].some(isWithin)) ||
      [...this.#missing.values(), ...this.#fragments].some(isWithin)
    );
  }

  #miss(hash: string, at: Position): void {
    // A copy, since a slice would keep a whole block of the file in memory.
    if (!this.#missing.has(hash)) this.#missing.set(Buffer.from(hash).toString(), at);
  }

  #find(hash: string): Position | undefined {
    return hash === START ? this.#fileStart : this.#hashes.placeOf(hash);
  }

  #isAt(at: Position, hash: string): boolean {
    return this.#hashes.hasAt(at, hash === START ? START_HASH : hash);
  }

  /** Neighbours of one kind make one fault. */
  #fault(kind: Fault["kind"], at: Position): void {
    const previous = this.#found.at(-1);
    if (previous?.kind === kind && (previous.last ?? previous.at) === at - 1) previous.last = at;
    else this.#found.push({ kind, at });
  }

  #placeOf(position: Position): Place {
    const { file, line, at } = this.#places.findLast((place) => place.at <= position) as Place & { at: Position };
    return { file, line: line + position - at };
  }
}

/** The start of a line and not a whole one, or the zeros that a power cut can leave. */
function looksTorn(bytes: string): boolean {
  const start = bytes.slice(0, LINE_START.length).replace(/\0.*/s, "");
  return LINE_START.startsWith(start) && !isJson(bytes);
}
