import type { DisclosedColumn, Measure, Summary, SummaryInput } from "../../disclosure/disclosure.ts";
import type { PolicyPath } from "../../errors.ts";

export interface SummaryFault {
  readonly path: PolicyPath;
  readonly cause: string;
}

type SummaryUse = "by" | "person" | "sum";

/** The first of a summary's inputs that an engine cannot use. `unfitType` names a column's type if it does not fit. */
export function typeFault(
  summary: Summary,
  unfitType: (column: DisclosedColumn, use: SummaryUse) => string | undefined,
): SummaryFault | undefined {
  const fault = ({ column, path }: SummaryInput | Measure, use: SummaryUse, cause: string): SummaryFault[] => {
    const type = column && unfitType(column, use);
    return column && type !== undefined ? [{ path, cause: `${column.name} is ${type}, which ${cause}.` }] : [];
  };
  const computed = "Use a computed column that gives";
  return [
    ...summary.by.flatMap((each) => fault(each, "by", `cannot form groups. ${computed} text`)),
    ...summary.person.flatMap((each) => fault(each, "person", "cannot tell persons apart")),
    ...summary.measures
      .filter(({ aggregate }) => aggregate !== "count")
      .flatMap((each) => fault(each, "sum", `has no ${each.aggregate} here. ${computed} a number`)),
  ][0];
}
