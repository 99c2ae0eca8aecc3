/** The last few items of a stream. */
export class Latest<Item> {
  readonly #most: number;
  #items: Item[] = [];

  constructor(most: number) {
    this.#most = most;
  }

  add(item: Item): void {
    if (this.#items.push(item) >= 2 * this.#most) this.#items = this.items;
  }

  /** The oldest first. */
  get items(): Item[] {
    return this.#items.slice(-this.#most);
  }
}
