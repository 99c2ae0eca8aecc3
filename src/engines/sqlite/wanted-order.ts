import type { DisclosedColumn, DisclosedTable } from "../../disclosure/disclosure.ts";
import { plainName } from "../../sql/outline/item.ts";
import type { Outline } from "../../sql/outline.ts";
import type { Storage } from "./guard/storage.ts";
import { foldCase } from "./tokens.ts";

export interface WantedOrder {
  readonly column: DisclosedColumn;
  readonly isDescending: boolean;
}

/**
 * The indexed column that a query of this table alone sorts by first. A barrier that gives its rows in that order
 * spares "the last ten" a scan. A wrong guess costs only time, since the query's own ORDER BY stays.
 */
export function wantedOrderOf(
  { selects, syntax }: Outline,
  table: DisclosedTable,
  storage: Storage,
): WantedOrder | undefined {
  const term = selects[0]?.groupBy.length === 0 ? selects[0].orderBy[0] : undefined;
  if (!term) return undefined;
  const end = syntax.is(term.end - 1, "asc", "desc") ? term.end - 1 : term.end;
  const name = foldCase(plainName(syntax, { start: term.start, end })?.at(-1) ?? "");
  const column = table.columns.find((each) => foldCase(each.name) === name);
  const indexed = [storage.publicRowidAlias, ...storage.publicIndexes.map(([first]) => first?.name)];
  return column && indexed.includes(column.name)
    ? { column, isDescending: syntax.is(term.end - 1, "desc") }
    : undefined;
}
