import type { CommonTableExpr, RangeVar, SelectStmt } from "libpg-query";
import { addTo } from "../../../lists-by-key.ts";
import { eachAs, walk } from "./tree.ts";

/** Every table name in a tree, with the CTE that it means, or undefined if it means a real relation. */
export type TableReferences = Map<RangeVar, CommonTableExpr | undefined>;

/**
 * Scopes CTE names as PostgreSQL does: a WITH list is visible in its own statement, and each entry sees those before
 * it, or all of them under RECURSIVE. A name with a schema is never a CTE.
 */
export function findTableReferences(tree: unknown): TableReferences {
  const references: TableReferences = new Map();
  /** The innermost of each name comes last. */
  const visible = new Map<string | undefined, CommonTableExpr[]>();
  const search = (subtree: unknown): void =>
    walk(subtree, (key, value) => {
      if (key === "RangeVar") {
        const table = value as RangeVar;
        references.set(table, table.schemaname === undefined ? visible.get(table.relname)?.at(-1) : undefined);
      }
      // By the field, not by the kind: the arms of a UNION are statements that the tree does not label.
      if (!("withClause" in value)) return true;
      const { withClause, ...rest } = value as SelectStmt;
      const own = eachAs("CommonTableExpr", withClause?.ctes);
      if (withClause?.recursive) for (const cte of own) addTo(visible, cte.ctename, cte);
      for (const cte of own) {
        search(cte);
        if (!withClause?.recursive) addTo(visible, cte.ctename, cte);
      }
      search(rest);
      for (const { ctename } of own) visible.get(ctename)?.pop();
      return false;
    });
  search(tree);
  return references;
}
