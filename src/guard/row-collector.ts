import type { Limits } from "../policy/limits.ts";
import type { Cell, CollectedRows } from "./query.ts";

const ELLIPSIS = "…";
const ELLIPSIS_BYTES = 3;

/** Keeps rows until a limit is reached, so that an engine reads no further than one row past it. */
export class RowCollector {
  readonly #limits: Limits;
  readonly #rows: Cell[][] = [];
  #bytes = 0;
  #cutBy: CollectedRows["cutBy"];
  #firstCutRow: number | undefined;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  /** Takes ownership of `row`. Returns false when it was left out and reading should stop. */
  add(row: Cell[]): boolean {
    if (this.#rows.length >= this.#limits.max_rows) this.#cutBy = "max_rows";
    else if (this.#bytes > this.#limits.max_response_bytes) this.#cutBy = "max_response_bytes";
    if (this.#cutBy) return false;
    for (let at = 0; at < row.length; at++) {
      const cell = row[at];
      const text = typeof cell === "object" && cell !== null ? JSON.stringify(cell) : cell;
      // A lower bound on the size is enough here: the gateway fits the finished reply to the byte.
      this.#bytes += typeof text === "string" ? Math.min(text.length, this.#limits.max_cell_bytes / 4) + 3 : 2;
      if (typeof text !== "string" || fits(text, this.#limits.max_cell_bytes)) continue;
      row[at] = shorten(text, this.#limits.max_cell_bytes);
      this.#firstCutRow ??= this.#rows.length;
    }
    this.#rows.push(row);
    return true;
  }

  get collected(): CollectedRows {
    return { rows: this.#rows, cutBy: this.#cutBy, firstCutRow: this.#firstCutRow };
  }
}

function fits(text: string, maxBytes: number): boolean {
  return text.length * 3 <= maxBytes || (text.length <= maxBytes && Buffer.byteLength(text) <= maxBytes);
}

/** Cuts at a character boundary, so that the result with its ellipsis takes at most `maxBytes` of UTF-8. */
export function shorten(text: string, maxBytes: number): string {
  if (fits(text, maxBytes)) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(maxBytes - ELLIPSIS_BYTES));
  return text.slice(0, read) + ELLIPSIS;
}
