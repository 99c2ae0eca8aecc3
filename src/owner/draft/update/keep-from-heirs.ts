import type { Policy } from "../../../policy/policy.ts";
import { type Role, sharesDatabase } from "../../../policy/role.ts";
import { type PolicyEditor, pathOf } from "../../policy-edit/policy-editor.ts";
import type { Step } from "../step.ts";

/** Drops tables that `parent` has just gained from the roles that extend it and could not take them as they are. */
export function keepFromHeirs(editor: PolicyEditor, policy: Policy, parent: Role, tables: readonly string[]): Step[] {
  if (tables.length === 0) return [];
  return policy.roles
    .filter((role) => role.parent === parent)
    .flatMap((role) => {
      const reason = whyNotInherited(role, parent);
      if (!reason) return keepFromHeirs(editor, policy, role, tables);
      const items = tables.map((key) => ({ key, value: null, comment: `new: ${reason}` }));
      editor.add(pathOf(role), { key: "tables", items });
      return tables.map((table): Step => ({ role: role.name, table, action: "left out", reason }));
    });
}

function whyNotInherited(role: Role, parent: Role): string | undefined {
  if (!sharesDatabase(role, parent)) return "this role's database may not have it";
  const isFiltered = role.requiresRows || Object.values(role.tables).some(({ rows }) => rows && rows.kind !== "all");
  return isFiltered ? "it may need a row filter in this role" : undefined;
}
