import type { DisclosedColumn, Summary } from "../../disclosure/disclosure.ts";
import type { PolicyPath } from "../../errors.ts";

export interface SummaryFault {
  readonly path: PolicyPath;
  readonly cause: string;
}

/** The first of a summary's inputs whose type, as `typeOf` names it, is not among those that an engine can use there. */
export function typeFault(
  summary: Summary,
  typeOf: (column: DisclosedColumn) => string,
  { comparable, summable }: Readonly<Record<"comparable" | "summable", readonly string[]>>,
): SummaryFault | undefined {
  const computed = "Use a computed column that gives";
  const demands = [
    ...summary.by.map((each) => ({ ...each, fit: comparable, cause: `cannot form groups. ${computed} text` })),
    ...summary.person.map((each) => ({ ...each, fit: comparable, cause: "cannot tell persons apart" })),
    ...summary.measures.flatMap(({ aggregate, ...each }) =>
      aggregate === "count" ? [] : { ...each, fit: summable, cause: `has no ${aggregate} here. ${computed} a number` },
    ),
  ];
  for (const { column, path, fit, cause } of demands) {
    if (column && !fit.includes(typeOf(column)))
      return { path, cause: `${column.name} is ${typeOf(column)}, which ${cause}.` };
  }
  return undefined;
}
