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

const withPlurals = (words: readonly string[]): Set<string> =>
  new Set(words.flatMap((word) => [word, `${word}s`, word.endsWith("y") ? `${word.slice(0, -1)}ies` : `${word}es`]));
const TERMS = withPlurals(SENSITIVE);
const KNOWN = new Set([...TERMS, ...COMPANIONS.flatMap((word) => [word, `${word}s`])]);
const LONGEST_RUN = 48;
const PERSONAL_NUMBER = /ssn|social|passport/;

/** The lower-case words of a name in any case style: `HTTPUserAgent2` gives http, user, agent. */
export function wordsOf(name: string): string[] {
  return (name.match(/\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{Lo}+/gu) ?? []).map((word) =>
    word.toLowerCase(),
  );
}

/** True when a public column must also be listed in `allow_sensitive`. Fingerprints rest on this, so it must not change. */
export function hasSensitiveName(column: SourceColumn, isForeignKey: boolean): boolean {
  const words = wordsOf(column.name);
  const joined = words.join("");
  const isInteger = column.affinity === "INTEGER";
  if (/^(bool|tinyint\(1\)$)/i.test(column.type) || (isInteger && /^(is|has)$/.test(words[0] ?? ""))) return false;
  // Many schemas declare no foreign keys, so an integer `address_id` counts as one.
  if (isInteger && (isForeignKey || (words.at(-1) === "id" && !PERSONAL_NUMBER.test(joined)))) return false;
  if (/^names?$/.test(joined) || TERMS.has(joined)) return true;
  return words.some((word, at) => runsTogether(word) || TERMS.has(word + (words[at + 1] ?? "")));
}

function runsTogether(word: string): boolean {
  return /password|passwd|^email/.test(word) || (word.length <= LONGEST_RUN && splitsAroundTerm(word, false));
}

/** True when `rest` splits into known words, and one of those or of the words before it is a term. */
function splitsAroundTerm(rest: string, hasTerm: boolean): boolean {
  for (let end = 1; end <= rest.length; end++) {
    const word = rest.slice(0, end);
    if (KNOWN.has(word) && splitsAroundTerm(rest.slice(end), hasTerm || TERMS.has(word))) return true;
  }
  return rest === "" && hasTerm;
}
