import type { RoleView } from "../../gateway/enforcer.ts";
import { inputsOf, withoutLength } from "../check/sql-inputs.ts";
import { differingKeys, gain, type Judged, loss, other, without } from "./change.ts";
import { showsNothing } from "./narrower-mask.ts";
import { paired } from "./paired.ts";
import type { ColumnSnapshot, TableSnapshot } from "./snapshot.ts";

export type Database = Pick<RoleView, "schema" | "dialect">;

/** How the database changed under a table's rules. */
export function migrationChanges(old: TableSnapshot, now: TableSnapshot, { schema, dialect }: Database): Judged[] {
  const changes = viewChanges(old.reads, now.reads);
  if (old.row_security && !now.row_security) changes.push(gain("the database's row security no longer applies"));
  if (!old.row_security && now.row_security) changes.push(loss("the database's row security now applies"));
  // By the old SQL on both sides, so that an edit of the SQL is not taken for a migration.
  const inputs = now.inputs ? differingKeys(old.inputs, inputsOf(old, schema, dialect)) : [];
  if (inputs.length > 0) changes.push(gain(`its rules read ${inputs.join(", ")}, which the database has changed`));
  return [
    ...changes,
    ...paired(old.columns, now.columns, dialect).flatMap(({ name, before, after }) =>
      before && after ? definitionChanges(before, after).map((change) => ({ column: name, ...change })) : [],
    ),
    ...without(now.keys, old.keys).map((key) => other(`now has ${key}`)),
    ...without(old.keys, now.keys).map((key) => other(`lost ${key}`)),
  ];
}

function viewChanges(old: TableSnapshot["reads"], now: TableSnapshot["reads"]): Judged[] {
  if (!old || !now) return !old === !now ? [] : [gain(now ? "was a table, now a view" : "was a view, now a table")];
  if (old === "unknown" || now === "unknown") return old === now ? [] : [gain("is a view that was defined anew")];
  const [added, gone] = [without(now, old), without(old, now)];
  if (added.length > 0) return [gain(`now reads ${added.join(", ")}`)];
  return gone.length > 0 ? [gain(`no longer reads ${gone.join(", ")}, so it may have lost a condition`)] : [];
}

function definitionChanges(old: ColumnSnapshot, now: ColumnSnapshot): Judged[] {
  const isRead = !showsNothing(now.shows);
  const sources = isRead ? without(now.generated_from, old.generated_from) : [];
  const changes = sources.length > 0 ? [gain(`now generated from ${sources.join(", ")}`)] : [];
  if (old.type === now.type || old.rule === "computed" || now.rule === "computed") return changes;
  const message = `had the type ${old.type || "none"}, now ${now.type || "none"}`;
  const isMasked = isRead && now.shows !== "public" && now.shows !== "summary";
  const mayShowMore = isMasked && withoutLength(old.type) !== withoutLength(now.type);
  return [...changes, mayShowMore ? gain(`${message}, of which its mask may show more`) : other(message)];
}
