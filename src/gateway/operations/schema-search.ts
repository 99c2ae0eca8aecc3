import type { DisclosedTable } from "../../disclosure/disclosure.ts";
import { memoize } from "../../memoize.ts";

const MOST_WORDS = 10;
/** Among several words, a shorter one counts only as a whole word: "of" is a part of too much. */
const SHORTEST_PART = 3;
const IRREGULAR = new Map([
  ["people", "person"],
  ["children", "child"],
  ["indices", "index"],
  ["analyses", "analysis"],
]);

const NO_WORDS = "  ";

/** For each way to match, in each place. `sameWords` and `word` take a singular for its plural. */
const POINTS = {
  table: { exact: 1000, sameWords: 900, word: 600, prefix: 400, part: 300 },
  tableWithoutSchema: { exact: 950, sameWords: 850, word: 600, prefix: 390, part: 300 },
  column: { exact: 200, sameWords: 180, word: 120, prefix: 80, part: 60 },
  tableDescription: { exact: 40, sameWords: 40, word: 40, prefix: 30, part: 30 },
  columnDescription: { exact: 20, sameWords: 20, word: 20, prefix: 10, part: 10 },
};
type Points = typeof POINTS.table;

interface Place {
  readonly text: Text;
  readonly points: Points;
}

interface Text {
  readonly lower: string;
  /** The stem of each word, with a space on either side. */
  readonly stems: string;
}

/** The tables that match, the best first. Ties go to the shorter name, and then keep their order. */
export function searchTables(tables: readonly DisclosedTable[], search: string): DisclosedTable[] {
  const phrase = textOf(search);
  const words = [...new Set(search.split(/[\s,.]+/).filter(Boolean))].slice(0, MOST_WORDS).map(textOf);
  const ranked = tables.map((table) => {
    const places = placesOf(table);
    const pointsFor = (wanted: Text, takesParts: boolean): number =>
      places.reduce((best, place) => Math.max(best, pointsAt(place, wanted, takesParts)), 0);
    const ofWords = words.map((word) => pointsFor(word, words.length === 1 || word.lower.length >= SHORTEST_PART));
    // The words together count as much as all of them apart, and a little more.
    const points = ofWords.reduce((sum, each) => sum + each, pointsFor(phrase, true) * (words.length + 1));
    const isNamed = table.name === search || table.columns.some(({ name }) => `${table.name}.${name}` === search);
    return { table, points: isNamed ? Number.MAX_SAFE_INTEGER : points };
  });
  return ranked
    .filter(({ points }) => points > 0)
    .sort((left, right) => right.points - left.points || left.table.name.length - right.table.name.length)
    .map(({ table }) => table);
}

/** Splitting every name of a large schema into words takes far longer than searching them. */
const placesOf = memoize(({ name, description, columns }: DisclosedTable): readonly Place[] => {
  const place = (text: string | undefined, points: Points): Place[] => (text ? [{ text: textOf(text), points }] : []);
  return [
    ...place(name, POINTS.table),
    ...place(name.slice(name.indexOf(".") + 1), POINTS.tableWithoutSchema),
    ...place(description && `${name}\n${description}`, POINTS.tableDescription),
    ...columns.flatMap((column) => [
      ...place(column.name, POINTS.column),
      ...place(column.description && `${column.name}\n${column.description}`, POINTS.columnDescription),
    ]),
  ];
});

function pointsAt({ text, points }: Place, wanted: Text, takesParts: boolean): number {
  if (text.lower === wanted.lower) return points.exact;
  if (wanted.stems !== NO_WORDS && text.stems.includes(wanted.stems)) {
    return text.stems === wanted.stems ? points.sameWords : points.word;
  }
  if (!takesParts || !text.lower.includes(wanted.lower)) return 0;
  return text.lower.startsWith(wanted.lower) ? points.prefix : points.part;
}

function textOf(text: string): Text {
  const apart = text.normalize().replace(/(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu, " ");
  const words = apart.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return { lower: text.toLowerCase(), stems: ` ${words.map(stemOf).join(" ")} ` };
}

/** The same for an English noun's singular and plural. It need not be a word. */
function stemOf(word: string): string {
  return (IRREGULAR.get(word) ?? word)
    .replace(/(?<=..)ies?$/, "y")
    .replace(/(?<=[sxzo]|[cs]h)es?$/, "")
    .replace(/(?<=.[^s])s$/, "");
}
