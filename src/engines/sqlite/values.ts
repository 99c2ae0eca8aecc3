import { Refusal } from "../../errors.ts";
import type { Cell, Parameter } from "../../guard/query.ts";
import type { Limits } from "../../policy/limits.ts";
import type { BoundValue } from "./file/driver.ts";

export function toBoundValue(parameter: Parameter): BoundValue {
  return typeof parameter === "boolean" || Number.isSafeInteger(parameter) ? BigInt(parameter as number) : parameter;
}

export function toCell(value: unknown, maxBytes: number): Cell {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (value instanceof Uint8Array) return `x'${Buffer.from(value.subarray(0, maxBytes)).toString("hex")}'`;
  return value as string | null;
}

// The server, which all callers share, would stall on fitting a huge result into a reply. So it is never sent one.

const SHORTEST_CUT = 32;
/** However small a reply is. The queries behind a table's statistics give wide rows, of which only a part is sent. */
const LEAST_ROOM = 200_000;

export function checkNamesFit(columns: readonly string[], { max_response_bytes }: Limits): void {
  if (columns.reduce((sum, name) => sum + name.length, 0) <= Math.max(max_response_bytes, LEAST_ROOM)) return;
  throw new Refusal("RESOURCE_LIMIT", `The columns' names do not fit in a reply of ${max_response_bytes} bytes.`, {
    hint: "Select fewer columns, with short names.",
  });
}

/** Cuts a row's texts, but leaves twice what a reply holds: the server then cuts each of them further, and says so. */
export function withoutExcess(row: Cell[], { max_cell_bytes, max_response_bytes }: Limits): Cell[] {
  const lengthAt = (cut: number): number =>
    row.reduce<number>((sum, cell) => sum + (typeof cell === "string" ? Math.min(cell.length, cut) : 0), 0);
  let cut = max_cell_bytes;
  while (cut >= 2 * SHORTEST_CUT && lengthAt(cut / 2) > 2 * Math.max(max_response_bytes, LEAST_ROOM)) cut /= 2;
  return cut === max_cell_bytes ? row : row.map((cell) => (typeof cell === "string" ? cell.slice(0, cut) : cell));
}
