import { othersBehind, type StoredColumn, sourcesOf } from "../../disclosure/column-sources.ts";
import {
  type DisclosedColumn,
  type DisclosedTable,
  hidesRows,
  readsValue,
  sourceOf,
} from "../../disclosure/disclosure.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import { someOf } from "../counted.ts";
import { exposureOf, treatmentOf } from "./exposure.ts";

/** What a role can get of a stored column, from most to least. */
export const LEVELS = ["public", "indirect", "masked", "summarised", "hidden", "no access"] as const;
export type Level = (typeof LEVELS)[number];

export interface Access {
  readonly level: Level;
  /** By the column's own rule alone. */
  readonly own: Level;
  /** Its mask, what it is read through, and whether rows are left out. */
  readonly note: string;
  /** A rule masks or hides this very column. One that is only left off a public list is hidden without that. */
  readonly hasRule: boolean;
}

export const isReadable = ({ level }: Access): boolean => level !== "hidden" && level !== "no access";

/** For each stored column, by `placeOf`, the names of what is worked out from it. */
type Uses = Map<string, Set<string>>;

const placeOf = (table: string, column: string): string => JSON.stringify([table, column]);

/** A column's own rule is not the whole answer: a view, a computed column or a summary may read it too. */
export function accessOf(view: RoleView): (table: string, column: string) => Access {
  const { derived, summarised } = usesIn(view);
  const isUntraced = untracedIn(view).length > 0;
  return (tableName, columnName) => {
    const listed = view.disclosure.tables.get(tableName);
    const table = listed?.summary ? undefined : listed;
    const column = table?.columns.find(({ name }) => name === columnName);
    const own = column ? exposureOf(column) : "no access";
    const place = placeOf(tableName, columnName);
    const [through = [], summaries = []] = own === "public" ? [] : [derived.get(place), summarised.get(place)];
    const readers = [...through, ...summaries];
    const isShown = own === "public" || own === "masked";
    const notes = [
      column && isShown && treatmentOf(column),
      table && isShown && hidesRows(table) && "some rows",
      readers.length > 0 && `through ${someOf(readers, 2)}`,
      isUntraced && !isShown && readers.length === 0 && "as far as traced",
    ];
    const besides = !isShown && readers.length > 0 ? "summarised" : own;
    return {
      level: derived.has(place) && own !== "public" ? "indirect" : besides,
      own,
      note: notes.filter(Boolean).join(", "),
      hasRule: column?.mask !== undefined && column.decidedBy !== "not listed",
    };
  };
}

/** The tables, computed columns and functions through which the role may get any column at all. */
export function untracedIn(view: RoleView): string[] {
  const names = view.disclosure.tables.items.flatMap((table) =>
    shownColumns(table)
      .filter((column) => sourcesOf(sourceOf(table), column, view).isUntraced)
      .map((column) => (table.summary || column.computed === undefined ? table.name : `${table.name}.${column.name}`)),
  );
  return [...new Set(names), ...view.disclosure.functions.map((name) => `${name}()`)];
}

/** Those whose values go into what the role gets. For a summary, they are its input's. */
function shownColumns({ summary, columns }: DisclosedTable): DisclosedColumn[] {
  return summary
    ? [...summary.by, ...summary.measures].flatMap(({ column }) => column ?? [])
    : columns.filter(readsValue);
}

function usesIn(view: RoleView): { derived: Uses; summarised: Uses } {
  const [derived, summarised]: [Uses, Uses] = [new Map(), new Map()];
  const add = (uses: Uses, { table, column }: StoredColumn, reader: string): void => {
    const place = placeOf(table, column);
    uses.set(place, (uses.get(place) ?? new Set<string>()).add(reader));
  };
  for (const table of view.disclosure.tables.items) {
    for (const column of shownColumns(table)) {
      if (table.summary) {
        for (const source of sourcesOf(table.summary.input, column, view).columns) add(summarised, source, table.name);
        continue;
      }
      for (const source of othersBehind(table, column, view)) {
        // A table that inherits keeps the column's name, so its own rule for that name is known to cover it.
        if (table.kind === "table" && column.mask && source.column === column.name) continue;
        const isOfColumn = column.computed !== undefined || source.table === table.name;
        add(derived, source, isOfColumn ? `${table.name}.${column.name}` : table.name);
      }
    }
  }
  return { derived, summarised };
}
