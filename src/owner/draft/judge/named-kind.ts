import type { ColumnFacts } from "./column-facts.ts";
import { unaccented } from "./name-words.ts";
import { isOverruled } from "./overruled-word.ts";
import type { Subject } from "./table-subject.ts";
import { ABOUT, GENERIC, KEY_WORDS, QUESTIONS } from "./vocabulary/harmless.ts";
import { KINDS, type Kind, STEMS } from "./vocabulary/kinds.ts";
import { PEOPLE, THINGS } from "./vocabulary/subjects.ts";

/** A text `email_id` or `login_id` often holds the address or login itself. An `address_id` never does. */
const SPELLED_WITH_ID: readonly Kind[] = [KINDS.email, KINDS.login, KINDS.secret, KINDS.payment, KINDS.network];

interface NameReading {
  /** The kind of sensitive data that the name announces, if the column's shape can hold that. */
  readonly kind: Kind | undefined;
  /** The name has a sensitive word, which the rest of the name, the type or the values speak against. */
  readonly hasOverruledWord: boolean;
}

export function namedKind(column: ColumnFacts, subject: Subject): NameReading {
  let hasOverruledWord = false;
  const isGeneric = column.words.length > 0 && column.words.every((word) => GENERIC.has(word));
  const words = isGeneric ? [...subject.words.slice(-2), ...column.words] : column.words;
  const isPersonal = subject.about === "people" || subject.isClinical;

  for (const kind of Object.values(KINDS)) {
    // A table of messages does not make its `code` free text.
    const own = kind === KINDS.freeText ? column.words : words;
    const mayBePersonal =
      isPersonal ||
      (subject.leadsToPeople && subject.about !== "things" && (kind.form === "trait" || kind === KINDS.pay));
    // An integer `employee_number` is no more than a row's number.
    const isRowNumber =
      kind === KINDS.identifier && column.shape === "number" && (column.isPrimaryKey || PEOPLE.has(words.at(-2)));
    const sureAt = kind.terms.lastIn(own);
    const at = Math.max(sureAt, mayBePersonal && !isRowNumber ? kind.termsOnPeople.lastIn(own) : -1);
    if (at < 0 || !canHold(kind, column, own.slice(at + 1))) continue;
    if (!isOverruled({ kind, words: own, at, isAmbiguous: sureAt < 0 }, column, subject))
      return { kind, hasOverruledWord };
    hasOverruledWord = true;
  }
  const spelled = unaccented(column.name).toLowerCase();
  const kind = STEMS.find(([stem]) => stem.test(spelled))?.[1];
  if (!kind || !canHold(kind, column, words.slice(1))) return { kind: undefined, hasOverruledWord };
  return isOverruled({ kind, words, at: 0, isAmbiguous: false }, column, subject)
    ? { kind: undefined, hasOverruledWord: true }
    : { kind, hasOverruledWord };
}

/** `rest` holds the words after the sensitive one: `email_verified_at` is about an address, but holds none. */
function canHold(kind: Kind, column: ColumnFacts, rest: readonly string[]): boolean {
  const { shape, words, isPrimaryKey, isReference } = column;
  const last = rest.at(-1);
  const isSurrogate = shape === "number" || shape === "uuid";
  if (kind.form === "trait") {
    if (isPrimaryKey && !isReference && KEY_WORDS.has(last)) return false;
    return shape !== "date" || kind === KINDS.birth || kind === KINDS.privateLife;
  }
  // The referenced column decides, so that a `tax_id` that leads to a table of taxes stays a key.
  if (isReference && isSurrogate) return false;
  if (KEY_WORDS.has(last)) return kind === KINDS.identifier || (!isSurrogate && SPELLED_WITH_ID.includes(kind));
  if (shape === "date" || (shape !== "text" && QUESTIONS.has(words[0]))) return false;
  // Text that so far held only numbers, or yes and no, may hold more tomorrow.
  if (column.isDeclaredText && last === undefined) return true;
  if (shape === "flag" || (shape === "number" && kind.form === "text")) return false;
  // An integer `session_id` is the number of a row, and no secret.
  if (shape === "number" && kind === KINDS.secret && KEY_WORDS.has(words.at(-1))) return false;
  if (shape === "number" && kind === KINDS.pay) return true;
  if (kind === KINDS.freeText && (THINGS.has(last) || last === "name" || last === "key")) return false;
  return !ABOUT.has(last) && !(last === "code" && ABOUT.has(rest.at(-2)));
}
