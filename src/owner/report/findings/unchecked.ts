import { someOf } from "../../counted.ts";
import type { Review } from "../review.ts";
import type { PeopleTable } from "../singling-out.ts";

/** Said on every page, so that a short list of findings is not taken for a clean bill. */
export function uncheckedIn({ roles, comparison, isPartial }: Review): string[] {
  const ofTables = (label: string, holds: (table: PeopleTable) => boolean): string[] => {
    const names = new Set(roles.flatMap(({ people }) => people.filter(holds).map(({ table }) => table.name)));
    return names.size > 0 ? [`${label} ${someOf([...names], 4)}.`] : [];
  };
  const singlingOut = [
    "Whether people can be singled out across tables, or in tables that do not seem to hold people.",
    ...ofTables("There was nothing to count in", ({ isComplete, hadValues }) => isComplete && !hadValues),
    ...ofTables(
      "Not every column or row was counted in",
      (each) => !each.isComplete || each.isSampled || each.hasUntriedTraits,
    ),
  ];
  return [
    "Whether private values sit in public columns. Columns were judged by their names, their types and a sample. `check --scan` reads the data.",
    "Whether the audit log was edited. `audit --verify` checks that.",
    "Whether the masks and filters hold against hostile queries. `prove` tries that.",
    singlingOut.join(" "),
    ...(comparison ? [] : ["What changed since the last review. `report --compare OLD` shows that."]),
    ...(isPartial ? ["The policy's other roles, and their calls."] : []),
  ];
}
