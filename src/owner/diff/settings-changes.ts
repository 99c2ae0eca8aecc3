import { isDeepStrictEqual } from "node:util";
import { gain, type Judged, loss, other } from "./change.ts";
import type { SettingsSnapshot } from "./snapshot.ts";

/** Those that are no role's. */
export function settingsChanges(old: SettingsSnapshot, now: SettingsSnapshot): Judged[] {
  const changes = signInChanges(old.jwt, now.jwt);
  for (const key of ["pseudonym_key_file", "audit_key_file"] as const) {
    if (old[key] !== now[key]) changes.push(other(`${key} ${!old[key] ? "is new" : now[key] ? "changed" : "is gone"}`));
  }
  if (old.audit_sql !== now.audit_sql) changes.push(other(`audit_sql was ${old.audit_sql}, now ${now.audit_sql}`));
  return changes;
}

/** No role sees more by these, but a person may get another role, or another tenant's variable. */
function signInChanges(old: SettingsSnapshot["jwt"], now: SettingsSnapshot["jwt"]): Judged[] {
  if (!now) return old ? [loss("an identity provider's users can no longer sign in")] : [];
  if (!old) return [gain("an identity provider's users can now sign in")];
  // Scopes are only a hint to clients.
  const keys = Object.keys({ ...old, ...now }).filter(
    (key) => key !== "scopes" && !isDeepStrictEqual(old[key], now[key]),
  );
  return keys.map((key) => gain(`http.jwt.${key} changed, which decides who signs in, and as what`));
}
