import { disclose } from "../../disclosure/disclose.ts";
import { NameIndex } from "../../disclosure/name-index.ts";
import { ConfigError } from "../../errors.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import { groupedBy } from "../../lists-by-key.ts";
import { type Policy, parsePolicy } from "../../policy/policy.ts";
import { lineOf, type Role } from "../../policy/role.ts";
import { describeRole } from "../check/describe-role.ts";
import { type LostName, lostNames } from "../draft/update/lost-names.ts";
import { PolicyEditor, pathOf } from "../policy-edit/policy-editor.ts";
import { gain, type Judged, loss } from "./change.ts";
import type { RoleSnapshot } from "./snapshot.ts";

export interface OldPolicy {
  readonly text: string;
  readonly policy: Policy;
}

/**
 * Applies an old role to the database that its successor, `view`, reads now. The old policy is never served, so nothing
 * that it names is opened, and none of its SQL runs. `changes` are for what it lists and a migration has taken since.
 * Throws a `ConfigError` if it does not fit even without those.
 */
export function applyOldRole(
  old: OldPolicy,
  written: Role,
  view: RoleView,
): { snapshot: RoleSnapshot; changes: Judged[] } {
  const line = lineOf(written).map(({ role }) => role);
  // The open form shows what it does not name, and a summary without one of its groups is another summary.
  const lost = written.openForm
    ? []
    : lostNames(line, view.schema, view.dialect).filter(({ inSummary }) => inSummary !== "groups");
  const role = lost.length > 0 ? withoutNames(old, written, lost) : written;
  const disclosure = disclose(role, view.schema, view.dialect);
  const changes = groupedBy(lost, ({ table, column }) => [table, column]).map((mentions) => {
    const [{ table, column }] = mentions;
    return mentions.some((each) => mayShowRenamed(each, line, view))
      ? gain("was masked, and is gone. If it was renamed, `public_columns: all` shows it", { table, column })
      : loss("no longer in the database", { table, column });
  });
  return { snapshot: describeRole({ ...view, role, disclosure, pin: role.fingerprint }, old.policy), changes };
}

/** Leaves the role as it is where YAML anchors forbid the edit. `disclose` then says which name is lost. */
function withoutNames({ text, policy }: OldPolicy, role: Role, lost: readonly LostName[]): Role {
  try {
    const editor = new PolicyEditor(text, policy.errorAt);
    for (const each of lost) editor.remove([...pathOf(each.role), ...each.path], each.member, "lost");
    return parsePolicy(editor.toString(), policy.file).roles.find(({ name }) => name === role.name) as Role;
  } catch (error) {
    if (error instanceof ConfigError) return role;
    throw error;
  }
}

/** The old policy would seem to have shown such a column under its new name all along. */
function mayShowRenamed({ table, path }: LostName, line: readonly Role[], { schema, dialect }: RoleView): boolean {
  if (path[2] !== "masks") return false;
  const relations = new NameIndex(schema.relations, dialect);
  return line
    .flatMap(({ tables }) => Object.entries(tables))
    .some(
      ([name, rule]) => rule.public_columns === "all" && relations.findInPolicy(name) === relations.findInPolicy(table),
    );
}
