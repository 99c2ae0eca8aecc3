import { type DisclosedTable, type Disclosure, isPublic, ownerSqlOf } from "../../../disclosure/disclosure.ts";
import { Syntax } from "../../../sql/outline/syntax.ts";
import type { Catalog } from "../schema/catalog.ts";
import type { Layout } from "../schema/layout.ts";
import { nameOf, tokenize } from "../tokens.ts";
import { hasSubquery } from "./owner-sql.ts";

// Trino's rows come in no fixed order, but those of one file come together. Where hidden data could decide which do,
// they are sorted by what is disclosed.

/** To follow the table's name in a sentence for the owner. Undefined if it can be read in place. */
export function reasonToSort(
  table: DisclosedTable,
  layout: Layout,
  disclosure: Disclosure,
  catalog: Catalog,
): string | undefined {
  if (table.summary) return "is a summary";
  if (table.sealed) return "is sealed";
  // It becomes a join, which spreads the rows by a key that may be hidden.
  if (ownerSqlOf(table).some(({ sql }) => hasSubquery(sql)))
    return "has a `via`, or a subquery in its filter or a computed column";
  if (catalog.relationOf(table).kind === "view")
    return readsWhatIsShown(table, disclosure) ? undefined : "is a view that may read hidden data";
  const hidden = hiddenColumns(table);
  if (layout === "unknown")
    return hidden.length > 0 ? "has masked columns, and is stored in a way that cannot be checked" : undefined;
  const [first] = hidden.filter((name) => layout.includes(name));
  return first === undefined ? undefined : `is partitioned, bucketed or sorted by the masked column ${first}`;
}

/** The stored columns that are not public, and in which visible rows can differ. */
export function hiddenColumns({ columns, filters }: DisclosedTable): string[] {
  const fixed = filters.flatMap((filter) => (filter.kind === "condition" ? fixedColumns(filter.sql) : []));
  return columns.flatMap(({ name, mask }) => (mask && !fixed.includes(name) ? name : []));
}

/** `tenant` in `tenant = :tenant AND …`. */
function fixedColumns(condition: string): string[] {
  const syntax = new Syntax(tokenize(condition));
  const span = syntax.bare({ start: 0, end: syntax.tokens.length });
  const outermost = syntax.outermost(span);
  if (outermost.some((at) => syntax.is(at, "or", "between", "case"))) return [];
  return syntax
    .split(
      span,
      outermost.filter((at) => syntax.is(at, "and")),
    )
    .flatMap(({ start, end }) => {
      const [left, sign, right] = syntax.tokens.slice(start, end);
      const isOneValue = right?.kind === "parameter" || right?.kind === "string" || /^\d+$/.test(right?.text ?? "");
      return end - start === 3 && sign?.text === "=" && isOneValue ? (nameOf(left) ?? []) : [];
    });
}

/** The caller can read all that is in the view and in what it reads, so no plan of it can tell more. */
function readsWhatIsShown(view: DisclosedTable, disclosure: Disclosure): boolean {
  const { reads = "unknown" } = view;
  const isWhole = (table: DisclosedTable | undefined): boolean =>
    !!table &&
    !table.summary &&
    !table.sealed &&
    table.rows === undefined &&
    table.columns.every((column) => isPublic(column) || !!column.computed);
  // A view in between counts too: it may hold values of its own.
  return (
    reads !== "unknown" && isWhole(view) && reads.every(({ relation }) => isWhole(disclosure.tables.get(relation)))
  );
}
