import type { RawCell } from "../unmasked-reader.ts";
import { takesPartsOut } from "./cell-parts.ts";
import type { HiddenValues } from "./hidden-values.ts";
import { Letters, LONGEST_CELL } from "./letters.ts";
import { PatternCounter, type PatternName } from "./patterns.ts";
import { type Layout, layoutOf, type Place, type Reading, type RoleName, type Source, textOf } from "./plan.ts";
import { countsAnywhere, followsItsRow, GRADE, isCommon, isCopy, SEVERAL, type Spread } from "./rules.ts";
import type { OnMatch } from "./value-index.ts";

/** Of a table's words and numbers that may be chance. Past this, one in its own row counts without being weighed. */
const MOST_WEIGHED = 200_000;

/** An ideograph counts twice. */
const letters = new Letters(2 * LONGEST_CELL);

export interface Match {
  readonly place: Place;
  readonly holds: Source | PatternName;
  readonly roles: readonly RoleName[];
  readonly rows: number;
  /** No filter, mask or formula stood between the search and the stored column. */
  readonly isOfWholeColumn: boolean;
}

/** How many of a place's rows hold a source's values, by each rule. */
interface Pair {
  readonly source: Source;
  readonly spread: Spread;
  readonly roles: readonly RoleName[];
  readonly ownValues: ((row: readonly RawCell[]) => string[]) | undefined;
  anywhere: number;
  ownWords: number;
  ownNumbers: number;
  whole: number;
  wholeValues: number;
  /** The last row that was counted in `anywhere`, and in one of the others. */
  countedRow: number;
  ownRow: number;
  own?: { readonly row: number; readonly slots: ReadonlySet<number> };
}

/** One value in one place. */
interface Weighing {
  readonly pair: Pair;
  readonly slot: number;
  rows: number;
  own: number;
  /** Of `own`, those that no other match has counted. */
  uncounted: number;
  isWhole: boolean;
}

interface Column {
  readonly place: Place;
  readonly at: number;
  readonly cell: number;
  readonly isInFigures: boolean;
  readonly patterns: PatternCounter;
  /** By the source's id. Null where a match says nothing. */
  readonly pairs: Map<number, Pair | null>;
  filled: number;
}

/** Searches the public cells of one reading. It may be given the rows once for each share of the hidden values. */
export class TableSearch {
  readonly layout: Layout;
  readonly #hidden: HiddenValues;
  readonly #columns: readonly Column[];
  readonly #weighings = new Map<number, Weighing>();
  #isFirstPass = true;
  #rowNumber = 0;
  #row: readonly RawCell[] = [];
  #column: Column;
  /** The matches in this cell that are not sure, to be weighed once those that are have been counted. */
  readonly #doubtful = new Map<number, boolean>();

  constructor(reading: Reading, hidden: HiddenValues) {
    this.layout = layoutOf(reading);
    this.#hidden = hidden;
    this.#columns = reading.places.map((place, at) => ({
      place,
      at,
      cell: this.layout.cellOf[at] as number,
      isInFigures: place.column.family === "number" || place.column.family === "date",
      patterns: new PatternCounter(),
      pairs: new Map(),
      filled: 0,
    }));
    this.#column = this.#columns[0] as Column;
  }

  readonly add = (row: readonly RawCell[]): void => {
    this.#row = row;
    this.#rowNumber++;
    for (const column of this.#columns) {
      const stored = textOf(row[column.cell]);
      if (stored === "") continue;
      const text = column.place.shown(stored);
      letters.read(text);
      if (this.#isFirstPass) {
        column.filled++;
        column.patterns.add(text, letters.digits);
      }
      this.#column = column;
      this.#hidden.index.search(letters, this.#onMatch);
      if (this.#doubtful.size === 0) continue;
      for (const [slot, isWhole] of this.#doubtful) this.#weigh(slot, isWhole);
      this.#doubtful.clear();
    }
  };

  /** Call while the index still has this share's values. */
  endPass(): void {
    const { index } = this.#hidden;
    for (const { pair, slot, rows, own, uncounted } of this.#weighings.values()) {
      if (followsItsRow(own, rows, index.countAt(slot), pair.spread)) this.#countOwn(pair, slot, uncounted);
    }
    this.#weighings.clear();
    this.#isFirstPass = false;
    this.#row = [];
  }

  matches(): Match[] {
    return this.#columns.flatMap(({ place, patterns, pairs, filled }) => {
      const ofSources = [...pairs.values()].flatMap((pair) => {
        if (!pair) return [];
        const { source, spread, roles, anywhere, ownWords, ownNumbers, whole, wholeValues } = pair;
        const own = ownWords + (ownNumbers >= SEVERAL ? ownNumbers : 0);
        const copied = isCopy(anywhere + whole, filled, wholeValues, spread);
        return { holds: source, roles, rows: anywhere + Math.max(own, copied ? whole : 0) };
      });
      const ofPatterns = [...patterns.rowsByName()].map(([holds, rows]) => ({ holds, roles: [...place.roles], rows }));
      const isOfWholeColumn = !this.layout.read.where && !place.column.mask && place.column.computed === undefined;
      return [...ofSources, ...ofPatterns].flatMap((match) =>
        match.rows > 0 ? { ...match, place, isOfWholeColumn, rows: Math.min(match.rows, filled) } : [],
      );
    });
  }

  readonly #onMatch: OnMatch = (slot, isWholeText, wordLength) => {
    const { index } = this.#hidden;
    const pair = this.#pairAt(slot);
    if (!pair || pair.countedRow === this.#rowNumber) return;
    const grade = index.gradeAt(slot);
    if (countsAnywhere(grade, this.#column.isInFigures, wordLength) && !isCommon(index.countAt(slot), pair.spread)) {
      pair.anywhere++;
      pair.countedRow = this.#rowNumber;
      return;
    }
    const mayBeCopy = isWholeText && grade !== GRADE.number;
    if (mayBeCopy) pair.whole++;
    if (mayBeCopy || pair.ownValues) this.#doubtful.set(slot, mayBeCopy);
  };

  #weigh(slot: number, isWhole: boolean): void {
    const pair = this.#pairAt(slot) as Pair;
    const isOwn = pair.ownValues !== undefined && this.#ownSlots(pair).has(slot);
    const uncounted = isOwn && pair.countedRow !== this.#rowNumber && pair.ownRow !== this.#rowNumber ? 1 : 0;
    if (isOwn) pair.ownRow = this.#rowNumber;
    const key = slot * this.#columns.length + this.#column.at;
    let weighing = this.#weighings.get(key);
    if (!weighing) {
      if (this.#weighings.size >= MOST_WEIGHED) {
        if (isWhole) pair.wholeValues++;
        this.#countOwn(pair, slot, uncounted);
        return;
      }
      weighing = { pair, slot, rows: 0, own: 0, uncounted: 0, isWhole: false };
      this.#weighings.set(key, weighing);
    }
    weighing.rows++;
    if (isOwn) weighing.own++;
    weighing.uncounted += uncounted;
    if (isWhole && !weighing.isWhole) pair.wholeValues++;
    weighing.isWhole ||= isWhole;
  }

  /** Worked out once for a row, however many matches ask. */
  #ownSlots(pair: Pair): ReadonlySet<number> {
    if (pair.own?.row !== this.#rowNumber) {
      const slots = this.#hidden.slotsOf(pair.source, pair.ownValues?.(this.#row) ?? []);
      pair.own = { row: this.#rowNumber, slots };
    }
    return pair.own.slots;
  }

  #countOwn(pair: Pair, slot: number, rows: number): void {
    if (this.#hidden.index.gradeAt(slot) === GRADE.number) pair.ownNumbers += rows;
    else pair.ownWords += rows;
  }

  #pairAt(slot: number): Pair | null {
    const id = this.#hidden.index.sourceAt(slot);
    const { pairs, place } = this.#column;
    const known = pairs.get(id);
    if (known !== undefined) return known;
    const source = this.#hidden.sources[id] as Source;
    const roles = [...place.roles].filter((role) => source.roles.has(role));
    const spread = this.#hidden.spreads[id] as Spread;
    const { name, computed, mask } = place.column;
    const isItself =
      source.table === this.layout.read.table.name && computed === undefined && source.columns.includes(name);
    // That a summary or `keep_first` shows something of its own column is what the policy says.
    const isIntended = isItself && !(takesPartsOut(mask) && source.columns.length === 1);
    const counts = { anywhere: 0, ownWords: 0, ownNumbers: 0, whole: 0, wholeValues: 0, countedRow: 0, ownRow: 0 };
    const pair =
      isIntended || roles.length === 0
        ? null
        : { source, spread, roles, ownValues: this.layout.valuesOf.get(id), ...counts };
    pairs.set(id, pair);
    return pair;
  }
}
