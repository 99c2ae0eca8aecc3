import { targetOf, toSettings } from "../../gateway/settings.ts";
import { byDatabase, servedRoles } from "../../gateway/targets.ts";
import { parsePolicy, readPolicyText, usesTopLevelDatabase } from "../../policy/policy.ts";
import { lineOf, sharesDatabase } from "../../policy/role.ts";
import { readSeen } from "../draft/render/seen-list.ts";
import { lostNames } from "../draft/update/lost-names.ts";
import type { SharedOptions } from "../options.ts";
import { UnmaskedReader } from "../unmasked-reader.ts";

/** `role` is the one that writes the name. */
export interface Lost {
  readonly role: string | null;
  readonly table: string;
  readonly column?: string;
  readonly message: string;
}

/**
 * A name that the database lacks is drift if the database once had it, and else a typing mistake. The "seen" lines
 * that `init` writes tell which. Without them, a pin shows that the policy once matched the database.
 */
export async function lostByMigration(options: SharedOptions): Promise<Lost[]> {
  const settings = toSettings(options);
  const text = readPolicyText(settings.policyFile);
  const policy = parsePolicy(text, settings.policyFile);
  const asked = servedRoles(policy, settings).filter(({ name }) => options.role === undefined || name === options.role);
  // A role may have been stopped by a name that it inherits.
  const roles = new Set(
    asked.flatMap((role) => lineOf(role).flatMap((each) => (sharesDatabase(each.role, role) ? each.role : []))),
  );

  const lost: Lost[] = [];
  for (const group of byDatabase([...roles].map((role) => ({ role, target: targetOf(policy, settings, role) })))) {
    const reader = await UnmaskedReader.open(group[0].target);
    await reader.close();
    const sharing = group.map(({ role }) => role);
    const seen = sharing.some((role) => usesTopLevelDatabase(role, policy)) ? readSeen(text, policy.file) : undefined;
    for (const { role, table, column, path, member } of lostNames(sharing, reader.schema, reader.dialect)) {
      const wasSeen = column === undefined ? seen?.has(table) : seen?.get(table)?.includes(column);
      if (!(seen ? wasSeen : (settings.fingerprint ?? role.fingerprint))) continue;
      const cause = `the database has no ${column === undefined ? `table "${table}"` : `column "${column}"`}.`;
      lost.push({ role: role.name ?? null, table, column, message: role.errorAt([...path, member], cause).message });
    }
  }
  return lost;
}
