import { dirname } from "node:path";
import { ConfigError } from "../../../errors.ts";
import { hasDrifted } from "../../../gateway/pin.ts";
import { type Settings, targetOf, toSettings } from "../../../gateway/settings.ts";
import { byDatabase, servedRoles } from "../../../gateway/targets.ts";
import { type Policy, parsePolicy, readPolicyText, usesTopLevelDatabase } from "../../../policy/policy.ts";
import { hasPseudonyms, type Role } from "../../../policy/role.ts";
import type { OnProgress, SharedOptions } from "../../options.ts";
import { PolicyEditor } from "../../policy-edit/policy-editor.ts";
import { replacePolicy } from "../../policy-edit/replace-policy.ts";
import { withViews } from "../../with-gateway.ts";
import { KEY_FILE, makeKey } from "../files.ts";
import { judgeDatabase } from "../judge-database.ts";
import { readSeen } from "../render/seen-list.ts";
import { addScopedRole } from "../scope/add-role.ts";
import { scopedRoleOf } from "../scope/scopes.ts";
import type { Step } from "../step.ts";
import { type Source, updatePolicy } from "./update-policy.ts";

export interface Update {
  readonly steps: readonly Step[];
  /** Tables under `public_columns: all`, if the policy has no record that tells a new column from an old one. */
  readonly unjudged: readonly string[];
}

export interface UpdateOptions extends SharedOptions {
  /** Each is `TABLE.COLUMN=:VARIABLE`. With them, `role` names a role to add. */
  readonly scope?: readonly string[];
}

export async function update(options: UpdateOptions, onProgress: OnProgress): Promise<Update> {
  const settings = toSettings(options);
  const file = settings.policyFile;
  const before = readPolicyText(file);
  const policy = parsePolicy(before, file);
  if (policy.roles.some(({ openForm }) => openForm)) {
    throw new ConfigError(`${file} is in the open form, which lists no tables to update. Draft a new one with --out.`);
  }
  const newRole = options.scope && scopedRoleOf(options.role, options.scope, policy);
  if (!newRole && options.role && !policy.roles.some(({ name }) => name === options.role)) {
    options.tell(`There is no role "${options.role}". To add it, pass --scope TABLE.COLUMN=:VARIABLE too.`);
  }
  const roles = newRole ? policy.roles : servedRoles(policy, settings);
  if (roles.length < policy.roles.length) {
    options.tell("The top level has no database, so its own rules are left as they are. To update them, pass --db.");
  }

  let text = before;
  const steps: Step[] = [];
  const unjudged: string[] = [];
  const sources: Source[] = [];
  for (const group of byDatabase(roles.map((role) => ({ role, target: targetOf(policy, settings, role) })))) {
    const { reader, tables } = await judgeDatabase(group[0].target, onProgress);
    const sharing = group.map(({ role }) => role);
    const isRecorded = sharing.some((role) => usesTopLevelDatabase(role, policy));
    const { schema, dialect } = reader;
    const source = { schema, dialect, judged: tables, roles: sharing.map(({ name }) => name), isRecorded };
    const updated = updatePolicy(text, file, source);
    text = updated.text;
    steps.push(...updated.steps);
    sources.push(source);
    if (!(isRecorded && readSeen(before, file))) unjudged.push(...sharing.flatMap(whollyPublic));
  }
  // The top level comes first, and so does its database.
  const scoped = newRole && addScopedRole(text, file, newRole, sources[0] as Source);

  const editor = new PolicyEditor(scoped?.text ?? text, policy.errorAt);
  if (!hasKey(policy, settings) && steps.some(({ shows }) => shows?.startsWith("pseudonym"))) {
    makeKey(dirname(file));
    editor.add([], { key: "pseudonym_key_file", value: KEY_FILE });
  }
  replacePolicy(file, before, editor.toString());
  return { steps: [...steps, ...(scoped?.steps ?? [])], unjudged: [...new Set(unjudged)] };
}

/** Throws if the owner's own SQL names a table or column that is gone: only they can mend that. */
export function driftedRoles(options: SharedOptions): Promise<(string | undefined)[]> {
  return withViews({ ...options, role: undefined, audit: "off" }, async (_, views) =>
    views.filter(hasDrifted).map(({ role }) => role.name),
  );
}

function whollyPublic({ tables }: Role): string[] {
  return Object.entries(tables).flatMap(([table, { public_columns }]) => (public_columns === "all" ? table : []));
}

/** A policy that has pseudonyms already has its key somewhere, and a second key would change them all. */
function hasKey({ pseudonym_key_file, roles }: Policy, { env }: Settings): boolean {
  return Boolean(pseudonym_key_file || env.MCP_PSEUDONYM_KEY) || roles.some(hasPseudonyms);
}
