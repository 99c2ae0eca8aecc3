import { createHash } from "node:crypto";

/** The same seed gives the same draws on every machine. */
export class Random {
  #bytes;
  #at = 0;

  constructor(seed) {
    this.#bytes = Buffer.from(String(seed));
    this.#refill();
  }

  #refill() {
    this.#bytes = createHash("sha512").update(this.#bytes).digest();
    this.#at = 0;
  }

  /** Draws of its own, which leave this one's as they are. */
  fork(purpose) {
    return new Random(`${this.#bytes.toString("hex")} ${this.#at} ${purpose}`);
  }

  /** From 0 to `count - 1`. */
  below(count) {
    if (this.#at === this.#bytes.length) this.#refill();
    this.#at += 4;
    return this.#bytes.readUInt32LE(this.#at - 4) % count;
  }

  between(least, most) {
    return least + this.below(most - least + 1);
  }

  chance(percent) {
    return this.below(100) < percent;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  /** Calls one of the functions. */
  oneOf(...makers) {
    return this.pick(makers)();
  }

  many(least, most, make) {
    return Array.from({ length: this.between(least, most) }, (_, at) => make(at));
  }

  /** Between `least` and `most` different items, in any order. */
  some(items, least, most) {
    const left = [...items];
    return this.many(
      Math.min(least, items.length),
      Math.min(most, items.length),
      () => left.splice(this.below(left.length), 1)[0],
    );
  }

  letters(count) {
    return this.many(count, count, () => this.pick("abcxyzAB")).join("");
  }
}
