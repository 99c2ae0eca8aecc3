import type { Cell, Parameter } from "../../guard/query.ts";
import { decimalCell, jsonCell } from "../server/cells.ts";
import type { ColumnType } from "./schema/types.ts";

export const OID = { unknown: 0, bool: 16, bytea: 17, int8: 20, int4: 23, text: 25, numeric: 1700 };

/** The type that the value would have as a literal in the SQL. Text and NULL take theirs from where they stand. */
export function parameterType(value: Parameter): number {
  if (typeof value === "boolean") return OID.bool;
  if (typeof value !== "number") return OID.unknown;
  return value === (value | 0) ? OID.int4 : Number.isSafeInteger(value) ? OID.int8 : OID.numeric;
}

/** Turns the server's text for a value into the contract's spelling. */
export function toCell(text: string, { base, isArray }: ColumnType): Cell {
  return isArray ? toArray(text, base) : toScalar(text, base);
}

function toScalar(text: string, base: string): Cell {
  switch (base) {
    case "bool":
      return text === "t";
    case "int2":
    case "int4":
    case "int8":
    case "numeric":
      return decimalCell(text);
    case "float4":
    case "float8":
      return Number.isFinite(Number(text)) ? Number(text) : text;
    case "bytea":
      return `x'${text.slice(2)}'`;
    case "json":
    case "jsonb":
      return jsonCell(text);
    default:
      return text;
  }
}

function toArray(text: string, base: string): Cell {
  const open: Cell[][] = [[]];
  // From the first brace: bounds such as [0:2]= may come before it.
  for (const [token] of text.slice(text.indexOf("{")).matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}]|[^{},]+/gs)) {
    if (token === "{") open.push([]);
    else {
      const unquoted = token.startsWith('"') ? token.slice(1, -1).replace(/\\(.)/gs, "$1") : token;
      const item = token === "}" ? (open.pop() ?? []) : token === "NULL" ? null : toScalar(unquoted, base);
      open.at(-1)?.push(item);
    }
  }
  return open[0]?.[0] ?? [];
}
