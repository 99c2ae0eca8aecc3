import type { DisclosedColumn, DisclosedTable } from "../../disclosure/disclosure.ts";
import type { Outline, Select, TableReference } from "../../sql/outline.ts";

/**
 * Too many rather than too few: were a column missing, its name could bind to an outer query's, and a NATURAL join
 * would compare less. So a name counts wherever it stands.
 */
export function neededColumns(
  outline: Outline,
  tableOf: ReadonlyMap<TableReference, DisclosedTable>,
): Map<TableReference, ReadonlySet<DisclosedColumn>> {
  const { syntax, selects } = outline;
  const isUnclear = hasUnclearColumns(outline);
  const names = new Set(syntax.tokens.map((_, at) => fold(syntax.name(at) ?? "")));
  const needed = new Map<TableReference, ReadonlySet<DisclosedColumn>>();
  for (const { items, sources, joins } of selects) {
    const stars = new Set(items.flatMap(({ starOf }) => (starOf ? fold(starOf.at(-1) ?? "") : [])));
    const needsAll = isUnclear || stars.has("") || joins.some(({ isNatural }) => isNatural);
    for (const source of sources) {
      if (source.kind !== "table") continue;
      const isWhole = needsAll || source.table.columns !== undefined || stars.has(fold(source.name ?? ""));
      const columns = tableOf.get(source.table)?.columns ?? [];
      needed.set(source.table, new Set(columns.filter(({ name }) => isWhole || names.has(fold(name)))));
    }
  }
  return needed;
}

/** It may take columns of any table without naming them: through an alias that the outline lacks, or an outer query's star. */
export function hasUnclearColumns({ renamesSources, selects }: Outline): boolean {
  const hasForeignStar = ({ items, sources }: Select): boolean => {
    const own = new Set(["", ...sources.map(({ name = "" }) => fold(name))]);
    return items.some(({ starOf }) => starOf && !own.has(fold(starOf.at(-1) ?? "")));
  };
  return renamesSources || selects.some(hasForeignStar);
}

/** The servers ignore case in a column's name, and in some places accents. */
export function fold(name: string): string {
  return name.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("ß", "s").toUpperCase();
}
