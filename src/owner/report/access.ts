import { hidesRows, readsValue, tracedReads } from "../../disclosure/disclosure.ts";
import { storedBehind } from "../../disclosure/summary-reads.ts";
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

function usesIn({ disclosure, dialect }: RoleView): { derived: Uses; summarised: Uses } {
  const [derived, summarised]: [Uses, Uses] = [new Map(), new Map()];
  const add = (uses: Uses, table: string, columns: readonly string[], reader: string): void => {
    for (const place of columns.map((column) => placeOf(table, column))) {
      uses.set(place, (uses.get(place) ?? new Set<string>()).add(reader));
    }
  };
  for (const table of disclosure.tables.items) {
    if (table.summary) {
      const { input, by, measures } = table.summary;
      for (const { column } of [...by, ...measures]) {
        if (column) add(summarised, input.name, storedBehind(column, input.columns, dialect), table.name);
      }
      for (const { relation, columns } of tracedReads(input)) add(summarised, relation, columns, table.name);
      continue;
    }
    const readable = table.columns.filter(readsValue);
    for (const column of readable) {
      const sources = storedBehind(column, table.columns, dialect).filter((name) => name !== column.name);
      add(derived, table.name, sources, `${table.name}.${column.name}`);
    }
    for (const { relation, columns } of readable.length > 0 ? tracedReads(table) : []) {
      // A table that inherits keeps the column's name, so its own rule for that name is known to cover it.
      const isCovered = (column: string): boolean =>
        table.kind === "table" && table.columns.some(({ name, mask }) => name === column && mask);
      add(
        derived,
        relation,
        columns.filter((column) => !isCovered(column)),
        table.name,
      );
    }
  }
  return { derived, summarised };
}
