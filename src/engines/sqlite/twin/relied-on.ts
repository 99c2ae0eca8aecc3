import { type Disclosure, ownerSqlOf, tracedReads } from "../../../disclosure/disclosure.ts";
import type { SourceSchema } from "../../../disclosure/source-schema.ts";
import { hasSubquery } from "../guard/owner-sql.ts";
import { foldCase, possibleNames, tokenize } from "../tokens.ts";

/**
 * The tables, each with some case-folded columns, through which the owner means to decide what is shown: those that
 * a subquery in the policy reads, and the unlisted ones behind a disclosed view. A twin keeps these rows and columns.
 * A masked column, a filtered row or a denied table behind a view is not among them: that is a leak to be found.
 */
export function reliedOn(schema: SourceSchema, disclosure: Disclosure): Map<string, Set<string>> {
  const kept = new Map<string, Set<string>>();
  const keep = (table: string, columns: Iterable<string>): void => {
    kept.set(table, new Set([...(kept.get(table) ?? []), ...[...columns].map(foldCase)]));
  };

  for (const table of disclosure.tables.items) {
    for (const { relation, columns } of tracedReads(table)) {
      if (!disclosure.tables.find(relation) && !disclosure.restricted.find(relation)) keep(relation, columns);
    }
    for (const { sql } of ownerSqlOf(table)) {
      if (!hasSubquery(sql)) continue;
      const tokens = tokenize(sql);
      const names = possibleNames(tokens);
      const readsUnnamed = names.has("natural") || tokens.some(({ text }) => text === "*");
      for (const relation of schema.relations.filter(({ name }) => names.has(foldCase(name)))) {
        keep(relation.name, readsUnnamed ? relation.columns.map(({ name }) => name) : names);
        for (const read of tracedReads(relation)) keep(read.relation, read.columns);
      }
    }
  }
  for (const { name, columns } of schema.relations) {
    for (const column of columns)
      if (kept.get(name)?.has(foldCase(column.name))) keep(name, column.generatedFrom ?? []);
  }
  return kept;
}
