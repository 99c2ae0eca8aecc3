import type { RawCell } from "../unmasked-reader.ts";
import { Letters } from "./letters.ts";
import type { Layout, Source } from "./plan.ts";
import { gradeOf, MOST_VARIETY, type Spread } from "./rules.ts";
import { LONGEST_VALUE, type Share, type ValueIndex } from "./value-index.ts";

/** What is known of one database's hidden values, or of a share of them. */
export class HiddenValues {
  readonly index: ValueIndex;
  readonly sources: readonly Source[];
  /** By the source's id. */
  readonly spreads: readonly Spread[];
  readonly #letters = new Letters(LONGEST_VALUE);

  constructor(sources: readonly Source[], index: ValueIndex) {
    this.index = index;
    this.sources = sources;
    this.spreads = sources.map(({ isPersonal }) => ({ isPersonal, total: 0, variety: new Set() }));
  }

  takeOnly(share: Share): void {
    this.index.takeOnly(share);
    for (const spread of this.spreads) spread.total = 0;
  }

  gatherer({ valuesOf }: Layout): (row: readonly RawCell[]) => void {
    const { index, spreads } = this;
    const sources = [...valuesOf].map(([id, inRow]) => ({ id, inRow, spread: spreads[id] as Spread }));
    return (row) => {
      for (const { id, inRow, spread } of sources) {
        const values = inRow(row);
        if (values.length > 0) spread.total++;
        for (const value of values) {
          const grade = gradeOf(value, this.#letters.read(value));
          if (grade === undefined) continue;
          const hash = index.add(this.#letters, id, grade);
          if (spread.variety.size < MOST_VARIETY) spread.variety.add(hash);
        }
      }
    };
  }

  slotsOf({ id }: Source, values: readonly string[]): Set<number> {
    return new Set(values.map((value) => this.index.slotOf(this.#letters.read(value), id)));
  }
}
