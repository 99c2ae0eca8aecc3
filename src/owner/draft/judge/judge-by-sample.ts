import type { ColumnFacts } from "./column-facts.ts";
import { saysNothing, startsWithAThing } from "./name-words.ts";
import { isImpersonal, type Subject } from "./table-subject.ts";
import {
  isEverydayLabel,
  isOrganisation,
  isProse,
  isShapedLikeName,
  isTechnical,
  mentionsAName,
  shareOf,
} from "./value-patterns.ts";
import { doubtful, hidden, shown, type Verdict } from "./verdict.ts";
import { isCountryOrCurrency } from "./vocabulary/countries.ts";
import { OFTEN_TYPED } from "./vocabulary/harmless.ts";

export const FEWEST_TO_JUDGE = 3;
/** Up to three words of letters, in any case, or one word that could be a login. */
const MAY_NAME_SOMEONE = /^[\p{L}'’.,-]+( [\p{L}'’.,-]+){0,2}$|^@?\p{L}{3}[\p{L}\d._-]*$/u;
const SHORT_CODE = /^[\p{Script=Latin}\d]{1,2}$|^[A-Z\d]{3}$/u;

/** For text under a name that says nothing that is known. Whichever way it goes, it is a guess. */
export function judgeBySample(column: ColumnFacts, subject: Subject): Verdict {
  return doubtful(column.values.length === 0 ? judgeUnused(column, subject) : judgeValues(column, subject));
}

/** In a table without rows every column is empty, which says nothing of any of them. */
function judgeUnused({ words }: ColumnFacts, { hasRows, showsNoPeople }: Subject): Verdict {
  if (!OFTEN_TYPED.has(words.at(-1))) {
    if (showsNoPeople) return shown("no values, and no sign of people in the table");
    // `source_of_wealth` and `school_exclusions` only start like the name of a thing.
    if (hasRows && startsWithAThing(words) && startsWithAThing(words.slice(-1)))
      return shown("no values, and named after a thing");
  }
  return hidden("in doubt: unknown name, and no values");
}

function judgeValues({ words, values }: ColumnFacts, subject: Subject): Verdict {
  const distinct = [...new Set(values)];
  const isEnough = values.length >= FEWEST_TO_JUDGE;
  if (distinct.every(isEverydayLabel)) return shown("everyday words, like a category");
  // More letters than that may be initials. Said of a person, even a few may be a trait.
  if (subject.about !== "people" && distinct.length <= 3 && distinct.every((value) => /^[a-z]$/i.test(value)))
    return shown("single letters, like a category");
  if (isEnough && shareOf(distinct, isCountryOrCurrency) >= 0.6) return shown("country or currency, by its values");
  if (subject.about !== "people") {
    // Said of a person, two letters may be initials, and a measurement a body's.
    if (distinct.every((value) => isTechnical(value) || SHORT_CODE.test(value))) return shown("codes or measurements");
  }
  if (distinct.every(isOrganisation) && !distinct.some(mentionsAName)) return shown("names of organisations");
  if (shareOf(distinct, isShapedLikeName) >= 0.8) return hidden("may be a personal name");
  if (distinct.some(isProse)) return hidden("in doubt: text that may be personal");
  if (distinct.length <= 30 && distinct.length * 3 <= values.length)
    return shown("few distinct values, like a category");
  const isAboutAThing = isEnough && isImpersonal(subject);
  const namesNoOne = !distinct.some(mentionsAName) && shareOf(distinct, (value) => MAY_NAME_SOMEONE.test(value)) < 0.5;
  if (isAboutAThing || (subject.showsNoPeople && namesNoOne && !saysNothing(words)))
    return shown("short text about a thing");
  return hidden("in doubt: text that may be personal");
}
