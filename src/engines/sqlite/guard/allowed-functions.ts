export const TABLE_FUNCTIONS = ["json_each", "json_tree", "jsonb_each", "jsonb_tree"];

/**
 * For the authorizers, which cannot tell a table from a subquery's name: for an alias in WHERE, SQLite reports either
 * with the schema of the last table in FROM. What a statement really opens is judged from its program.
 */
export function isCatalogName(table: string): boolean {
  return /^(sqlite_|pragma_|dbstat$)/i.test(table);
}

/** Allowed only on a full-text table that can be searched. */
export const SEARCH_FUNCTIONS: ReadonlySet<string> = new Set(
  "match bm25 highlight snippet matchinfo offsets".split(" "),
);

/** REGEXP, and every built-in whose result depends on nothing but its arguments, the clock or chance. */
export const ALLOWED_FUNCTIONS: ReadonlySet<string> = new Set(
  `
  coalesce if ifnull iif likelihood likely nullif unlikely typeof random randomblob zeroblob sqlite_version

  char concat concat_ws format glob hex instr length like lower ltrim octet_length printf quote regexp replace rtrim
  soundex substr substring trim unhex unicode unistr unistr_quote upper

  current_date current_time current_timestamp date datetime julianday strftime time timediff unixepoch

  abs acos acosh asin asinh atan atan2 atanh ceil ceiling cos cosh degrees exp floor ln log log10 log2 mod pi pow power
  radians round sign sin sinh sqrt tan tanh trunc

  avg count group_concat max median min percentile percentile_cont percentile_disc string_agg sum total

  cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number

  -> ->> json json_array json_array_insert json_array_length json_error_position json_extract json_group_array
  json_group_object json_insert json_object json_patch json_pretty json_quote json_remove json_replace json_set
  json_type json_valid jsonb jsonb_array jsonb_array_insert jsonb_extract jsonb_group_array jsonb_group_object
  jsonb_insert jsonb_object jsonb_patch jsonb_remove jsonb_replace jsonb_set`
    .trim()
    .split(/\s+/),
);
