import type { ErrorAt, PolicyPath } from "../errors.ts";
import { didYouMean } from "../nearest-name.ts";
import type { WrittenRole, WrittenSummary } from "./document.ts";
import { resolveTable } from "./resolve-table.ts";
import { type Aggregate, type MeasureRule, mapValues, type Placed, type Role, type SummaryRule } from "./role.ts";

const DEFAULT_MIN_GROUP = 5;

/** A role's summaries. In an inherited one, `computed` and `rows` merge as a table's do, and any other key replaces. */
export function mergedSummaries(
  inherited: Role["summaries"],
  role: Role["name"],
  own: WrittenRole,
  errorAt: ErrorAt,
): Role["summaries"] {
  const summaries = new Map(Object.entries(mapValues(inherited, seenFromHeir)));
  for (const [name, written] of Object.entries(own.summaries ?? {})) {
    const path = ["summaries", name];
    if (written) summaries.set(name, merged(summaries.get(name), written, role, path, errorAt));
    else if (!summaries.delete(name)) {
      throw errorAt(path, `there is no inherited summary to drop.${didYouMean(name, summaries.keys())}`);
    }
  }
  return Object.fromEntries(summaries);
}

function merged(
  inherited: SummaryRule | undefined,
  { description, from, by, measures, person, min_group, ...ofRows }: WrittenSummary,
  role: Role["name"],
  path: PolicyPath,
  errorAt: ErrorAt,
): SummaryRule {
  const placed = <Value>(key: string, value: Value | undefined): Placed<Value> | undefined =>
    value === undefined ? undefined : { value, path: [...path, key] };
  const source = inherited?.from ?? placed("from", from);
  if (!source) throw errorAt(path, "a summary needs `from`: the table whose rows it sums up.");
  if (from !== undefined && from !== source.value) {
    throw errorAt([...path, "from"], `the inherited summary is of ${source.value}. Give this one another name.`);
  }
  return {
    description: description ?? inherited?.description,
    from: source,
    by: placed("by", by) ?? inherited?.by ?? { value: [], path },
    measures: placed("measures", measures && mapValues(measures, toMeasure)) ??
      inherited?.measures ?? { value: {}, path },
    person: placed("person", person) ?? inherited?.person,
    minGroup: min_group ?? inherited?.minGroup ?? DEFAULT_MIN_GROUP,
    layers: [...(inherited?.layers ?? []), { value: resolveTable(ofRows), path, role }],
  };
}

function toMeasure(written: Partial<Record<Aggregate, string>>): MeasureRule {
  const [aggregate, column] = Object.entries(written)[0] as [Aggregate, string];
  return { aggregate, column };
}

/** A path that starts with `extends` leads a role's errors to its parent's lines. */
function seenFromHeir({ from, by, measures, person, layers, ...rest }: SummaryRule): SummaryRule {
  const moved = <Each extends Placed<unknown>>(each: Each): Each => ({ ...each, path: ["extends", ...each.path] });
  const places = { from: moved(from), by: moved(by), measures: moved(measures), person: person && moved(person) };
  return { ...rest, ...places, layers: layers.map(moved) };
}
