import type { ColumnFacts } from "./column-facts.ts";
import { nameWords } from "./name-words.ts";
import { KINDS } from "./vocabulary/kinds.ts";
import { CLINICAL, CREDENTIAL_TABLES, GATHERINGS, PEOPLE, THINGS } from "./vocabulary/subjects.ts";
import { Terms } from "./vocabulary/terms.ts";

/** What a table is about. A `name` or a `weight` means one thing for a customer and another for a product. */
export interface Subject {
  readonly words: readonly string[];
  readonly about: "people" | "things" | "unknown";
  /** It belongs to people, though its rows may be something else: `employee_reviews`, or any table with a `user_id`. */
  readonly concernsPeople: boolean;
  readonly isClinical: boolean;
  /** It has a `value` column, so a `key` beside it is a setting's name. */
  readonly holdsPairs: boolean;
}

/** Endings that leave the subject to the word before: `customer_details`. */
const PADDING = new Terms(`
  detail info information data master history archive backup copy record table tbl list dim dimension entity meta
  translation description old new tmp temp staging raw flat grid view`);
const SIGNS_OF_A_PERSON = new Terms(`
  firstname surname first+name last+name given+name birth birthdate birthday dob gender sex ssn passport salary
  nationality ethnicity marital`);
const WEAK_SIGNS = new Terms("email phone mobile password age");

export function subjectOf(table: string, columns: readonly ColumnFacts[]): Subject {
  const words = tableWords(table);
  const head = words.findLast((word) => !PADDING.has(word)) ?? words.at(-1);
  const has = (signs: Terms): boolean =>
    columns.some((column) => column.shape !== "flag" && signs.occursIn(column.words.slice(-2)));
  const isThing = THINGS.has(head) && !PEOPLE.has(head);
  const isPerson = PEOPLE.has(head) || KINDS.address.terms.has(head) || has(SIGNS_OF_A_PERSON);
  const about = isPerson || (!isThing && has(WEAK_SIGNS)) ? "people" : isThing ? "things" : "unknown";
  const owners = columns.filter((column) => column.isReference || column.words.at(-1) === "id");
  return {
    words,
    about,
    concernsPeople:
      about === "people" ||
      (about === "unknown" && (PEOPLE.occursIn(words) || owners.some((column) => PEOPLE.occursIn(column.words)))),
    isClinical: (!isThing && CLINICAL.occursIn(words)) || owners.some((column) => column.words.includes("patient")),
    holdsPairs: columns.some((column) => column.words.includes("value")),
  };
}

export function holdsCredentials(table: string): boolean {
  const words = tableWords(table);
  if (words.at(-1) === "session" && GATHERINGS.occursIn(words)) return false;
  return CREDENTIAL_TABLES.lastIn(words) === words.length - 1 && words.length > 0;
}

/** A schema's name says little about one of its tables. */
function tableWords(table: string): string[] {
  return nameWords(table.slice(table.indexOf(".") + 1));
}
