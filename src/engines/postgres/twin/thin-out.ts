import { type DisclosedTable, sourceOf } from "../../../disclosure/disclosure.ts";
import { summaryChanges } from "../../twin/summary-changes.ts";
import { postgresDialect } from "../dialect.ts";
import { Refused, type ScratchSession } from "./scratch-session.ts";
import { ownerSql, type Workshop } from "./workshop.ts";

/** Takes from the twin what a summary leaves out. */
export async function thinOut(twin: ScratchSession, summary: DisclosedTable, workshop: Workshop): Promise<void> {
  const { findings, access } = workshop;
  const embed = (sql: string): string => ownerSql(sql, sourceOf(summary), workshop);
  const { changes, untouched } = summaryChanges(
    summary,
    access.catalog.schema,
    postgresDialect(access.catalog.names),
    embed,
  );
  for (const each of untouched) findings.untouched.add(each);
  for (const { place, sql, removesRows } of changes) {
    try {
      const count = Number(await twin.list(`WITH changed AS (${sql} RETURNING 1) SELECT count(*) FROM changed`));
      findings[removesRows ? "removedRows" : "changedValues"] += count;
      if (count > 0) findings.scrambled.add(place);
      else if (removesRows) findings.leave(place, "the copy has none");
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      findings.leave(place, "the scratch server refused the change");
    }
  }
}
