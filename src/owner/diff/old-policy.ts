import { disclose } from "../../disclosure/disclose.ts";
import type { SourceSchema } from "../../disclosure/source-schema.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import { type Policy, parsePolicy } from "../../policy/policy.ts";
import { lineOf, type Role } from "../../policy/role.ts";
import { describeRole } from "../check/describe-role.ts";
import { type LostName, lostNames } from "../draft/update/lost-names.ts";
import { PolicyEditor, pathOf } from "../policy-edit/policy-editor.ts";
import type { RoleSnapshot } from "./snapshot.ts";

export interface OldPolicy {
  readonly text: string;
  readonly policy: Policy;
}

export interface AppliedRole {
  readonly snapshot: RoleSnapshot;
  /** What the old role listed, and a migration has taken since. */
  readonly lost: readonly LostName[];
}

/**
 * Applies an old role to the database that its successor, `view`, reads now. The old policy is never served, so nothing
 * that it names is opened, and none of its SQL runs. Throws a `ConfigError` if it does not fit.
 */
export function applyOldRole(
  { text, policy }: OldPolicy,
  written: Role,
  view: RoleView,
  schema: SourceSchema,
): AppliedRole {
  const line = lineOf(written).map(({ role }) => role);
  const lost = lostNames(line, schema, view.dialect).filter((each) => canBeLeftOut(each, line));
  let role = written;
  if (lost.length > 0) {
    const editor = new PolicyEditor(text, policy.errorAt);
    for (const each of lost) editor.remove([...pathOf(each.role), ...each.path], each.member, "lost");
    role = parsePolicy(editor.toString(), policy.file).roles.find(({ name }) => name === written.name) as Role;
  }
  const disclosure = disclose(role, schema, view.dialect);
  return { snapshot: describeRole({ ...view, role, disclosure }, policy), lost };
}

/** If what a rule kept back was only renamed, the old policy would seem to have shown it under its new name all along. */
function canBeLeftOut({ role, table, path, inSummary }: LostName, line: readonly Role[]): boolean {
  if (inSummary === "groups" || role.openForm) return false;
  const rules = line.flatMap(({ tables }) => Object.entries(tables));
  const showsAll = rules.some(
    ([name, rule]) => name.toLowerCase() === table.toLowerCase() && rule.public_columns === "all",
  );
  return !(path.length === 3 && path[2] === "masks" && showsAll);
}
