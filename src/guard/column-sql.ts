import type { DisclosedColumn } from "../disclosure/disclosure.ts";
import { type MaskSql, maskSql } from "../masks/mask.ts";

/** How an engine writes the columns of one table. Each function gives SQL over the raw row. */
export interface ColumnWriter<Raw> {
  readonly masks: MaskSql<Raw>;
  /** What `masks` need to know of a stored column. */
  rawOf(column: DisclosedColumn): Raw;
  public(column: DisclosedColumn): string;
  computed(sql: string, column: DisclosedColumn): string;
}

/** What the caller sees for a column. The one place, for all engines, that chooses between raw, masked and computed. */
export function columnSql<Raw>(column: DisclosedColumn, writer: ColumnWriter<Raw>): string {
  if (column.mask) return maskSql(writer.masks, column.mask, writer.rawOf(column));
  return column.computed === undefined ? writer.public(column) : writer.computed(column.computed, column);
}
