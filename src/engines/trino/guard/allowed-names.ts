const names = (list: string): ReadonlySet<string> => new Set(list.trim().split(/\s+/));

/**
 * Each depends only on its arguments, the time at which the query began, or chance. The first two groups are syntax that
 * looks like a call. Left out are those that tell of the session or the cluster, `fail`, and those of plugins.
 */
export const ALLOWED_FUNCTIONS = names(`
  cast coalesce current_time current_timestamp extract format grouping if json_array json_exists json_object json_query
  json_value localtime localtimestamp nullif position try try_cast

  classifier first last match_number next prev

  any_value approx_distinct approx_most_frequent approx_percentile arbitrary array_agg avg bitwise_and_agg
  bitwise_or_agg bool_and bool_or checksum corr count count_if covar_pop covar_samp every geometric_mean histogram
  kurtosis listagg map_agg map_union max max_by min min_by multimap_agg numeric_histogram reduce_agg regr_intercept
  regr_slope skewness stddev stddev_pop stddev_samp sum var_pop var_samp variance

  approx_set empty_approx_set hash_counts intersection_cardinality jaccard_index make_set_digest merge merge_set_digest
  qdigest_agg quantile_at_value tdigest_agg value_at_quantile values_at_quantiles

  cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number

  greatest least typeof uuid

  abs acos asin atan atan2 beta_cdf bit_count bitwise_and bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift
  bitwise_right_shift_arithmetic bitwise_xor cbrt ceil ceiling cos cosh cosine_similarity degrees e exp floor from_base
  infinity inverse_beta_cdf inverse_normal_cdf is_finite is_infinite is_nan ln log log10 log2 mod nan normal_cdf pi pow
  power radians rand random round sign sin sinh sqrt tan tanh to_base truncate width_bucket wilson_interval_lower
  wilson_interval_upper

  bar chr codepoint color concat concat_ws format_number hamming_distance length levenshtein_distance lower lpad ltrim
  luhn_check normalize parse_data_size parse_presto_data_size regexp_count regexp_extract regexp_extract_all regexp_like
  regexp_position regexp_replace regexp_split render replace reverse rgb rpad rtrim soundex split split_part split_to_map
  split_to_multimap starts_with strpos substr substring translate trim upper word_stem

  crc32 from_base32 from_base64 from_base64url from_big_endian_32 from_big_endian_64 from_hex from_ieee754_32
  from_ieee754_64 from_utf8 hmac_md5 hmac_sha1 hmac_sha256 hmac_sha512 md5 murmur3 sha1 sha256 sha512 spooky_hash_v2_32
  spooky_hash_v2_64 to_base32 to_base64 to_base64url to_big_endian_32 to_big_endian_64 to_hex to_ieee754_32
  to_ieee754_64 to_utf8 xxhash64

  at_timezone current_date date date_add date_diff date_format date_parse date_trunc day day_of_month day_of_week
  day_of_year dow doy format_datetime from_iso8601_date from_iso8601_timestamp from_iso8601_timestamp_nanos
  from_unixtime from_unixtime_nanos hour human_readable_seconds last_day_of_month millisecond minute month now
  parse_datetime parse_duration quarter second timezone_hour timezone_minute to_iso8601 to_milliseconds to_unixtime week
  week_of_year with_timezone year year_of_week yow

  all_match any_match array_distinct array_except array_histogram array_intersect array_join array_max array_min
  array_position array_remove array_sort array_union arrays_overlap cardinality combinations contains contains_sequence
  element_at filter flatten ngrams none_match reduce repeat sequence shuffle slice transform trim_array zip zip_with

  map map_concat map_entries map_filter map_from_entries map_keys map_values map_zip_with multimap_from_entries
  transform_keys transform_values

  is_json_scalar json_array_contains json_array_get json_array_length json_extract json_extract_scalar json_format
  json_parse json_size

  url_decode url_encode url_extract_fragment url_extract_host url_extract_parameter url_extract_path url_extract_port
  url_extract_protocol url_extract_query
`);

/** Keywords and types that may stand before a parenthesis. None is the name of a function that is left out above. */
export const BEFORE_PARENTHESIS = names(`
  all and any as between both by case cube default distinct else escape except exists filter for from group groups having
  in intersect join key lateral leading like not on or over passing range rollup rows select sets some then trailing union
  unnest using value values when where zone

  bernoulli match_recognize measures pattern permute

  array char decimal map qdigest row second time timestamp varchar
`);

/** Calls without parentheses, which tell of the session. */
export const BARE_CALLS = names("current_catalog current_path current_role current_schema current_user");

/** Words that are a name only in quotes. */
export const RESERVED = names(`
  alter and as between by case cast constraint create cross cube current_catalog current_date current_path current_role
  current_schema current_time current_timestamp current_user deallocate delete describe distinct drop else end escape
  except execute exists extract false for from full group grouping having in inner insert intersect into is join
  json_array json_exists json_object json_query json_table json_value left like listagg localtime localtimestamp natural
  normalize not null on or order outer prepare recursive right rollup select skip table then trim true uescape union
  unnest using values when where with
`);
