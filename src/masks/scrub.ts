/** How a pattern spells a set of characters. `ascii` and `others` are the insides of a bracket expression. */
export interface Alphabet {
  oneOf(ascii: string, others: string): string;
  /** It must be one bracket expression: PostgreSQL reads from the start of the text for any other look-behind. */
  noneOf(ascii: string, others: string): string;
}

export const UNICODE: Alphabet = {
  oneOf: (ascii, others) => `[${ascii}${others}]`,
  noneOf: (ascii, others) => `[^${ascii}${others}]`,
};

export type Placeholder = "[email]" | "[url]" | "[ip]" | "[number]";

/** Replaces each match of `pattern`, with as many of `continuation` as follow it. */
export interface ScrubPass {
  readonly placeholder: Placeholder;
  readonly pattern: string;
  readonly continuation?: string;
}

const raw = String.raw;
const SPACES = raw`\u00A0\u2000-\u200B\u2028\u2029\u202F\u205F\u3000`;
const DASHES = raw`\u2012-\u2015`;
const PUNCTUATION = raw`\u00AB\u00BB\u2018\u201C-\u201E\u2022\u2026\u3001\u3002\u300C-\u3011\uFF01\uFF08\uFF09\uFF0C\uFF1A\uFF1B\uFF1F`;
const WORD_BREAKS = SPACES + DASHES + PUNCTUATION;
/** Hyphens, marks of no width, full-width forms, and what stands for a damaged byte. */
const IN_NUMBERS = raw`${SPACES}${DASHES}\u00AD\u00B7\u200C-\u2011\u202A-\u202E\u2060\u2212\u30FC\uFEFF\uFF08\uFF09\uFF0D-\uFF0F\uFFFD`;
/** Arabic, Persian, Devanagari, Bengali, Thai and full-width. */
const DIGITS = raw`\u0660-\u0669\u06F0-\u06F9\u0966-\u096F\u09E6-\u09EF\u0E50-\u0E59\uFF10-\uFF19`;
const [APOSTROPHE, WIDE_AT] = [raw`\u2019`, raw`\uFF20`];

/**
 * In order: each pass runs on what the one before it left. The patterns are in the syntax that engines share, and keep
 * to three rules:
 *
 * - The first match that backtracking finds is also the longest, so both kinds of engine agree.
 * - A pattern that can fail after a long run starts only at the run's start, so time is linear.
 * - Nothing but one set of characters, or a `continuation`, is repeated without a limit, so no stack overflows.
 */
export function scrubPasses({ oneOf, noneOf }: Alphabet): ScrubPass[] {
  // Any character beyond ASCII counts as a letter, unless it is known to end a word.
  const letter = noneOf(raw`\x01-\x2F\x3A-\x40\x5B-\x60\x7B-\x7F`, WORD_BREAKS + APOSTROPHE + WIDE_AT);
  const inHost = noneOf(raw`\x01-\x2C\x2F\x3A-\x40\x5B-\x60\x7B-\x7F`, WORD_BREAKS);
  const endsAddress = raw`\x01-\x20"(),:;<>\x5B-\x5D\x60\x7B-\x7D`;
  const beforeAt = noneOf(`${endsAddress}@`, WORD_BREAKS + WIDE_AT);
  const domain = raw`\[?${letter}(?:${noneOf(endsAddress, WORD_BREAKS)}*${letter})?`;
  const endsUrl = raw`\x01-\x20"<>`;
  const lastOfUrl = noneOf(raw`${endsUrl}!'()*,.:;?\x5B-\x5D\x60\x7D`, WORD_BREAKS + APOSTROPHE);
  const restOfUrl = `${noneOf(endsUrl, SPACES)}*${lastOfUrl}`;

  const group = "[0-9A-Fa-f]{1,4}";
  const groups = `${group}(?::${group}){0,6}`;
  const hex = `(?:(?:${groups})?::${groups}|${groups}::|${group}(?::${group}){5,8})`;
  // An IPv4 address at either end goes too, or three of its four parts would stay.
  const ipv6 = raw`(?:(?:[0-9]{1,3}\.){3})?${hex}(?:(?:\.[0-9]{1,3}){3})?`;
  const ipv4 = raw`[0-9]{1,3}(?:\.[0-9]{1,3}){3}`;

  const digit = oneOf("0-9", DIGITS);
  // A time of day after a date is not more of its digits.
  const gap = `${oneOf(raw`\t ()./\x2D\x5B\x5D`, IN_NUMBERS)}{1,4}(?![0-2]?[0-9]:[0-5][0-9])`;
  const nextDigit = `(?:${gap})?${digit}`;
  const opening = raw`\+?(?:\((?=\+?${digit}{1,6}\))\+?)?`;

  return [
    { placeholder: "[url]", pattern: raw`(?<![A-Za-z])[A-Za-z]+[0-9]?:\\?/\\?/${restOfUrl}` },
    {
      placeholder: "[email]",
      pattern: `(?:(?<!${beforeAt})${beforeAt}+|"[^"]*")${oneOf("@", WIDE_AT)}${domain}`,
    },
    { placeholder: "[url]", pattern: raw`(?<!${inHost})${inHost}+\.[A-Za-z]{2,}(?::[0-9]{1,5})?[/?]${restOfUrl}` },
    { placeholder: "[url]", pattern: raw`(?<![A-Za-z0-9])[Ww]{3}[0-9]?\.${restOfUrl}` },
    { placeholder: "[ip]", pattern: `(?<![A-Za-z0-9])${ipv6}(?![A-Za-z0-9])` },
    // Not yet a part of a longer dotted number, such as a French telephone number.
    { placeholder: "[ip]", pattern: raw`(?<![0-9.])${ipv4}(?!\.?[0-9])` },
    { placeholder: "[number]", pattern: `${opening}${digit}(?:${nextDigit}){6}`, continuation: nextDigit },
    { placeholder: "[ip]", pattern: ipv4 },
  ];
}

/** What a look-ahead has matched is never given back, so it leaves nothing on the stack. */
const withoutBacktracking = (part: string): string => raw`(?:(?=((?:${part}){1,1000}))\1)*`;

const PASSES = scrubPasses(UNICODE).map(({ placeholder, pattern, continuation }) => ({
  placeholder,
  expression: new RegExp(pattern + (continuation ? withoutBacktracking(continuation) : ""), "g"),
}));

export function scrubbed(text: string): string {
  // SQLite's functions would end the text at a NUL.
  const whole = text.replaceAll("\0", "\uFFFD");
  return PASSES.reduce((rest, { expression, placeholder }) => rest.replace(expression, placeholder), whole);
}

/** The text, with `change` applied to whatever a pass matches. */
export function withScrubbedPartsChanged(text: string, change: (part: string, kind: Placeholder) => string): string {
  return PASSES.reduce(
    (rest, { expression, placeholder }) => rest.replace(expression, (part) => change(part, placeholder)),
    text,
  );
}
