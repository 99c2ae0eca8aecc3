import { KeyRemover } from "../../../masks/key-remover.ts";
import { ignoresValue, keptBy, type Mask } from "../../../masks/mask.ts";
import { lengthened, PLANTED, scramble, scrambleJson, withNewField } from "../../../masks/scramble.ts";
import type { Column } from "../schema/catalog.ts";
import { DATES, FLOATS, INTEGERS, TEXTS } from "../schema/types.ts";
import type { MakeUp } from "./made-up.ts";

/** A value as it is stored, and another row's. */
export interface Cell {
  readonly position: number;
  /** Its place among the rows that are being changed, from 0. */
  readonly rank: number;
  readonly value: string | null;
  readonly neighbour: string | null;
}

/** A value to put in the cell's place, or undefined if it has none to offer. */
type Guess = (cell: Cell) => string | null | undefined;

export interface Subject {
  readonly column: Column;
  /** The name of its built-in type on the scratch server, if it has one. */
  readonly base: string;
  /** What the new value must show alike. */
  readonly mask: Mask;
  /** Whether there is a value at all is hidden too. */
  readonly mayFillNull: boolean;
  readonly isUnique: boolean;
  readonly isPartitionKey: boolean;
  readonly keepsLength: boolean;
  readonly makeUp: MakeUp | undefined;
  /** The row filters and computed columns of the tables that show it. */
  readonly ownerSql: readonly string[];
}

export const NUMBERS = [...INTEGERS, ...FLOATS, "numeric"];
const STRINGS = [...TEXTS, "citext"];
const JSONS = ["json", "jsonb"];

/** Ways to change a column's values, best first. Each is tried on the rows that those before it could not change. */
export function guessesFor(subject: Subject): Guess[] {
  const { column, base, mask, mayFillNull, isUnique, isPartitionKey, keepsLength, makeUp } = subject;
  const isFree = ignoresValue(mask);
  const { foldedText, jsonPaths } = keptBy(mask);
  // The salt makes equal hidden values differ. Redacted ones stay equal, since a view may join on them.
  const saltOf = (position: number): string => (mask.kind === "redact" ? "" : String(position));
  const ofValue =
    (change: (value: string, salt: string) => string | undefined): Guess =>
    ({ value, position }) =>
      value === null ? undefined : change(value, saltOf(position));

  const planted = NUMBERS.includes(base) ? String(PLANTED.number) : STRINGS.includes(base) ? PLANTED.text : undefined;
  const plant: Guess = ({ rank, value }) =>
    value !== null && (isUnique ? rank === 1 : rank % 3 === 1) ? planted : undefined;
  const swapNull: Guess = ({ rank, value, position }) => {
    if (value === null) return rank % 2 === 0 ? makeUp?.(position) : undefined;
    return rank % 7 === 6 && !column.isNotNull ? null : undefined;
  };
  const scrambled = ofValue((value, salt) => scrambleAs(subject, value, salt));
  const longer = ofValue((value, salt) => lengthened(String(scramble(value, mask, salt)), mask, salt));
  const remover = new KeyRemover(mask, subject.ownerSql);
  const withFewerKeys = (then: (value: string, salt: string) => string | undefined): Guess =>
    ofValue((value, salt) => {
      const fewer = remover.withFewerKeys(value, salt);
      return fewer && then(fewer, salt);
    });
  // A computed column may allow the other values no change.
  const fewerKeys = [
    withFewerKeys((value, salt) => lengthened(String(scramble(value, mask, salt)), mask, salt)),
    withFewerKeys((value, salt) => withNewField(value, salt) ?? value),
  ];
  const mayLoseKeys = jsonPaths || ([...STRINGS, ...JSONS].includes(base) && !keepsLength);
  const neighbours: Guess = ({ value, neighbour }) => (value === null || neighbour === null ? undefined : neighbour);
  const madeUp =
    (shift: number): Guess =>
    ({ value, position }) =>
      value === null ? undefined : makeUp?.(position + shift);

  if (foldedText && !STRINGS.includes(base)) return [];
  // A check may allow lower case alone.
  if (foldedText)
    return keepsLength ? [scrambled] : [longer, scrambled, ofValue((value, salt) => lengthened(value, mask, salt))];
  return [
    // Another row's key fits a partition, and leaves each with as many rows as before.
    ...(isPartitionKey ? [neighbours] : []),
    ...(isFree && !isPartitionKey ? [plant] : []),
    ...(mayFillNull && !isPartitionKey ? [swapNull] : []),
    ...(mayLoseKeys ? fewerKeys : []),
    ...((STRINGS.includes(base) || jsonPaths) && !keepsLength ? [longer] : []),
    scrambled,
    ...([...STRINGS, ...JSONS].includes(base) ? [ofValue(withNewField)] : []),
    ...(isFree || mask.kind === "redact" ? [madeUp(1), madeUp(2)] : []),
    ...(isUnique ? [] : [neighbours]),
  ];
}

/** Undefined for a type whose text would not stay valid. */
function scrambleAs({ base, mask, isUnique }: Subject, value: string, salt: string): string | undefined {
  const { bucketWidth, firstCharacters, lastCharacters, prose, jsonPaths } = keptBy(mask);
  const eachOf = (digits: RegExp): string =>
    value.replace(digits, (digit, at) => String(scramble(digit, mask, salt + value + at)).replace(/[g-z]/, "f"));
  if (firstCharacters || lastCharacters || prose || jsonPaths) return String(scramble(value, mask, salt));
  if (INTEGERS.includes(base)) {
    // A mirror image gives no two keys the same value, and turns their order round.
    const isKey = !bucketWidth && (isUnique || salt === "");
    return String(isKey ? -1n - BigInt(value) : scramble(BigInt(value), mask, salt));
  }
  if (bucketWidth) return String(scramble(Number(value.replace(/[^-.\de]/g, "")), mask, salt));
  if (NUMBERS.includes(base)) return eachOf(/\d/g);
  if (base === "uuid") return eachOf(/[a-f\d]/g);
  if (base === "bool") return value === "t" ? "f" : "t";
  if (JSONS.includes(base)) return scrambleJson(value, mask, salt);
  return [...STRINGS, ...DATES].includes(base) ? String(scramble(value, mask, salt)) : undefined;
}
