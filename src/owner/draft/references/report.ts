import type { TableVerdict } from "../judge/verdict.ts";
import { isDrafted } from "./drafted-key.ts";
import { polymorphicPairs } from "./polymorphic.ts";

interface AboutColumn {
  readonly table: string;
  readonly column: string;
  readonly reason: string;
}

interface DraftedReference extends AboutColumn {
  /** `table.column`, as a policy writes it. */
  readonly to: string;
  /** Sampled values were found in the parent. */
  readonly checked: boolean;
  readonly doubtful: boolean;
}

/** As `init --json` prints it. */
export interface ReferenceReport {
  readonly references: DraftedReference[];
  /** Columns that look like references, and were left alone. */
  readonly polymorphic: AboutColumn[];
}

/** What the draft, and not the owner, says about the keys of these tables. They must be settled. */
export function referenceReport(tables: readonly TableVerdict[]): ReferenceReport {
  const listed = tables.filter(({ leftOut }) => !leftOut);
  return { references: listed.flatMap(referencesOf), polymorphic: listed.flatMap(polymorphicOf) };
}

export function referencesOf({ relation, columns }: TableVerdict): DraftedReference[] {
  return relation.foreignKeys.filter(isDrafted).flatMap(({ referencedTable, pairs, reason, evidence, isDoubtful }) => {
    const [{ column, referencedColumn }] = pairs;
    if (columns.get(column)?.isDecided || evidence === "unread parent") return [];
    const to = `${referencedTable}.${referencedColumn}`;
    return { table: relation.name, column, to, reason, checked: evidence === "values", doubtful: isDoubtful };
  });
}

export function polymorphicOf({ relation, columns }: TableVerdict): AboutColumn[] {
  return polymorphicPairs(relation)
    .filter(({ column }) => !columns.get(column)?.isDecided)
    .map(({ column, typeColumn }) => ({
      table: relation.name,
      column,
      reason: `polymorphic: its table may depend on ${typeColumn}`,
    }));
}
