import { FLOATS, INTEGERS, TEXTS, type TrinoType } from "../types.ts";

/** Values of these types that tie are the same. */
const OF_ONE_FORM = [
  ...[...INTEGERS, ...TEXTS, "decimal", "boolean", "varbinary", "date", "time", "timestamp", "uuid", "ipaddress"],
  ...["interval day to second", "interval year to month", "unknown"],
];

/**
 * What to sort by, so that values which tie on all of it look the same to a caller. None of it can fail. Undefined for
 * a type that has no order, such as a sketch or a geometry.
 */
export function sortKeysOf(sql: string, type: TrinoType): string[] | undefined {
  const { base, parts } = type;
  if (OF_ONE_FORM.includes(base)) return [sql];
  // The quotient tells -0 from 0.
  if (FLOATS.includes(base)) return [sql, `1 / (${sql})`];
  if (base.endsWith(" with time zone")) return [sql, `CAST(${sql} AS varchar)`];
  if (base === "json") return [`json_format(${sql})`];
  // Not sorted by key: map_keys shows the order of the entries.
  if (base === "map")
    return sortKeysOf(`map_entries(${sql})`, { ...type, base: "array", parts: [{ type: { ...type, base: "row" } }] });
  if (base !== "array" && base !== "row") return undefined;
  const keys = parts.map((part, at) => withoutNulls(base === "row" ? `(${sql})[${at + 1}]` : "item", part.type));
  if (keys.length === 0 || keys.includes(undefined)) return undefined;
  return [base === "row" ? `IF((${sql}) IS NOT NULL, ROW(${keys}))` : `transform(${sql}, item -> ${keys})`];
}

/** A sort fails on a NULL inside an array or a row. So each part becomes an array of one key, or of none. */
function withoutNulls(sql: string, type: TrinoType): string | undefined {
  const keys = sortKeysOf(sql, type);
  return keys && `IF(${sql} IS NULL, ARRAY[], ARRAY[${keys.length > 1 ? `ROW(${keys})` : keys}])`;
}
