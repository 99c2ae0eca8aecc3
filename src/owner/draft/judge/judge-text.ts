import type { ColumnFacts } from "./column-facts.ts";
import { judgeBySample } from "./judge-by-sample.ts";
import { judgeName } from "./judge-name.ts";
import { harmlessReason, startsWithAThing } from "./name-words.ts";
import { isImpersonal, type Subject } from "./table-subject.ts";
import { judgeTypedText } from "./typed-text.ts";
import { isEverydayLabel, isPersonalName, isProse, mentionsAName, shareOf, suggestedKind } from "./value-patterns.ts";
import { doubtful, hidden, recognised, shown, type Verdict } from "./verdict.ts";
import {
  CATEGORIES,
  DATES,
  KEY_WORDS,
  LINKS,
  MEANINGLESS,
  OFTEN_TYPED,
  PLACES,
  QUESTIONS,
  RECORDS,
} from "./vocabulary/harmless.ts";
import { KINDS, type Kind } from "./vocabulary/kinds.ts";
import { PEOPLE, THINGS } from "./vocabulary/subjects.ts";
import { Terms } from "./vocabulary/terms.ts";

const PERSONAL_PAGES = new Terms("home personal web media social");
const SECRET_IN_LINK = /[?&][\w-]{0,30}(pwd|password|token|key|secret|sig|signature)=/i;
const LEADING_NOUNS = new Terms("count total amount quantity date time day method mode");
const REFERENCES = new Terms("by parent year");
const CODES = new Terms("code number reference ref identifier uid");
const SETTING_NAMES = new Terms("meta option setting config translation sort partition lookup");
/** In a clinical table, any other text may be a finding. */
const CLERICAL = new Terms("status state city country province county district region currency language unit role");
/** Even under a harmless name, these values give people away. */
const TRAITS: readonly (Kind | undefined)[] = [KINDS.gender, KINDS.origin, KINDS.privateLife, KINDS.health];

/** For text that neither its name nor its values mark as sensitive. It stays hidden unless a rule here shows it. */
export function judgeText(column: ColumnFacts, subject: Subject): Verdict {
  const { words, values } = column;
  const last = words.at(-1);
  if (last === "name" || column.phraseNoun === "name" || (words[0] === "name" && !CATEGORIES.has(last)))
    return judgeName(column, subject);
  if (PEOPLE.has(last) && !CATEGORIES.has(last)) {
    const isLabel = values.length > 0 && values.every(isEverydayLabel);
    return isLabel ? doubtful(shown("everyday words, like a category")) : recognised(KINDS.name, "name");
  }
  if (last === "by") return recognised(KINDS.login, "name");
  if (words.includes("value") && last !== "type") return hidden("a value that may be anything");
  const suggested = suggestedKind(values);
  if (last === "key") return judgeKey(column, subject, suggested);
  if (suggested && TRAITS.includes(suggested) && subject.about !== "things")
    return doubtful(recognised(suggested, "values"));
  if (KEY_WORDS.has(last)) return judgeId(column, subject);
  if (subject.isClinical && !CLERICAL.occursIn(words)) return recognised(KINDS.health, "table");
  const typed = judgeTypedText(column, subject);
  if (typed && suggested !== KINDS.secret) return typed;
  if (shareOf(values, isProse) > 0.05) return recognised(KINDS.freeText, "values");

  const word = tellingWord(column);
  const reason = harmlessReason(word) ?? (QUESTIONS.has(words[0]) || words.at(-2) === "is" ? "yes or no" : undefined);
  if (reason && !valuesContradict(word, values, suggested)) return shown(reason);
  if (CODES.has(last) && isOfAThing(column, subject) && suggested !== KINDS.secret) return shown("code of a thing");
  if (suggested) return doubtful(recognised(suggested, "values"));
  if (LINKS.has(last)) return judgeLink(column, subject);
  const isThing = THINGS.has(last) && !MEANINGLESS.has(last) && !CODES.has(last) && !OFTEN_TYPED.has(last);
  return isThing ? shown("name of a thing") : judgeBySample(column, subject);
}

/** The word that says what the column holds: `status` in `status_code`, `date` in `date_enrolled`. */
function tellingWord({ words, phraseNoun }: ColumnFacts): string | undefined {
  const last = CODES.has(words.at(-1)) ? words.at(-2) : words.at(-1);
  if (harmlessReason(last)) return last;
  // In `state_of_mind` and `source_of_income` it is the last word that matters, so only some nouns lead a phrase.
  if (LEADING_NOUNS.has(phraseNoun)) return phraseNoun;
  return DATES.has(words[0]) && last?.endsWith("ed") ? words[0] : last;
}

function judgeLink({ words, values }: ColumnFacts, subject: Subject): Verdict {
  if (values.some((value) => SECRET_IN_LINK.test(value)))
    return { ...recognised(KINDS.secret, "values"), mask: "hide" };
  if (isImpersonal(subject)) return shown("link to a thing");
  const isPlainAddress = (value: string): boolean => /^https?:\/\/[^?@~]+$/.test(value) && !mentionsAName(value);
  const isOfAThing =
    subject.showsNoPeople || (THINGS.has(words.at(-2)) && !PEOPLE.occursIn(words) && !PERSONAL_PAGES.occursIn(words));
  const isHarmless = isOfAThing && values.length > 0 && values.every(isPlainAddress);
  return doubtful(isHarmless ? shown("link to a thing") : hidden("a link that may name someone"));
}

/** True when the values are not what the harmless word promises. */
function valuesContradict(word: string | undefined, values: readonly string[], suggested: Kind | undefined): boolean {
  if (suggested === KINDS.secret) return true;
  if (suggested === KINDS.phone) return CATEGORIES.has(word) || PLACES.has(word);
  // Towns are often named after people.
  return !PLACES.has(word) && shareOf(values, isPersonalName) > 0.7;
}

function judgeKey({ words }: ColumnFacts, subject: Subject, suggested: Kind | undefined): Verdict {
  const namesASetting = SETTING_NAMES.has(words.at(-2)) || (words.length === 1 && subject.holdsPairs);
  return namesASetting && !suggested ? shown("name of a setting") : recognised(KINDS.secret, "name");
}

/** A text id comes from another system. A person's id would identify them there. */
function judgeId(column: ColumnFacts, subject: Subject): Verdict {
  const { words } = column;
  // Exports spell a reference `country_id/id`.
  const noun = words.findLast((word) => !KEY_WORDS.has(word) && word !== "uid");
  const isOwnKey = noun === undefined ? words[0] !== "uid" : PEOPLE.has(noun) || REFERENCES.has(noun);
  if (isOwnKey || THINGS.has(noun) || isOfAThing(column, subject) || subject.about !== "people") return shown("key");
  return doubtful(startsWithAThing(words) ? shown("key of a thing") : recognised(KINDS.identifier, "name"));
}

function isOfAThing({ words, isPrimaryKey }: ColumnFacts, subject: Subject): boolean {
  const noun = words.at(-2);
  if (THINGS.has(noun) || RECORDS.has(noun)) return true;
  if (PEOPLE.has(noun) || subject.about === "people") return false;
  return (
    subject.about === "things" || (isPrimaryKey && !subject.leadsToPeople) || (!noun && RECORDS.occursIn(subject.words))
  );
}
