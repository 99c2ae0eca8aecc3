import {
  type DisclosedColumn,
  type DisclosedTable,
  type Disclosure,
  hasMasks,
  isPublic,
} from "../../../disclosure/disclosure.ts";
import type { Catalog } from "../schema/catalog.ts";
import { DATES, FLOATS, INTEGERS, type Index, type Relation, TEXTS } from "../schema/relation.ts";
import { quoteName } from "../tokens.ts";

// Where hidden data could decide the order of a table's rows, they are sorted by what is disclosed.

/** Sorting by the first few columns gives an order that looks natural. */
const MOST_LEADING_COLUMNS = 4;
/** A sort looks at no more of a text than `max_sort_length`, which is at least this on our connections. */
const LONGEST_SORTED_BYTES = 1024;
/** Most collations sort by weights, which can be longer than the text. */
const MOST_GROWTH_IN_SORT = 6;
/** Values of these types are equal in a sort only if they are the same. */
const OF_ONE_SPELLING = [...INTEGERS, ...DATES, "decimal", "time", "year", "bit"];

/** To follow the table's name in a sentence for the owner. Undefined if it can be read in place, through `publicIndexes`. */
export function reasonToSort(table: DisclosedTable, disclosure: Disclosure, catalog: Catalog): string | undefined {
  if (table.summary) return "is a summary";
  if (table.sealed) return "is sealed";
  if (table.rows !== undefined) return "has a row filter";
  const { kind, storedBy, hasHistory } = catalog.relationOf(table);
  // The server may try the caller's conditions on an old row before it sees that the row is old.
  if (hasHistory) return "keeps its old rows";
  if (kind === "view") return readsWhatIsShown(table, disclosure, catalog) ? undefined : "is a view over hidden data";
  if (kind === "other" || storedBy === "unknown") return "is stored in an order that cannot be checked";
  return storedBy.every((name) => isShown(table, name)) ? undefined : "is stored in the order of a masked column";
}

/** InnoDB ends each index with the clustered key, so these are safe only if that is public too. */
export function publicIndexes(table: DisclosedTable, { indexes }: Relation): Index[] {
  return indexes.filter(({ columns }) => columns.every((name) => isShown(table, name)));
}

export interface KeyPart {
  readonly column: DisclosedColumn;
  /** False if a sort may take two of its values for equal, since it looks only at their start. */
  readonly sortsWhole: boolean;
}

/** Public columns that tell all rows apart, if there are any. */
export function sortKeyOf(table: DisclosedTable, relation: Relation): KeyPart[] | undefined {
  const partOf = (name: string | null): KeyPart[] => {
    const column = table.columns.find((each) => each.name === name && !each.nullable);
    const { mostBytes = 0, collation = "" } = relation.columns.get(name ?? "")?.type ?? {};
    const growth = /^$|_(bin|general_ci|swedish_ci)$|_0900_ai_ci$/.test(collation) ? 1 : MOST_GROWTH_IN_SORT;
    return column ? [{ column, sortsWhole: mostBytes * growth <= LONGEST_SORTED_BYTES }] : [];
  };
  const keys = publicIndexes(table, relation).filter(
    ({ isUnique, columns }) => isUnique && columns.flatMap(partOf).length === columns.length,
  );
  const key = keys.find(({ name }) => name === "PRIMARY") ?? keys[0];
  return relation.kind === "table" ? key?.columns.flatMap(partOf) : undefined;
}

export function hashOf(sql: string): string {
  return `UNHEX(SHA2(${sql}, 256))`;
}

/**
 * What follows ORDER BY, over a derived table `shown` with these columns. `baseOf` gives a column's type, if it is known.
 * Rows that it does not tell apart look the same: a hash settles what a collation, or a text's length, leaves equal.
 */
export function byDisclosedValues(
  columns: readonly DisclosedColumn[],
  baseOf: (column: DisclosedColumn) => string | undefined,
): string {
  const typed = columns.map((column) => ({ sql: `shown.${quoteName(column.name)}`, base: baseOf(column) ?? "" }));
  const leading = typed
    .filter(({ base }) => [...OF_ONE_SPELLING, ...FLOATS, ...TEXTS].includes(base))
    .slice(0, MOST_LEADING_COLUMNS)
    .map(({ sql, base }) => (TEXTS.includes(base) ? `LEFT(${sql}, 64)` : sql));
  const settling = typed.flatMap(({ sql, base }) => {
    if (OF_ONE_SPELLING.includes(base)) return sql;
    // The text of a FLOAT lacks some of its digits, and a sort takes -0 for 0.
    return FLOATS.includes(base) ? [sql, hashOf(sql)] : hashOf(sql);
  });
  return [...new Set([...leading, ...settling])].join(", ");
}

export function isShown({ columns }: DisclosedTable, name: string | null): boolean {
  return columns.some((column) => column.name === name && isPublic(column));
}

/** The caller can read all that is in the view and in what it reads, so no plan of it can tell more. */
function readsWhatIsShown(view: DisclosedTable, disclosure: Disclosure, catalog: Catalog): boolean {
  const { reads = "unknown" } = view;
  const isWhollyShown = (name: string): boolean => {
    const table = disclosure.tables.get(name);
    if (!table || hasMasks(table)) return false;
    // A view in between may hold values of its own. What it reads is among `reads` already.
    const isView = catalog.relationOf(table).kind === "view";
    return isView ? table.rows === undefined && !table.sealed : !reasonToSort(table, disclosure, catalog);
  };
  return reads !== "unknown" && reads.every(({ relation }) => isWhollyShown(relation)) && !hasMasks(view);
}
