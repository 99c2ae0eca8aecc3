import { Refusal } from "../../errors.ts";
import type { Cell } from "../../guard/query.ts";
import { decimalCell, jsonOrText } from "../server/cells.ts";
import type { Field } from "./wire/transaction.ts";

// The protocol's `MYSQL_TYPE_…` numbers.
/** DECIMAL, TINY, SHORT, LONG, LONGLONG, INT24, YEAR and NEWDECIMAL. */
const EXACT_NUMBERS = new Set([0, 1, 2, 3, 8, 9, 13, 246]);
const FLOATS = new Set([4, 5]);
/** TIMESTAMP, DATE, TIME, DATETIME and NEWDATE. */
const TIMES = new Set([7, 10, 11, 12, 14]);
export const BIT = 16;

const LONGEST_CHARACTER_BYTES = 4;
/** A reply spells JSON without its spaces and most escapes, so a text that is longer than a cell may still fit. */
const JSON_SHRINKS_BY = 16;

/** Turns the server's bytes into the contract's spelling. Of a value longer than `maxBytes` it gives a start that is too. */
export function toCell(bytes: Buffer | null, field: Field, maxBytes: number): Cell {
  const { type, isBinary, isJson } = field;
  if (bytes === null) return null;
  if (EXACT_NUMBERS.has(type)) return decimalCell(bytes.toString("latin1").replace(/^0+(?=\d)/, ""));
  if (FLOATS.has(type)) return Number(bytes.toString("latin1"));
  if (TIMES.has(type)) return bytes.toString("latin1");
  if (type === BIT) return decimalCell(digitsOfBit(bytes, field));
  if (isJson && bytes.length <= maxBytes * JSON_SHRINKS_BY) return jsonOrText(bytes.toString());
  const start = bytes.subarray(0, maxBytes + LONGEST_CHARACTER_BYTES);
  return isBinary && !isJson ? `x'${start.toString("hex")}'` : start.toString();
}

/** A stored BIT comes as its bytes. A computed one comes as those or as digits, and nothing says which. */
function digitsOfBit(bytes: Buffer, { name, computedBits }: Field): string {
  const [text, value] = [bytes.toString("latin1"), BigInt(`0x0${bytes.toString("hex")}`)];
  if (computedBits === undefined || !/^(0|[1-9]\d*)$/.test(text)) return String(value);
  if (bytes.length !== Math.ceil(computedBits / 8) || value >> BigInt(computedBits) > 0) return text;
  throw new Refusal(
    "QUERY_FAILED",
    `The server sent the BIT column "${name}" in a form that can be read in two ways.`,
    {
      hint: "Add + 0 to that expression, to get it as a number.",
      reason: "A computed BIT value was ambiguous.",
    },
  );
}
