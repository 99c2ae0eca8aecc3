import { type DisclosedColumn, type DisclosedTable, isPublic, readsValue } from "../../../disclosure/disclosure.ts";
import { type ColumnWriter, columnSql } from "../../../guard/column-sql.ts";
import { inputName } from "../../../guard/summary-sql.ts";
import type { Catalog } from "../schema/catalog.ts";
import { quoteName } from "../tokens.ts";
import { type TrinoType, typeSql } from "../types.ts";
import { EMPTY_SCAN, gatheringBarrier, streamingBarrier, withoutEstimates, withValuesDisguised } from "./barrier.ts";
import { type Lookup, lookupSql } from "./lookup-sql.ts";
import { type Raw, TRINO_MASKS } from "./mask-sql.ts";
import { ownerExpression, typedVariables } from "./owner-sql.ts";
import { sortKeysOf } from "./sort-keys.ts";
import { summarySelect } from "./summary.ts";

// The SELECTs that stand in for tables: the one place where masks and row filters are applied.

/** What only the cluster can say of a table. For a summary, the first two are its input's. */
export interface TableTypes {
  /** Of each stored or computed column, by its name. */
  readonly raw: ReadonlyMap<string, TrinoType>;
  /** Of each variable in the row filter, in the order of the text. */
  readonly variables: readonly TrinoType[];
  /** Of each column as the caller gets it, by its name. */
  readonly shown: ReadonlyMap<string, TrinoType>;
}

/** One mention of a table in a query. */
export interface Mention {
  readonly table: DisclosedTable;
  readonly types: TableTypes;
  /** It has a `reasonToSort`. */
  readonly isSorted: boolean;
  /** Those that the query needs. */
  readonly columns: readonly DisclosedColumn[];
}

type Reading = Pick<Mention, "table" | "columns"> & { readonly types: Omit<TableTypes, "shown"> };

export interface Setting {
  readonly catalog: Catalog;
  readonly variables: Readonly<Record<string, string>>;
  /** SQL for the pseudonym key. */
  readonly key: string;
}

/** A SELECT needs a column, even if the query takes none. */
const NO_COLUMN = '"no column is needed"';

export function isBehindBarrier({ table, isSorted }: Mention): boolean {
  return isSorted || table.rows !== undefined;
}

/** The table as the caller may see it, less the columns and rows that the query does not need. */
export function projectionOf(mention: Mention, lookup: Lookup | undefined, setting: Setting): string {
  const { columns, types, isSorted } = mention;
  const read = columns.filter(readsValue);
  if (!isSorted) {
    const raw = rawSelect(mention, lookup, setting);
    if (isBehindBarrier(mention)) return withMasks(streamingBarrier(raw, namesOf(read)), mention, setting);
    if (read.every(isPublic)) return withMasks(raw, mention, setting);
    // An estimate would count the bytes of the raw values, and a file has a dictionary only if few of them differ.
    // Trino would also take a computed column's ANDs apart, and run a condition of the caller's between two of them.
    const open = read.filter(isPublic).map(({ name }) => quoteName(name));
    const hidden = namesOf(read.filter((column) => !isPublic(column)));
    return withMasks(withValuesDisguised(raw, open, hidden), mention, setting);
  }
  const keys = read.flatMap(({ name }) => {
    const ofColumn = sortKeysOf(quoteName(name), types.shown.get(name) as TrinoType);
    if (!ofColumn) throw new Error("A table that cannot be sorted was read before it was vetted.");
    return ofColumn;
  });
  // Without an OFFSET, Trino drops a subquery's ORDER BY.
  const order = keys.length > 0 ? ` ORDER BY ${keys} OFFSET 0` : "";
  const shown = selectList(columns, ({ name }) => quoteName(name));
  return gatheringBarrier(
    `SELECT ${shown} FROM (${unsortedSelect(mention, lookup, setting)})${order}`,
    namesOf(columns),
  );
}

/** For a table behind a barrier that is known to give no row. See empty-tables.ts. */
export function emptyProjectionOf(mention: Mention, setting: Setting): string {
  const read = mention.columns.filter(readsValue);
  const nulls = selectList(read, ({ name }) => {
    const type = mention.types.raw.get(name) as TrinoType;
    return type.base === "unknown" ? "NULL" : `CAST(NULL AS ${typeSql(type)})`;
  });
  return withMasks(streamingBarrier(`SELECT ${nulls} ${EMPTY_SCAN}`, namesOf(read)), mention, setting);
}

/** A summary, or a table with its masks and filter. It has no barrier. */
export function unsortedSelect(reading: Reading, lookup: Lookup | undefined, setting: Setting): string {
  const { table, types } = reading;
  const { summary } = table;
  if (!summary) return withMasks(withoutEstimates(rawSelect(reading, lookup, setting)), reading, setting);
  const { input } = summary;
  const renamed = input.columns.map((column) => `${quoteName(column.name)} AS ${inputName(summary, column)}`);
  const raw = rawSelect({ table: input, columns: input.columns, types }, undefined, setting);
  return summarySelect(table, `SELECT ${renamed} FROM (${raw})`, ({ name }) => types.raw.get(name) as TrinoType);
}

/** The visible rows, with the stored and computed values that the columns are made from. No caller may see these. */
export function rawSelect(
  { table, columns, types }: Reading,
  lookup: Lookup | undefined,
  { catalog, variables }: Setting,
): string {
  const relation = catalog.relationOf(table);
  const alias = quoteName(relation.name);
  const values = selectList(columns.filter(readsValue), ({ name, computed }) =>
    computed === undefined ? `${alias}.${quoteName(name)}` : ownerExpression(computed, catalog),
  );
  const conditions = [
    table.rows !== undefined && ownerExpression(table.rows, catalog, typedVariables(types.variables, variables)),
    lookup && lookupSql(lookup, catalog.storedColumnsOf(table).columns),
  ].filter(Boolean);
  return `SELECT ${values} FROM ${relation.sqlName} AS ${alias}${conditions.length > 0 ? ` WHERE ${conditions.join(" AND ")}` : ""}`;
}

/** `raw` has the columns of `rawSelect`. */
function withMasks(raw: string, { columns, types }: Reading, { key }: Setting): string {
  const valueIn = ({ name }: DisclosedColumn): string => `raw.${quoteName(name)}`;
  const writer: ColumnWriter<Raw> = {
    masks: TRINO_MASKS,
    rawOf: (column) => ({
      raw: readsValue(column) ? valueIn(column) : "NULL",
      type: types.raw.get(column.name) as TrinoType,
      key,
    }),
    public: valueIn,
    computed: (_, column) => valueIn(column),
  };
  return `SELECT ${selectList(columns, (column) => columnSql(column, writer))} FROM (${raw}) AS raw`;
}

export function namesOf(columns: readonly DisclosedColumn[]): string[] {
  return columns.length > 0 ? columns.map(({ name }) => quoteName(name)) : [NO_COLUMN];
}

function selectList(columns: readonly DisclosedColumn[], sqlOf: (column: DisclosedColumn) => string): string {
  return columns.map((column) => `${sqlOf(column)} AS ${quoteName(column.name)}`).join(", ") || `1 AS ${NO_COLUMN}`;
}
