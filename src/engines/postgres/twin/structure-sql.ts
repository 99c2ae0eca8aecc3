// Has the served database's catalog write the statements that rebuild it. pg_dump would need the right to read whole
// tables, and a program of the server's version. Every role may read the catalog.
// Left out on purpose: triggers, rules, defaults, sequences, a table's checks, rights, and all that leads to another server.

const inOwnSchema = (column: string): string =>
  `${column} IN (SELECT oid FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema')`;

export const OWN_SCHEMAS = `SELECT nspname FROM pg_namespace WHERE ${inOwnSchema("oid")}`;

/** The object `x` does not come with PostgreSQL, an extension or another object. */
const IS_OWN = `x.oid >= 16384 AND NOT EXISTS (SELECT FROM pg_depend
  WHERE (classid, objid, objsubid) = (x.tableoid, x.oid, 0) AND deptype IN ('e', 'i'))`;
const isOwnRelation = (oid: string): string =>
  `EXISTS (SELECT FROM pg_class x WHERE x.oid = ${oid} AND ${inOwnSchema("x.relnamespace")} AND ${IS_OWN})`;

const collate = (oid: string): string =>
  `CASE WHEN ${oid} NOT IN (0, 100) THEN ' COLLATE ' || ${oid}::regcollation END`;
/** `, name = value`, or nothing where the oid is 0. */
const option = (name: string, oid: string, type: string): string =>
  `CASE WHEN ${oid}::oid <> 0 THEN ', ${name} = ' || ${oid}::oid::${type} END`;
const functionName = (oid: string): string =>
  `(SELECT format('%s.%I', pronamespace::regnamespace, proname) FROM pg_proc WHERE oid = ${oid})`;
const functionOption = (name: string, oid: string): string => `', ${name} = ' || ${functionName(oid)}`;
const operatorOption = (name: string, oid: string): string =>
  `(SELECT format(', ${name} = OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) FROM pg_operator WHERE oid = ${oid})`;
const member = (catalog: string, condition = "true"): string =>
  `EXISTS (SELECT FROM pg_depend JOIN ${catalog} m ON (m.tableoid, m.oid) = (classid, objid)
    WHERE (refclassid, refobjid, deptype) = (x.tableoid, x.oid, 'e') AND ${condition})`;
/** A partition's index comes before its parent's, which then adopts it. */
const partitionsFirst = (oid: string): string => `(SELECT count(*) FROM pg_partition_ancestors(${oid})) DESC`;

// Each query gives what the object is called, and its statement. That is NULL for what must not be rebuilt.

const SCHEMAS = `SELECT 'the schema ' || nspname, format('CREATE SCHEMA IF NOT EXISTS %I', nspname)
  FROM pg_namespace WHERE ${inOwnSchema("oid")}`;

/** Those that any role may install, and those that bring a type or an index. That leaves out dblink and its kind. */
const EXTENSIONS = `SELECT 'the extension ' || extname, CASE WHEN NOT ${member("pg_foreign_data_wrapper")} AND (
      EXISTS (SELECT FROM pg_available_extension_versions WHERE name = extname AND trusted) OR extname = 'earthdistance'
      OR ${member("pg_type", "typtype = 'b' AND typcategory <> 'A'")} OR ${member("pg_opclass")})
    THEN format('CREATE EXTENSION IF NOT EXISTS %I SCHEMA %s', extname, extnamespace::regnamespace) END
  FROM pg_extension x ORDER BY oid`;

/** By way of JSON, since the column that holds the locale differs between versions. */
const COLLATIONS = `SELECT 'the collation ' || oid::regcollation,
    format('CREATE COLLATION %s (provider = %s, locale = %L, deterministic = %L)', oid::regcollation,
      CASE collprovider WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END,
      coalesce(to_json(x) ->> 'colllocale', to_json(x) ->> 'colliculocale', collcollate), collisdeterministic::text)
  FROM pg_collation x WHERE ${inOwnSchema("collnamespace")} AND ${IS_OWN}`;

const SEARCH_DICTIONARIES = `SELECT 'the dictionary ' || oid::regdictionary,
    format('CREATE TEXT SEARCH DICTIONARY %s (TEMPLATE = %s%s)', oid::regdictionary,
      (SELECT format('%s.%I', tmplnamespace::regnamespace, tmplname) FROM pg_ts_template WHERE oid = dicttemplate),
      ', ' || dictinitoption)
  FROM pg_ts_dict x WHERE ${IS_OWN}`;

const SEARCH_CONFIGURATIONS = `SELECT 'the search configuration ' || x.oid::regconfig, sql FROM pg_ts_config x, LATERAL (
    SELECT format('CREATE TEXT SEARCH CONFIGURATION %s (PARSER = %s.%I)', x.oid::regconfig, prsnamespace::regnamespace, prsname)
      FROM pg_ts_parser WHERE oid = cfgparser
    UNION ALL SELECT format('ALTER TEXT SEARCH CONFIGURATION %s ADD MAPPING FOR %I WITH %s', x.oid::regconfig, alias,
        string_agg(mapdict::regdictionary::text, ', ' ORDER BY mapseqno))
      FROM pg_ts_config_map JOIN ts_token_type(cfgparser) ON tokid = maptokentype WHERE mapcfg = x.oid GROUP BY alias
  ) statements (sql) WHERE ${IS_OWN}`;

const TYPES = `SELECT 'the type ' || oid::regtype, CASE typtype
    WHEN 'e' THEN format('CREATE TYPE %s AS ENUM (%s)', oid::regtype,
      (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = x.oid))
    WHEN 'd' THEN format('CREATE DOMAIN %s AS %s%s', oid::regtype, format_type(typbasetype, typtypmod), ${collate("typcollation")})
    WHEN 'c' THEN format('CREATE TYPE %s AS (%s)', oid::regtype,
      (SELECT string_agg(format('%I %s%s', attname, format_type(atttypid, atttypmod), ${collate("attcollation")}), ', ' ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = typrelid AND NOT attisdropped))
    WHEN 'r' THEN (SELECT format('CREATE TYPE %s AS RANGE (subtype = %s%s)', x.oid::regtype, rngsubtype::regtype,
      ${option("collation", "rngcollation", "regcollation")}) FROM pg_range WHERE rngtypid = x.oid) END
  FROM pg_type x WHERE ${inOwnSchema("typnamespace")} AND ${IS_OWN} ORDER BY oid`;

/** Code in an untrusted language can reach files and the network. Only a superuser may say LEAKPROOF. */
const FUNCTIONS = `SELECT 'the function ' || x.oid::regprocedure, CASE WHEN lanpltrusted OR lanname = 'internal'
    THEN regexp_replace(pg_get_functiondef(x.oid), '(' || chr(10) || ' LANGUAGE [a-z]+' || chr(10) || '[A-Z ]*) LEAKPROOF', '\\1') END
  FROM pg_proc x JOIN pg_language l ON l.oid = prolang WHERE ${inOwnSchema("pronamespace")} AND ${IS_OWN}
    AND prokind IN ('f', 'w') AND prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype) ORDER BY x.oid`;

const AGGREGATES = `SELECT 'the aggregate ' || x.oid::regprocedure,
    concat('CREATE AGGREGATE ', ${functionName("x.oid")}, '(', coalesce(nullif(pg_get_function_arguments(x.oid), ''), '*'),
      ') (stype = ', aggtranstype::regtype, ${functionOption("sfunc", "aggtransfn")}, ${functionOption("finalfunc", "aggfinalfn")},
      CASE WHEN aggfinalextra THEN ', finalfunc_extra' END, ', initcond = ' || quote_literal(agginitval), ')')
  FROM pg_proc x JOIN pg_aggregate ON aggfnoid = x.oid WHERE ${inOwnSchema("pronamespace")} AND ${IS_OWN} ORDER BY x.oid`;

const OPERATORS = `SELECT 'the operator ' || oid::regoperator,
    concat('CREATE OPERATOR ', oprnamespace::regnamespace, '.', oprname, ' (function = ', ${functionName("oprcode")},
      ${option("leftarg", "oprleft", "regtype")}, ${option("rightarg", "oprright", "regtype")},
      ${operatorOption("commutator", "x.oprcom")}, ${operatorOption("negator", "x.oprnegate")}, ')')
  FROM pg_operator x WHERE oprcode <> 0 AND ${IS_OWN} ORDER BY oid`;

const CASTS = `SELECT format('the cast of %s to %s', castsource::regtype, casttarget::regtype),
    format('CREATE CAST (%s AS %s) %s %s', castsource::regtype, casttarget::regtype,
      CASE castmethod WHEN 'f' THEN 'WITH FUNCTION ' || castfunc::regprocedure WHEN 'i' THEN 'WITH INOUT' ELSE 'WITHOUT FUNCTION' END,
      CASE castcontext WHEN 'i' THEN 'AS IMPLICIT' WHEN 'a' THEN 'AS ASSIGNMENT' END)
  FROM pg_cast x WHERE ${IS_OWN} ORDER BY oid`;

/** Autovacuum would change one twin's plans and not the other's. */
const STORAGE =
  "CASE relkind WHEN 'p' THEN 'PARTITION BY ' || pg_get_partkeydef(oid) ELSE 'WITH (autovacuum_enabled = false)' END";

const TABLES = `SELECT 'the table ' || oid::regclass, format('CREATE TABLE %s (%s) %s', oid::regclass,
      (SELECT string_agg(concat(quote_ident(attname), ' ', format_type(atttypid, atttypmod), ${collate("attcollation")},
          CASE WHEN attgenerated <> '' THEN concat(' GENERATED ALWAYS AS (', pg_get_expr(adbin, adrelid), ')') END,
          CASE attgenerated WHEN 's' THEN ' STORED' END), ', ' ORDER BY attnum)
        FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped), ${STORAGE})
  FROM pg_class c WHERE relkind IN ('r', 'p') AND ${isOwnRelation("c.oid")} ORDER BY oid`;

const PARTITIONS_AND_HEIRS = `SELECT format('the place of %s under %s', inhrelid::regclass, inhparent::regclass),
    CASE WHEN relispartition
    THEN format('ALTER TABLE %s ATTACH PARTITION %s %s', inhparent::regclass, inhrelid::regclass, pg_get_expr(relpartbound, c.oid))
    ELSE format('ALTER TABLE %s INHERIT %s', inhrelid::regclass, inhparent::regclass) END
  FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid
  WHERE relkind IN ('r', 'p', 'f') AND ${isOwnRelation("c.oid")} ORDER BY inhrelid, inhseqno`;

const KEYS = `SELECT format('the key %I of %s', conname, conrelid::regclass),
    format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname,
      regexp_replace(pg_get_constraintdef(oid), ' DEFERRABLE( INITIALLY DEFERRED)?$', ''))
  FROM pg_constraint WHERE contype IN ('p', 'u') AND ${isOwnRelation("conrelid")} ORDER BY ${partitionsFirst("conrelid")}, oid`;

const VIEWS = `SELECT 'the view ' || oid::regclass, CASE relkind
    WHEN 'v' THEN format('CREATE VIEW %s %s AS %s', oid::regclass, 'WITH (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(oid))
    ELSE format('CREATE MATERIALIZED VIEW %s %s AS %s WITH NO DATA', oid::regclass, ${STORAGE}, rtrim(pg_get_viewdef(oid), ';')) END
  FROM pg_class c WHERE relkind IN ('v', 'm') AND ${isOwnRelation("c.oid")} ORDER BY oid`;

/** A materialised view's are not unique here, since scrambled rows could keep it from being filled. */
const INDEXES = `SELECT 'the index ' || indexrelid::regclass, CASE relkind
    WHEN 'p' THEN replace(pg_get_indexdef(indexrelid), ' ON ONLY ' || indrelid::regclass, ' ON ' || indrelid::regclass)
    WHEN 'm' THEN regexp_replace(pg_get_indexdef(indexrelid), '^CREATE UNIQUE', 'CREATE')
    ELSE pg_get_indexdef(indexrelid) END
  FROM pg_index JOIN pg_class c ON c.oid = indrelid WHERE (indisvalid OR relkind = 'p') AND ${isOwnRelation("indrelid")}
    AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype IN ('p', 'u'))
  ORDER BY ${partitionsFirst("indrelid")}, indexrelid`;

/** Nothing here runs code of the schema's own, and most extensions take a superuser. */
export const GROUNDWORK = [SCHEMAS, EXTENSIONS];

/** In an order in which most work at the first attempt. */
export const BEFORE_ROWS = [
  ...[COLLATIONS, SEARCH_DICTIONARIES, SEARCH_CONFIGURATIONS, TYPES, FUNCTIONS, AGGREGATES],
  ...[OPERATORS, CASTS, TABLES, PARTITIONS_AND_HEIRS, KEYS, VIEWS, INDEXES],
];

/** The guard looks at these, but no row is held to them. Before 18, a partitioned table's key cannot go unchecked. */
export const AFTER_ROWS = [
  `SELECT format('the constraint %I', conname), format('ALTER %s ADD CONSTRAINT %I %s NOT VALID',
      CASE contype WHEN 'f' THEN 'TABLE ' || conrelid::regclass ELSE 'DOMAIN ' || contypid::regtype END, conname,
      regexp_replace(pg_get_constraintdef(oid), ' NOT VALID$', ''))
    FROM pg_constraint x WHERE ${inOwnSchema("connamespace")} AND CASE contype
      WHEN 'f' THEN conparentid = 0 AND (SELECT relkind FROM pg_class WHERE oid = conrelid) = 'r' AND ${isOwnRelation("conrelid")}
      ELSE contype = 'c' AND EXISTS (SELECT FROM pg_type x WHERE x.oid = contypid AND ${IS_OWN}) END ORDER BY oid`,
  // Only the rows that row security lets through were copied, so this policy passes them all.
  `SELECT 'the row security of ' || oid::regclass, format(sql, oid::regclass) FROM pg_class c, (VALUES
      ('CREATE POLICY copied ON %s USING (now() IS NOT NULL)'),
      ('ALTER TABLE %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY')) statements (sql)
    WHERE relrowsecurity AND row_security_active(oid) AND ${isOwnRelation("c.oid")}`,
];

/** For each relation: its oid, whether an extension brings it, and how a stand-in for it is stored. */
export const RELATIONS = `SELECT oid, NOT ${isOwnRelation("c.oid")}, ${STORAGE}
  FROM pg_class c WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND oid >= 16384`;

export const FUNCTION_BODIES = `SELECT proname, pg_get_functiondef(oid) FROM pg_proc x
  WHERE prokind = 'f' AND ${inOwnSchema("pronamespace")} AND ${IS_OWN}`;

export const SIGNATURES = `SELECT oid::regprocedure, ${functionName("x.oid")},
    to_json(ARRAY(SELECT format_type(proargtypes[at], NULL) FROM generate_series(0, pronargs - 1) at)),
    pronargs - pronargdefaults
  FROM pg_proc x WHERE oid = ANY ($1) ORDER BY oid`;

/** Clauses for CREATE DATABASE: with the served database's locale, and with its encoding alone. */
export const LOCALE = `SELECT concat(encoded, format(' LC_COLLATE %L LC_CTYPE %L', datcollate, datctype),
      CASE to_json(d) ->> 'datlocprovider'
      WHEN 'i' THEN format(' LOCALE_PROVIDER icu ICU_LOCALE %L', coalesce(to_json(d) ->> 'datlocale', to_json(d) ->> 'daticulocale'))
      WHEN 'b' THEN format(' LOCALE_PROVIDER builtin BUILTIN_LOCALE %L', to_json(d) ->> 'datlocale') END),
    encoded || ' LC_COLLATE "C" LC_CTYPE "C"'
  FROM pg_database d, format('TEMPLATE template0 ENCODING %L', pg_encoding_to_char(encoding)) encoded
  WHERE datname = current_database()`;

export const SETTING_VALUES = `SELECT name, current_setting(name, true) FROM json_array_elements_text($1) name
  WHERE current_setting(name, true) IS NOT NULL`;
