import { groupedBy } from "../../lists-by-key.ts";
import { counted, figure } from "../counted.ts";
import type { RawCell, RawRead } from "../unmasked-reader.ts";
import { mayBeJson } from "./cell-parts.ts";
import { LONGEST_CELL } from "./letters.ts";
import type { Reading } from "./plan.ts";

/** Something that the scan should have read, and did not. */
export interface Gap {
  readonly table: string;
  /** Absent for a table that failed. */
  readonly column?: string;
  readonly reason: string;
}

export interface Amount {
  readonly tables: number;
  readonly rows: number;
  /** A table was read only through filters that may overlap, so `rows` has the largest count. */
  readonly at_least: boolean;
  readonly public_columns: number;
  readonly hidden_columns: number;
  /** More than one for a database whose hidden values did not all fit into memory. */
  readonly passes: number;
}

/** How far one reading got. */
class Tally {
  readonly read: RawRead;
  /** By the column's position. */
  readonly cut: number[];
  readonly binary: number[];
  readonly #isSearched: readonly boolean[];
  rows = 0;
  unreadable: readonly string[] = [];
  failure: string | undefined;

  constructor({ places }: Reading, read: RawRead) {
    this.read = read;
    this.#isSearched = read.columns.map(({ name }) => places.some(({ column }) => column.name === name));
    this.cut = read.columns.map(() => 0);
    this.binary = read.columns.map(() => 0);
  }

  add(row: readonly RawCell[]): void {
    this.rows++;
    for (let at = 0; at < row.length; at++) {
      const cell = row[at];
      if (typeof cell === "string") continue;
      // A hidden text is known by its start, so nothing of it is lost, unless it is JSON.
      if (cell && !this.#isSearched[at] && !mayBeJson(cell.start)) continue;
      const counts = cell ? this.cut : this.binary;
      counts[at] = (counts[at] as number) + 1;
    }
  }
}

/** What was read of one database, and what was not. */
export class Coverage {
  passes = 0;
  readonly #tallies: { reading: Reading; tally: Tally }[] = [];

  begin(reading: Reading, read: RawRead): Tally {
    const tally = new Tally(reading, read);
    this.#tallies.push({ reading, tally });
    return tally;
  }

  /** A row or column counts once, however often it was read. */
  amount(): Amount {
    const rows = new Map<string, number>();
    const filters = new Map<string, Set<string | undefined>>();
    const [shown, hidden] = [new Set<string>(), new Set<string>()];
    for (const { reading, tally } of this.#tallies) {
      const { name } = reading.table;
      const filter = reading.groups ? JSON.stringify([reading.where, tally.read.columns]) : reading.where;
      if (tally.rows > 0) filters.set(name, (filters.get(name) ?? new Set<string | undefined>()).add(filter));
      const wasRead = (column: string): boolean => !tally.failure && !tally.unreadable.includes(column);
      if (tally.rows > 0 || tally.read.columns.some((column) => wasRead(column.name)))
        rows.set(name, Math.max(tally.rows, rows.get(name) ?? 0));
      for (const { table, column } of reading.places) if (wasRead(column.name)) shown.add(keyOf(table, column.name));
      for (const column of reading.sources.flatMap(({ columns }) => columns))
        if (wasRead(column)) hidden.add(keyOf(name, column));
    }
    return {
      tables: rows.size,
      rows: [...rows.values()].reduce((sum, count) => sum + count, 0),
      at_least: [...filters.values()].some((ofTable) => ofTable.size > 1 && !ofTable.has(undefined)),
      public_columns: shown.size,
      hidden_columns: hidden.size,
      passes: this.passes,
    };
  }

  gaps(): Gap[] {
    const gaps = this.#tallies.flatMap(({ reading, tally }): Gap[] => {
      const { read, rows, failure, unreadable, cut } = tally;
      const table = read.table.name;
      const ofColumns = read.columns.flatMap(({ name: column }, at) => {
        if (unreadable.includes(column)) return { table, column, reason: "the connected role may not read it" };
        if (!cut[at]) return [];
        const reason = `${counted(cut[at], "cell")} cut after the first ${figure(LONGEST_CELL)} characters`;
        return { table, column, reason };
      });
      if (failure === undefined) return ofColumns;
      const stopped = rows > 0 ? `stopped after ${counted(rows, "row")}: ` : "";
      return [{ table: reading.places[0]?.table ?? table, reason: stopped + failure.replace(/\.$/, "") }, ...ofColumns];
    });
    return firstOfEach(gaps);
  }

  /** What no scan can search. The owner is told, but it does not fail the scan. */
  notes(): Gap[] {
    const notes = this.#tallies.flatMap(({ reading, tally }) =>
      reading.places.flatMap(({ table, column: { name } }) => {
        const count = tally.binary[tally.read.columns.findIndex((column) => column.name === name)];
        return count ? { table, column: name, reason: `${counted(count, "binary value")}, which are no text` } : [];
      }),
    );
    const reason = "the rows that the database withholds from the connected role";
    const withheld = this.#tallies.filter(({ reading }) => reading.withholdsRows);
    return firstOfEach([...notes, ...withheld.map(({ reading }) => ({ table: reading.table.name, reason }))]);
  }
}

const keyOf = (table: string, column: string): string => JSON.stringify([table, column]);

function firstOfEach(gaps: readonly Gap[]): Gap[] {
  return groupedBy(gaps, ({ table, column }) => [table, column]).map(([first]) => first);
}
