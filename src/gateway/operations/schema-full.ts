import { type DisclosedColumn, type DisclosedTable, hidesRows } from "../../disclosure/disclosure.ts";
import { keyColumnsOf } from "../../disclosure/source-schema.ts";
import { shorten } from "../../guard/row-collector.ts";
import { maskLabel } from "../../masks/mask.ts";
import { mermaidDiagram } from "./mermaid.ts";
import { descriptionOf, labelsOf, type SchemaFormat, type TablePart } from "./schema-format.ts";

export interface FullBody {
  /** Only names, in the index of a large schema. */
  readonly tables: readonly (Pick<TableDetails, "name"> & Partial<TableDetails>)[];
  readonly mermaid: string;
}

export interface EnumValues {
  readonly values?: readonly string[];
  /** Set when `values` is incomplete. */
  readonly values_note?: string;
}

interface TableDetails {
  readonly name: string;
  readonly description?: string;
  readonly summary?: true;
  readonly row_filtered?: true;
  readonly columns: readonly ColumnDetails[];
  readonly foreign_keys: readonly { column: string; referenced_table: string; referenced_column: string }[];
}

interface ColumnDetails extends EnumValues {
  readonly name: string;
  readonly type: string;
  readonly affinity: string;
  readonly nullable: boolean;
  readonly primary_key_position: number;
  readonly partition_key?: true;
  readonly masked: boolean;
  readonly mask?: string;
  readonly summarised_in?: readonly string[];
  readonly description?: string;
}

/** An object for each table and column, and a diagram. */
export const FULL_FORMAT: SchemaFormat<FullBody> = {
  widthOf: ({ columns }) => columns.length,
  details(parts, longestText) {
    const tables = parts.map(narrowed);
    return { tables: tables.map((table) => tableDetails(table, longestText)), mermaid: mermaidDiagram(tables) };
  },
  index: (tables) => ({
    tables: tables.map(({ name, summary }) => ({ name, ...(summary && { summary: true as const }) })),
    mermaid: mermaidDiagram([]),
  }),
};

export function enumValuesOf(column: DisclosedColumn, longestText: number): EnumValues {
  const labels = labelsOf(column, longestText);
  return labels ? { values: labels.values, ...(labels.cut && { values_note: labels.cut }) } : {};
}

function narrowed({ table, start, end }: TablePart): DisclosedTable {
  const columns = table.columns.slice(start, end);
  const foreignKeys = table.foreignKeys.map((key) => ({
    ...key,
    pairs: key.pairs.filter((pair) => columns.some(({ name }) => name === pair.column)),
  }));
  return { ...table, columns, foreignKeys };
}

function tableDetails(table: DisclosedTable, longestText: number): TableDetails {
  const description = descriptionOf(table, longestText);
  return {
    name: table.name,
    ...(description && { description }),
    ...(table.summary && { summary: true }),
    ...(hidesRows(table) && { row_filtered: true }),
    columns: table.columns.map((column) => columnDetails(column, longestText)),
    foreign_keys: keyColumnsOf(table).map((key) => ({
      column: key.column,
      referenced_table: key.referencedTable,
      referenced_column: key.referencedColumn,
    })),
  };
}

function columnDetails(column: DisclosedColumn, longestText: number): ColumnDetails {
  const { name, type, affinity, nullable, primaryKeyPosition, mask, summarisedIn, description } = column;
  return {
    name,
    type,
    affinity,
    nullable,
    primary_key_position: primaryKeyPosition,
    ...(column.isPartitionKey && !mask && { partition_key: true }),
    masked: mask !== undefined,
    ...(mask && { mask: maskLabel(mask) }),
    ...(summarisedIn && { summarised_in: summarisedIn }),
    ...(description && { description: shorten(description, longestText) }),
    ...enumValuesOf(column, longestText),
  };
}
