import { Refusal } from "../../errors.ts";
import type { Cell } from "../../guard/query.ts";
import type { Limits } from "../../policy/limits.ts";

// The server, which all callers share, would stall on fitting a huge result into a reply. So it is never sent one.

const SHORTEST_CUT = 32;
/** Even when replies are smaller: a table's statistics come from wide rows, of which only a part is sent. */
const LEAST_ROOM = 200_000;

export function checkNamesFit(columns: readonly string[], { max_response_bytes }: Limits): void {
  if (columns.reduce((sum, name) => sum + name.length, 0) <= Math.max(max_response_bytes, LEAST_ROOM)) return;
  throw new Refusal("RESOURCE_LIMIT", `The columns' names do not fit in a reply of ${max_response_bytes} bytes.`, {
    hint: "Select fewer columns, with short names.",
  });
}

/** Cuts a row's texts, but leaves twice what a reply holds: the server then cuts each of them further, and says so. */
export function withoutExcess(row: Cell[], { max_cell_bytes, max_response_bytes }: Limits): Cell[] {
  let cut = max_cell_bytes;
  while (cut >= 2 * SHORTEST_CUT && lengthAt(row, cut / 2) > 2 * Math.max(max_response_bytes, LEAST_ROOM)) cut /= 2;
  return cut === max_cell_bytes ? row : row.map((cell) => (typeof cell === "string" ? cell.slice(0, cut) : cell));
}

function lengthAt(row: readonly Cell[], cut: number): number {
  let length = 0;
  for (const cell of row) if (typeof cell === "string") length += Math.min(cell.length, cut);
  return length;
}
