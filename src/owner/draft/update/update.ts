import { dirname } from "node:path";
import { ConfigError } from "../../../errors.ts";
import { hasDrifted } from "../../../gateway/pin.ts";
import { type Settings, targetOf, toSettings } from "../../../gateway/settings.ts";
import { type Policy, parsePolicy, readPolicyText } from "../../../policy/policy.ts";
import { hasPseudonyms } from "../../../policy/role.ts";
import type { OnProgress, SharedOptions } from "../../options.ts";
import { PolicyEditor } from "../../policy-edit/policy-editor.ts";
import { replacePolicy } from "../../policy-edit/replace-policy.ts";
import { withViews } from "../../with-gateway.ts";
import { KEY_FILE, makeKey } from "../files.ts";
import { judgeDatabase } from "../judge-database.ts";
import { readSeen } from "../render/seen-list.ts";
import type { Step } from "../step.ts";
import { updatePolicy } from "./update-policy.ts";

export interface Update {
  readonly steps: readonly Step[];
  /** Tables under `public_columns: all`, if the policy has no record that tells a new column from an old one. */
  readonly unjudged: readonly string[];
}

export async function update(options: SharedOptions, onProgress: OnProgress): Promise<Update> {
  const settings = toSettings(options);
  const file = settings.policyFile;
  const before = readPolicyText(file);
  const policy = parsePolicy(before, file);
  if (policy.roles.some(({ openForm }) => openForm)) {
    throw new ConfigError(`${file} is in the open form, which lists no tables to update. Draft a new one with --out.`);
  }
  const { reader, tables } = await judgeDatabase(
    targetOf(policy, settings, policy.roles[0] as Policy["roles"][0]),
    onProgress,
  );
  const { text, steps } = updatePolicy(before, policy, reader, tables);
  const editor = new PolicyEditor(text, policy.errorAt);
  if (!hasKey(policy, settings) && steps.some(({ shows }) => shows === "pseudonym")) {
    makeKey(dirname(file));
    editor.add([], { key: "pseudonym_key_file", value: KEY_FILE });
  }
  replacePolicy(file, before, editor.toString());
  return { steps, unjudged: readSeen(before, file) ? [] : whollyPublic(policy) };
}

/** Throws if the owner's own SQL names a table or column that is gone: only they can mend that. */
export function driftedRoles(options: SharedOptions): Promise<(string | undefined)[]> {
  return withViews({ ...options, role: undefined, audit: "off" }, async (_, views) =>
    views.filter(hasDrifted).map(({ role }) => role.name),
  );
}

function whollyPublic({ roles }: Policy): string[] {
  const rules = roles.flatMap((role) => Object.entries(role.tables));
  return [...new Set(rules.flatMap(([table, { public_columns }]) => (public_columns === "all" ? table : [])))];
}

/** A policy that has pseudonyms already has its key somewhere, and a second key would change them all. */
function hasKey({ pseudonym_key_file, roles }: Policy, { env }: Settings): boolean {
  return Boolean(pseudonym_key_file || env.MCP_PSEUDONYM_KEY) || roles.some(hasPseudonyms);
}
