import type { DisclosedTable } from "../../../disclosure/disclosure.ts";
import type { Entry } from "../../policy-edit/entry.ts";

/** In a scoped role, a summary stays only if the scope filters its table. Any other would sum up every tenant's rows. */
export function summaryEntries(tables: readonly DisclosedTable[], isInScope: (table: string) => boolean): Entry[] {
  return tables.flatMap(({ name: key, summary }): Entry | [] => {
    if (!summary) return [];
    const from = summary.input.name;
    return isInScope(from)
      ? { key, value: { rows: "all" }, comment: `of the rows of ${from} that are in the scope` }
      : { key, value: null, comment: `it sums up ${from}, which the scope does not filter` };
  });
}
