import { differingKeys, gain, type Judged, loss, other } from "./change.ts";
import type { SettingsSnapshot } from "./snapshot.ts";

type Jwt = NonNullable<SettingsSnapshot["http"]>["jwt"];

/** Those that are no role's. */
export function settingsChanges(
  { http: oldHttp, ...old }: SettingsSnapshot,
  { http, ...now }: SettingsSnapshot,
): Judged[] {
  const ofTopLevel = (differingKeys(old, now) as (keyof typeof old)[]).map((key) => {
    if (old[key] === undefined || now[key] === undefined) return other(`${key} is ${now[key] ? "new" : "gone"}`);
    if (key === "pseudonym_key_file") return gain(`${key} changed, and whoever has the new key can test guesses`);
    return other(`${key} changed`);
  });
  const ofHttp = oldHttp && http ? differingKeys(oldHttp, http).filter((key) => key !== "jwt") : [];
  return [
    ...signInChanges(oldHttp?.jwt, http?.jwt),
    ...ofTopLevel,
    ...ofHttp.map((key) => other(`http.${key} changed`)),
    ...(!oldHttp === !http ? [] : [other(`http is ${http ? "new" : "gone"}`)]),
  ];
}

/** No role sees more by these, but a person may get another role, or another tenant's variable. */
function signInChanges(old: Jwt, now: Jwt): Judged[] {
  if (!now) return old ? [loss("an identity provider's users can no longer sign in")] : [];
  if (!old) return [gain("an identity provider's users can now sign in")];
  // Scopes are only a hint to clients.
  const keys = differingKeys(old, now).filter((key) => key !== "scopes");
  return keys.map((key) => gain(`http.jwt.${key} changed, which decides who signs in, and as what`));
}
