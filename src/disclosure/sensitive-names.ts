import type { SourceColumn } from "./source-schema.ts";

const wordList = (words: string): string[] => words.trim().split(/\s+/);

/** A term of several words is written run together. */
const SENSITIVE = wordList(`
  password passwd passphrase passcode pass pwd otp totp encrypted login displayname secret token credential auth apikey
  privatekey accesskey email phone telephone mobile address ssn social birth birthday dob passport firstname lastname
  fullname middlename maidenname givenname familyname surname username ip ipv pan iban cvv cvc card cookie session
  message payload detail body text note useragent salary`);

/** Harmless words that people run together with a term: `passwordhash` splits into known words, `secretary` does not. */
const COMPANIONS = wordList(`
  access account addr alt annual api backup bank base billing business cell client code confirm contact credit current
  customer data date day debit digest employee encoded error hash hashed header holder home html id internal key last
  line log mail main media month name new no num number of office old personal place plain primary private raw recovery
  refresh remote request reset response salt secondary security server shipping source street string user value work
  year`);

const plural = (term: string): string => (term.endsWith("y") ? `${term.slice(0, -1)}(?:ys?|ies)` : `${term}(?:e?s)?`);
const TERM = `(?:${SENSITIVE.map(plural).join("|")})`;
const KNOWN = `(?:${TERM}|(?:${COMPANIONS.join("|")})s?)`;
const WHOLE_TERM = new RegExp(`^${TERM}$`);
/** Bounded by length: a counted repeat would be unrolled, and take longer to compile than the server takes to start. */
const RUN_TOGETHER = new RegExp(`^(?=.{1,64}$)${KNOWN}*${TERM}${KNOWN}*$|password|passwd|^email`);
const PERSONAL_NUMBER = /ssn|social|passport/;

/** The lower-case words of a name in any case style: `HTTPUserAgent2` gives http, user, agent. */
export function wordsOf(name: string): string[] {
  return (name.match(/\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{Lo}+/gu) ?? []).map((word) =>
    word.toLowerCase(),
  );
}

/** True when a public column must also be listed in `allow_sensitive`. */
export function hasSensitiveName(column: SourceColumn, isForeignKey: boolean): boolean {
  const words = wordsOf(column.name);
  const joined = words.join("");
  const isInteger = column.affinity === "INTEGER";
  if (/^(bool|tinyint\(1\)$)/i.test(column.type) || (isInteger && /^(is|has)$/.test(words[0] ?? ""))) return false;
  // Many schemas declare no foreign keys, so an integer `address_id` counts as one.
  if (isInteger && (isForeignKey || (words.at(-1) === "id" && !PERSONAL_NUMBER.test(joined)))) return false;
  if (/^names?$/.test(joined) || WHOLE_TERM.test(joined)) return true;
  return words.some((word, at) => RUN_TOGETHER.test(word) || WHOLE_TERM.test(word + (words[at + 1] ?? "")));
}
