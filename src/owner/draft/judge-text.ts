import type { ColumnFacts } from "./column-facts.ts";
import type { Subject } from "./table-subject.ts";
import { isPersonalName, isProse, isShapedLikeName, shareOf, suggestedKind } from "./value-patterns.ts";
import { hidden, recognised, shown, type Verdict } from "./verdict.ts";
import { HARMLESS, KEY_WORDS, MEANINGLESS, QUESTIONS, RECORDS } from "./vocabulary/harmless.ts";
import { KINDS, type Kind } from "./vocabulary/kinds.ts";
import { PEOPLE, THINGS, WRITINGS } from "./vocabulary/subjects.ts";
import { Terms } from "./vocabulary/terms.ts";

const LINKS = new Terms("url uri link website homepage path file filename domain");
const CODES = new Terms("code number reference ref identifier");
const SETTING_NAMES = new Terms("meta option setting config translation sort partition lookup");
/** Even where a name says what the column is for, a few of these in it give people away. */
const TRAITS: readonly (Kind | undefined)[] = [KINDS.gender, KINDS.origin, KINDS.privateLife, KINDS.health];
const CLERICAL = new Terms("status state city country province county district region currency language unit role");
const FEWEST_TO_JUDGE = 3;

/** Text that no sensitive word or unmistakable value gave away. It is public only for a reason. */
export function judgeText(column: ColumnFacts, subject: Subject): Verdict {
  const { words, values } = column;
  // It holds its parent's values, and takes its parent's mask later.
  if (column.isReference) return shown("key");
  const last = words.at(-1);
  const suggested = suggestedKind(values);
  if (last === "name" || (words[0] === "name" && !HARMLESS[0].terms.has(last))) return judgeName(column, subject);
  if (PEOPLE.has(last) && !HARMLESS[0].terms.has(last)) return recognised(KINDS.name, "name");
  if (last === "by") return recognised(KINDS.login, "name");
  if (words.includes("value")) return hidden("a value that may be anything");
  if (last === "key") return judgeKey(column, subject, suggested);
  if (suggested && TRAITS.includes(suggested) && subject.about !== "things") return recognised(suggested, "values");
  if (last === "title" && !WRITINGS.has(subject.words.at(-1))) return shown("title");
  if (shareOf(values, isProse) > 0.05) return recognised(KINDS.freeText, "values");
  if (subject.isClinical && !CLERICAL.occursIn(words) && !KEY_WORDS.has(last)) return recognised(KINDS.health, "table");

  const harmless = HARMLESS.find(({ terms }) => terms.has(CODES.has(last) ? words.at(-2) : last));
  // Towns and brands are often named after people.
  const isMostlyNames = harmless !== HARMLESS[1] && shareOf(values, isPersonalName) > 0.7;
  if (harmless && !isMostlyNames && suggested !== KINDS.secret) return shown(harmless.label);
  if (QUESTIONS.has(words[0]) && !suggested) return shown("yes or no");
  if (KEY_WORDS.has(last)) return judgeId(column, subject);
  if (CODES.has(last) && isOfAThing(column, subject) && suggested !== KINDS.secret) return shown("code of a thing");
  if (suggested) return recognised(suggested, "values");
  if (LINKS.has(last))
    return subject.about === "things" ? shown("link to a thing") : hidden("a link that may name someone");
  if (THINGS.has(last) && !MEANINGLESS.has(last) && last !== "reason" && !CODES.has(last))
    return shown("name of a thing");
  return judgeBySample(column, subject);
}

function judgeName(column: ColumnFacts, subject: Subject): Verdict {
  const { words, values } = column;
  const owner = words.findLast((word) => PEOPLE.has(word) || THINGS.has(word) || LINKS.has(word));
  if (PEOPLE.has(owner) || (!owner && subject.about === "people")) return recognised(KINDS.name, "name");
  if (LINKS.has(owner) && subject.about !== "things") return hidden("a file name, which may name someone");
  const isPlace = HARMLESS[1].terms.has(owner ?? subject.words.at(-1));
  const isThing = owner !== undefined || subject.about === "things";
  if (!isPlace && shareOf(values, isPersonalName) >= (isThing ? 0.6 : 0.15)) return recognised(KINDS.name, "values");
  if (subject.isClinical && !owner) return recognised(KINDS.health, "table");
  if (isThing) return shown("name of a thing");
  const isUnlikeNames = values.length >= FEWEST_TO_JUDGE && shareOf(values, isShapedLikeName) < 0.5;
  return isUnlikeNames && !subject.concernsPeople
    ? shown("name of a thing, by its values")
    : hidden("may be a personal name");
}

function judgeKey({ words }: ColumnFacts, subject: Subject, suggested: Kind | undefined): Verdict {
  const namesASetting = SETTING_NAMES.has(words.at(-2)) || (words.length === 1 && subject.holdsPairs);
  if (namesASetting && !suggested) return shown("name of a setting");
  return recognised(KINDS.secret, "name");
}

/** Text that identifies something in another system. Of a person, it finds them there. */
function judgeId(column: ColumnFacts, subject: Subject): Verdict {
  const isOwnKey = column.words.length === 1 || PEOPLE.has(column.words.at(-2));
  if (isOwnKey || isOfAThing(column, subject) || subject.about !== "people") return shown("key");
  return recognised(KINDS.identifier, "name");
}

function isOfAThing({ words }: ColumnFacts, subject: Subject): boolean {
  const owner = words.at(-2);
  if (THINGS.has(owner) || RECORDS.has(owner)) return true;
  return !PEOPLE.has(owner) && (subject.about === "things" || (!owner && RECORDS.has(subject.words.at(-1))));
}

/** The name says nothing that is known. */
function judgeBySample({ values }: ColumnFacts, subject: Subject): Verdict {
  if (values.length < FEWEST_TO_JUDGE) return hidden("in doubt: unknown name, and too few values to judge");
  const distinct = [...new Set(values)];
  if (shareOf(distinct, isShapedLikeName) >= 0.8) return hidden("may be a personal name");
  const repeats = distinct.length <= 30 && distinct.length * 3 <= values.length;
  if (repeats && !distinct.some(isProse)) return shown("few distinct values, like a category");
  return subject.about === "things" ? shown("short text about a thing") : hidden("in doubt: text that may be personal");
}
