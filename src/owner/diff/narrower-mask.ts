import { MASKS, type MaskKind } from "../../masks/table.ts";

const PERIODS = ["year", "month", "day"];
/** These give NULL only for NULL and for bytes, so they show all that `redact` does. */
const SHOW_PRESENCE = ["keep_first", "keep_last", "scrub"];
const HOLDS_NO_BYTES = /^(n?(var)?char|character|(ci)?text|(small|big)?int(eger)?|numeric|uuid)\b/i;

/** True if all that a column shows under `narrow` follows from what it shows under `wide`. Each is `public` or a mask's label. */
export function showsNoMore(narrow: string, wide: string, type: string): boolean {
  if (narrow === wide || wide === "public" || showsNothing(narrow)) return true;
  const [[kind, setting], [wideKind, wideSetting]] = [parts(narrow), parts(wide)];
  if (kind === "redact") return showsEquality(wide) || (SHOW_PRESENCE.includes(wideKind) && HOLDS_NO_BYTES.test(type));
  if (kind !== wideKind) return false;
  if (kind === "date") return PERIODS.indexOf(setting) < PERIODS.indexOf(wideSetting);
  // A fractional width rounds a value near its edge up, and so may put it with others than a whole one does.
  if (kind === "bucket") return Number.isInteger(Number(wideSetting)) && Number(setting) % Number(wideSetting) === 0;
  if (kind !== "json_keys") return false;
  return pathsIn(setting).every((path) => pathsIn(wideSetting).some((shown) => `${path}.`.startsWith(`${shown}.`)));
}

/** Why a mask that looks stricter than the old one is not. */
export function catchIn(mask: string, old: string): string | undefined {
  const [[kind, setting], [oldKind, oldSetting]] = [parts(mask), parts(old)];
  if (kind === "redact" && !showsNothing(old)) return "which shows that there is a value where the old mask gave NULL";
  if (showsEquality(mask) && showsEquality(old))
    return setting ? "which links values that differ in letter case" : "which tells letter case apart";
  const isShorter = kind === oldKind && kind.startsWith("keep_") && Number(setting) < Number(oldSetting);
  return isShorter ? "which shows a part of short values that the old mask left out whole" : undefined;
}

export const showsNothing = (label: string): boolean => revealedBy(label) === "nothing";
export const showsEquality = (label: string): boolean => revealedBy(label) === "equality";

function revealedBy(label: string): string | undefined {
  const [kind] = parts(label);
  return Object.hasOwn(MASKS, kind) ? MASKS[kind as MaskKind].reveals : undefined;
}

function parts(label: string): [kind: string, setting: string] {
  const [, kind = label, setting = ""] = /^(\w+)\((.*)\)$/s.exec(label) ?? [];
  return [kind, setting];
}

/** A quoted key may hold a comma. */
const pathsIn = (setting: string): string[] => setting.match(/(?:"[^"]*"|[^,"])+/g) ?? [];
