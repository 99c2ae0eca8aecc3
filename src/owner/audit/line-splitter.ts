/** Far above any line that a server writes, so that a file of another kind cannot fill memory. */
const LONGEST_LINE = 8_000_000;

/** Turns text, in pieces of any size, into lines. */
export class LineSplitter {
  #unfinished = "";

  /** What follows the last line end. */
  get unfinished(): string {
    return this.#unfinished;
  }

  push(text: string): string[] {
    const lines = text.split("\n");
    const last = lines.pop() as string;
    if (lines.length > 0) {
      lines[0] = this.#unfinished + lines[0];
      this.#unfinished = last;
    } else if (this.#unfinished.length < LONGEST_LINE) this.#unfinished += last;
    return lines;
  }
}
