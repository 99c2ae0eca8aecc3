import type { ColumnFacts } from "./column-facts.ts";
import { nameWords, saysNothing } from "./name-words.ts";
import { suggestedKind, unmistakableKind } from "./value-patterns.ts";
import { KINDS, type Kind } from "./vocabulary/kinds.ts";
import {
  CLINICAL,
  CREDENTIAL_TABLES,
  GATHERINGS,
  ORGANISATIONS,
  PAY_TABLES,
  PAYMENT_TABLES,
  PEOPLE,
  THINGS,
} from "./vocabulary/subjects.ts";
import { Terms } from "./vocabulary/terms.ts";

/** What a table is about. A `name` or a `weight` means one thing for a customer and another for a product. */
export interface Subject {
  readonly words: readonly string[];
  readonly about: "people" | "things" | "unknown";
  /** Whatever its rows are, they belong to someone: `employee_reviews`, or any table with a `user_id`. */
  readonly leadsToPeople: boolean;
  readonly isClinical: boolean;
  /** Set when each row is one piece of sensitive data, as in `credit_cards` or `salaries`. */
  readonly holds: Kind | undefined;
  /** It has a `value` column, so a `key` beside it is a setting's name. */
  readonly holdsPairs: boolean;
}

/** Endings that leave the subject to the word before: `customer_details`. */
const PADDING = new Terms(`
  detail info information data master history archive backup copy record table tbl list dim dimension entity meta
  translation description old new tmp temp staging raw flat grid view`);
const SIGNS_OF_A_PERSON = new Terms(`
  firstname surname first+name last+name given+name birth birthdate birthday dob ssn passport ethnicity marital`);
/** A shoe has a gender too, and a job a salary. */
const WEAK_SIGNS = new Terms("gender sex age salary nationality");
const CONTACT_DETAILS = new Terms("email phone mobile");
const PERSONAL_VALUES: readonly (Kind | undefined)[] = [KINDS.email, KINDS.phone, KINDS.name, KINDS.gender];

export function subjectOf(table: string, columns: readonly ColumnFacts[]): Subject {
  const words = tableWords(table);
  const head = words.findLast((word) => !PADDING.has(word)) ?? words.at(-1);
  const about = whatAbout(head, columns);
  const references = columns.filter((column) => column.isReference || column.words.at(-1) === "id");
  const belongsToPeople = PEOPLE.occursIn(words) || references.some((column) => PEOPLE.occursIn(column.words));
  const isClinical = CLINICAL.occursIn(words) && !THINGS.has(head);
  const endsIn = (terms: Terms): boolean => head !== undefined && terms.lastIn(words) === words.lastIndexOf(head);
  return {
    words,
    about,
    leadsToPeople: about === "people" || belongsToPeople,
    isClinical: isClinical || references.some((column) => column.words.includes("patient")),
    holds: endsIn(PAYMENT_TABLES) ? KINDS.payment : endsIn(PAY_TABLES) ? KINDS.pay : undefined,
    holdsPairs: columns.some((column) => column.words.includes("value")),
  };
}

function whatAbout(head: string | undefined, columns: readonly ColumnFacts[]): Subject["about"] {
  const has = (signs: Terms): boolean =>
    columns.some(
      ({ shape, words, isReference }) => shape !== "flag" && !isReference && signs.occursIn(words.slice(-2)),
    );
  if (PEOPLE.has(head) || KINDS.address.terms.has(head) || has(SIGNS_OF_A_PERSON)) return "people";
  if (has(CONTACT_DETAILS) && !ORGANISATIONS.has(head)) return "people";
  if (THINGS.has(head)) return "things";
  const hasPersonalValues = columns.some(
    ({ words, values }) =>
      saysNothing(words) && PERSONAL_VALUES.includes(unmistakableKind(values) ?? suggestedKind(values)),
  );
  return has(WEAK_SIGNS) || hasPersonalValues ? "people" : "unknown";
}

export function holdsCredentials(table: string): boolean {
  const words = tableWords(table);
  if (words.at(-1) === "session" && GATHERINGS.occursIn(words)) return false;
  return CREDENTIAL_TABLES.lastIn(words) === words.length - 1 && words.length > 0;
}

/** A schema's name says little about one of its tables. */
function tableWords(table: string): string[] {
  return nameWords(table.slice(table.indexOf(".") + 1).replace(/i18n/i, "translation"));
}
