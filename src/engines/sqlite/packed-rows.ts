import type { RawCell } from "../engine.ts";

export const SEPARATOR = "\u007f";

/** Raw rows on their way between processes. As one text they travel several times as fast as they do cell by cell. */
export interface PackedRows {
  /** The rows that are plain text. The separator follows each cell. */
  readonly text: string;
  readonly others: readonly RawCell[][];
}

export function isPackedRow(text: string, width: number): boolean {
  let cells = 0;
  for (let at = text.indexOf(SEPARATOR); at >= 0; at = text.indexOf(SEPARATOR, at + 1)) cells++;
  return cells === width && text.endsWith(SEPARATOR);
}

export function unpack({ text, others }: PackedRows, width: number, onRow: (row: readonly RawCell[]) => void): void {
  const cells = text.split(SEPARATOR);
  for (let at = 0; at + width < cells.length; at += width) onRow(cells.slice(at, at + width));
  for (const row of others) onRow(row);
}
