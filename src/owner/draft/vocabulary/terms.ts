/** Words, and pairs written `first+name` that match side by side in either order, since languages differ in that. */
export class Terms {
  readonly #terms: ReadonlySet<string>;

  constructor(list = "") {
    this.#terms = new Set(list.match(/\S+/g));
  }

  /** Every word that occurs in a term. */
  get words(): string[] {
    return [...this.#terms].flatMap((term) => term.split("+"));
  }

  has(word: string | undefined): boolean {
    return word !== undefined && this.#terms.has(word);
  }

  /** The position of the last word of the last term among `words`, or -1. */
  lastIn(words: readonly string[]): number {
    return words.findLastIndex((word, at) => {
      const before = words[at - 1];
      return this.has(word) || this.has(`${before}+${word}`) || this.has(`${word}+${before}`);
    });
  }

  occursIn(words: readonly string[]): boolean {
    return this.lastIn(words) >= 0;
  }
}
