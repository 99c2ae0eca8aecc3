import { unmistakableKind } from "../draft/judge/value-patterns.ts";
import { KINDS, type Kind } from "../draft/judge/vocabulary/kinds.ts";

export type PatternName = "email" | "card" | "iban" | "key";

/**
 * `init` judges whole values, and short ones. So each of these cuts the candidates out of a text for it. No candidate is
 * longer than a few hundred characters, which keeps the time linear.
 */
interface Finder {
  readonly name: PatternName;
  readonly kind: Kind;
  readonly candidates: RegExp;
  /** A quick test that spares most texts the search. */
  mayHold(text: string, digits: number): boolean;
  /** Set if the verdict is a checksum, which some numbers of any kind pass. It gets the candidate without spacing. */
  readonly hasChecksum?: true;
}

const CARD_ISSUERS = "4\\d{3}|5[1-5]\\d\\d|2[2-7]\\d\\d|35\\d\\d|6[0245]\\d\\d";
/** Not a part of a longer number, a fraction or a UUID. */
const alone = (number: string): RegExp =>
  new RegExp(`(?<!\\w|\\d[.-]|[\\da-f]{4}-)(?:${number})(?!\\w|[.-]\\d|-[\\da-f]{4})`, "g");
const card = { name: "card", kind: KINDS.payment, hasChecksum: true } as const;
const key = { name: "key", kind: KINDS.secret } as const;

const has = (sign: string) => (text: string) => text.includes(sign);

const FINDERS: readonly Finder[] = [
  {
    name: "email",
    kind: KINDS.email,
    candidates: /[\p{L}\d]@(?=([\p{L}\d.-]{4,255}))/gu,
    mayHold: has("@"),
  },
  {
    ...card,
    candidates: alone(`(?:${CARD_ISSUERS})\\d{12}|3[47]\\d{13}|3[068]\\d{12}`),
    mayHold: (text, digits) => digits >= 14 && /\d{14}/.test(text),
  },
  {
    ...card,
    candidates: alone(`(?:${CARD_ISSUERS})(?:[ -]\\d{4}){3}|3[04678]\\d\\d[ -]\\d{6}[ -]\\d{4,5}`),
    mayHold: (text, digits) => digits >= 14 && /\d{4}[ -]\d{4}/.test(text),
  },
  {
    name: "iban",
    kind: KINDS.payment,
    candidates: /\b[A-Z]{2}\d\d(?:[A-Z\d]{11,30}|(?: [A-Z\d]{4}){2,7}(?: \d[A-Z\d]{0,2})?)\b/g,
    mayHold: (_, digits) => digits >= FEWEST_DIGITS,
    hasChecksum: true,
  },
  {
    ...key,
    // A digit or a capital tells a key from a slug such as sk-learn-for-beginners.
    candidates:
      /(?<![\w-])(?:(?:[sr]k[-_]|gh[pos]_|xox[a-z]-|AKIA)(?=[a-z_-]{0,40}[A-Z\d])[\w-]{12,40}|eyJ[\w-]{8,300}\.[\w-]{8}|(?:\$[a-z\d]\w{0,11}\$|(?:pbkdf2|scrypt|argon2)\w{0,10}[$:])[\w$./+=,:]{20})/g,
    mayHold: () => true,
  },
  { ...key, candidates: /-----BEGIN [A-Z ]{0,20}PRIVATE KEY/g, mayHold: has("-----") },
  { ...key, candidates: /:\/\/[^/\s:@]{1,100}:[^/\s@]{1,100}@/g, mayHold: has("@") },
  {
    ...key,
    candidates: /[?&]\w{0,30}(?:token|key|secret|password|signature)=[\w%.-]{12}/gi,
    mayHold: has("="),
  },
];

/** Every candidate has so many digits, or such a sign. Most cells have neither, or are timestamps. */
const FEWEST_DIGITS = 10;
const SIGN = /[-_@=$:]|AKIA|eyJ/;
const TIMESTAMP = /^\d{4}-\d\d-\d\d(?:[ T]\d\d:[\d:.]{2,15}(?:Z|[-+][\d:]{2,5})?)?$/;
/** One in ten numbers passes a card's checksum. Where few of a column's do, they are order numbers or the like. */
const LEAST_PASSING_SHARE = 1 / 3;

/** Counts the rows of one column that hold an e-mail address, a card or account number, or a key. */
export class PatternCounter {
  readonly #counts = FINDERS.map((finder) => ({ finder, rows: 0, tried: 0, passed: 0 }));

  add(text: string, digits: number): void {
    if (digits < FEWEST_DIGITS && !SIGN.test(text)) return;
    if (TIMESTAMP.test(text)) return;
    for (const count of this.#counts) {
      const { candidates, mayHold, kind, hasChecksum } = count.finder;
      if (!mayHold(text, digits)) continue;
      const before = count.passed;
      candidates.lastIndex = 0;
      for (let found = candidates.exec(text); found; found = candidates.exec(text)) {
        const candidate = hasChecksum ? found[0].replace(/[ -]/g, "") : found[0] + (found[1] ?? "");
        count.tried++;
        if (unmistakableKind([candidate]) !== kind) continue;
        count.passed++;
        if (!hasChecksum) break;
      }
      if (count.passed > before) count.rows++;
    }
  }

  rowsByName(): Map<PatternName, number> {
    const found = new Map<PatternName, number>();
    for (const { finder, rows, tried, passed } of this.#counts) {
      if (rows === 0 || (finder.hasChecksum && passed < tried * LEAST_PASSING_SHARE)) continue;
      found.set(finder.name, (found.get(finder.name) ?? 0) + rows);
    }
    return found;
  }
}
