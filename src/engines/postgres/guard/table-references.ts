import type { CommonTableExpr, RangeVar, SelectStmt } from "libpg-query";
import { as, walk } from "./tree.ts";

/** Every table name in a tree, with the CTE that it means, or undefined if it means a real relation. */
export type TableReferences = Map<RangeVar, CommonTableExpr | undefined>;

/**
 * Scopes CTE names as PostgreSQL does: a WITH list is visible in its own statement, and each entry sees those before
 * it, or all of them under RECURSIVE. A name with a schema is never a CTE.
 */
export function findTableReferences(tree: unknown): TableReferences {
  const references: TableReferences = new Map();
  const search = (subtree: unknown, visible: readonly CommonTableExpr[]): void =>
    walk(subtree, (key, value) => {
      if (key === "RangeVar") {
        const table = value as RangeVar;
        const cte = visible.findLast(({ ctename }) => ctename === table.relname);
        references.set(table, table.schemaname === undefined ? cte : undefined);
      }
      // By the field, not by the kind: the arms of a UNION are statements that the tree does not label.
      if (!("withClause" in value)) return true;
      const { withClause, ...rest } = value as SelectStmt;
      const own = (withClause?.ctes ?? []).flatMap((node) => as("CommonTableExpr", node) ?? []);
      for (const [at, cte] of own.entries())
        search(cte, [...visible, ...(withClause?.recursive ? own : own.slice(0, at))]);
      search(rest, [...visible, ...own]);
      return false;
    });
  search(tree, []);
  return references;
}
