/** Words, and pairs written `first+name` that match side by side in either order, since languages differ in that. */
export class Terms {
  /** Every word that occurs in a term. */
  readonly words: readonly string[];
  readonly #alone = new Set<string | undefined>();
  readonly #partners = new Map<string, Set<string | undefined>>();

  constructor(list: string) {
    this.words = list.match(/[^\s+]+/g) ?? [];
    for (const term of list.match(/\S+/g) ?? []) {
      const [first, second] = term.split("+") as [string, string?];
      if (second === undefined) this.#alone.add(first);
      else {
        this.#partners.set(first, new Set(this.#partners.get(first)).add(second));
        this.#partners.set(second, new Set(this.#partners.get(second)).add(first));
      }
    }
  }

  has(word: string | undefined): boolean {
    return this.#alone.has(word);
  }

  /** The position of the last word of the last term among `words`, or -1. */
  lastIn(words: readonly string[]): number {
    return words.findLastIndex((word, at) => this.has(word) || this.#partners.get(word)?.has(words[at - 1]));
  }

  occursIn(words: readonly string[]): boolean {
    return this.lastIn(words) >= 0;
  }
}
