import { ConfigError } from "../../errors.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import { byDatabase } from "../../gateway/targets.ts";
import type { Policy } from "../../policy/policy.ts";
import { describeRole } from "../check/describe-role.ts";
import { describeSettings } from "../check/describe-settings.ts";
import { counted, someOf } from "../counted.ts";
import type { SharedOptions } from "../options.ts";
import { UnmaskedReader } from "../unmasked-reader.ts";
import { withViews } from "../with-gateway.ts";
import { type Change, type Diff, gain, type Judged, loss } from "./change.ts";
import { applyOldRole, type OldPolicy } from "./old-policy.ts";
import { readOld } from "./read-old.ts";
import { roleChanges } from "./role-changes.ts";
import { settingsChanges } from "./settings-changes.ts";
import type { RoleSnapshot, Snapshot } from "./snapshot.ts";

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
  const earlier = "policy" in old ? await appliedRoles(old, views, options) : savedRoles(old);
  const oldSettings = "policy" in old ? describeSettings(old.policy) : old.settings;
  const roles = views.map((view) => ({ view, now: describeRole(view, policy) }));

  const ofRoles = roles.flatMap(({ view, now }) => {
    const { snapshot, changes = [] } = earlier.get(now.role) ?? { changes: [added(now)] };
    const all = [...(snapshot ? roleChanges(snapshot, now, view.dialect) : []), ...changes];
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

async function appliedRoles(
  old: OldPolicy,
  views: readonly RoleView[],
  { tell }: SharedOptions,
): Promise<Map<string | null, Earlier>> {
  const earlier = new Map<string | null, Earlier>(old.policy.roles.map(({ name = null }) => [name, {}]));
  for (const group of byDatabase(views)) {
    const reader = await UnmaskedReader.open(group[0].target);
    await reader.close();
    for (const view of group) {
      const role = old.policy.roles.find(({ name }) => name === view.role.name);
      if (!role) continue;
      try {
        const { snapshot, lost } = applyOldRole(old, role, view, reader.schema);
        const places = new Map(lost.map(({ table, column }) => [JSON.stringify([table, column]), { table, column }]));
        const changes = [...places.values()].map((place) => loss("no longer in the database", place));
        earlier.set(role.name ?? null, { snapshot, changes });
      } catch (error) {
        if (!(error instanceof ConfigError)) throw error;
        tell(`${error.message} Compare with \`check --json\` as saved before the migration.`);
        const inDoubt = gain("may see more: the old policy does not fit the database, so they cannot be compared");
        earlier.set(role.name ?? null, { changes: [inDoubt] });
      }
    }
  }
  return earlier;
}

function blindSpots(old: OldPolicy | Snapshot, roles: readonly RoleSnapshot[]): string[] {
  if ("policy" in old) return ["What a migration changed: both policies were applied to the database as it is now."];
  const views = new Set(roles.flatMap(({ tables }) => tables.flatMap(({ name, reads }) => (reads ? name : []))));
  return [
    ...(views.size > 0 ? [`The SQL of views, beyond which columns they read: ${someOf([...views])}.`] : []),
    ...(old.settings
      ? []
      : ["Databases, limits, sign-in, `sealed` and what views read: an older release saved that file."]),
  ];
}
