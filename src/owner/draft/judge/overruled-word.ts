import type { ColumnFacts } from "./column-facts.ts";
import type { Subject } from "./table-subject.ts";
import { MEASURES } from "./vocabulary/harmless.ts";
import { KINDS, type Kind } from "./vocabulary/kinds.ts";
import { OBJECTS, THINGS } from "./vocabulary/subjects.ts";
import { Terms } from "./vocabulary/terms.ts";

/** A sensitive word in a column's name. */
interface Mention {
  readonly kind: Kind;
  readonly words: readonly string[];
  /** Its position among `words`. */
  readonly at: number;
  /** The word is sensitive only when said of people, as `height` and `cell` are. */
  readonly isAmbiguous: boolean;
}

/** Things have these as well as people do. */
const PROPERTIES = new Terms("height weight temperature pressure condition orientation location extension host slug");
const DIMENSIONS = new Terms("height weight orientation");
const OTHER_DIMENSIONS = new Terms("width depth");
/** An amount of pay or a minute of latitude is the sensitive data itself. */
const QUANTITIES: readonly Kind[] = [KINDS.pay, KINDS.coordinates];
/** They stand for the word before them: a `license_code` is the licence. */
const STAND_INS = new Terms("code reference ref tag label list");
/** `median_income` is no one's own. */
const OF_A_POPULATION = new Terms("median fraction proportion");
const SMALL_NUMBER = /^-?\d{1,6}(\.\d+)?$/;

/** True when the rest of the name, the type or the values show that the word means something harmless here. */
export function isOverruled(mention: Mention, column: ColumnFacts, subject: Subject): boolean {
  if (mention.isAmbiguous && isPropertyOfAThing(mention, subject)) return true;
  if (mention.kind === KINDS.address && isMachineAddress(column, subject)) return true;
  if (mention.isAmbiguous && column.shape === "number" && OF_A_POPULATION.has(mention.words[0])) return true;
  // A count of pregnancies tells as much as a flag.
  if (mention.kind.form === "trait" || QUANTITIES.includes(mention.kind)) return false;
  // `bad_address` with yes and no in it is about an address.
  if (column.shape === "flag" && column.words.length > 1) return true;
  return isQuantity(mention, column) || (mention.isAmbiguous && qualifiesAnotherNoun(mention));
}

/** `screen_height`, or a `height` beside a `width`. */
function isPropertyOfAThing({ kind, words, at }: Mention, { about, isClinical, columns }: Subject): boolean {
  if (isClinical || !PROPERTIES.has(words[at])) return false;
  // Many words for things have a second meaning, and a person's `post_weight` or `metric_height` is their own.
  const mayBeOfTheBody = kind === KINDS.health && about === "people";
  if (OBJECTS.has(words[at - 1]) || (THINGS.has(words[at - 1]) && !mayBeOfTheBody)) return true;
  const hasOtherDimensions = columns.some((other) => other.words.length === 1 && OTHER_DIMENSIONS.has(other.words[0]));
  return about !== "people" && DIMENSIONS.has(words[at]) && hasOtherDimensions;
}

/** A place in a machine's memory, or on a bus. */
function isMachineAddress({ words, values }: ColumnFacts, { showsNoPeople }: Subject): boolean {
  const isNumber = (value: string): boolean => /^(\d{1,4}|0x[\da-f]{1,16})$/i.test(value);
  return showsNoPeople && words.at(-1) === "address" && values.length > 0 && values.every(isNumber);
}

/** `digest_after_minutes`, or `incoming_messages` with small numbers in it. */
function isQuantity({ kind, words, at, isAmbiguous }: Mention, { shape, values }: ColumnFacts): boolean {
  if (shape !== "number" || !values.every((value) => SMALL_NUMBER.test(value))) return false;
  if (kind === KINDS.freeText) return words.length > 1 && values.length > 0;
  const areTooShortForSecrets = values.length > 0 && values.every((value) => Math.abs(Number(value)) <= 100);
  if (kind === KINDS.secret && isAmbiguous && areTooShortForSecrets) return true;
  return at < words.length - 1 && MEASURES.has(words.at(-1));
}

/** `cell_line` is a line, and `session_count_at_exit` a count. A `building_block` is still part of an address. */
function qualifiesAnotherNoun({ kind, words, at }: Mention): boolean {
  const rest = words.slice(at + 1);
  if (MEASURES.occursIn(rest) || (words[at] === "initial" && rest.length > 0)) return true;
  return kind !== KINDS.address && THINGS.has(rest.at(-1)) && !STAND_INS.has(rest.at(-1));
}
