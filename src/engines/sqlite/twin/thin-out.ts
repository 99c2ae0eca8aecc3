import type { DisclosedTable } from "../../../disclosure/disclosure.ts";
import type { SourceSchema } from "../../../disclosure/source-schema.ts";
import type { Scope } from "../../../guard/query.ts";
import type { Twins } from "../../engine.ts";
import { summaryChanges } from "../../twin/summary-changes.ts";
import { sqliteDialect } from "../dialect.ts";
import { type Database, isStatementFault } from "../file/driver.ts";
import { ownerExpression } from "../guard/owner-sql.ts";
import { bindVariables } from "../guard/variables.ts";

/** Takes from the twin what a summary leaves out. */
export function thinOut(
  database: Database,
  summary: DisclosedTable,
  schema: SourceSchema,
  { variables }: Scope,
): Omit<Twins, "original" | "twin"> {
  const { changes, untouched } = summaryChanges(summary, schema, sqliteDialect, ownerExpression);
  const done = { changedValues: 0, removedRows: 0, scrambled: [] as string[], untouched };
  for (const { place, sql, removesRows } of changes) {
    const change = bindVariables(sql, variables);
    try {
      const count = Number(database.prepare(change.sql).run(...change.values).changes);
      done[removesRows ? "removedRows" : "changedValues"] += count;
      if (count > 0) done.scrambled.push(place);
      else if (removesRows) done.untouched.push(`${place} (there are none)`);
    } catch (error) {
      if (!isStatementFault(error)) throw error;
      done.untouched.push(`${place} (SQLite refused the change)`);
    }
  }
  return { ...done, hiddenTables: [], readersOfKept: [] };
}
