import { type DisclosedColumn, type DisclosedTable, readsValue } from "../../../disclosure/disclosure.ts";
import { type ColumnWriter, columnSql } from "../../../guard/column-sql.ts";
import { inputName } from "../../../guard/summary-sql.ts";
import type { Catalog } from "../schema/catalog.ts";
import { quoteName } from "../tokens.ts";
import { type TrinoType, typeSql } from "../types.ts";
import { EMPTY_SCAN, gatheringBarrier, streamingBarrier, withoutStatistics } from "./barrier.ts";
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
  const select = unguardedSelect(mention, lookup, setting);
  if (!isSorted) return isBehindBarrier(mention) ? streamingBarrier(select, namesOf(columns)) : select;
  const keys = columns.filter(readsValue).flatMap(({ name }) => {
    const ofColumn = sortKeysOf(quoteName(name), types.shown.get(name) as TrinoType);
    if (!ofColumn) throw new Error("A table that cannot be sorted was read before it was vetted.");
    return ofColumn;
  });
  // Without an OFFSET, Trino drops a subquery's ORDER BY.
  const order = keys.length > 0 ? ` ORDER BY ${keys} OFFSET 0` : "";
  return gatheringBarrier(
    `SELECT ${selectList(columns, ({ name }) => quoteName(name))} FROM (${select})${order}`,
    namesOf(columns),
  );
}

/** For a table behind a streaming barrier, of which Trino would read no partition. */
export function emptyProjectionOf({ columns, types }: Mention): string {
  const nulls = selectList(columns, ({ name }) => `CAST(NULL AS ${typeSql(types.shown.get(name) as TrinoType)})`);
  return streamingBarrier(`SELECT ${nulls} ${EMPTY_SCAN}`, namesOf(columns));
}

export function namesOf(columns: readonly DisclosedColumn[]): string[] {
  return columns.length > 0 ? columns.map(({ name }) => quoteName(name)) : [NO_COLUMN];
}

function selectList(columns: readonly DisclosedColumn[], sqlOf: (column: DisclosedColumn) => string): string {
  return columns.map((column) => `${sqlOf(column)} AS ${quoteName(column.name)}`).join(", ") || `1 AS ${NO_COLUMN}`;
}

/** With masks and filter, and without a sort or barrier. */
export function unguardedSelect(
  { table, columns, types }: Pick<Mention, "table" | "columns"> & { readonly types: Omit<TableTypes, "shown"> },
  lookup: Lookup | undefined,
  { catalog, variables, key }: Setting,
): string {
  const source = table.summary?.input ?? table;
  const relation = catalog.relationOf(source);
  const typeOf = ({ name }: DisclosedColumn): TrinoType => types.raw.get(name) as TrinoType;
  const stored = ({ name }: DisclosedColumn): string => `${quoteName(relation.name)}.${quoteName(name)}`;
  const conditions = [
    source.rows !== undefined && ownerExpression(source.rows, catalog, typedVariables(types.variables, variables)),
    lookup && !table.summary && lookupSql(lookup, relation),
  ].filter(Boolean);
  const rows = `FROM ${relation.sqlName} AS ${quoteName(relation.name)}${conditions.length > 0 ? ` WHERE ${conditions.join(" AND ")}` : ""}`;

  const { summary } = table;
  if (summary) {
    const inputs = source.columns.map((column) => {
      const raw = column.computed ? ownerExpression(column.computed, catalog) : stored(column);
      return `${raw} AS ${inputName(summary, column)}`;
    });
    return summarySelect(table, `SELECT ${inputs} ${rows}`, typeOf);
  }
  const writer: ColumnWriter<Raw> = {
    masks: TRINO_MASKS,
    rawOf: (column) => ({ raw: readsValue(column) ? stored(column) : "NULL", type: typeOf(column), key }),
    public: stored,
    computed: (written) => withoutStatistics(ownerExpression(written, catalog)),
  };
  return `SELECT ${selectList(columns, (column) => columnSql(column, writer))} ${rows}`;
}
