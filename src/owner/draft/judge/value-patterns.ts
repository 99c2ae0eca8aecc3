import { isIP } from "node:net";
import { unaccented } from "./name-words.ts";
import * as common from "./vocabulary/common-values.ts";
import { KINDS, type Kind } from "./vocabulary/kinds.ts";
import type { Terms } from "./vocabulary/terms.ts";

/** A kind, the share of a sample that must look like it, and the test for one value. */
type Detector = readonly [kind: Kind, share: number, test: (value: string) => boolean];

/** One value is enough. */
const ANY = 0;
const MOST_FOR_A_SHARE = 50;
const ADULT_YEARS = 16;

const matching =
  (...patterns: RegExp[]) =>
  (value: string): boolean =>
    patterns.some((pattern) => pattern.test(value));

const wordsIn = (value: string): string[] => unaccented(value.toLowerCase()).match(/[\p{L}\d]+/gu) ?? [];

const mentioning = (terms: Terms) => (value: string) => terms.occursIn(wordsIn(value));

const STREET_AFTER =
  "street|st|avenue|ave|road|rd|lane|ln|drive|dr|boulevard|blvd|way|court|ct|place|pl|parkway|terrace|square|highway|close";
const STREET_BEFORE = "rue|avenue|avenida|av|calle|carrera|rua|via|viale|piazza|plaza|ul|ulica|jalan|chemin";

/** Patterns that little else matches. They outweigh a harmless name. */
const UNMISTAKABLE: readonly Detector[] = [
  [KINDS.email, ANY, matching(/[\p{L}\d]@[\p{L}\d-]+(\.[\p{L}\d-]+)*\.(?!png|jpe?g)\p{L}{2}/u)],
  [KINDS.secret, ANY, matching(/^\$\w{1,12}\$.{12}|^(pbkdf2|scrypt|argon2)\S{12}|eyJ[\w-]{8,}\.[\w-]{8}|-----BEGIN /)],
  [KINDS.secret, ANY, matching(/^([sr]k[-_]|gh[pos]_|xox[a-z]-|AKIA)[\w-]{12}|:\/\/[^/\s]+:[^/\s]+@/)],
  [KINDS.secret, ANY, matching(/[?&]\w*(token|key|secret|password|signature)=/i)],
  [KINDS.payment, ANY, isIban],
  [KINDS.payment, 0.6, isCardNumber],
  [KINDS.identifier, ANY, matching(/(?<![\w-])(\d{3}-\d\d-\d{4}|\d{3}\.\d{3}\.\d{3}-\d\d)(?![\w-])/)],
  [KINDS.phone, ANY, matching(/(?<![\w:])(\+\d{1,3}[ (-]{0,2}\d[\d ()-]{6,}\d|\(\d{3}\) ?\d{3}[ -]\d{4})(?!\d)/)],
  [KINDS.phone, 0.3, matching(/^(1[-. ])?\d{3}[-. ]\d{3}[-. ]\d{4}\b/)],
  [KINDS.network, 0.3, (value) => isIP(value.replace(/\/\d+$|(?<=\.\d+):\d+$/, "")) > 0],
  [KINDS.network, 0.3, matching(/^([\da-f]{2}[:-]){5}[\da-f]{2}$|^Mozilla\/\d/i)],
  [KINDS.coordinates, 0.3, matching(/-?\d{1,3}\.\d{3,}[, ] ?-?\d{1,3}\.\d{3}/)],
  [
    KINDS.address,
    0.3,
    matching(
      new RegExp(`^\\d+\\w?,? (\\S+ ){1,4}(${STREET_AFTER})\\b|^(\\d+,? )?(${STREET_BEFORE})\\b\\.? .*\\d`, "i"),
      /(stra(ss|ß)e|str\.|weg|gasse|platz|allee|straat|laan|gatan|vej) \d|\b(apt|suite|p\.? ?o\.? box)\.? \d/i,
    ),
  ],
];

/** Patterns that codes, titles and places match too, so a harmless column name outweighs them. */
const SUGGESTIVE: readonly Detector[] = [
  [KINDS.secret, 0.3, matching(/^[\da-f]{24,}…?$/i, /^(?=.*\d.*\d)(?=.*[a-z])(?=.*[A-Z])[\w+/=-]{16,}…?$/)],
  [KINDS.gender, 0.6, (value) => value.length < 16 && mentioning(common.GENDER_VALUES)(value)],
  [KINDS.origin, 0.25, mentioning(common.ORIGIN_VALUES)],
  [KINDS.privateLife, 0.2, mentioning(common.PRIVATE_LIFE_VALUES)],
  [KINDS.health, 0.2, mentioning(common.HEALTH_VALUES)],
  [KINDS.health, 0.8, matching(/^(A|B|AB|O)[+-]$/, /^[A-TV-Z]\d\d\.\d{1,3}$/)],
  [KINDS.name, 0.3, isPersonalName],
  [KINDS.postcode, 0.6, matching(/^(\d{5}(-\d{3,4})?|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)$/)],
  [KINDS.phone, 0.6, matching(/^(?!\d{4}-\d\d-\d\d|\d+\.\d+$)(?=.*[ (-]|0)\+?([ ().-]{0,2}\d){7,15}$/)],
  [KINDS.identifier, 0.8, matching(/^[A-Z]{0,3} ?(\d[ -]?){7,18}[A-Z]?$/, /^[A-Z]{2} ?(\d\d ?){3}[A-D]$/)],
  [KINDS.coordinates, 0.8, (value) => /^-?\d{1,3}\.\d{4,8}$/.test(value) && between(Math.abs(Number(value)), 1, 180)],
];

export const unmistakableKind = (values: readonly string[]): Kind | undefined => detect(UNMISTAKABLE, values);

export const suggestedKind = (values: readonly string[]): Kind | undefined => detect(SUGGESTIVE, values);

function detect(detectors: readonly Detector[], values: readonly string[]): Kind | undefined {
  const distinct = [...new Set(values)];
  return detectors.find(([, share, test]) =>
    share === ANY ? distinct.some(test) : shareOf(distinct, test) >= share,
  )?.[0];
}

/** Estimated from values spread evenly over the sample. */
export function shareOf(values: readonly string[], test: (value: string) => boolean): number {
  const stride = Math.ceil(values.length / MOST_FOR_A_SHARE);
  let hits = 0;
  for (let at = 0; at < values.length; at += stride) if (test(values[at] as string)) hits++;
  return hits === 0 ? 0 : hits / Math.ceil(values.length / stride);
}

export function isPersonalName(value: string): boolean {
  if (!/^[\p{L}\p{M} .,'’-]+$/u.test(value)) return false;
  const words = wordsIn(value);
  return words.length <= 4 && common.PERSONAL_NAMES.occursIn(words);
}

export const mentionsAName = mentioning(common.PERSONAL_NAMES);

export const isOrganisation = mentioning(common.ORGANISATION_VALUES);

/** Made only of words such as `left`, `pending` and `desktop`. */
export function isEverydayLabel(value: string): boolean {
  const words = wordsIn(value);
  return words.length > 0 && words.every((word) => common.LABEL_VALUES.has(word));
}

/** What a program or an instrument writes: `MAX_RETRY_COUNT`, `maxRetryCount`, `A*B/10`, `12.5 kg`. */
export function isTechnical(value: string): boolean {
  const isIdentifier = /^\W?[a-z\d]+(_[a-z\d]+){2,}$/i.test(value) || /^[a-z]+([A-Z][a-z]+){2,}$/.test(value);
  if (isIdentifier) return !mentionsAName(value.replace(/(?=[A-Z][a-z])/g, " "));
  return (
    /^[<>~$€£]? ?-?\d{1,6}([.,]\d{1,3})? ?(%|\p{L}{1,4})?$|^\w{1,6}([*+/^=]\w{1,6}(\.\d+)?)+$/u.test(value) &&
    !/\p{L}{5}/u.test(value)
  );
}

/** Two or three capitalised words, or a few Chinese or Korean characters: this catches names that are in no list. */
export const isShapedLikeName = matching(
  /^\p{Lu}[\p{L}'’.-]*,?( \p{Lu}[\p{L}'’.-]*){1,2}$/u,
  /^[\p{Script=Han}\p{Script=Hangul} ]{2,5}$/u,
);

export const isProse = (value: string): boolean => value.length > 80 || value.split(/\s+/).length > 8;

/** Records cluster in a few recent years. Births lie further back, and spread wider. */
export function looksLikeBirthDates(values: readonly string[]): boolean {
  const years = values.map((value) => Number(/\b\d{4}\b/.exec(value)?.[0]));
  const adults = years.filter((year) => between(year, 1900, new Date().getFullYear() - ADULT_YEARS));
  const isSpread = adults.length < 3 || Math.max(...adults) - Math.min(...adults) >= 3;
  return adults.length > 0 && adults.length * 3 >= values.length && isSpread;
}

export function looksLikeAges(values: readonly string[]): boolean {
  return values.length > 0 && values.every((value) => /^\d+$/.test(value) && between(Number(value), ADULT_YEARS, 110));
}

const between = (number: number, least: number, most: number): boolean => number >= least && number <= most;

export function isCardNumber(value: string): boolean {
  const digits = value.replace(/[ -]/g, "");
  if (!/^[2-6]\d{13,18}$/.test(digits)) return /^(\d{4}[ -]){3}\d{4}$|^[*xX•\s-]{8,}\d{4}$/.test(value);
  const doubled = [...digits].reverse().map((digit, at) => Number(digit) * (1 + (at % 2)));
  return doubled.reduce((sum, term) => sum + (term > 9 ? term - 9 : term), 0) % 10 === 0;
}

export function isIban(value: string): boolean {
  if (!/^[A-Z]{2}\d\d( ?[A-Z\d]){11,30}$/.test(value)) return false;
  const compact = value.replaceAll(" ", "");
  const digits = [...(compact.slice(4) + compact.slice(0, 4))].map((character) => Number.parseInt(character, 36));
  return BigInt(digits.join("")) % 97n === 1n;
}
