import type { DecidingRule } from "../disclosure/disclosure.ts";
import { warningsFor } from "../disclosure/warnings.ts";
import { ConfigError } from "../errors.ts";
import type { RoleView } from "../gateway/enforcer.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { hasDrifted } from "../gateway/pin.ts";
import { targetOf, toSettings } from "../gateway/settings.ts";
import { maskLabel } from "../masks/mask.ts";
import { type Policy, parsePolicy, readPolicyText } from "../policy/policy.ts";
import { readSeen } from "./draft/render/seen-list.ts";
import { lostNames } from "./draft/update/lost-names.ts";
import type { SharedOptions } from "./options.ts";
import { PolicyEditor, pathOf } from "./policy-edit/policy-editor.ts";
import { replacePolicy } from "./policy-edit/replace-policy.ts";
import { type SharedWarnings, sharedWarningsFor } from "./shared-warnings.ts";
import { UnmaskedReader } from "./unmasked-reader.ts";
import { withViews } from "./with-gateway.ts";

export interface CheckOptions extends SharedOptions {
  readonly pin?: boolean;
}

/** What `check --json` prints. A `role` of null is the policy's top level. */
export interface CheckResult extends SharedWarnings {
  readonly drifted: boolean;
  /** What the policy names and the database has lost. While there is any, no role can be shown. */
  readonly lost: readonly { role: string | null; table: string; column?: string; message: string }[];
  readonly roles: readonly RoleResult[];
}

export interface RoleResult {
  readonly role: string | null;
  readonly fingerprint: string;
  readonly pin: string | null;
  readonly drifted: boolean;
  readonly tables: readonly {
    readonly name: string;
    readonly rows?: string;
    readonly columns: readonly { name: string; type: string; shows: string; rule: DecidingRule }[];
  }[];
  readonly denied_tables: readonly string[];
  readonly queries: readonly string[];
  readonly variables: readonly string[];
  readonly warnings: readonly string[];
}

export async function check(options: CheckOptions): Promise<CheckResult> {
  try {
    return await withViews({ ...options, audit: "off" }, (gateway, views) => checkRoles(gateway, views, options));
  } catch (error) {
    const lost = error instanceof ConfigError ? await lostByMigration(options) : [];
    if (lost.length === 0) throw error;
    return { drifted: true, lost, roles: [], warnings: [], advice: [] };
  }
}

async function checkRoles(
  gateway: Gateway,
  views: readonly RoleView[],
  { role, pin }: CheckOptions,
): Promise<CheckResult> {
  const policy = await gateway.owner.policy();
  const shared = await sharedWarningsFor(gateway, views);
  // After the last question to the gateway, which would report our own edit as a change to the policy.
  if (pin) writePins(policy, views);
  const isOverridden = gateway.settings.fingerprint !== undefined;
  // One --fingerprint cannot fit every role. As when serving, it is for the role that is named, or the top level.
  const pinned = views.map((view) => {
    if (isOverridden && (view.role.name === role || views.length === 1)) return view;
    return { ...view, pin: pin ? view.disclosure.fingerprint : view.role.fingerprint };
  });
  return { drifted: pinned.some(hasDrifted), lost: [], roles: pinned.map(describe), ...shared };
}

function describe(view: RoleView): RoleResult {
  const { role, disclosure } = view;
  return {
    role: role.name ?? null,
    fingerprint: disclosure.fingerprint,
    pin: view.pin ?? null,
    drifted: hasDrifted(view),
    tables: disclosure.tables.items.map(({ name, rows, columns }) => ({
      name,
      rows,
      columns: columns.map(({ name, type, mask, decidedBy }) => ({
        name,
        type,
        shows: mask ? maskLabel(mask) : "public",
        rule: decidedBy,
      })),
    })),
    denied_tables: disclosure.restricted.names,
    queries: Object.keys(role.queries),
    variables: disclosure.variables,
    warnings: warningsFor(role, disclosure),
  };
}

function writePins({ file, hash, errorAt }: Policy, views: readonly RoleView[]): void {
  const text = readPolicyText(file);
  if (parsePolicy(text, file).hash !== hash) throw new ConfigError(`${file} was changed meanwhile. Check it again.`);
  const editor = new PolicyEditor(text, errorAt);
  for (const { role, disclosure } of views) {
    if (role.fingerprint === disclosure.fingerprint) continue;
    editor.add(pathOf(role), { key: "fingerprint", value: disclosure.fingerprint });
  }
  replacePolicy(file, text, editor.toString());
}

/**
 * A name that the database lacks is drift if the database once had it, and else a typing mistake. The "seen" lines
 * that `init` writes tell which. Without them, a pin shows that the policy once matched the database.
 */
async function lostByMigration(options: CheckOptions): Promise<CheckResult["lost"]> {
  const settings = toSettings(options);
  const text = readPolicyText(settings.policyFile);
  const policy = parsePolicy(text, settings.policyFile);
  const seen = readSeen(text, policy.file);
  const reader = await UnmaskedReader.open(targetOf(policy, settings, policy.roles[0] as Policy["roles"][0]));
  await reader.close();
  const roles = policy.roles.filter(({ name }) => options.role === undefined || name === options.role);
  return lostNames(roles, reader.schema, reader.dialect).flatMap(({ role, table, column, path, member }) => {
    const wasSeen = column === undefined ? seen?.has(table) : seen?.get(table)?.includes(column);
    if (!(seen ? wasSeen : (settings.fingerprint ?? role.fingerprint))) return [];
    const cause = `the database has no ${column === undefined ? `table "${table}"` : `column "${column}"`}.`;
    return { role: role.name ?? null, table, column, message: role.errorAt([...path, member], cause).message };
  });
}
