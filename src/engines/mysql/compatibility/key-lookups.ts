import type { DisclosedColumn, DisclosedTable } from "../../../disclosure/disclosure.ts";
import type { Outline, Span, Syntax, TableReference } from "../../../sql/outline.ts";
import { findKeyLookups, type Lookup as LookupOf, type LookupRules } from "../../outlined/key-lookups.ts";
import { stringOf } from "../tokens.ts";

export interface Constant {
  readonly kind: "number" | "text" | "hex";
  /** It was written `DATE '…'` or `TIMESTAMP '…'`. */
  readonly isDate?: boolean;
  /** A number with its sign, a string's value, or pairs of hexadecimal digits. */
  readonly value: string;
}

/** Its values are all of one kind. */
export type Lookup = LookupOf<Constant>;

/** Not YEAR, for which 5 means 2005. */
const INTEGER = /^(tiny|small|medium|big)?int/i;

const RULES: LookupRules<Constant> = {
  literalOf,
  // What `||` means depends on the sql_mode.
  weakerThanAnd: ["xor", "||"],
  foldCase: (name) => name.toLowerCase(),
  takes,
  compareAlike: (a, b) => INTEGER.test(a.column.type) && INTEGER.test(b.column.type),
  carries: ({ kind, value }) => (kind === "text" ? /^\d{1,15}$/ : /^-?\d+$/).test(value),
};

export function keyLookups(
  outline: Outline,
  tableOf: ReadonlyMap<TableReference, DisclosedTable>,
): ReadonlyMap<TableReference, readonly Lookup[]> {
  return findKeyLookups(outline, tableOf, RULES);
}

function takes(column: DisclosedColumn, values: readonly Constant[]): boolean {
  const { kind, isDate } = values[0] as Constant;
  // With other columns, these two do not compare as a string would.
  if (isDate && !/^(date|timestamp)/i.test(column.type)) return false;
  if (kind === "hex" && !/^\w*(binary|blob)/i.test(column.type)) return false;
  return values.every((each) => each.kind === kind && each.isDate === isDate);
}

function literalOf(syntax: Syntax, span: Span): Constant | undefined {
  const { start, end } = syntax.bare(span);
  const token = syntax.tokens[end - 1];
  if (!token || end - start < 1 || end - start > 2) return undefined;
  const before = end - start === 2 ? syntax.key(start) || "?" : "";
  const string = token.kind === "string" ? stringOf(token) : undefined;
  if (string?.prefix === "" && before === "") return { kind: "text", value: string.value };
  if (
    string?.prefix === "" &&
    /^(date|timestamp) \d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?$/.test(`${before} ${string.value}`)
  ) {
    return { kind: "text", isDate: true, value: string.value };
  }
  if (token.kind !== "number" && token.kind !== "string") return undefined;
  const hex = /^(?:0x|[xX]')((?:[\da-fA-F]{2})+)'?$/.exec(before + token.text)?.[1];
  if (hex) return { kind: "hex", value: hex };
  const number = /^(?:\+|(-))?([\d.]+(?:e[-+]?\d+)?)$/i.exec(before + token.text);
  return number ? { kind: "number", value: (number[1] ?? "") + number[2] } : undefined;
}
