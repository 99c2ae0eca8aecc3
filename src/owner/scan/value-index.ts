import { randomInt } from "node:crypto";
import { ENDS_WORD, type Letters, STARTS_WORD } from "./letters.ts";

/** In letters and digits. A shorter value is not looked for, and a longer one is known by its start. */
export const SHORTEST_VALUE = 4;
export const LONGEST_VALUE = 64;
/** They take 128 MB. */
export const MOST_VALUES = 6_000_000;

/** The fields of a slot: two halves of a hash, the source's number with the value's grade, and how many rows have it. */
const FIRST = 0;
const SECOND = 1;
const SOURCE = 2;
const COUNT = 3;
const SLOT = 4;
const GRADE_BITS = 2;
const START_BITS = 2 ** 25;
const QUEUED_VALUES = 256;
const CHECKPOINTS = 3;
/** Drawn for each run, so that nobody can write values that crowd into one place. */
const FIRST_SEED = randomInt(2 ** 30) | 0;
const SECOND_SEED = randomInt(2 ** 30) | 0;

const stirFirst = (hash: number, code: number): number => Math.imul(hash ^ (hash >>> 15) ^ code, 0x9e3779b1);
const stirSecond = (hash: number, code: number): number => Math.imul((hash ^ (hash >>> 13)) + code, 0x85ebca6b);
/** After 4, 8 and 16 letters, a search stops unless some value starts so. */
const isCheckpoint = (length: number): boolean => length === 4 || length === 8 || length === 16;
/** There are few starts of four letters, so they share a corner that stays in the processor's cache. */
const startBit = (hash: number, length: number): number => hash >>> (length === 4 ? 12 : 7);

/** Of the values, those whose hash leaves the remainder `part` when divided by `parts`. */
export interface Share {
  readonly part: number;
  readonly parts: number;
}

/** `wordLength` is given if the text has the value as a single word. */
export type OnMatch = (slot: number, isWholeText: boolean, wordLength: number | undefined) => void;

/** The hidden values, as 64-bit hashes in a table of fixed size. A value has a slot for each source that holds it. */
export class ValueIndex {
  readonly #most: number;
  readonly #shift: number;
  readonly #slots: Int32Array;
  readonly #starts = new Int32Array(START_BITS / 32);
  #share: Share = { part: 0, parts: 1 };
  readonly #queue = new Int32Array(QUEUED_VALUES * SLOT);
  readonly #marks = new Int32Array(QUEUED_VALUES * CHECKPOINTS);
  #queued = 0;
  #marked = 0;
  #size = 0;
  #turnedAway = 0;
  /** The hash of the last value that `#hash` was given. */
  #first = 0;
  #second = 0;

  constructor(most: number) {
    const bits = Math.ceil(Math.log2(most * 1.35));
    this.#most = most;
    this.#shift = 32 - bits;
    this.#slots = new Int32Array(2 ** bits * SLOT);
  }

  /** Empties it. From now on it takes only this share of the values. */
  takeOnly(share: Share): void {
    // Pages that were never written take no memory.
    if (this.#size > 0) for (const numbers of [this.#slots, this.#starts]) numbers.fill(0);
    this.#share = share;
    this.#size = 0;
    this.#turnedAway = 0;
  }

  /** Into how many shares the values that were offered must be split to fit. */
  get sharesNeeded(): number {
    return 1 + Math.ceil(this.#turnedAway / this.#most);
  }

  /** It is in the index after the next `settle`. Gives a hash of it, even if it belongs to another share. */
  add(value: Letters, source: number, grade: number): number {
    const marked = this.#marked;
    this.#hash(value, true);
    const { part, parts } = this.#share;
    if (parts > 1 && (this.#second >>> 4) % parts !== part) {
      this.#marked = marked;
      return this.#first;
    }
    const queue = this.#queue;
    const at = this.#queued;
    queue[at + FIRST] = this.#first;
    queue[at + SECOND] = this.#second;
    queue[at + SOURCE] = (source << GRADE_BITS) | grade;
    this.#queued += SLOT;
    if (this.#queued === queue.length) this.settle();
    return this.#first;
  }

  settle(): void {
    const [slots, queue] = [this.#slots, this.#queue];
    // The processor fetches these slots side by side. One by one, waiting for memory was most of an addition's time.
    for (let at = 0; at < this.#queued; at += SLOT)
      queue[at + COUNT] = this.countAt(this.#home(queue[at + FIRST] as number));
    for (let at = 0; at < this.#queued; at += SLOT) {
      const slot = this.#slotFor(
        queue[at + FIRST] as number,
        queue[at + SECOND] as number,
        (queue[at + SOURCE] as number) >>> GRADE_BITS,
      );
      if (slots[slot + COUNT] === 0) {
        if (this.#size === this.#most) {
          this.#turnedAway++;
          continue;
        }
        this.#size++;
        for (let field = FIRST; field < COUNT; field++) slots[slot + field] = queue[at + field] as number;
      }
      slots[slot + COUNT] = this.countAt(slot) + 1;
    }
    for (let at = 0; at < this.#marked; at++) {
      const bit = this.#marks[at] as number;
      this.#starts[bit >>> 5] = (this.#starts[bit >>> 5] as number) | (1 << bit);
    }
    this.#queued = 0;
    this.#marked = 0;
  }

  /** Finds each value that starts and ends with a word of the text. No start costs more than `LONGEST_VALUE` steps. */
  search({ codes, edges, length }: Letters, onMatch: OnMatch): void {
    const slots = this.#slots;
    const starts = this.#starts;
    for (let start = 0; start + SHORTEST_VALUE <= length; start++) {
      if (!((edges[start] as number) & STARTS_WORD)) continue;
      const end = Math.min(length, start + LONGEST_VALUE);
      let first = FIRST_SEED;
      let second = SECOND_SEED;
      let isRunTogether = true;
      for (let at = start; at < end; at++) {
        const taken = at - start + 1;
        first = stirFirst(first, codes[at] as number);
        second = stirSecond(second, codes[at] as number);
        if (taken > 1 && (edges[at] as number) & STARTS_WORD) isRunTogether = false;
        if (isCheckpoint(taken)) {
          const bit = startBit(first, taken);
          if (!((starts[bit >>> 5] as number) & (1 << bit))) break;
        }
        if (taken < SHORTEST_VALUE || !((edges[at + 1] as number) & ENDS_WORD || taken === LONGEST_VALUE)) continue;
        for (let slot = this.#home(first); slots[slot + COUNT] !== 0; slot = this.#next(slot)) {
          if (slots[slot + FIRST] === first && slots[slot + SECOND] === second)
            onMatch(slot, taken === length, isRunTogether ? taken : undefined);
        }
      }
    }
  }

  /** An empty slot, if the source does not have the value. */
  slotOf(value: Letters, source: number): number {
    this.#hash(value, false);
    return this.#slotFor(this.#first, this.#second, source);
  }

  sourceAt(slot: number): number {
    return (this.#slots[slot + SOURCE] as number) >>> GRADE_BITS;
  }

  gradeAt(slot: number): number {
    return (this.#slots[slot + SOURCE] as number) & (2 ** GRADE_BITS - 1);
  }

  countAt(slot: number): number {
    return this.#slots[slot + COUNT] as number;
  }

  #hash({ codes, length }: Letters, marksStarts: boolean): void {
    let first = FIRST_SEED;
    let second = SECOND_SEED;
    for (let at = 0; at < length && at < LONGEST_VALUE; at++) {
      first = stirFirst(first, codes[at] as number);
      second = stirSecond(second, codes[at] as number);
      if (marksStarts && isCheckpoint(at + 1)) this.#marks[this.#marked++] = startBit(first, at + 1);
    }
    this.#first = first;
    this.#second = second;
  }

  #slotFor(first: number, second: number, source: number): number {
    const slots = this.#slots;
    for (let slot = this.#home(first); ; slot = this.#next(slot)) {
      if (slots[slot + COUNT] === 0) return slot;
      const hasHash = slots[slot + FIRST] === first && slots[slot + SECOND] === second;
      if (hasHash && this.sourceAt(slot) === source) return slot;
    }
  }

  #home(first: number): number {
    return (first >>> this.#shift) * SLOT;
  }

  #next(slot: number): number {
    return (slot + SLOT) & (this.#slots.length - 1);
  }
}
