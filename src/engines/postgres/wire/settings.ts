/** Whatever the role, the database or the URL has set, the server must read SQL and print values as this engine does. */
export const SETTINGS = {
  search_path: "pg_catalog, pg_temp",
  standard_conforming_strings: "on",
  client_encoding: "UTF8",
  DateStyle: "ISO",
  IntervalStyle: "postgres",
  bytea_output: "hex",
  extra_float_digits: "1",
};

/** What the role, the database or the URL has set them to. */
export const ROLE_SETTINGS = `SELECT json_object_agg(name, reset_val ORDER BY name) FROM pg_settings
  WHERE name = ANY ('{${Object.keys(SETTINGS)}}')`;

/** The role's settings that change how the owner's SQL reads or prints a value, and differ from `SETTINGS`. */
export function overruledStyles(roles: Readonly<Record<string, string>>): string[] {
  const { DateStyle = "ISO", extra_float_digits = "1" } = roles;
  const exact = (["IntervalStyle", "bytea_output", "standard_conforming_strings"] as const).filter(
    (name) => roles[name] !== SETTINGS[name],
  );
  return [
    ...(DateStyle.toUpperCase().startsWith("ISO") ? [] : ["DateStyle"]),
    ...(Number(extra_float_digits) < 1 ? ["extra_float_digits"] : []),
    ...exact,
  ];
}
