import { type Alphabet, escaped, UNICODE } from "../../../masks/scrub.ts";

// In a pattern, \uXXXX means a code of the server's encoding. Converting the value instead could fail.

/** The server's names for encodings, with the decoder's. LATIN10 has LATIN9's spaces and hyphens. */
// biome-ignore format: a table
const DECODERS: Readonly<Record<string, string>> = {
  LATIN1: "iso-8859-1", LATIN2: "iso-8859-2", LATIN3: "iso-8859-3", LATIN4: "iso-8859-4", LATIN5: "iso-8859-9",
  LATIN6: "iso-8859-10", LATIN7: "iso-8859-13", LATIN8: "iso-8859-14", LATIN9: "iso-8859-15", LATIN10: "iso-8859-15",
  ISO_8859_5: "iso-8859-5", ISO_8859_6: "iso-8859-6", ISO_8859_7: "iso-8859-7", ISO_8859_8: "iso-8859-8",
  KOI8R: "koi8-r", KOI8U: "koi8-u", WIN866: "ibm866",
  EUC_JP: "euc-jp", EUC_JIS_2004: "euc-jp", EUC_KR: "euc-kr", EUC_CN: "gbk",
};

const codesFrom = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, at) => first + at);

export function alphabetOf(encoding: string): Alphabet {
  if (encoding === "UTF8") return UNICODE;
  if (encoding === "SQL_ASCII") return BYTES;
  const characters = [...charactersOf(encoding)];
  const spell = (others: string): string => {
    const wanted = new RegExp(`^[${others}]$`);
    return characters.flatMap(([code, character]) => (wanted.test(character) ? escaped(code) : [])).join("");
  };
  return {
    oneOf: (ascii, others) => UNICODE.oneOf(ascii, spell(others)),
    noneOf: (ascii, others) => UNICODE.noneOf(ascii, spell(others)),
  };
}

/** The server sees each byte alone, and the text is taken for UTF-8. Nothing beyond ASCII ends a word, so more is taken out. */
const BYTES: Alphabet = {
  oneOf(ascii, others) {
    const wanted = new RegExp(`[${others}]`);
    // Characters that differ in the last byte alone share a branch, which keeps the pattern small enough to compile.
    const lastBytes = new Map([["", ascii]]);
    for (const character of codesFrom(0x80, 0xffff).map((code) => String.fromCharCode(code))) {
      if (!wanted.test(character)) continue;
      const bytes = [...Buffer.from(character)].map(escaped);
      const start = bytes.slice(0, -1).join("");
      lastBytes.set(start, (lastBytes.get(start) ?? "") + bytes.at(-1));
    }
    return `(?:${[...lastBytes].map(([start, last]) => `${start}[${last}]`).join("|")})`;
  },
  noneOf: (ascii) => `[^${ascii}]`,
};

/** The characters beyond ASCII, by their codes. None for an encoding without a decoder. */
function charactersOf(encoding: string): Map<number, string> {
  const label = DECODERS[encoding] ?? (encoding.startsWith("WIN") ? `windows-${encoding.slice(3)}` : undefined);
  if (!label) return new Map();
  const decoder = new TextDecoder(label);
  // As a stream, since some releases of Node otherwise read windows-1252 as Latin-1.
  const decode = (...bytes: number[]): string =>
    decoder.decode(Buffer.from(bytes), { stream: true }) + decoder.decode();
  const halves = codesFrom(0xa1, 0xfe);
  const characters: [number, string][] = encoding.startsWith("EUC")
    ? halves.flatMap((high) => halves.map((low): [number, string] => [high * 256 + low, decode(high, low)]))
    : codesFrom(label.startsWith("iso") ? 0xa0 : 0x80, 0xff).map((code) => [code, decode(code)]);
  return new Map(characters.filter(([, character]) => character !== "\uFFFD"));
}
