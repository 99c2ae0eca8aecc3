import { listsBy } from "../../../lists-by-key.ts";
import { unquote } from "../../../sql/tokens.ts";
import { isName, tokenize } from "../tokens.ts";
import { type RelationRows, type Row, seesAllColumns } from "./catalog-rows.ts";
import type { Index, Relation } from "./relation.ts";

const NOT_ASCII = /[^\0-\x7F]/;

interface StoredIndex extends Index {
  /** False if it is invisible, ignored or disabled. */
  readonly isUsable: boolean;
  readonly hasNulls: boolean;
}

/** Column names never depend on case, and a key or an expression may spell one otherwise than its table does. */
export function columnNamed({ columns }: RelationRows, name: string): string | undefined {
  const found =
    columns.find((each) => each.name === name) ??
    columns.find((each) => each.name.toLowerCase() === name.toLowerCase());
  return found?.name;
}

/** The columns in one of the server's own expressions. One that the account does not see is given if it is quoted. */
export function columnsIn(table: RelationRows, expression: string): string[] {
  const named = tokenize(expression).flatMap((token) =>
    isName(token) ? (columnNamed(table, unquote(token)) ?? (token.kind === "quoted" ? unquote(token) : [])) : [],
  );
  // MySQL garbles names that are not ASCII.
  const mayBeGarbled = NOT_ASCII.test(expression) ? table.columns.filter(({ name }) => NOT_ASCII.test(name)) : [];
  return [...new Set([...named, ...mayBeGarbled.map(({ name }) => name)])];
}

export function indexesOf(table: RelationRows): StoredIndex[] {
  return [...listsBy(table.indexes, ({ name }) => name)].map(([name, parts]) => {
    const { nonUnique, type, state, isUsed } = parts[0] as Row<"STATISTICS">;
    const columns = parts.map(({ column }) => columnNamed(table, column) ?? null);
    // MariaDB adds it to each unique key, and it is the same in all rows that are not history.
    const endsInRowEnd = table.type === "SYSTEM VERSIONED" && nonUnique === "0" && parts.at(-1)?.column === "row_end";
    return {
      name,
      columns: endsInRowEnd && columns.at(-1) === null ? columns.slice(0, -1) : columns,
      isUnique: nonUnique === "0",
      isTree: type === "BTREE",
      isUsable: isUsed === "1" && !state.includes("disabled"),
      hasNulls: parts.some(({ nullable }) => nullable === "YES"),
    };
  });
}

export function fullTextColumnsOf(table: RelationRows): Index["columns"] {
  const indexed = table.indexes
    .filter(({ type }) => type === "FULLTEXT")
    .map(({ column }) => columnNamed(table, column) ?? null);
  return indexed.concat(columnNamed(table, "FTS_DOC_ID") ?? []);
}

export function storedBy(table: RelationRows, indexes: readonly StoredIndex[]): Relation["storedBy"] {
  // Not Aria, which puts a row on the first page that has room for it: its order tells the lengths of hidden values.
  if (table.engine !== "InnoDB" && table.engine !== "MyISAM") return "unknown";
  const names = [...(table.engine === "InnoDB" ? clusteredKey(table, indexes) : []), ...partitionKey(table, indexes)];
  const seen = names.flatMap((name) => (name === null ? [] : (columnNamed(table, name) ?? [])));
  return seen.length === names.length ? [...new Set(seen)] : "unknown";
}

/** Null stands for what the account cannot see. */
function clusteredKey(table: RelationRows, indexes: readonly StoredIndex[]): readonly (string | null)[] {
  const primary = indexes.find(({ name }) => name === "PRIMARY");
  if (primary) return primary.columns;
  if (table.created === undefined) return [null];
  // InnoDB takes the first of these, and the server then marks that one's columns as it would a primary key's.
  const candidates = indexes
    .filter(({ isUnique, isTree, hasNulls }) => isUnique && isTree && !hasNulls)
    .flatMap(({ columns }) => columns);
  const marked = table.columns.filter(({ key }) => key === "PRI").map(({ name }) => name);
  return marked.length === 0 || candidates.includes(null) ? candidates : marked;
}

function partitionKey(table: RelationRows, indexes: readonly StoredIndex[]): readonly (string | null)[] {
  if (!table.options.includes("partitioned")) return [];
  // Every unique key has all the columns of the partitioning, which covers `KEY ()`, where none is named.
  const unique = indexes.find(({ name }) => name === "PRIMARY") ?? indexes.find(({ isUnique }) => isUnique);
  const named = table.partitions.flatMap((each) => columnsIn(table, `${each.expression} ${each.subexpression}`));
  return unique?.columns ?? (named.length > 0 && seesAllColumns(table) ? named : [null]);
}
