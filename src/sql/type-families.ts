/** What kind of value a column is declared to hold, in the same words for every engine. */
export type Family = "flag" | "number" | "date" | "uuid" | "text" | "structure" | "binary" | "network" | "place";

const FAMILIES: readonly (readonly [RegExp, Family])[] = [
  [/json|xml|hstore|tsvector|\[\]$|array/i, "structure"],
  [/^(?!.*text).*(blob|bytea|binary|image)/i, "binary"],
  [/^(inet|cidr|macaddr)/i, "network"],
  [/(^|\.)(point|polygon|geometry|geography)\b/i, "place"],
  [/^(bool|bit$|tinyint\(1\))/i, "flag"],
  [/^(uuid|uniqueidentifier)/i, "uuid"],
  [/^(small)?(date|datetime\w*|time(stamp)?(tz)?|interval|year)\b/i, "date"],
  [
    /^(unsigned )?(tiny|small|medium|big ?)?(int|integer|numeric|number|decimal|real|float|double|money)\d*\b/i,
    "number",
  ],
];

/** By the type's name in any dialect, since an imported table keeps the names of the engine that it came from. */
export function familyOf(type: string): Family {
  return FAMILIES.find(([pattern]) => pattern.test(type))?.[1] ?? "text";
}
