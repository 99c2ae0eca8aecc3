const WORDS_PER_HASH = 4;
const WORD_DIGITS = 8;

/** Hashes in the order in which they were added, and the place of each. A `Map` of strings would take several times the memory. */
export class HashList {
  #length = 0;
  #words = new Uint32Array(1024 * WORDS_PER_HASH);
  /** An open hash table of places, each plus one. It is at most half full. */
  #slots = new Uint32Array(2048);
  readonly #sought = new Uint32Array(WORDS_PER_HASH);

  get length(): number {
    return this.#length;
  }

  /** Gives the last place at which the list had it already. */
  add(hash: string): number | undefined {
    if (this.#length * 2 === this.#slots.length) this.#grow();
    const words = this.#toWords(hash);
    const slot = this.#slotOf(words);
    const earlier = this.#placeIn(slot);
    this.#words.set(words, this.#length * WORDS_PER_HASH);
    this.#slots[slot] = ++this.#length;
    return earlier;
  }

  /** The last, if there are several. */
  placeOf(hash: string): number | undefined {
    return this.#placeIn(this.#slotOf(this.#toWords(hash)));
  }

  hasAt(place: number, hash: string): boolean {
    return place >= 0 && this.#isAt(place, this.#toWords(hash));
  }

  #placeIn(slot: number): number | undefined {
    const stored = this.#slots[slot];
    return stored ? stored - 1 : undefined;
  }

  #slotOf(words: Uint32Array): number {
    const mask = this.#slots.length - 1;
    for (let slot = (words[0] as number) & mask; ; slot = (slot + 1) & mask) {
      const place = this.#placeIn(slot);
      if (place === undefined || this.#isAt(place, words)) return slot;
    }
  }

  #isAt(place: number, words: Uint32Array): boolean {
    for (let at = 0; at < WORDS_PER_HASH; at++) {
      if (this.#words[place * WORDS_PER_HASH + at] !== words[at]) return false;
    }
    return true;
  }

  /** Valid until the next call. */
  #toWords(hash: string): Uint32Array {
    for (let at = 0; at < WORDS_PER_HASH; at++) {
      let word = 0;
      for (let digit = at * WORD_DIGITS; digit < (at + 1) * WORD_DIGITS; digit++) {
        // 0 to 9 and a to f. It is faster than `parseInt` on slices.
        const code = hash.charCodeAt(digit);
        word = (word << 4) | ((code & 15) + (code >> 6) * 9);
      }
      this.#sought[at] = word;
    }
    return this.#sought;
  }

  #grow(): void {
    const words = new Uint32Array(this.#words.length * 2);
    words.set(this.#words);
    this.#words = words;
    this.#slots = new Uint32Array(this.#slots.length * 2);
    for (let place = 0; place < this.#length; place++) {
      this.#slots[this.#slotOf(words.subarray(place * WORDS_PER_HASH, (place + 1) * WORDS_PER_HASH))] = place + 1;
    }
  }
}
