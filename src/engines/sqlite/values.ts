import type { Cell, Parameter } from "../../guard/query.ts";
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
