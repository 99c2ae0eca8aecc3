import type { DisclosedTable } from "../../disclosure/disclosure.ts";
import { whatIsLeftOut } from "../../disclosure/summaries.ts";
import type { CollectedRows, MaskedUse } from "../../guard/query.ts";
import { pointerToSummaries } from "../../guard/refusals.ts";
import { meaningOf } from "../../masks/mask.ts";
import type { Limits } from "../../policy/limits.ts";
import { firstThatFit } from "./budget.ts";

// What a reply says so that its reader draws no wrong conclusion.

export function maskedUseNotes(uses: readonly MaskedUse[], budget: number): string[] {
  const notes = uses.map(
    (use) => `${use.name} is masked: the query saw ${meaningOf(use.mask)}${pointerToSummaries([use])}`,
  );
  const kept = firstThatFit(notes, budget);
  const left = notes.length - kept.length;
  return left > 0 ? [...kept, `The query worked on the masked values of ${left} more column(s).`] : kept;
}

export function shownMaskNotes(shown: readonly string[], tables: readonly DisclosedTable[]): string[] {
  const masked = new Set(tables.flatMap(({ columns }) => columns.flatMap(({ name, mask }) => (mask ? name : []))));
  const names = [...new Set(shown)].filter((name) => masked.has(name));
  return names.length > 0 ? [`Masked, so not the real values: ${names.join(", ")}.`] : [];
}

export function filterNotes(tables: readonly DisclosedTable[]): string[] {
  const noteOn = (some: readonly DisclosedTable[], note: string): string[] =>
    some.length > 0 ? [`${some.map(({ name }) => name).join(", ")}: ${note}`] : [];
  const filtered = tables.filter(({ rows }) => rows !== undefined);
  const withheld = tables.filter(({ withholdsRows }) => withholdsRows);
  return [
    ...noteOn(filtered, "only the rows that the policy allows are visible and counted."),
    ...noteOn(withheld, "the database's row security withholds rows. Only the others are visible and counted."),
    ...tables.flatMap(({ name, summary }) =>
      summary ? `${name} is a summary: ${whatIsLeftOut(summary.minGroup)} Totals over its rows miss those.` : [],
    ),
  ];
}

export function cutNotes(
  cutBy: CollectedRows["cutBy"],
  hasCutCell: boolean,
  rowCount: number,
  limits: Limits,
): string[] {
  const limit = cutBy === "max_rows" ? "the row limit" : `the limit of ${limits.max_response_bytes} bytes`;
  const raise =
    cutBy === "max_rows" && rowCount < limits.max_rows ? `raise row_limit (up to ${limits.max_rows}), ` : "";
  const rows =
    `The result is incomplete: it was cut after ${rowCount} row(s), at ${limit}. ` +
    `For the rest, ${raise}aggregate, filter, or page with ORDER BY, LIMIT and OFFSET.`;
  const cells = "The result is incomplete: long values were cut and end in …. Read them in parts with substr().";
  return [...(cutBy ? [rows] : []), ...(hasCutCell ? [cells] : [])];
}
