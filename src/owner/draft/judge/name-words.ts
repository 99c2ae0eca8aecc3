import { wordsOf } from "../../../disclosure/sensitive-names.ts";
import * as harmless from "./vocabulary/harmless.ts";
import { KINDS } from "./vocabulary/kinds.ts";
import * as subjects from "./vocabulary/subjects.ts";
import { SYNONYMS } from "./vocabulary/synonyms.ts";
import { Terms } from "./vocabulary/terms.ts";

const { HARMLESS, ...otherTerms } = harmless;
const KNOWN = new Set(
  [
    ...Object.values(KINDS).flatMap(({ terms, termsOnPeople }) => [terms, termsOnPeople]),
    ...HARMLESS.map(([terms]) => terms),
    ...Object.values(otherTerms),
    ...Object.values(subjects),
  ].flatMap(({ words }) => words),
);
const LINKING_WORDS = new Terms("of de del da do di du der la le van the");
const PREPOSITIONS = new Terms("of at in on for per after before since");
/** Any other word of two letters would be found inside most words. */
const SHORT_PIECES = new Terms("id no nr nm dt cd ip is at by on of to cc");
/** Endings that are words by chance: `mileage`, `passage`. */
const FALSE_PIECES = new Terms("age ages ort ano eta tur cor");
const SHORTEST_LONE_PIECE = 4;
const LONGEST_SPLIT = 40;

/** Without accents. Other marks stay: in Japanese they make another letter. */
export function unaccented(text: string): string {
  if (/^[ -~]*$/.test(text)) return text;
  return text
    .normalize("NFD")
    .replace(/(?<=\p{Script=Latin})\p{M}+/gu, "")
    .normalize("NFC")
    .replaceAll("ß", "ss");
}

/** A name as singular English words, where the vocabulary has them: `CUSTTELNO` gives customer, phone, number. */
export function nameWords(name: string): string[] {
  const spelled = unaccented(name)
    .replace(/last[_ ]?4/i, "_lastfour_")
    .replace(/2fa/i, "_mfa_")
    .replace(/DoB(?![a-z])/, "_dob_")
    .replace(/(?<!\p{L})e[-_ ]mail/iu, "email")
    .replace(/mot[_ ]?de[_ ]?passe/i, "password");
  return wordsOf(spelled)
    .filter((word) => !LINKING_WORDS.has(word))
    .flatMap((word) => known(word) ?? split(word));
}

/** The noun of a name that is a phrase: `count` in `SessionCountAtExit`, `name` in `name_in_passport`. */
export function wordBeforePreposition(name: string): string | undefined {
  const words = wordsOf(unaccented(name));
  const at = words.findIndex((word, place) => place > 0 && place < words.length - 1 && PREPOSITIONS.has(word));
  return at > 0 ? known(words[at - 1] as string) : undefined;
}

export const isKnownWord = (word: string): boolean => KNOWN.has(word);

/** True for `c7`, `field_2` and the like, where only the values can tell what the column holds. */
export function saysNothing(words: readonly string[]): boolean {
  return words.every((word) => harmless.MEANINGLESS.has(word) || (word.length < 4 && !KNOWN.has(word)));
}

/** True for `project_ref_id` and `page_start`, which are about a thing even in a table of people. */
export function startsWithAThing(words: readonly string[]): boolean {
  return (subjects.THINGS.has(words[0]) || subjects.OBJECTS.has(words[0])) && !subjects.PEOPLE.occursIn(words);
}

/** Why a column whose name ends in this word is harmless. */
export function harmlessReason(word: string | undefined): string | undefined {
  return HARMLESS.find(([terms]) => terms.has(word))?.[1];
}

function known(word: string): string | undefined {
  const forms = [word, word.replace(/ies$/, "y"), word.replace(/s$/, ""), word.replace(/es$/, "")];
  const form = forms.find((each) => SYNONYMS.has(each) || KNOWN.has(each));
  return form && (SYNONYMS.get(form) ?? form);
}

const singular = (word: string): string => word.replace(/(?<!s)s$/, "");

/** Words that are run together, after any unknown prefix (`txtphone`). Else the word itself. */
function split(word: string): string[] {
  if (word.length > LONGEST_SPLIT) return [word];
  // The fewest known words that make up the rest of the word, from each position on.
  const rests = new Map<number, string[]>([[word.length, []]]);
  let best = [word];
  for (let start = word.length - 2; start >= 0; start--) {
    for (const [end, rest] of [...rests]) {
      const piece = word.slice(start, end);
      const meaning = (piece.length > 2 && !FALSE_PIECES.has(piece)) || SHORT_PIECES.has(piece) ? known(piece) : "";
      if (!meaning || rest.length + 1 >= (rests.get(start)?.length ?? Infinity)) continue;
      rests.set(start, [meaning, ...rest]);
      if (start === 0) best = [meaning, ...rest];
      else if (singular(piece).length >= SHORTEST_LONE_PIECE) best = [word.slice(0, start), meaning, ...rest];
    }
  }
  return best;
}
