import { ConfigError } from "../../errors.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import type { Policy } from "../../policy/policy.ts";
import type { Role } from "../../policy/role.ts";
import { describeRole } from "../check/describe-role.ts";
import { describeSettings } from "../check/describe-settings.ts";
import { counted, someOf } from "../counted.ts";
import type { SharedOptions } from "../options.ts";
import { withViews } from "../with-gateway.ts";
import { type Change, type Diff, gain, type Judged, loss } from "./change.ts";
import { applyOldRole, type OldPolicy } from "./old-policy.ts";
import { readOld } from "./read-old.ts";
import { roleChanges } from "./role-changes.ts";
import { settingsChanges } from "./settings-changes.ts";
import type { RoleSnapshot, Snapshot, TableSnapshot } from "./snapshot.ts";

/** An old role as it was, or the changes that stand in for a comparison, or both. */
interface Earlier {
  readonly snapshot?: RoleSnapshot;
  readonly changes?: readonly Judged[];
}

export function diff(oldFile: string, options: SharedOptions): Promise<Diff> {
  return withViews({ ...options, audit: "off" }, async (gateway, views) =>
    diffSince(oldFile, options, await gateway.owner.policy(), views),
  );
}

/** What each of `views` gains and loses against an older policy, or saved `check --json`. */
export async function diffSince(
  oldFile: string,
  options: SharedOptions,
  policy: Policy,
  views: readonly RoleView[],
): Promise<Diff> {
  const old = await readOld(oldFile);
  const earlier = "policy" in old ? appliedRoles(old, views, options) : savedRoles(old);
  const oldSettings = "policy" in old ? describeSettings(old.policy) : old.settings;
  const roles = views.map((view) => ({ view, now: describeRole(view, policy) }));

  const ofRoles = roles.flatMap(({ view, now }) => {
    const { snapshot, changes = [] } = earlier.get(now.role) ?? { changes: [added(now)] };
    const all = [...(snapshot ? roleChanges(snapshot, now, view) : []), ...changes];
    return all.map((change) => ({ role: now.role, ...change }));
  });
  const isKept = (role: string | null): boolean => policy.roles.some(({ name = null }) => name === role);
  const gone = options.role === undefined ? [...earlier.keys()].filter((role) => !isKept(role)) : [];
  const changes = [
    ...(oldSettings ? settingsChanges(oldSettings, describeSettings(policy)) : []),
    ...ofRoles,
    ...gone.map((role) => loss("is gone", { role })),
  ];
  const only = (wanted: Judged["list"]): Change[] =>
    changes.flatMap(({ list, ...change }) => (list === wanted ? change : []));
  const not_compared = blindSpots(
    old,
    roles.map(({ now }) => now),
  );
  return { gains: only("gains"), losses: only("losses"), other: only("other"), not_compared };
}

function added({ tables }: RoleSnapshot): Judged {
  return gain(`is new, and sees ${counted(tables.length, "table")}: ${someOf(tables.map(({ name }) => name))}`);
}

function savedRoles({ roles }: Snapshot): Map<string | null, Earlier> {
  return new Map(roles.map((snapshot) => [snapshot.role, { snapshot }]));
}

function appliedRoles(
  old: OldPolicy,
  views: readonly RoleView[],
  { tell }: SharedOptions,
): Map<string | null, Earlier> {
  const apply = (role: Role): Earlier => {
    const view = views.find((each) => each.role.name === role.name);
    try {
      return view ? applyOldRole(old, role, view) : {};
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      tell(`${error.message} Compare with \`check --json\` as saved before the migration.`);
      return { changes: [gain("may see more: the old policy does not fit the database, so they cannot be compared")] };
    }
  };
  return new Map(old.policy.roles.map((role) => [role.name ?? null, apply(role)]));
}

function blindSpots(old: OldPolicy | Snapshot, roles: readonly RoleSnapshot[]): string[] {
  if ("policy" in old) return ["What a migration changed: both policies were applied to the database as it is now."];
  const views = new Set(roles.flatMap(({ tables }) => tables.flatMap(viewsBehind)));
  return [
    ...(views.size > 0 ? [`The SQL of views, beyond which columns they read: ${someOf([...views])}.`] : []),
    ...(old.settings
      ? []
      : ["Settings, `sealed`, types, keys, row security and what views read: an older release saved that file."]),
  ];
}

function viewsBehind({ name, summary, reads, inputs = {} }: TableSnapshot): string[] {
  const ofRules = Object.entries(inputs).flatMap(([input, definition]) => (/^view\b/.test(definition) ? input : []));
  return reads ? [summary?.from ?? name, ...ofRules] : ofRules;
}
