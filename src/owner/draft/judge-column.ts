import type { ColumnFacts } from "./column-facts.ts";
import { judgeText } from "./judge-text.ts";
import { namedKind } from "./named-kind.ts";
import type { Subject } from "./table-subject.ts";
import { isProse, looksLikeBirthDates, suggestedKind, unmistakableKind } from "./value-patterns.ts";
import { hidden, recognised, shown, type Verdict } from "./verdict.ts";
import { HARMLESS, KEY_WORDS, MEANINGLESS, RECORDS } from "./vocabulary/harmless.ts";
import { KINDS, type Kind } from "./vocabulary/kinds.ts";
import { PEOPLE, THINGS } from "./vocabulary/subjects.ts";
import { Terms } from "./vocabulary/terms.ts";

const LONGEST_LABEL = 40;
/** In a clinical table, any other number or flag may be a finding. */
const CLERICAL = new Terms(`
  id amount total price cost fee charge balance paid count version status active deleted voided retired void order
  sequence creator by room duration`);

/** Judges a column alone. Foreign keys, generated columns and views are settled afterwards. */
export function judgeColumn(column: ColumnFacts, subject: Subject): Verdict {
  const { shape, words, values } = column;
  if (shape === "structure") return hidden("JSON or other structured data, which may hold anything");
  if (shape === "binary") return hidden("binary data");
  if (shape === "network") return recognised(KINDS.network, "type");
  if (shape === "place") return recognised(KINDS.coordinates, "type");

  const named = namedKind(column, subject);
  if (named && !(named === KINDS.freeText && isLabel(column, subject))) return byName(named, column);
  const seen = shape === "text" || shape === "number" ? unmistakableKind(values) : undefined;
  // Four numbers with dots are a version as often as an address.
  if (seen && !(seen === KINDS.network && words.includes("version"))) {
    return values.some((value) => /\s\p{L}/u.test(value))
      ? { ...recognised(seen, "values"), mask: "hide" }
      : recognised(seen, "values");
  }
  if (named) return shown("short label of a thing");

  const isKey = column.isPrimaryKey || column.isReference;
  if (KEY_WORDS.has(words.at(-1)) && (isKey || shape !== "text")) return shown("key");
  if (shape === "date") return judgeDate(column, subject);
  if (shape === "uuid") return isKey || PEOPLE.occursIn(words) ? shown("key") : recognised(KINDS.secret, "values");
  if (subject.isClinical && !isKey && shape !== "text" && !CLERICAL.occursIn(words)) {
    return recognised(KINDS.health, "table");
  }
  if (shape === "flag") return shown("yes or no");
  return shape === "number" ? judgeNumber(column, subject) : judgeText(column, subject);
}

/** A year or a ten-year band is worth keeping only where the mask can read the value. */
function byName(kind: Kind, { shape, values }: ColumnFacts): Verdict {
  const isIsoDate = shape === "date" && values.every((value) => /^\d{4}-/.test(value));
  const isReadable = kind === KINDS.birth ? isIsoDate : kind !== KINDS.age || shape === "number";
  return isReadable ? recognised(kind, "name") : { ...recognised(kind, "name"), mask: "hide" };
}

/** Lookup tables keep their labels in `description`. */
function isLabel({ words, values }: ColumnFacts, subject: Subject): boolean {
  const isShort = values.length > 0 && values.every((value) => value.length <= LONGEST_LABEL && !isProse(value));
  return subject.about === "things" && words.at(-1) === "description" && isShort && !suggestedKind(values);
}

function judgeDate({ words, values }: ColumnFacts, subject: Subject): Verdict {
  const saysNothing = words.every((word) => word.length < 4 || MEANINGLESS.has(word));
  const mayBeBirth = saysNothing && subject.about !== "things" && looksLikeBirthDates(values);
  return mayBeBirth ? { ...recognised(KINDS.birth, "values"), mask: "hide" } : shown("date or time");
}

function judgeNumber({ words, values, isPrimaryKey, isReference }: ColumnFacts, subject: Subject): Verdict {
  if (isReference) return shown("key");
  const last = words.at(-1);
  const harmless = HARMLESS.find(({ terms }) => terms.occursIn(words));
  const isExplained = harmless !== undefined || THINGS.occursIn(words) || RECORDS.occursIn(words) || last === "key";
  const suggested = isExplained ? undefined : suggestedKind(values);
  // Only a name that says nothing leaves five digits to be a postcode, or nine to be someone's number.
  const saysNothing = words.every((word) => word.length < 4 || MEANINGLESS.has(word));
  const isSuspect =
    suggested === KINDS.postcode ? saysNothing && !isPrimaryKey : saysNothing || subject.about === "people";
  if (suggested && isSuspect) return recognised(suggested, "values");
  return shown(isPrimaryKey ? "key" : (harmless?.label ?? "number"));
}
