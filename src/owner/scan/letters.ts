/** The most characters of a cell that are read. */
export const LONGEST_CELL = 1_000_000;

/** What `edges` says of the place before a letter. */
export const STARTS_WORD = 1;
export const ENDS_WORD = 2;

// What a character is. One of a script that needs no spaces may be a word on its own.
const GAP: number = 1;
const ACCENT = 2;
const DIGIT = 3;
const LOWER = 4;
const UPPER = 5;
const UNSPACED = 6;
/** It says as much as two letters. */
const IDEOGRAPH = 7;

/** By character code, and filled in as characters are met. */
const kinds = new Uint8Array(0x10000);
const folded = new Uint16Array(0x10000);
const ZERO = 0x30;
const NINE = 0x39;
const A = 0x61;
const F = 0x66;
const S = 0x73;
const Z = 0x7a;
const SHARP_S = 0xdf;

/** Between two digits, `-`, `.`, `/` or `:` makes them one number: a date, a time, a fraction. */
const joinsDigits = (code: number): boolean => (code >= 0x2d && code <= 0x2f) || code === 0x3a;

function classify(code: number): number {
  const character = String.fromCharCode(code);
  const [plain = character, ...rest] = character.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  const base = rest.length > 0 ? character : plain;
  // By way of the capital, so that the two Greek sigmas and the two Turkish i's agree.
  const capital = base.toUpperCase();
  folded[code] = (capital.length === 1 ? capital : base).toLowerCase().charCodeAt(0);
  kinds[code] = kindOf(character);
  return kinds[code];
}

function kindOf(character: string): number {
  if (/[\u0300-\u036f]|\u00ad|\u200b/.test(character)) return ACCENT;
  if (/\p{Nd}/u.test(character)) return DIGIT;
  if (!/[\p{L}\p{M}]/u.test(character)) return GAP;
  if (/[\p{scx=Han}\p{scx=Hangul}\p{scx=Hiragana}\p{scx=Katakana}]/u.test(character)) return IDEOGRAPH;
  if (/[\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u.test(character)) return UNSPACED;
  return /\p{Lu}/u.test(character) ? UPPER : LOWER;
}

const kindAt = (text: string, at: number): number => {
  const code = at < text.length ? text.charCodeAt(at) : 0;
  return kinds[code] || classify(code);
};

/**
 * A text as its letters and digits alone, without case or accents, and where its words start and end.
 * One of these is used for text after text, since a scan reads many millions.
 */
export class Letters {
  readonly codes: Uint16Array;
  readonly edges: Uint8Array;
  length = 0;
  digits = 0;
  /** Those of two or more letters or digits, as spaces and signs part them. */
  words = 0;
  readonly #most: number;

  /** It reads no further than the first `most` letters and digits. */
  constructor(most: number) {
    this.#most = most;
    this.codes = new Uint16Array(most + 1);
    this.edges = new Uint8Array(most + 2);
  }

  read(text: string): this {
    const { codes, edges } = this;
    const most = this.#most;
    const end = text.length;
    let length = 0;
    let digits = 0;
    let words = 0;
    let wordStart = 0;
    let digitsBeforeWord = 0;
    let lowerRun = 0;
    let before = GAP;
    for (let at = 0; at < end && length < most; ) {
      let code = text.charCodeAt(at++);
      const kind = kinds[code] || classify(code);
      if (kind === ACCENT) continue;
      if (kind === GAP) {
        if (!(before === DIGIT && joinsDigits(code) && kindAt(text, at) === DIGIT)) before = GAP;
        continue;
      }
      const isNewWord = before === GAP || before >= UNSPACED || kind >= UNSPACED;
      if (isNewWord) {
        if (length - wordStart > 1) words++;
        wordStart = length;
        digitsBeforeWord = digits;
        lowerRun = 0;
      }
      // The conditions for an edge inside a word are narrow, so that a random token has few.
      let edge = 0;
      if (isNewWord) edge = STARTS_WORD | ENDS_WORD;
      else if (kind === UPPER && lowerRun >= 2) {
        // JaneDoeLLC and JaneDoeConsulting.
        edge = kindAt(text, at) === LOWER && kindAt(text, at + 1) === LOWER ? STARTS_WORD | ENDS_WORD : ENDS_WORD;
      } else if (kind === DIGIT && length - wordStart >= 3) {
        // janedoe84 and SSN123456789, but no part of a hexadecimal hash.
        const isAfterLabel =
          digits === digitsBeforeWord && Math.max(codes[wordStart] as number, codes[length - 1] as number) > F;
        edge = (isAfterLabel ? STARTS_WORD : 0) | (lowerRun >= 3 ? ENDS_WORD : 0);
      }
      edges[length] = edge;
      const runStart = length;
      const letter = folded[code] as number;
      codes[length++] = letter === SHARP_S ? S : letter;
      if (kind === IDEOGRAPH || letter === SHARP_S) {
        edges[length] = 0;
        codes[length++] = letter === SHARP_S ? S : letter;
      } else if (kind <= LOWER) {
        // Most characters are plain, and only go on with a word.
        const lowest = kind === DIGIT ? ZERO : A;
        const highest = kind === DIGIT ? NINE : Z;
        for (; at < end && length < most; at++) {
          code = text.charCodeAt(at);
          if (code < lowest || code > highest) break;
          edges[length] = 0;
          codes[length++] = code;
        }
      }
      if (kind === DIGIT) digits += length - runStart;
      lowerRun = kind === LOWER ? lowerRun + length - runStart : 0;
      before = kind;
    }
    edges[length] = ENDS_WORD;
    this.length = length;
    this.digits = digits;
    this.words = length - wordStart > 1 ? words + 1 : words;
    return this;
  }
}
