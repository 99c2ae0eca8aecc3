import { wordsOf } from "../../../disclosure/sensitive-names.ts";
import type { ColumnFacts } from "./column-facts.ts";
import { FEWEST_TO_JUDGE } from "./judge-by-sample.ts";
import { isImpersonal, type Subject } from "./table-subject.ts";
import { isOrganisation, isPersonalName, isShapedLikeName, isTechnical, shareOf } from "./value-patterns.ts";
import { doubtful, hidden, recognised, shown, type Verdict } from "./verdict.ts";
import { LINKS, PLACES } from "./vocabulary/harmless.ts";
import { KINDS } from "./vocabulary/kinds.ts";
import { PEOPLE, THINGS } from "./vocabulary/subjects.ts";

/** For a column that holds names: whose are they? */
export function judgeName(column: ColumnFacts, subject: Subject): Verdict {
  const { values } = column;
  const noun = bearerOf(column);
  if (PEOPLE.has(noun)) return recognised(KINDS.name, "name");
  if (!noun && valuesNameNoOne(column, subject)) return doubtful(shown("name of a thing, by its values"));
  if (!noun && subject.about === "people") return recognised(KINDS.name, "name");
  if (LINKS.has(noun) && !isImpersonal(subject)) return doubtful(hidden("a file name, which may name someone"));
  const isPlace = PLACES.has(noun ?? subject.words.at(-1));
  const isThing = noun !== undefined || subject.about === "things";
  if (!isPlace && shareOf(values, isPersonalName) >= (isThing ? 0.6 : 0.15)) return recognised(KINDS.name, "values");
  if (subject.isClinical && !noun) return recognised(KINDS.health, "table");
  if (isThing) {
    return mayBeTyped(noun, subject)
      ? doubtful(shown("name of a thing, which users may type"))
      : shown("name of a thing");
  }
  // One word may be a given name, so the column is shown only if many of its values cannot be names.
  const mayBeName = (value: string): boolean => isShapedLikeName(value) || /^\p{Lu}\p{L}+$/u.test(value);
  const isUnlikeNames = values.length >= FEWEST_TO_JUDGE && shareOf(values, mayBeName) < 0.7;
  return doubtful(
    isUnlikeNames && !subject.leadsToPeople
      ? shown("name of a thing, by its values")
      : hidden("may be a personal name"),
  );
}

/** The word that says what is named: `school` in `name_of_school`, but not `country` in `name_in_home_country`. */
function bearerOf({ name, words, phraseNoun }: ColumnFacts): string | undefined {
  // `last_or_company_name` holds a person's name in some rows.
  if (words.includes("or") && words.some((word) => PEOPLE.has(word) || word === "last")) return "person";
  const isAside = phraseNoun === "name" && !wordsOf(name).includes("of");
  const end = isAside ? words.indexOf("name") : words.length;
  return words.findLast((word, at) => PEOPLE.has(word) || (at < end && (THINGS.has(word) || LINKS.has(word))));
}

function valuesNameNoOne({ words, values }: ColumnFacts, { isClinical, showsNoPeople }: Subject): boolean {
  if (isClinical || values.length === 0 || (words.length === 1 && !showsNoPeople)) return false;
  return values.every(isTechnical) || shareOf(values, isOrganisation) >= 0.8;
}

/** Where each row belongs to someone, its name is likely theirs to choose. */
function mayBeTyped(noun: string | undefined, { about, leadsToPeople, holdsPairs, words }: Subject): boolean {
  return leadsToPeople && about !== "people" && !holdsPairs && (!noun || noun === words.at(-1));
}
