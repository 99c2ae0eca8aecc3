/** A piece of a policy to be written: a pair of a map, or without `key` an item of a list. */
export interface Entry {
  readonly key?: string;
  /** Written on one line. */
  readonly value?: Value;
  /** In place of `value`: a map or a list, never empty. */
  readonly items?: readonly Entry[];
  readonly comment?: string;
}

type Value = string | number | boolean | null | readonly string[] | { readonly [key: string]: Value };

const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}\uFEFF\uFFFE\uFFFF]/gu;
const PLAIN = /^(?!(true|false|null|yes|no|on|off|y|n)$)[\p{L}_][\p{L}\p{N}_./-]*$/iu;
const WIDEST_ALIGNED = 44;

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

/** In YAML's block style, with the comments of neighbours lined up. */
export function blockLines(entries: readonly Entry[], indent: string, step = "  "): string[] {
  const heads = entries.map(({ key, value }) => {
    const lead = key === undefined ? "-" : `${scalar(key)}:`;
    return indent + (value === undefined ? lead : `${lead} ${inline(value)}`);
  });
  const width = heads.reduce((most, { length }) => (length > WIDEST_ALIGNED ? most : Math.max(most, length)), 0);
  return entries.flatMap(({ items = [], comment }, at) => {
    const head = heads[at] as string;
    const line = comment ? `${head.padEnd(width)}  ${commentLine(comment)}` : head;
    return [line, ...blockLines(items, indent + step, step)];
  });
}

/** In flow style, which has no room for comments. */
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

function inline(value: Value): string {
  if (typeof value !== "object" || value === null) return typeof value === "string" ? scalar(value) : String(value);
  if (Array.isArray(value)) return `[${value.map(scalar).join(", ")}]`;
  const pairs = Object.entries(value).map(([key, inner]) => `${key}: ${inline(inner)}`);
  return pairs.length > 0 ? `{ ${pairs.join(", ")} }` : "{}";
}
