/** A piece of a policy to be written: a pair of a map, or without `key` an item of a list. */
export interface Entry {
  readonly key?: string;
  /** Written on one line. */
  readonly value?: Value;
  /** In place of `value`: a map or a list, never empty. */
  readonly items?: readonly Entry[];
  readonly comment?: string;
  /** Its items go in `[ ]` or `{ }`, where neighbours with the same comment share a line. */
  readonly isPacked?: boolean;
  /** In a packed entry: neighbours of one group share a line even if their comments differ. */
  readonly group?: string;
}

type Value = string | number | boolean | null | readonly string[] | { readonly [key: string]: Value };

const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}\uFEFF\uFFFE\uFFFF]/gu;
const PLAIN = /^(?!(true|false|null|yes|no|on|off|y|n)$)[\p{L}_][\p{L}\p{N}_./-]*$/iu;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** JSON, and so YAML too, in which no name can end a line or hide from the reader. */
export function quoted(value: unknown, indent?: number | string): string {
  return JSON.stringify(value, null, indent).replace(UNPRINTABLE, (character) =>
    character === "\n" || character === "\t" ? character : escaped(character),
  );
}

export function commentLine(text: string): string {
  return `# ${text.replace(UNPRINTABLE, escaped)}`;
}

export function plainValue({ value, items }: Entry): unknown {
  if (!items) return value;
  const isList = items[0]?.key === undefined;
  return isList ? items.map(plainValue) : Object.fromEntries(items.map((item) => [item.key, plainValue(item)]));
}

/** In flow style, on one line and without comments. */
export function flowText(entry: Entry, asJson: boolean): string {
  const write = asJson ? quoted : scalar;
  const { key, value, items } = entry;
  const inner = items?.map((item) => flowText(item, asJson)).join(", ");
  const nested = items?.[0]?.key === undefined ? `[${inner}]` : `{ ${inner} }`;
  const text = value === undefined ? nested : asJson ? quoted(value) : inline(value);
  return key === undefined ? text : `${write(key)}: ${text}`;
}

export function scalar(text: string): string {
  return PLAIN.test(text) ? text : quoted(text);
}

export function inline(value: Value): string {
  if (typeof value !== "object" || value === null) return typeof value === "string" ? scalar(value) : String(value);
  if (Array.isArray(value)) return `[${value.map(scalar).join(", ")}]`;
  const pairs = Object.entries(value).map(([key, inner]) => `${key}: ${inline(inner)}`);
  return pairs.length > 0 ? `{ ${pairs.join(", ")} }` : "{}";
}
