import { type DisclosedTable, isPublic, ownerSqlOf } from "../../../disclosure/disclosure.ts";
import { messageOf } from "../../../errors.ts";
import { isWord } from "../../../sql/tokens.ts";
import { quoteName } from "../dialect.ts";
import { foldCase, possibleNames, tokenize } from "../tokens.ts";
import { BUILT_IN_COLLATIONS, isBuiltIn, missingCollationOf } from "./missing-collations.ts";
import { type Instruction, programOf } from "./program.ts";
import type { Source } from "./source.ts";

export interface IndexKey {
  readonly name: string;
  readonly collation: string;
}

/** One b-tree of a source table: the table itself, or an index. */
export interface Btree {
  readonly table: string;
  /** Hidden values decide which rows it holds, or their order. */
  readonly isOrderHidden: boolean;
  /** The positions in its records that hold a masked column's raw value. */
  readonly hiddenFields: ReadonlySet<number>;
}

/** How a disclosed table lies on disk. It follows from the table's definition and the policy, never from its rows. */
export interface Storage {
  /** By root page. Empty for a view or virtual table. */
  readonly btrees: ReadonlyMap<number, Btree>;
  /** The table itself is stored in the order of a masked key. */
  readonly isOrderHidden: boolean;
  /**
   * Statistics tell how many rows meet a partial index's condition on a masked column. They then shape the plan of
   * any query, even under NOT INDEXED.
   */
  readonly isSizeHidden: boolean;
  /** False for WITHOUT ROWID, where SQLite ignores the clause. */
  readonly obeysNotIndexed: boolean;
  readonly publicRowidAlias?: string;
  /** What the rows are stored in the order of. Empty if columns have taken every name of the rowid. */
  readonly storedOrder: readonly { readonly sql: string; readonly isDescending: boolean }[];
  /** Each index's leading public columns. */
  readonly publicIndexes: readonly (readonly IndexKey[])[];
  /**
   * A query that reads one of these case-folded columns may be planned by statistics of hidden values, so it must
   * not be planned with the table's indexes at all. `always` also covers an index with an unknown collation.
   */
  readonly unsafeToPlan: ReadonlySet<string> | "always";
  /**
   * Set if the owner's SQL must not be planned with the table's indexes: the clause that says so. An index on an
   * expression forgets that a value was JSON, so SQL that builds JSON would show which index the statistics chose.
   */
  readonly avoidIndexes?: string;
  /** An index has an unknown collation. */
  readonly lacksCollation: boolean;
  /** Columns with an unknown collation. */
  readonly uncollatable: ReadonlySet<string>;
}

/** A disclosed table, with the connection that reads it and the way it is stored there. */
export interface StoredTable {
  readonly table: DisclosedTable;
  readonly source: Source;
  readonly storage: Storage;
}

type IndexRow = { name: string; origin: string; partial: number };
type IndexField = { cid: number; name: string | null; coll: string; key: number; desc: number };
/** The functions that treat an argument otherwise if it is JSON. */
const BUILDS_JSON = /^jsonb?_(array|array_insert|object|insert|replace|set|quote|group_array|group_object)$/;
const ROWID = -1;
export const ROWID_NAMES = ["rowid", "oid", "_rowid_"];
export const VIRTUAL_GENERATED = 2;

export function readStorage(source: Source, table: DisclosedTable): Storage {
  const entryOf = (name: string) => source.catalog.get(foldCase(name));
  const masked = new Set(table.columns.filter(({ mask }) => mask).map(({ name }) => foldCase(name)));
  const positionsOfMasked = (fields: readonly { name: string | null }[]): Set<number> =>
    new Set(fields.flatMap(({ name }, at) => (name !== null && masked.has(foldCase(name)) ? at : [])));

  const indexes = source.pragma<IndexRow>("index_list", table.name).map((index) => {
    const fields = source.pragma<IndexField>("index_xinfo", index.name);
    const keys = fields.filter(({ key }) => key);
    // For an expression or a WHERE clause: every name after the opening parenthesis.
    const definition = index.partial || keys.some(({ name }) => name === null) ? entryOf(index.name)?.sql : "";
    const tokens = tokenize(definition ?? "");
    const mentions = possibleNames(tokens.slice(tokens.findIndex(({ text }) => text === "(")));
    for (const { name } of keys) if (name !== null) mentions.add(foldCase(name));
    const isTheTable = index.origin === "pk" && !fields.some(({ cid }) => cid === ROWID);
    const isOrderHidden = [...mentions].some((name) => masked.has(name));
    // `WHERE hidden OR 1` can be chosen by a query that names no column of it.
    const hasAlternatives = tokens.some((token) => isWord(token, "or"));
    const condition = index.partial ? tokens.slice(tokens.findIndex((token) => isWord(token, "where"))) : [];
    const isSizeHidden = [...possibleNames(condition)].some((name) => masked.has(name));
    return { ...index, fields, keys, mentions, isTheTable, isOrderHidden, isSizeHidden, hasAlternatives };
  });

  const primaryKey = table.columns.filter((column) => column.primaryKeyPosition > 0);
  const clustered = indexes.find(({ isTheTable }) => isTheTable);
  const rowidAlias = indexes.some(({ origin }) => origin === "pk") ? undefined : primaryKey[0];
  const isOrderHidden = primaryKey.some(({ mask }) => mask) && (clustered ?? rowidAlias) !== undefined;

  const btrees = new Map<number, Btree>();
  const add = (name: string, hidden: boolean, fields: readonly { name: string | null }[]): void => {
    const rootPage = entryOf(name)?.rootpage;
    if (!rootPage) return;
    btrees.set(rootPage, { table: table.name, isOrderHidden: hidden, hiddenFields: positionsOfMasked(fields) });
  };
  const stored =
    table.kind === "view" ? [] : source.pragma<{ name: string; hidden: number }>("table_xinfo", table.name);
  add(table.name, isOrderHidden, clustered?.fields ?? stored.filter(({ hidden }) => hidden !== VIRTUAL_GENERATED));
  for (const index of indexes) if (!index.isTheTable) add(index.name, index.isOrderHidden, index.fields);

  const measured = source.file.analysed.has(foldCase(table.name)) ? indexes.filter((index) => index.isOrderHidden) : [];
  const lacksCollation = indexes.some(({ keys }) => keys.some(({ coll }) => !isBuiltIn(coll)));
  const publicIndexes = indexes.map(({ keys }) => {
    const end = keys.findIndex(({ name }) => name === null || masked.has(foldCase(name)));
    return keys
      .slice(0, end < 0 ? undefined : end)
      .map(({ name, coll }) => ({ name: name as string, collation: isBuiltIn(coll) ? coll : "BINARY" }));
  });
  const hasExpressionIndex = indexes.some(({ keys }) => keys.some(({ name }) => name === null));
  const buildsJson = ownerSqlOf(table).some(({ sql }) =>
    [...possibleNames(tokenize(sql))].some((name) => BUILDS_JSON.test(name)),
  );
  const noIndex = clustered ? `INDEXED BY ${quoteName(clustered.name)}` : "NOT INDEXED";
  const rowid = ROWID_NAMES.find((name) => !stored.some((column) => foldCase(column.name) === name));
  const keyOrder = clustered?.keys.map(({ name, coll, desc }) => ({
    sql: `${table.sqlName}.${quoteName(name as string)} COLLATE ${quoteName(coll)}`,
    isDescending: desc === 1,
  }));
  return {
    btrees,
    storedOrder: keyOrder ?? (rowid ? [{ sql: `${table.sqlName}.${rowid}`, isDescending: false }] : []),
    isOrderHidden,
    isSizeHidden: measured.some((index) => index.isSizeHidden),
    obeysNotIndexed: !clustered,
    publicRowidAlias: rowidAlias && isPublic(rowidAlias) && table.kind !== "virtual" ? rowidAlias.name : undefined,
    publicIndexes: [...new Map(publicIndexes.map((key) => [JSON.stringify(key), key])).values()].filter(
      (key) => key.length > 0,
    ),
    unsafeToPlan:
      lacksCollation || measured.some((index) => index.hasAlternatives)
        ? "always"
        : new Set(measured.flatMap(({ mentions }) => [...mentions])),
    avoidIndexes: hasExpressionIndex && buildsJson ? noIndex : undefined,
    lacksCollation,
    uncollatable: uncollatableColumns(source, table),
  };
}

function uncollatableColumns(source: Source, table: DisclosedTable): Set<string> {
  if (table.kind === "view" || !/collate/i.test(source.catalog.get(foldCase(table.name))?.sql ?? "")) return new Set();
  const stored = table.columns.filter(({ computed }) => computed === undefined).map(({ name }) => name);
  return new Set(stored.filter((name) => missingCollationOf(source, table.name, name)));
}

/** No pragma tells a column's collation, but a program that compares it does. Undefined if one is not built in. */
export function collationsOf(source: Source, relation: string, columns: readonly string[]): string[] | undefined {
  try {
    const expressions = columns.map((name) => `max(${name}, '')`);
    const named = instructionForEach(source, relation, expressions, "CollSeq");
    return named.map(
      ([, , , , , name]) => BUILT_IN_COLLATIONS.find((collation) => String(name).startsWith(collation)) ?? "BINARY",
    );
  } catch (error) {
    if (messageOf(error).startsWith("no such collation")) return undefined;
    throw error;
  }
}

const AFFINITY_BITS = 0x47;
const TEXT_AFFINITY = 0x42;

/** Whether each column is converted when compared with TEXT. One without an affinity is; one without a type is not. */
export function areComparedAsText(source: Source, relation: string, columns: readonly string[]): boolean[] {
  const expressions = columns.map((name) => `${name} COLLATE BINARY = CAST('' AS TEXT)`);
  const comparisons = instructionForEach(source, relation, expressions, "Eq");
  return comparisons.map(([, , , , , , flags]) => (flags & AFFINITY_BITS) === TEXT_AFFINITY);
}

/** The `opcode` that each expression compiles to. The relation's own come earlier, or after the result if constant. */
function instructionForEach(source: Source, relation: string, expressions: string[], opcode: string): Instruction[] {
  const program = programOf(source.database, `SELECT ${expressions} FROM ${relation}`);
  const end = program.findLastIndex(([, each]) => each === "ResultRow");
  return program.filter(([, each], at) => at < end && each === opcode).slice(-expressions.length);
}
