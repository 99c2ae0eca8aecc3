import { groupedBy } from "../../../lists-by-key.ts";
import { FINDING_KINDS, type Wording } from "./kinds.ts";
import type { Observation } from "./observations.ts";

/** All that is of one kind. So the list has a bound, whatever the number of tables and roles. */
export interface Finding extends Wording {
  readonly roles: readonly string[];
  readonly about: readonly string[];
  /** What several roles share is here once. Empty if the title says it all. */
  readonly details: readonly Observation[];
}

/** Worst first. */
export function findingsOf(observations: readonly Observation[]): Finding[] {
  return Object.entries(FINDING_KINDS).flatMap(([kind, wording]) => {
    const own = observations.filter((each) => each.kind === kind);
    if (own.length === 0) return [];
    const once = groupedBy(own, ({ about, remark, text }) => [about, remark, text])
      .map((same) => ({ ...same[0], roles: allOf(same, "roles") }))
      .filter(({ remark, text, about }) => remark || text || about.length > 0);
    // A remark on several names may hold only for them together.
    const details = groupedBy(once, ({ about, remark, text, roles }) => [
      about.length > 1 && about,
      remark,
      text,
      roles,
    ]).map((same) => ({ ...same[0], about: allOf(same, "about") }));
    return { ...wording, roles: allOf(own, "roles"), about: allOf(own, "about"), details };
  });
}

function allOf(observations: readonly Observation[], key: "roles" | "about"): string[] {
  return [...new Set(observations.flatMap((each) => each[key]))];
}
