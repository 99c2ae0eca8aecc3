import { createHash } from "node:crypto";
import { HIDE, keptBy, type Mask } from "./mask.ts";
import { withCaseSwapped, withMadeUpAddresses, withOtherAddresses, withOtherHiddenValues } from "./scramble-parts.ts";

export type Stored = string | number | bigint | Uint8Array | null;

/** Values that a twin on PostgreSQL holds in hidden places, so that a probe can ask for them. They fit narrow types. */
export const PLANTED = { number: -97, text: "qzx" } as const;

const DATE = /^\d{4}-\d\d-\d\d/;
const JSON_START = /^\s*[[{]/;
const ALPHABETS = ["abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"];

/**
 * Another value of the same type that `mask` should show alike. The same arguments give the same result. It is a
 * guess: the caller keeps it only where the masked value really stays the same.
 */
export function scramble(value: Stored, mask: Mask, salt: string): Stored {
  const {
    firstCharacters,
    lastCharacters,
    domain,
    period,
    bucketWidth: width,
    foldedText,
    prose,
    jsonPaths,
  } = keptBy(mask);
  const noise = createHash("sha512").update(`${salt}:${value}`).digest();
  const draw = (count: number, at = 0): number => noise.readUInt16LE((at * 2) % noise.length) % count;
  if (value === null) return null;
  if (value instanceof Uint8Array) return value.map((byte, at) => byte ^ (1 + draw(255, at)));
  if (typeof value !== "string") {
    const number = Number(value);
    const other = width ? (Math.floor(number / width) + draw(1000) / 1000) * width : number + draw(2001) - 1000;
    return typeof value === "bigint" ? BigInt.asIntN(64, BigInt(Math.floor(other))) : other;
  }

  const mixed = (text: string): string =>
    text.replace(/[\p{L}\d]/gu, (character, at: number) => {
      const alphabet = ALPHABETS.find((letters) => letters.includes(character)) ?? (ALPHABETS[0] as string);
      return alphabet.charAt((alphabet.indexOf(character) + 1 + draw(alphabet.length - 1, at)) % alphabet.length);
    });
  const mixedBetween = (start: number, end: number): string => {
    const characters = [...value];
    const part = (from: number, to?: number): string => characters.slice(from, to).join("");
    return characters.length <= start - Math.min(end, 0)
      ? mixed(value)
      : part(0, start) + mixed(part(start, end)) + part(end);
  };
  if (foldedText) return withCaseSwapped(value);
  if (prose) return withOtherAddresses(value, mixed);
  if (jsonPaths) return withOtherHiddenValues(value, jsonPaths, mixed) ?? mixed(value);
  if (firstCharacters) return mixedBetween(firstCharacters, value.length);
  if (lastCharacters) return mixedBetween(0, -lastCharacters);
  if (domain) return value.replace(/^[^@]*/, mixed);
  if (DATE.test(value)) return otherDate(value, period, draw);
  return (JSON_START.test(value) && scrambleJson(value, mask, salt)) || mixed(value);
}

/** With the same keys and other values. Undefined if it is not JSON. */
export function scrambleJson(text: string, mask: Mask, salt: string): string | undefined {
  const change = (_: string, part: unknown): unknown => {
    if (typeof part === "boolean") return !part;
    return typeof part === "string" || typeof part === "number" ? scramble(part, mask, salt) : part;
  };
  try {
    return JSON.stringify(JSON.parse(text), change);
  } catch {
    return undefined;
  }
}

/** Keeps the fields that a computed column may read. Undefined unless it is a JSON object. */
export function withNewField(text: string, salt: string): string | undefined {
  return /^\s*\{\s*"/.test(text) ? text.replace("{", `{"${scramble("twin", HIDE, salt + text)}":0,`) : undefined;
}

/**
 * Changes the length of what `mask` hides, as a rule by repeating a character at one end. A date, JSON and a bucketed
 * number would not stay what they are.
 */
export function lengthened(text: string, mask: Mask, salt: string): string {
  const { lastCharacters, domain, bucketWidth, foldedText, prose, jsonPaths } = keptBy(mask);
  if (foldedText) return `${text} `;
  if (prose) return withMadeUpAddresses(text, (example) => String(scramble(example, HIDE, salt)));
  if (jsonPaths) return withNewField(text, salt) ?? `${text} `;
  if (bucketWidth || DATE.test(text) || JSON_START.test(text)) return text;
  const count = 1 + (createHash("sha256").update(`${salt}:${text}`).digest().readUInt8() % 3);
  const more = (end: RegExp): string => (end.exec(text)?.[0] ?? "x").repeat(count);
  return lastCharacters || domain ? more(/^\w/) + text : text + more(/\w$/);
}

function otherDate(value: string, kept: string | undefined, draw: (count: number, at: number) => number): string {
  const twoDigits = (count: number, at: number): string => String(1 + draw(count, at)).padStart(2, "0");
  const year = kept ? value.slice(0, 4) : String(Math.abs(Number(value.slice(0, 4)) - draw(3, 0))).padStart(4, "0");
  const month = kept && kept !== "year" ? value.slice(5, 7) : twoDigits(12, 1);
  const day = kept === "day" ? value.slice(8, 10) : twoDigits(28, 2);
  return `${year}-${month}-${day}${value.slice(10).replace(/\d\d:\d\d/, `${twoDigits(23, 3)}:${twoDigits(59, 4)}`)}`;
}
