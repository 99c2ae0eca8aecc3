import type { ColumnFacts } from "./column-facts.ts";
import { nameWords, saysNothing } from "./name-words.ts";
import { suggestedKind, unmistakableKind } from "./value-patterns.ts";
import { GENERIC } from "./vocabulary/harmless.ts";
import { KINDS, type Kind } from "./vocabulary/kinds.ts";
import {
  CLINICAL,
  CREDENTIAL_TABLES,
  GATHERINGS,
  GROUPINGS,
  LEGAL,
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
  readonly hasRows: boolean;
  /** It has rows, and neither a name nor a value in it points to a person. */
  readonly showsNoPeople: boolean;
  readonly isClinical: boolean;
  readonly isLegal: boolean;
  /** Set when each row is one piece of sensitive data, as in `credit_cards` or `salaries`. */
  readonly holds: Kind | undefined;
  /** It has a `value` column, so a `key` beside it is a setting's name. */
  readonly holdsPairs: boolean;
  readonly columns: readonly ColumnFacts[];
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
const BESIDE_CONTACT_DETAILS = new Terms("address id home work cell personal private billing shipping");
const AUTHORS = new Terms("author creator owner user by");
const KINDS_OF_THINGS_TOO: readonly Kind[] = [KINDS.freeText, KINDS.address, KINDS.postcode, KINDS.coordinates];
const PERSONAL_VALUES: readonly (Kind | undefined)[] = [KINDS.email, KINDS.phone, KINDS.name, KINDS.gender];

export function subjectOf(table: string, columns: readonly ColumnFacts[]): Subject {
  const words = tableWords(table);
  const head = words.findLast((word) => !PADDING.has(word)) ?? words.at(-1);
  const about = whatAbout(head, columns);
  const references = columns.filter((column) => column.isReference || column.words.at(-1) === "id");
  const hasAuthor = columns.some(({ shape, words }) => shape === "number" && AUTHORS.has(words.at(-1)));
  const belongsToPeople =
    hasAuthor || PEOPLE.occursIn(words) || references.some((column) => PEOPLE.occursIn(column.words));
  const isClinical = CLINICAL.occursIn(words) && !THINGS.has(head);
  const endsIn = (terms: Terms): boolean => head !== undefined && terms.lastIn(words) === words.lastIndexOf(head);
  const leadsToPeople = about === "people" || belongsToPeople;
  const hasRows = columns.some(({ values }) => values.length > 0);
  return {
    words,
    about,
    leadsToPeople,
    hasRows,
    showsNoPeople: hasRows && !leadsToPeople && !isClinical && !columns.some(pointsToAPerson),
    isLegal: new Set(columns.flatMap((column) => column.words.filter((word) => LEGAL.has(word)))).size >= 2,
    isClinical: isClinical || references.some((column) => column.words.includes("patient")),
    holds: endsIn(PAYMENT_TABLES) ? KINDS.payment : endsIn(PAY_TABLES) ? KINDS.pay : undefined,
    holdsPairs: columns.some((column) => column.words.includes("value")),
    columns,
  };
}

export const isImpersonal = ({ about, leadsToPeople }: Subject): boolean => about === "things" && !leadsToPeople;

function pointsToAPerson({ shape, words, values }: ColumnFacts): boolean {
  if (PEOPLE.occursIn(words) || words.at(-1) === "by" || LEGAL.occursIn(words)) return true;
  if (Object.values(KINDS).some((kind) => !KINDS_OF_THINGS_TOO.includes(kind) && kind.terms.occursIn(words)))
    return true;
  return shape === "text" && PERSONAL_VALUES.includes(unmistakableKind(values) ?? suggestedKind(values));
}

/** `email` and `contact_phone` reach the row's subject. `email_in` and `raw_email` are a feature of it. */
function isOwnContact({ shape, words, isReference }: ColumnFacts): boolean {
  const isPlain = (word: string): boolean =>
    [CONTACT_DETAILS, BESIDE_CONTACT_DETAILS, GENERIC, PEOPLE].some((terms) => terms.has(word));
  return shape !== "flag" && !isReference && CONTACT_DETAILS.occursIn(words) && words.every(isPlain);
}

function whatAbout(head: string | undefined, columns: readonly ColumnFacts[]): Subject["about"] {
  const has = (signs: Terms): boolean =>
    columns.some(
      ({ shape, words, isReference }) => shape !== "flag" && !isReference && signs.occursIn(words.slice(-2)),
    );
  if (PEOPLE.has(head) || KINDS.address.terms.has(head) || has(SIGNS_OF_A_PERSON)) return "people";
  const hasContact = THINGS.has(head) ? columns.some(isOwnContact) : has(CONTACT_DETAILS);
  if (hasContact && !ORGANISATIONS.has(head) && !GROUPINGS.has(head)) return "people";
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
