import type { ColumnFacts } from "./column-facts.ts";
import { unaccented } from "./name-words.ts";
import type { Subject } from "./table-subject.ts";
import { ABOUT, GENERIC, KEY_WORDS, QUESTIONS } from "./vocabulary/harmless.ts";
import { KINDS, type Kind, STEMS } from "./vocabulary/kinds.ts";
import { THINGS } from "./vocabulary/subjects.ts";

/** The kind of sensitive data that a column's name announces, if its shape can hold that. */
export function namedKind(column: ColumnFacts, subject: Subject): Kind | undefined {
  const isGeneric = column.words.length > 0 && column.words.every((word) => GENERIC.has(word));
  const words = isGeneric ? [...subject.words.slice(-2), ...column.words] : column.words;
  const isPersonal = subject.about === "people" || subject.isClinical;

  for (const kind of Object.values(KINDS)) {
    // A table of messages does not make its `code` free text.
    const own = kind === KINDS.freeText ? column.words : words;
    const mayBePersonal = isPersonal || (subject.concernsPeople && (kind.form === "trait" || kind === KINDS.pay));
    // An integer `employee_number` that is the key is no more than a row's number.
    const isRowNumber = column.isPrimaryKey && column.shape === "number" && kind === KINDS.identifier;
    const at = Math.max(kind.terms.lastIn(own), mayBePersonal && !isRowNumber ? kind.termsOnPeople.lastIn(own) : -1);
    if (at >= 0 && canHold(kind, column, own.slice(at + 1))) return kind;
  }
  const spelled = unaccented(column.name).toLowerCase();
  const kind = STEMS.find(([stem]) => stem.test(spelled))?.[1];
  return kind && canHold(kind, column, words.slice(1)) ? kind : undefined;
}

/** `rest` holds the words after the sensitive one: `email_verified_at` is about an address, and is none. */
function canHold(kind: Kind, column: ColumnFacts, rest: readonly string[]): boolean {
  const { shape, words, isPrimaryKey, isReference } = column;
  const last = rest.at(-1);
  const isSurrogate = shape === "number" || shape === "uuid";
  if (kind.form === "trait") {
    if (isPrimaryKey && !isReference && isSurrogate && KEY_WORDS.has(last)) return false;
    return shape !== "date" || kind === KINDS.birth || kind === KINDS.privateLife;
  }
  if (shape === "flag" || shape === "date") return false;
  // Its parent decides, so that a `tax_id` that leads to a table of taxes stays a key.
  if (isReference && isSurrogate) return false;
  if (kind === KINDS.pay && shape === "number") return !KEY_WORDS.has(last);
  if (shape === "number" && (kind.form === "text" || QUESTIONS.has(words[0]))) return false;
  if (isSurrogate && KEY_WORDS.has(last) && kind !== KINDS.identifier) return false;
  // An integer `session_id` is the number of a row, and no secret.
  if (shape === "number" && kind === KINDS.secret && KEY_WORDS.has(words.at(-1))) return false;
  if (kind === KINDS.freeText) return last === undefined || !(ABOUT.has(last) || namesSomething(last));
  return !ABOUT.has(last) && !(last === "code" && ABOUT.has(rest.at(-2)));
}

const namesSomething = (word: string): boolean =>
  KEY_WORDS.has(word) || THINGS.has(word) || word === "name" || word === "key";
