import type { Naming } from "../sql/dialect.ts";
import { type DisclosedColumn, type DisclosedTable, hasMasks, isPublic } from "./disclosure.ts";
import { NameIndex } from "./name-index.ts";
import { type FillingTrigger, type FullTextIndex, soleKeyOf } from "./source-schema.ts";

/**
 * A search reads the owner's own index, which no mask or filter reaches, and gives rows by their rowids. So all that
 * the index is made of must be public. Says what stands in the way, if anything: for the owner, as it may name hidden things.
 */
export function obstacleToSearch(
  table: DisclosedTable,
  { content, triggers = [] }: FullTextIndex,
  tables: NameIndex<DisclosedTable>,
  naming: Naming,
): string | undefined {
  const derived = table.columns.find((column) => !isPublic(column));
  if (derived?.decidedBy === "sensitive name") return `its column ${derived.name} is not in allow_sensitive`;
  if (derived) return `its column ${derived.name} is ${derived.mask ? "not public" : "computed"}`;
  if (table.rows !== undefined) return "it has a row filter";
  if (table.sealed) return "it is sealed";
  if (content === "none") return "it is contentless, so nothing shows that the words in its index are public";
  if (content === "unknown") return "its definition has an option that this server does not know";
  if (content !== "own") {
    const source = tables.get(content.table);
    const obstacle = source ? obstacleInContent(source, table, content.key, naming) : "is not listed";
    if (obstacle) return `its content table ${content.table} ${obstacle}`;
  }
  for (const trigger of triggers) {
    const hidden = hiddenIn(trigger, tables, naming);
    if (hidden) return `its trigger ${trigger.name} uses ${hidden}, which is not wholly public`;
  }
  return undefined;
}

/** The column that is another name for the table's rowid. */
export function rowidAliasOf(table: DisclosedTable): DisclosedColumn | undefined {
  const key = soleKeyOf(table.columns);
  return /^integer$/i.test(key?.type ?? "") ? key : undefined;
}

function storedColumnsOf({ columns }: DisclosedTable, naming: Naming): NameIndex<DisclosedColumn> {
  return new NameIndex(
    columns.filter(({ computed }) => computed === undefined),
    naming,
  );
}

function isShown(column: DisclosedColumn | undefined, columns: NameIndex<DisclosedColumn>): boolean {
  return column !== undefined && isPublic(column) && !column.generatedFrom?.some((from) => columns.get(from)?.mask);
}

const isRowid = (name: string): boolean => /^(rowid|oid|_rowid_)$/i.test(name);

function obstacleInContent(
  source: DisclosedTable,
  index: DisclosedTable,
  keyName: string,
  naming: Naming,
): string | undefined {
  if (source.kind !== "table") return "is not an ordinary table";
  if (source.rows !== undefined) return "has a row filter";
  if (source.sealed) return "is sealed";

  const columns = storedColumnsOf(source, naming);
  const named = columns.get(keyName);
  // Rows that tie on any other column could come in the order of a hidden index.
  if (named ? named !== soleKeyOf(source.columns) : !isRowid(keyName))
    return `does not have ${keyName} as its primary key`;
  const key = named ?? rowidAliasOf(source);
  const hidden = [...index.columns, ...(key ? [key] : [])].find(({ name }) => !isShown(columns.get(name), columns));
  return hidden && `does not show ${hidden.name}`;
}

/** Something hidden that could decide what the trigger puts in the index. */
function hiddenIn(trigger: FillingTrigger, tables: NameIndex<DisclosedTable>, naming: Naming): string | undefined {
  const hasAllRows = (table: DisclosedTable): boolean => table.rows === undefined && !table.sealed;
  const own = tables.get(trigger.on);
  // The `new` row of a view holds whatever was written to it, which the view need not show.
  if (own?.kind !== "table" || !hasAllRows(own)) return trigger.on;
  const columns = storedColumnsOf(own, naming);
  for (const name of trigger.columns) {
    const column = columns.get(name) ?? (isRowid(name) ? rowidAliasOf(own) : undefined);
    if (column && !isShown(column, columns)) return `${own.name}.${column.name}`;
  }
  return trigger.tables.find((name) => {
    const table = tables.get(name);
    return !table || !hasAllRows(table) || hasMasks(table);
  });
}
