import { ConfigError } from "../../errors.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { hasDrifted } from "../../gateway/pin.ts";
import { type Policy, parsePolicy, readPolicyText } from "../../policy/policy.ts";
import type { OnProgress, SharedOptions } from "../options.ts";
import { PolicyEditor, pathOf } from "../policy-edit/policy-editor.ts";
import { replacePolicy } from "../policy-edit/replace-policy.ts";
import { type SharedWarnings, sharedWarningsFor } from "../shared-warnings.ts";
import { withViews } from "../with-gateway.ts";
import { describeRole, type RoleResult } from "./describe-role.ts";
import { describeSettings, type SettingsResult } from "./describe-settings.ts";
import { type Lost, lostByMigration } from "./lost-by-migration.ts";
import { type Risk, risksOf } from "./risks.ts";

export interface CheckOptions extends SharedOptions {
  readonly pin?: boolean;
  readonly risky?: boolean;
}

/** What `check --json` prints. */
export interface CheckResult extends SharedWarnings {
  readonly drifted: boolean;
  /** What the policy names and the database has lost. While there is any, no role can be shown. */
  readonly lost: readonly Lost[];
  readonly roles: readonly RoleResult[];
  /** Absent while anything is lost. */
  readonly settings?: SettingsResult;
  /** Only with `risky`. */
  readonly risks?: readonly Risk[];
}

export async function check(options: CheckOptions, onProgress: OnProgress): Promise<CheckResult> {
  return (await checkWithViews(options, onProgress)).result;
}

/** For a command that goes on with the roles that were checked. There are none while anything is lost. */
export async function checkWithViews(
  options: CheckOptions,
  onProgress: OnProgress,
): Promise<{ result: CheckResult; views: readonly RoleView[] }> {
  try {
    return await withViews({ ...options, audit: "off" }, async (gateway, views) => {
      const risks = options.risky ? await risksOf(views, onProgress) : undefined;
      return { result: { ...(await checkRoles(gateway, views, options)), risks }, views };
    });
  } catch (error) {
    const lost = error instanceof ConfigError ? await lostByMigration(options) : [];
    if (lost.length === 0) throw error;
    return { result: { drifted: true, lost, roles: [], warnings: [], advice: [] }, views: [] };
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
  const roles = pinned.map((view) => describeRole(view, policy));
  return { drifted: pinned.some(hasDrifted), lost: [], roles, settings: describeSettings(policy), ...shared };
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
