import { LABEL_VALUES } from "../draft/judge/vocabulary/common-values.ts";
import type { Letters } from "./letters.ts";
import { SHORTEST_VALUE } from "./value-index.ts";

// When a hidden value in a public column is a copy, and when it is chance. docs/scan.md states these rules.

/** How unlikely it is that a value turns up by chance. */
export const GRADE = { number: 0, word: 1, longNumber: 2, distinctive: 3 } as const;

const SHORTEST = { phrase: 6, code: 8, longNumber: 9, loneWord: 20 };
/** So many rows are a pattern, and no accident. */
export const SEVERAL = 5;
const COMMON_SHARE = 0.01;
const COPY = { share: 0.8, values: 20, fewestValues: 3 };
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

/** `held` of a hidden column's `total` values are this one. Then it names a group, such as a status, and no person. */
export function isCommon(held: number, total: number): boolean {
  return held >= SEVERAL && held >= total * COMMON_SHARE;
}

/** In a column of numbers or dates, a long number is met by chance. "Johnson" is no sign of John Son. */
export function countsAnywhere(grade: number, isInFigures: boolean, wordLength: number | undefined): boolean {
  if (grade === GRADE.longNumber) return !isInFigures;
  return grade === GRADE.distinctive && (wordLength ?? SHORTEST.code) >= SHORTEST.code;
}

/** A public column has a value in `rows` rows, and `own` of those are rows that hide it. Chance would give their share. */
export function followsItsRow(own: number, rows: number, held: number, total: number): boolean {
  const byChance = (held - 1) / Math.max(1, total - 1);
  return own / rows > (1 + byChance) / 2 && (own >= SEVERAL || !isCommon(held, total));
}

/** In `rows` of its `filled` rows, a public column is just one of a hidden column's values: `values` different ones. */
export function isCopy(rows: number, filled: number, values: number, hiddenTotal: number): boolean {
  const enough = Math.max(COPY.fewestValues, Math.min(COPY.values, hiddenTotal / 2));
  return rows >= filled * COPY.share && values >= enough;
}
