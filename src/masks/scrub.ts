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
/** Not U+200B, which has no width: mail programs put it inside addresses. */
const SPACES = raw`\u00A0\u2000-\u200A\u2028\u2029\u202F\u205F\u3000`;
const DASHES = raw`\u2012-\u2015`;
const PUNCTUATION = raw`\u00AB\u00BB\u2018\u201C-\u201E\u2022\u2026\u3001\u3002\u300C-\u3011\uFF01\uFF08\uFF09\uFF0C\uFF1A\uFF1B\uFF1F`;
const WORD_BREAKS = SPACES + DASHES + PUNCTUATION;
/** Hyphens, bullets, marks of no width, full-width forms, and what stands for a damaged byte. */
const IN_NUMBERS = raw`${SPACES}${DASHES}\u00AD\u00B7\u200B-\u2011\u2022\u2027\u202A-\u202E\u2060\u2212\u2219\u30FB\u30FC\uFEFF\uFF08\uFF09\uFF0B\uFF0D-\uFF0F\uFFFD`;
/** The zero of each script's decimal digits, up to U+FFFF. A list, so that no release of Node or of a server changes it. */
// biome-ignore format: a table
const ZEROS = [
  0x0660, 0x06f0, 0x07c0, 0x0966, 0x09e6, 0x0a66, 0x0ae6, 0x0b66, 0x0be6, 0x0c66, 0x0ce6, 0x0d66, 0x0de6, 0x0e50, 0x0ed0, 0x0f20, 0x1040, 0x1090,
  0x17e0, 0x1810, 0x1946, 0x19d0, 0x1a80, 0x1a90, 0x1b50, 0x1bb0, 0x1c40, 0x1c50, 0xa620, 0xa8d0, 0xa900, 0xa9d0, 0xa9f0, 0xaa50, 0xabf0, 0xff10,
];
const DIGITS = ZEROS.map((zero) => `${escaped(zero)}-${escaped(zero + 9)}`).join("");
const [APOSTROPHE, WIDE_AT] = [raw`\u2019`, raw`\uFF20`];

export function escaped(code: number): string {
  return `\\u${code.toString(16).padStart(4, "0")}`;
}

/** Alternatives for an ASCII sign as a URL spells it (once or twice over), and as HTML and JSON do. */
function encoded(sign: string): string {
  const code = sign.charCodeAt(0);
  const hex = code.toString(16).replace(/[a-f]/, (digit) => `[${digit}${digit.toUpperCase()}]`);
  return raw`%(?:25)?${hex}|&#0?${code};|&#[Xx]${hex};|\\u00${hex}`;
}

/**
 * In order: each pass runs on what the one before it left. The patterns are in the syntax that engines share, and keep
 * to three rules:
 *
 * - The first match that backtracking finds is also the longest, so both kinds of engine agree.
 * - A pattern that can fail after a long run starts only at the run's start, so time is linear.
 * - Nothing but one set of characters, or a `continuation`, is repeated without a limit, so no stack overflows.
 *
 * JavaScript counts an emoji as two characters, so no pattern counts a set that holds one.
 */
export function scrubPasses({ oneOf, noneOf }: Alphabet): ScrubPass[] {
  // Any character beyond ASCII counts as a letter, unless it is known to end a word.
  const letter = noneOf(raw`\x01-\x2F\x3A-\x40\x5B-\x60\x7B-\x7F`, WORD_BREAKS + APOSTROPHE + WIDE_AT);
  const endsUrl = raw`\x01-\x20"<>`;
  const inUrl = noneOf(endsUrl, SPACES);
  const lastOfUrl = noneOf(raw`${endsUrl}!'()*,.:;?\x5B-\x5D\x60\x7D`, WORD_BREAKS + APOSTROPHE);
  const restOfUrl = `${inUrl}*${lastOfUrl}`;
  const endOfWord = `[!),.:;?]{0,3}(?!${inUrl})`;
  const slash = raw`(?:\\?/|${encoded("/")})`;

  const group = "[0-9A-Fa-f]{1,4}";
  const groups = `${group}(?::${group}){0,6}`;
  const hex = `(?:(?:${groups})?::${groups}|${groups}::|${group}(?::${group}){5,8})`;
  // An IPv4 address at either end goes too, or three of its four parts would stay.
  const ipv6 = raw`(?:(?:[0-9]{1,3}\.){3})?${hex}(?:(?:\.[0-9]{1,3}){3})?`;
  const ipv4 = raw`[0-9]{1,3}(?:\.[0-9]{1,3}){3}`;
  const octet = "(?:25[0-5]|2[0-4][0-9]|[01]?[0-9]{1,2})";

  // With % ' + _ and \, so that a link which starts inside an e-mail address takes its start too.
  const endsHost = raw`\x01-\x24&()*,/\x3A-\x40\x5B\x5D\x5E\x60\x7B-\x7F`;
  const inHost = noneOf(endsHost, WORD_BREAKS);
  const inTopLevel = noneOf(raw`\x01-\x40\x5B-\x60\x7B-\x7F`, WORD_BREAKS + APOSTROPHE);
  const beyondAscii = noneOf(raw`\x01-\x7F`, WORD_BREAKS + APOSTROPHE);
  const topLevel = `(?:[Xx][Nn]--[-0-9A-Za-z]+|(?:[A-Za-z]${inTopLevel}|${beyondAscii})${inTopLevel}*)`;
  // Not links: A.Hughes/B.Paice, Node.js/React, broke.Why?Nobody and 10.0.0.0/24.
  const afterInitial = raw`\.(?:[A-Z]\.){0,2}[A-Z](?![A-Z]|[a-z]{1,2}/)${inTopLevel}+/[A-Z]`;
  const prose = raw`js/|[A-Z][a-z]+\?[A-Z][a-z]*${endOfWord}`;
  const subnet = `/[0-9]{1,3}${endOfWord}`;
  // A look-ahead comes after a rare character, since PostgreSQL is slow wherever it has to try one.
  const firstOfHost = `(?:${noneOf(`A-Z${endsHost}`, WORD_BREAKS)}|[A-Z](?!${afterInitial}))`;
  const hosts = [
    raw`${firstOfHost}${inHost}*\.(?!${prose})${topLevel}`,
    raw`${inHost}*(?:localhost|(?:${ipv4}|\[[0-9A-Fa-f]*:[0-9A-Fa-f]*:[.0-9:A-Fa-f]*\])(?!${subnet}))`,
    // A name without a dot needs a port, and a path that is not the rest of a telephone number.
    `[A-Za-z]${inHost}*:[0-9]{4,5}(?=/[A-Za-z])`,
  ];
  const link = `(?<!${inHost})(?:${hosts.join("|")})(?::[0-9]+)?(?:[?#]|${slash})${restOfUrl}`;

  const endsAddress = raw`\x01-\x20"(),:;<>\x5B-\x5D\x60\x7B-\x7D`;
  const beforeAt = noneOf(`${endsAddress}@`, WORD_BREAKS + WIDE_AT);
  // What lies between two quotations starts with a space or a sign, or ends with one.
  const quoted = raw`"${letter}(?:[^"\n\r]*[^\x01-\x20"(:=])?"`;
  const quotedBeforeHost = raw`"[^"\n\r]*"(?=@[-0-9A-Za-z]+\.[A-Za-z])`;
  const at = `(?:${oneOf("@", WIDE_AT)}|${encoded("@")}|&commat;)`;
  const price = raw`[0-9]+\.[0-9]{2}(?![-._]?${letter})`;
  // The pass for links may have taken the domain already.
  const domain = raw`(?:\[url\]|(?!${price})\[?${letter}(?:${noneOf(endsAddress, WORD_BREAKS)}*${letter})?)`;

  const digit = oneOf("0-9", DIGITS);
  const sign = oneOf(raw`\t ()+./_\x2D\x5B\x5D`, IN_NUMBERS);
  // Such as &nbsp; and &#160;. Naming each would make the pattern far slower on PostgreSQL.
  const encodedSpace = "(?:%20|&[#0-9A-Za-z]{4};)";
  // A time of day after a date is not more of its digits.
  const gap = `(?:${sign}{1,4}|(?:${sign}?${encodedSpace}){1,2}${sign}?)(?![0-2]?[0-9]:[0-5][0-9])`;
  const nextDigit = `(?:${gap})?${digit}`;
  const opening = raw`\+?(?:\((?=\+?${digit}{1,6}\))\+?)?`;
  // A link or an address may have taken one end of a number that has spaces in it.
  const restOfNumber = raw`\+?\(?[0-9]{1,6}(?:[- )]{1,2}[0-9]{1,6}){1,2}`;
  const withRestOfNumber = (placeholder: Placeholder): ScrubPass => ({
    placeholder,
    pattern: raw`(?:${restOfNumber} )?\[${placeholder.slice(1, -1)}\](?: ${restOfNumber})?`,
  });
  // In a log or a URL, the space or line break before a word may be an escape that ends in a letter or digit.
  const startOfWord = raw`(?:\\[nrt]|%20|(?<![A-Za-z0-9]))`;

  return [
    { placeholder: "[url]", pattern: `(?<![A-Za-z])[A-Za-z]+[0-9]?(?::|${encoded(":")})${slash}{2}${restOfUrl}` },
    // Before e-mail addresses, since a link may hold an @ and go on where an address would end.
    { placeholder: "[url]", pattern: link },
    { placeholder: "[email]", pattern: `(?:(?<!${beforeAt})${beforeAt}+|${quoted}|${quotedBeforeHost})${at}${domain}` },
    { placeholder: "[url]", pattern: raw`${startOfWord}[Ww]{3}[0-9]?\.${restOfUrl}` },
    { placeholder: "[ip]", pattern: `${startOfWord}${ipv6}(?![A-Za-z0-9])` },
    // Not yet a part of a longer dotted number, such as a French telephone number. A country code goes too.
    { placeholder: "[ip]", pattern: raw`(?:\+[0-9]{1,3}[- ]|(?<![0-9.]))${octet}(?:\.${octet}){3}(?!\.?[0-9])` },
    { placeholder: "[number]", pattern: `${opening}${digit}(?:${nextDigit}){6}`, continuation: nextDigit },
    { placeholder: "[ip]", pattern: ipv4 },
    withRestOfNumber("[url]"),
    withRestOfNumber("[email]"),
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
