import { quoteName } from "./tokens.ts";

/** A type as the protocol describes it. */
export interface TrinoType {
  /** In lower case, without sizes or parts: `varchar`, `array`, `timestamp with time zone`. */
  readonly base: string;
  /** A length, or a precision and a scale. None for a `varchar` without a limit. */
  readonly sizes: readonly number[];
  /** An array's element, a map's key and value, or a row's fields. Only a field can have a name. */
  readonly parts: readonly { readonly name?: string; readonly type: TrinoType }[];
}

export const INTEGERS = ["tinyint", "smallint", "integer", "bigint"];
export const FLOATS = ["real", "double"];
export const NUMBERS = [...INTEGERS, "decimal", ...FLOATS];
export const TEXTS = ["varchar", "char"];
export const DATES = ["date", "timestamp", "timestamp with time zone"];

/** From a type's name, as `information_schema` gives it. An array, map or row is left without its parts. */
export function declaredType(declared: string): TrinoType {
  const [, start = "", inside = "", end = ""] = /^([^(]*)(?:\((.*)\)(.*))?$/s.exec(declared) ?? [];
  return {
    base: (start + end).toLowerCase(),
    sizes: /^[\d, ]+$/.test(inside) ? inside.split(",").map(Number) : [],
    parts: [],
  };
}

/** As CAST takes it. */
export function typeSql({ base, sizes, parts }: TrinoType): string {
  const inside = [
    ...sizes,
    ...parts.map(({ name, type }) => (name === undefined ? "" : `${quoteName(name)} `) + typeSql(type)),
  ];
  return inside.length === 0 ? base : base.replace(/^\w+/, (word) => `${word}(${inside.join(", ")})`);
}
