import type { DisclosedColumn, DisclosedTable } from "../../disclosure/disclosure.ts";
import { firstLabels, publicEnumOf, type ShownLabels } from "../../disclosure/enum-labels.ts";
import { shorten } from "../../guard/row-collector.ts";
import type { Dialect } from "../../sql/dialect.ts";

/** A way to write tables into a schema reply. */
export interface SchemaFormat<Body> {
  /** How many entries a table has. One that is too wide for a reply is split between them. */
  widthOf(table: DisclosedTable): number;
  /** `longestText` is the bytes that one description or one list of labels may take. */
  details(parts: readonly TablePart[], longestText: number): Body;
  /** Names alone. */
  index(tables: readonly DisclosedTable[]): Body;
}

/** The entries of a table from `start` to before `end`. */
export interface TablePart {
  readonly table: DisclosedTable;
  readonly start: number;
  readonly end: number;
}

/** Under `json_keys`, the type that the caller's SQL meets. Told `text`, it would use operators that JSON lacks. */
export function withShownTypes(table: DisclosedTable, dialect: Dialect): DisclosedTable {
  const columns = table.columns.map((column) =>
    column.mask?.kind === "json_keys" ? { ...column, type: dialect.jsonType(column.type) } : column,
  );
  return { ...table, columns };
}

/** The owner's words, cut to fit, and then ours. */
export function descriptionOf(table: DisclosedTable, longestText: number): string {
  const { description = "", summary, sqlName, searchModule } = table;
  // A summary's ends with what it leaves out, which is never cut.
  const ours = summary ? description.slice(description.lastIndexOf("A summary: ")) : "";
  const owners = ours ? description.slice(0, -ours.length).trimEnd() : description;
  const hint =
    searchModule && `Full-text table (${searchModule.toUpperCase()}): search it with WHERE ${sqlName} MATCH 'words'.`;
  return [shorten(owners, longestText), ours, hint].filter(Boolean).join(" ");
}

export function labelsOf(column: DisclosedColumn, longestText: number): ShownLabels | undefined {
  const enumeration = publicEnumOf(column);
  return enumeration && firstLabels(enumeration, longestText);
}
