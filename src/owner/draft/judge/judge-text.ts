import type { ColumnFacts } from "./column-facts.ts";
import { harmlessReason } from "./name-words.ts";
import type { Subject } from "./table-subject.ts";
import { isPersonalName, isProse, isShapedLikeName, shareOf, suggestedKind } from "./value-patterns.ts";
import { hidden, recognised, shown, type Verdict } from "./verdict.ts";
import { isCountryOrCurrency } from "./vocabulary/countries.ts";
import { CATEGORIES, KEY_WORDS, MEANINGLESS, PLACES, QUESTIONS, RECORDS } from "./vocabulary/harmless.ts";
import { KINDS, type Kind } from "./vocabulary/kinds.ts";
import { PEOPLE, THINGS, WRITINGS } from "./vocabulary/subjects.ts";
import { Terms } from "./vocabulary/terms.ts";

const LINKS = new Terms("url uri link permalink website homepage endpoint path file filename domain");
const CODES = new Terms("code number reference ref identifier");
/** As a table's name these mean things, but a column of that name often holds what someone typed. */
const OFTEN_TYPED = new Terms("reason location");
const SETTING_NAMES = new Terms("meta option setting config translation sort partition lookup");
/** In a clinical table, any other text may be a finding. */
const CLERICAL = new Terms("status state city country province county district region currency language unit role");
/** Even under a harmless name, these values give people away. */
const TRAITS: readonly (Kind | undefined)[] = [KINDS.gender, KINDS.origin, KINDS.privateLife, KINDS.health];
const FEWEST_TO_JUDGE = 3;

/** For text that neither its name nor its values mark as sensitive. It stays hidden unless a rule here shows it. */
export function judgeText(column: ColumnFacts, subject: Subject): Verdict {
  const { words, values } = column;
  const last = words.at(-1);
  if (last === "name" || (words[0] === "name" && !CATEGORIES.has(last))) return judgeName(column, subject);
  if (PEOPLE.has(last) && !CATEGORIES.has(last)) return recognised(KINDS.name, "name");
  if (last === "by") return recognised(KINDS.login, "name");
  if (words.includes("value") && last !== "type") return hidden("a value that may be anything");
  const suggested = suggestedKind(values);
  if (last === "key") return judgeKey(column, subject, suggested);
  if (suggested && TRAITS.includes(suggested) && subject.about !== "things") return recognised(suggested, "values");
  if (KEY_WORDS.has(last)) return judgeId(column, subject);
  if (subject.isClinical && !CLERICAL.occursIn(words)) return recognised(KINDS.health, "table");
  if (last === "title" || (words[0] === "title" && words.length === 2))
    return WRITINGS.has(subject.words.at(-1)) ? recognised(KINDS.freeText, "table") : shown("title");
  if (shareOf(values, isProse) > 0.05) return recognised(KINDS.freeText, "values");

  const word = CODES.has(last) ? words.at(-2) : last;
  const reason = harmlessReason(word) ?? (QUESTIONS.has(words[0]) ? "yes or no" : undefined);
  if (reason && !valuesContradict(word, values, suggested)) return shown(reason);
  if (CODES.has(last) && isOfAThing(column, subject) && suggested !== KINDS.secret) return shown("code of a thing");
  if (suggested) return recognised(suggested, "values");
  if (LINKS.has(last)) {
    return isImpersonal(subject) ? shown("link to a thing") : hidden("a link that may name someone");
  }
  const isThing = THINGS.has(last) && !MEANINGLESS.has(last) && !CODES.has(last) && !OFTEN_TYPED.has(last);
  return isThing ? shown("name of a thing") : judgeBySample(column, subject);
}

const isImpersonal = ({ about, leadsToPeople }: Subject): boolean => about === "things" && !leadsToPeople;

/** True when the values are not what the harmless word promises. */
function valuesContradict(word: string | undefined, values: readonly string[], suggested: Kind | undefined): boolean {
  if (suggested === KINDS.secret) return true;
  if (suggested === KINDS.phone) return CATEGORIES.has(word) || PLACES.has(word);
  // Towns are often named after people.
  return !PLACES.has(word) && shareOf(values, isPersonalName) > 0.7;
}

function judgeName({ words, values }: ColumnFacts, subject: Subject): Verdict {
  const noun = words.findLast((word) => PEOPLE.has(word) || THINGS.has(word) || LINKS.has(word));
  if (PEOPLE.has(noun) || (!noun && subject.about === "people")) return recognised(KINDS.name, "name");
  if (LINKS.has(noun) && !isImpersonal(subject)) return hidden("a file name, which may name someone");
  const isPlace = PLACES.has(noun ?? subject.words.at(-1));
  const isThing = noun !== undefined || subject.about === "things";
  if (!isPlace && shareOf(values, isPersonalName) >= (isThing ? 0.6 : 0.15)) return recognised(KINDS.name, "values");
  if (subject.isClinical && !noun) return recognised(KINDS.health, "table");
  if (isThing) return shown("name of a thing");
  // One word may be a given name, so the column is shown only if many of its values cannot be names.
  const mayBeName = (value: string): boolean => isShapedLikeName(value) || /^\p{Lu}\p{L}+$/u.test(value);
  const isUnlikeNames = values.length >= FEWEST_TO_JUDGE && shareOf(values, mayBeName) < 0.7;
  return isUnlikeNames && !subject.leadsToPeople
    ? shown("name of a thing, by its values")
    : hidden("may be a personal name");
}

function judgeKey({ words }: ColumnFacts, subject: Subject, suggested: Kind | undefined): Verdict {
  const namesASetting = SETTING_NAMES.has(words.at(-2)) || (words.length === 1 && subject.holdsPairs);
  return namesASetting && !suggested ? shown("name of a setting") : recognised(KINDS.secret, "name");
}

/** A text id comes from another system. A person's id would identify them there. */
function judgeId(column: ColumnFacts, subject: Subject): Verdict {
  const isOwnKey = column.words.length === 1 || PEOPLE.has(column.words.at(-2));
  if (isOwnKey || isOfAThing(column, subject) || subject.about !== "people") return shown("key");
  return recognised(KINDS.identifier, "name");
}

function isOfAThing({ words, isPrimaryKey }: ColumnFacts, subject: Subject): boolean {
  const noun = words.at(-2);
  if (THINGS.has(noun) || RECORDS.has(noun)) return true;
  if (PEOPLE.has(noun) || subject.about === "people") return false;
  return (
    subject.about === "things" || (isPrimaryKey && !subject.leadsToPeople) || (!noun && RECORDS.occursIn(subject.words))
  );
}

/** The name says nothing that is known. */
function judgeBySample({ values }: ColumnFacts, subject: Subject): Verdict {
  if (values.length < FEWEST_TO_JUDGE) return hidden("in doubt: unknown name, and too few values to judge");
  const distinct = [...new Set(values)];
  if (shareOf(distinct, isCountryOrCurrency) >= 0.6) return shown("country or currency, by its values");
  if (shareOf(distinct, isShapedLikeName) >= 0.8) return hidden("may be a personal name");
  const repeats = distinct.length <= 30 && distinct.length * 3 <= values.length;
  if (repeats && !distinct.some(isProse)) return shown("few distinct values, like a category");
  return isImpersonal(subject) ? shown("short text about a thing") : hidden("in doubt: text that may be personal");
}
