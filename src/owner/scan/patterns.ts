import { isCardNumber, isIban } from "../draft/judge/value-patterns.ts";

export type PatternName = "email" | "card" | "iban" | "key";

/** No pattern looks further than a few hundred characters, which keeps the time linear. */
interface Finder {
  readonly name: PatternName;
  readonly candidates: RegExp;
  /** A quick test that spares most texts the search. */
  mayHold(text: string, digits: number): boolean;
  /** Some numbers of any kind pass it. It gets the candidate in capitals, and without spacing. */
  checksum?(candidate: string): boolean;
}

const raw = String.raw;
const SPACES = raw` \u00a0\u2007\u2009\u202f`;
const JOINT = `[${SPACES}-]`;
const TWO_GROUPS = new RegExp(raw`\d{4}${JOINT}\d{4}`);
const CARD_ISSUERS = raw`4\d{3}|5[1-5]\d\d|2[2-7]\d\d|35\d\d|6[0245]\d\d`;
/** Not a part of a longer number, a fraction or a UUID. */
const alone = (number: string): RegExp =>
  new RegExp(raw`(?<!\w|\d[.-]|[\da-f]{4}-)(?:${number})(?!\w|[.-]\d|-[\da-f]{4})`, "g");

/** The countries by the length of their IBANs, which tells where one ends among other words. */
// biome-ignore format: a table
const IBAN_COUNTRIES = {
  15: "NO", 16: "BE", 18: "DK|FI|FO|GL|NL", 19: "MK|SI", 20: "AT|BA|EE|KZ|LT|LU|XK", 21: "CH|HR|LI|LV",
  22: "BG|BH|CR|DE|GB|GE|IE|ME|RS|VA", 23: "AE|GI|IL|IQ", 24: "AD|CZ|ES|MD|PK|RO|SA|SE|SK|TN|VG", 25: "PT", 26: "IS|TR",
  27: "FR|GR|IT|MC|MR|SM", 28: "AL|AZ|BY|CY|DO|GT|HU|LB|PL|SV", 29: "BR|EG|PS|QA|UA", 30: "JO|KW|MU", 31: "MT|SC",
};
const IBANS = [
  ...Object.entries(IBAN_COUNTRIES).map(
    ([length, codes]) => raw`(?:${codes}|${codes.toLowerCase()})\d\d(?:[${SPACES}]?[A-Za-z\d]){${Number(length) - 4}}`,
  ),
  raw`[A-Z]{2}\d\d(?:[A-Z\d]{11,30}|(?:[${SPACES}][A-Z\d]{4}){2,7}(?:[${SPACES}]\d[A-Z\d]{0,2})?)`,
];

/** Not the user of a URL or of a Git remote. */
const AT = raw`@(?<=[\p{L}\d][_+-]{0,3}@)(?<!://[\w.:%-]{1,100}@|(?<![\w.+-])git@)`;
/** Not the rest of a file's name, such as logo@2x.webp. */
const DOMAIN = raw`(?:[\p{L}\d-]{1,63}\.){1,6}(?!(?:png|jpe?g|gif|svg|webp|avif|ico|pdf|css|js)\b)\p{L}{2}`;

const TOKENS = [
  // A digit or a capital tells a key from a slug such as sk-learn-for-beginners.
  raw`(?:[sr]k[-_]|gh[oprsu]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza)(?=[a-z_-]{0,40}[A-Z\d])[\w-]{12}`,
  raw`eyJ[\w-]{8,300}\.[\w-]{8}`,
  raw`(?:\$(?:[a-z\d]\w{0,11}|[PHS])\$|(?:pbkdf2|scrypt|argon2)\w{0,10}[$:]|SCRAM-SHA-\d{1,3}\$)[\w$./+=,:]{20}`,
];
const PARAMETERS = [
  raw`(?:password|passwd|pwd)=(?!true|false|null)[\w%.!@-]{4}`,
  raw`(?:token|secret|signature|(?:api|access|secret|private)[_-]?key)=[\w%.-]{12}`,
  // Any other key may be a column to sort by.
  raw`key=(?=[\w%.-]{0,40}\d(?:[a-z]|\d{3}))[\w%.-]{12}`,
];

const has = (sign: string) => (text: string) => text.includes(sign);

const FINDERS: readonly Finder[] = [
  { name: "email", candidates: new RegExp(AT + DOMAIN, "gu"), mayHold: has("@") },
  {
    name: "card",
    candidates: alone(raw`(?:${CARD_ISSUERS})\d{12}|3[47]\d{13}|3[068]\d{12}`),
    mayHold: (text, digits) => digits >= 14 && /\d{14}/.test(text),
    checksum: isCardNumber,
  },
  {
    name: "card",
    candidates: alone(raw`(?:${CARD_ISSUERS})(?:${JOINT}\d{4}){3}|3[04678]\d\d${JOINT}\d{6}${JOINT}\d{4,5}`),
    mayHold: (text, digits) => digits >= 14 && TWO_GROUPS.test(text),
    checksum: isCardNumber,
  },
  {
    name: "iban",
    candidates: new RegExp(raw`\b(?=[A-Za-z]{2}\d\d)(?:${IBANS.join("|")})\b`, "g"),
    mayHold: (_, digits) => digits >= FEWEST_DIGITS,
    checksum: isIban,
  },
  { name: "key", candidates: new RegExp(raw`(?<![\w-])(?:${TOKENS.join("|")})`, "g"), mayHold: () => true },
  { name: "key", candidates: /-----BEGIN [A-Z ]{0,20}PRIVATE KEY/g, mayHold: has("-----") },
  { name: "key", candidates: /:\/\/[^/\s:@]{0,100}:[^/\s@]{1,100}@/g, mayHold: has("@") },
  { name: "key", candidates: new RegExp(raw`[?&#;][\w-]{0,30}(?:${PARAMETERS.join("|")})`, "gi"), mayHold: has("=") },
];

/** Every candidate has so many digits, or such a sign. Most cells have neither, or are timestamps. */
const FEWEST_DIGITS = 10;
const SIGN = /[-_@=$:]|AKIA|AIza|eyJ/;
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
      const { candidates, mayHold, checksum } = count.finder;
      if (!mayHold(text, digits)) continue;
      const before = count.passed;
      let triedUpTo = 0;
      candidates.lastIndex = 0;
      for (let found = candidates.exec(text); found; found = candidates.exec(text)) {
        if (found.index >= triedUpTo) {
          count.tried++;
          triedUpTo = candidates.lastIndex;
        }
        if (!checksum || checksum(found[0].replace(/\W/g, "").toUpperCase())) count.passed++;
        // The number may start at the candidate's second group.
        else candidates.lastIndex = found.index + 1;
        if (!checksum) break;
      }
      if (count.passed > before) count.rows++;
    }
  }

  rowsByName(): Map<PatternName, number> {
    const found = new Map<PatternName, number>();
    for (const { finder, rows, tried, passed } of this.#counts) {
      if (rows === 0 || passed < tried * LEAST_PASSING_SHARE) continue;
      found.set(finder.name, (found.get(finder.name) ?? 0) + rows);
    }
    return found;
  }
}
