import { type DisclosedTable, type Disclosure, type OwnerSql, ownerSqlOf } from "../disclosure/disclosure.ts";

// A row filter may be put together from several roles' rules and from other tables' filters. Each piece must compile
// alone, and mean the same in the whole.

/** These tables and all that their `via` leads to, each after those that it follows. A summary gives its input. */
export function parentsFirst(tables: readonly DisclosedTable[], disclosure: Disclosure): DisclosedTable[] {
  const ordered = new Set<DisclosedTable>();
  const add = (table: DisclosedTable | undefined): void => {
    if (!table || ordered.has(table)) return;
    if (table.summary) {
      for (const each of [...table.summary.followed, table.summary.input]) ordered.add(each);
      return;
    }
    for (const filter of table.filters)
      if (filter.kind === "via") add(disclosure.tables.get(filter.key.referencedTable));
    ordered.add(table);
  };
  for (const table of tables) add(table);
  return [...ordered];
}

/** The pieces of a table's filter, and then all the SQL that will run. Its parents must have been vetted. */
export function sqlToVet(table: DisclosedTable): OwnerSql[] {
  const pieces = table.filters.flatMap((filter): OwnerSql[] => {
    if (filter.kind === "all") return [];
    const piece = filter.sql === table.rows ? [] : [{ table, sql: filter.sql, path: filter.path }];
    if (filter.kind === "condition") return piece;
    const advice = `The filter of ${filter.key.referencedTable} has a word that ${table.name} has as a column. Write it another way.`;
    return [...piece, { table, sql: captureProbe(table, filter.visibleKeys), path: filter.path, advice }];
  });
  return [...pieces, ...ownerSqlOf(table)];
}

/**
 * A few words, such as `true` on SQLite or the name of a whole row on PostgreSQL, yield to a column of an enclosing
 * query. With the child there twice, the engine calls such a word ambiguous.
 */
function captureProbe({ sqlName }: DisclosedTable, subquery: string): string {
  return `EXISTS (SELECT 1 FROM ${sqlName} AS one, ${sqlName} AS other WHERE EXISTS (${subquery}))`;
}
