import type { RawCell } from "../unmasked-reader.ts";
import { Letters } from "./letters.ts";
import type { Layout, Source } from "./plan.ts";
import { gradeOf } from "./rules.ts";
import { LONGEST_VALUE, type Share, type ValueIndex } from "./value-index.ts";

/** What is known of one database's hidden values, or of a share of them. */
export class HiddenValues {
  readonly index: ValueIndex;
  readonly sources: readonly Source[];
  /** By the source's id: its rows that have a value. */
  readonly totals: Float64Array;
  readonly #letters = new Letters(LONGEST_VALUE);

  constructor(sources: readonly Source[], index: ValueIndex) {
    this.index = index;
    this.sources = sources;
    this.totals = new Float64Array(sources.length);
  }

  takeOnly(share: Share): void {
    this.index.takeOnly(share);
    this.totals.fill(0);
  }

  gatherer({ valuesOf }: Layout): (row: readonly RawCell[]) => void {
    const { index, totals } = this;
    const sources = [...valuesOf].map(([id, inRow]) => ({ id, inRow }));
    return (row) => {
      for (const { id, inRow } of sources) {
        const values = inRow(row);
        if (values.length > 0) totals[id] = (totals[id] as number) + 1;
        for (const value of values) {
          const grade = gradeOf(value, this.#letters.read(value));
          if (grade !== undefined) index.add(this.#letters, id, grade);
        }
      }
    };
  }

  slotsOf({ id }: Source, values: readonly string[]): Set<number> {
    return new Set(values.map((value) => this.index.slotOf(this.#letters.read(value), id)));
  }
}
