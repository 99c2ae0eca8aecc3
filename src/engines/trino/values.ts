import type { Cell } from "../../guard/query.ts";
import { decimalCell, jsonOrText } from "../server/cells.ts";
import type { TrinoType } from "./types.ts";
import type { Value } from "./wire/client.ts";

/** The protocol sends these in Base64. */
const BINARY = new Set(["varbinary", "hyperloglog", "p4hyperloglog", "setdigest", "qdigest", "tdigest"]);

/** Turns the protocol's JSON for a value into the contract's spelling. Integers, floats and times already have it. */
export function toCell(value: Value, type: TrinoType): Cell {
  if (typeof value === "string") return fromText(value, type);
  if (value === null || typeof value !== "object") return value;
  const { base, parts } = type;
  const part = (each: Value, at: number): Cell => (parts[at] ? toCell(each, parts[at].type) : each);
  if (base === "array") return Object.values(value).map((each) => part(each, 0));
  if (base === "row") return rowCell(Object.values(value).map(part), parts);
  if (base !== "map") return value;
  const hasBinaryKeys = BINARY.has(parts[0]?.type.base ?? "");
  const entries = Object.entries(value).map(([key, each]) => [hasBinaryKeys ? hex(key) : key, part(each, 1)] as const);
  // The cluster's own order may depend on the order in which it read the rows.
  return Object.fromEntries(entries.sort(([one], [other]) => (one < other ? -1 : 1)));
}

function fromText(text: string, { base }: TrinoType): Cell {
  if (base === "decimal") return decimalCell(text);
  if (base === "json") return jsonOrText(text);
  return BINARY.has(base) ? hex(text) : text;
}

function rowCell(cells: readonly Cell[], fields: TrinoType["parts"]): Cell {
  const names = new Set(fields.flatMap(({ name }) => name ?? []));
  return names.size === cells.length
    ? Object.fromEntries([...names].map((name, at) => [name, cells[at] ?? null]))
    : cells;
}

function hex(base64: string): string {
  return `x'${Buffer.from(base64, "base64").toString("hex")}'`;
}
