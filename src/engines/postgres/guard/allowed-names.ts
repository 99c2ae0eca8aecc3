// Everything a caller's SQL may be made of. To be listed, a function must compute from its arguments (or the clock,
// or chance) alone: none reads a file, a setting, a catalog or other SQL, and none takes or gives an object's name.

const setOf = (...lists: (string | ReadonlySet<string>)[]): ReadonlySet<string> =>
  new Set(lists.flatMap((list) => (typeof list === "string" ? list.trim().split(/\s+/) : [...list])));

export const ALLOWED_NODES = setOf(`
  SelectStmt ResTarget CommonTableExpr RangeVar RangeSubselect RangeFunction JoinExpr ColumnDef SortBy WindowDef
  GroupingSet GroupingFunc ColumnRef ParamRef A_Const A_Expr A_Star A_Indices A_Indirection A_ArrayExpr BoolExpr
  BooleanTest NullTest CaseExpr CaseWhen CoalesceExpr MinMaxExpr RowExpr SubLink TypeCast CollateClause FuncCall
  NamedArgExpr SQLValueFunction List String Integer
  JsonIsPredicate JsonObjectConstructor JsonArrayConstructor JsonArrayQueryConstructor JsonKeyValue JsonValueExpr
  JsonObjectAgg JsonArrayAgg JsonFuncExpr JsonArgument JsonParseExpr JsonScalarExpr JsonSerializeExpr JsonTable
  JsonTableColumn`);

/** Not oid, nor regclass and its kin, whose input looks names up in the catalog. */
export const ALLOWED_TYPES = setOf(`
  bool int2 int4 int8 float4 float8 numeric money text varchar bpchar char name bytea bit varbit uuid
  date time timetz timestamp timestamptz interval json jsonb jsonpath inet cidr macaddr macaddr8 tsvector tsquery
  int4range int8range numrange daterange tsrange tstzrange
  int4multirange int8multirange nummultirange datemultirange tsmultirange tstzmultirange
  point line lseg box path polygon circle`);

export const ALLOWED_OPERATORS = setOf(`
  = <> < > <= >= + - * / % ^ |/ ||/ @ & | # ~ << >> || ~~ ~~* !~~ !~~* ~* !~ !~* ^@ -> ->> #> #>> #- @> <@ ? ?| ?& @?
  @@ && &< &> -|- <-> <<= >>= !! ~= ## ?# ?- ?|| ?-| @-@ <<| |>> &<| |&> <^ >^ ~<~ ~>~ ~<=~ ~>=~`);

export const AGGREGATES = setOf(`
  count sum avg min max any_value array_agg string_agg bool_and bool_or every bit_and bit_or bit_xor
  json_agg jsonb_agg json_agg_strict jsonb_agg_strict json_object_agg jsonb_object_agg range_agg range_intersect_agg
  stddev stddev_pop stddev_samp variance var_pop var_samp corr covar_pop covar_samp regr_avgx regr_avgy regr_count
  regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy mode percentile_cont percentile_disc`);

const WINDOW = "row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value";

const MATHS = `
  abs cbrt ceil ceiling degrees div erf erfc exp factorial floor gcd lcm ln log log10 min_scale mod pi pow power radians
  random random_normal round scale sign sqrt trim_scale trunc width_bucket acos acosd acosh asin asind asinh atan atan2
  atan2d atand atanh cos cosd cosh cot cotd sin sind sinh tan tand tanh num_nonnulls num_nulls generate_series`;

const TEXT = `
  ascii bit_count bit_length btrim casefold char_length character_length chr concat concat_ws convert_from convert_to
  decode encode format get_bit get_byte initcap is_normalized left length like_escape lower lpad ltrim md5 normalize
  octet_length overlay position quote_ident quote_literal quote_nullable regexp_count regexp_instr regexp_like
  regexp_match regexp_matches regexp_replace regexp_split_to_array regexp_split_to_table regexp_substr repeat replace
  reverse right rpad rtrim set_bit set_byte sha224 sha256 sha384 sha512 similar_to_escape split_part starts_with
  string_to_array string_to_table strpos substr substring to_ascii to_bin to_char to_hex to_number to_oct translate
  unistr upper gen_random_uuid uuid_extract_timestamp uuid_extract_version parse_ident pg_size_bytes pg_size_pretty`;

const DATE = `
  age clock_timestamp date_add date_bin date_part date_subtract date_trunc extract isfinite justify_days justify_hours
  justify_interval make_date make_interval make_time make_timestamp make_timestamptz now overlaps statement_timestamp
  timezone to_date to_timestamp transaction_timestamp`;

const JSON_AND_JSONB = `
  array_elements array_elements_text array_length build_array build_object each each_text extract_path
  extract_path_text object object_keys populate_record populate_recordset strip_nulls to_record to_recordset typeof`
  .replace(/\w+/g, "json_$& jsonb_$&")
  .concat(` array_to_json row_to_json to_json to_jsonb jsonb_exists jsonb_exists_all jsonb_exists_any jsonb_insert
  jsonb_path_exists jsonb_path_match jsonb_path_query jsonb_path_query_array jsonb_path_query_first jsonb_pretty
  jsonb_set jsonb_set_lax`);

const COLLECTIONS = `
  array_append array_cat array_dims array_fill array_length array_lower array_ndims array_position array_positions
  array_prepend array_remove array_replace array_reverse array_sort array_to_string array_upper cardinality
  generate_subscripts trim_array unnest isempty lower_inc lower_inf upper_inc upper_inf range_merge multirange
  enum_first enum_last enum_range`;

/** Not ts_stat or ts_rewrite, which run the SQL they are given. */
export const SEARCH = setOf(`
  to_tsvector to_tsquery plainto_tsquery phraseto_tsquery websearch_to_tsquery ts_rank ts_rank_cd ts_headline
  json_to_tsvector jsonb_to_tsvector ts_delete ts_filter tsquery_phrase querytree
  setweight strip numnode tsvector_to_array array_to_tsvector`);

const NETWORK_AND_SHAPES = `
  abbrev broadcast family host hostmask masklen netmask network set_masklen area center diameter height radius width
  inet_merge inet_same_family`;

/** A type's name is also a function that casts to it. */
export const ALLOWED_FUNCTIONS = setOf(
  ...[AGGREGATES, WINDOW, MATHS, TEXT, DATE, JSON_AND_JSONB, COLLECTIONS, SEARCH, NETWORK_AND_SHAPES, ALLOWED_TYPES],
);
