import { type DisclosedTable, isPublic } from "../../../disclosure/disclosure.ts";
import type { FullTextIndex } from "../../../disclosure/source-schema.ts";
import { foldCase } from "../tokens.ts";
import type { Source } from "./source.ts";

/** Undefined unless it is a full-text table that can be searched. `tables` must hold its content table, if disclosed. */
export function searchModuleOf(
  table: DisclosedTable,
  tables: readonly DisclosedTable[],
  source: Source,
): FullTextIndex["module"] | undefined {
  const index = source.fullTextIndex(table.name);
  return index && obstacleToSearch(table, index, tables) === undefined ? index.module : undefined;
}

/**
 * A search reads the owner's own index, which no mask or filter reaches, and gives rows by their rowids. So all that
 * the index is made of must be public. Says what stands in the way, if anything: for the owner, as it may name hidden things.
 */
export function obstacleToSearch(
  table: DisclosedTable,
  { content }: FullTextIndex,
  tables: readonly DisclosedTable[],
): string | undefined {
  const derived = table.columns.find((column) => !isPublic(column));
  if (derived) return `its column ${derived.name} is ${derived.mask ? "not public" : "computed"}`;
  if (table.rows !== undefined) return "it has a row filter";
  if (table.sealed) return "it is sealed";
  if (content === "own") return undefined;
  if (content === "none") return "it is contentless, so nothing shows that the words in its index are public";
  if (content === "unknown") return "its definition has an option that this server does not know";

  const source = tables.find(({ name }) => foldCase(name) === foldCase(content.table));
  const obstacle = source ? obstacleInContent(source, table, content.key) : "is not listed";
  return obstacle && `its content table ${content.table} ${obstacle}`;
}

function obstacleInContent(source: DisclosedTable, index: DisclosedTable, keyName: string): string | undefined {
  if (source.kind !== "table") return "is not an ordinary table";
  if (source.rows !== undefined) return "has a row filter";
  if (source.sealed) return "is sealed";

  const columnOf = (wanted: string) => source.columns.find(({ name }) => foldCase(name) === foldCase(wanted));
  const isShown = (name: string): boolean => {
    const column = columnOf(name);
    return column !== undefined && isPublic(column) && !column.generatedFrom?.some((from) => columnOf(from)?.mask);
  };
  const primaryKey = source.columns.filter(({ primaryKeyPosition }) => primaryKeyPosition > 0);
  const soleKey = primaryKey.length === 1 ? primaryKey[0] : undefined;
  const named = columnOf(keyName);
  const isRowid = !(named && named.computed === undefined) && /^(rowid|oid|_rowid_)$/i.test(keyName);
  // Rows that tie on any other column could come in the order of a hidden index.
  if (!isRowid && (!named || named !== soleKey)) return `does not have ${keyName} as its primary key`;
  const key = isRowid && !/^integer$/i.test(soleKey?.type ?? "") ? undefined : soleKey;
  const hidden = [...index.columns, ...(key ? [key] : [])].find(({ name }) => !isShown(name));
  return hidden && `does not show ${hidden.name}`;
}
