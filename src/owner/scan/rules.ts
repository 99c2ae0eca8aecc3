import { LABEL_VALUES } from "../draft/judge/vocabulary/common-values.ts";
import type { Letters } from "./letters.ts";
import { SHORTEST_VALUE } from "./value-index.ts";

// When a hidden value in a public column is a copy, and when it is chance. docs/scan.md outlines these rules.

/** How unlikely it is that a value turns up by chance. */
export const GRADE = { number: 0, word: 1, longNumber: 2, distinctive: 3 } as const;

const SHORTEST = { phrase: 6, code: 8, longNumber: 9, loneWord: 20 };
/** So many rows are a pattern, and no accident. */
export const SEVERAL = 5;
const COMMON = { share: 0.01, manyValues: 20, shareAmongMany: 0.1 };
const COPY = { share: 0.8, values: 20, fewestValues: 3 };
/** No rule tells more different values from this many. */
export const MOST_VARIETY = 2 * COPY.values;
const DATE = /^(\d{4}[-/]\d\d[-/]\d\d|\d\d?[-/.]\d\d?[-/.]\d{4})(?:$|[ T]\d)/;
const LONGEST_LABEL = Math.max(...LABEL_VALUES.words.map(({ length }) => length));

/** Undefined for a value that is never looked for. */
export function gradeOf(text: string, { length, digits, words }: Letters): number | undefined {
  if (length < SHORTEST_VALUE) return undefined;
  if (digits >= SHORTEST_VALUE && DATE.test(text)) return GRADE.number;
  if (digits === length) return length < SHORTEST.longNumber ? GRADE.number : GRADE.longNumber;
  if (length >= (words > 1 ? SHORTEST.phrase : digits > 0 ? SHORTEST.code : SHORTEST.loneWord))
    return GRADE.distinctive;
  return length <= LONGEST_LABEL && LABEL_VALUES.has(text.trim().toLowerCase()) ? undefined : GRADE.word;
}

/** How a hidden column's values are spread over its rows. */
export interface Spread {
  readonly isPersonal: boolean;
  /** Its rows that have a value. */
  total: number;
  /** The hashes of its first different values. */
  readonly variety: Set<number>;
}

const isFrequent = (held: number, total: number, share: number): boolean => held >= SEVERAL && held >= total * share;

/** `held` rows hide this value. Does it name a group, such as a status, and not a person who has many rows? */
export function isCommon(held: number, { isPersonal, total, variety }: Spread): boolean {
  const share = variety.size < COMMON.manyValues ? COMMON.share : COMMON.shareAmongMany;
  return !isPersonal && isFrequent(held, total, share);
}

/** In a column of numbers or dates, a long number is met by chance. "Johnson" is no sign of John Son. */
export function countsAnywhere(grade: number, isInFigures: boolean, wordLength: number | undefined): boolean {
  if (grade === GRADE.longNumber) return !isInFigures;
  return grade === GRADE.distinctive && (wordLength ?? SHORTEST.code) >= SHORTEST.code;
}

/** A public column has a value in `rows` rows, and `own` of those are rows that hide it. Chance would give their share. */
export function followsItsRow(own: number, rows: number, held: number, { total }: Spread): boolean {
  const byChance = (held - 1) / Math.max(1, total - 1);
  return own / rows > (1 + byChance) / 2 && (own >= SEVERAL || !isFrequent(held, total, COMMON.share));
}

/** In `rows` of its `filled` rows, a public column is just one of a hidden column's values: `values` different ones. */
export function isCopy(rows: number, filled: number, values: number, hidden: Spread): boolean {
  const size = hidden.isPersonal ? hidden.variety.size : hidden.total;
  const enough = Math.max(COPY.fewestValues, Math.min(COPY.values, size / 2));
  return rows >= filled * COPY.share && values >= enough;
}
