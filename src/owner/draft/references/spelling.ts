import pluralize from "pluralize";

/** A table's name, taken apart. */
export interface TableName {
  /** Empty in the default schema. */
  readonly schema: string;
  readonly words: readonly string[];
  /** The words run together, with the last in the singular: `OrderStatuses` gives `orderstatus`. */
  readonly stem: string;
}

const WORD = /\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{Lo}+|\d+/gu;

/** Unlike the judge's words, these keep their digits and know no synonyms: `site2_users` is not `site3_members`. */
function wordsIn(name: string): string[] {
  return (name.normalize().match(WORD) ?? []).map((word) => word.toLowerCase());
}

export function tableName(name: string): TableName {
  const dot = name.indexOf(".");
  const words = wordsIn(name.slice(dot + 1));
  return { schema: name.slice(0, Math.max(dot, 0)), words, stem: stemOf(words) };
}

export function stemOf(words: readonly string[]): string {
  return words.slice(0, -1).join("") + pluralize.singular(words.at(-1) ?? "");
}

/** `id_customer`, `fk_customer` and `customer_fk` all give customer, id. */
export function columnWords(name: string): string[] {
  const words = wordsIn(name);
  const isMarker = (word: string | undefined): boolean => word === "id" || word === "fk";
  const first = words.findIndex((word) => !isMarker(word));
  const last = words.findLastIndex((word) => !isMarker(word));
  const isMarked = first > 0 || last < words.length - 1;
  return first >= 0 && isMarked ? [...words.slice(first, last + 1), "id"] : words;
}
