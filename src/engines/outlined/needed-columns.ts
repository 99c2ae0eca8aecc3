import type { DisclosedColumn, DisclosedTable } from "../../disclosure/disclosure.ts";
import type { Outline, TableReference } from "../../sql/outline.ts";

/**
 * Too many rather than too few: were a column missing, its name could bind to an outer query's, and a NATURAL join
 * would compare less. So a name counts wherever it stands.
 */
export function neededColumns(
  { syntax, selects }: Outline,
  tableOf: ReadonlyMap<TableReference, DisclosedTable>,
): Map<TableReference, ReadonlySet<DisclosedColumn>> {
  const names = new Set(syntax.tokens.map((_, at) => fold(syntax.name(at) ?? "")));
  const needed = new Map<TableReference, ReadonlySet<DisclosedColumn>>();
  for (const { items, sources, joins } of selects) {
    const stars = new Set(items.flatMap(({ starOf }) => (starOf ? fold(starOf.at(-1) ?? "") : [])));
    const needsAll = stars.has("") || joins.some(({ isNatural }) => isNatural);
    for (const source of sources) {
      if (source.kind !== "table") continue;
      const isWhole = needsAll || source.table.columns !== undefined || stars.has(fold(source.name ?? ""));
      const columns = tableOf.get(source.table)?.columns ?? [];
      needed.set(source.table, new Set(columns.filter(({ name }) => isWhole || names.has(fold(name)))));
    }
  }
  return needed;
}

/** The servers ignore case in a column's name, and in some places accents. */
function fold(name: string): string {
  return name.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("ß", "s").toUpperCase();
}
