import { changesIn, extensionOf } from "./catalog-sql.ts";

// What is asked of the catalogs about code that a query could reach: functions, operators and casts.

export interface CodeRows {
  readonly functions: FunctionRow[];
  readonly operatorsAndCasts: Code[];
  readonly builtIns: BuiltInRow[];
}

/** Every query asks for these, so that it cannot reach a function that was made after the catalog was read. */
const CODE_STAMP = [
  ...["pg_proc", "pg_operator", "pg_cast"].map((catalog) => changesIn(catalog, "oid >= 16384")),
  changesIn("pg_constraint", "contypid >= 16384"),
];
/** Its cost grows with the number of tables, so it is read only when $1 is true. */
const TYPE_STAMP = changesIn("pg_type", "oid >= 16384 AND typtype <> 'c' AND typelem = 0");
export const CODE_STAMPS = `SELECT concat_ws(' ', ${CODE_STAMP}), CASE WHEN $1 THEN ${TYPE_STAMP} END`;

/**
 * The function `p` computes from its arguments, and reads no table: it is immutable and compiled, or an extension's
 * and immutable or compiled. Whatever is written in SQL by the owner may read anything, whatever it declares.
 */
const IS_TRUSTED = `(SELECT CASE
    WHEN EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (p.tableoid, p.oid, 'e'))
    THEN provolatile = 'i' OR provolatile = 's' AND lanname = 'c'
    ELSE provolatile = 'i' AND lanname IN ('c', 'internal') AND prokind = 'f' END
  FROM pg_language WHERE oid = prolang)`;
const TAKES_ONE_VALUE = "pronargs >= 1 AND pronargs - pronargdefaults <= 1";
const TAKES_ROW = `${TAKES_ONE_VALUE} AND (provariadic <> 0 OR (SELECT typtype IN ('p', 'c', 'd') FROM pg_type WHERE oid = proargtypes[0]))`;

/** A function, or something that calls one. */
export interface Code {
  /** As a parse tree shows it. */
  readonly oid: string;
  readonly functionSchema: string;
  readonly functionName: string;
  readonly signature: string;
  readonly isTrusted: boolean;
  /** The name that reaches it. A cast has none. */
  readonly schema: string | null;
  readonly name: string | null;
  /** Something built in has the same name and takes the same types. */
  readonly shadowsBuiltIn: boolean;
  /** Of an implicit cast: the type that it gives, and that type's array. */
  readonly implicitTargets?: readonly string[] | null;
  readonly isCastToJson?: boolean;
}

const CODE = `(SELECT nspname FROM pg_namespace WHERE oid = pronamespace) AS "functionSchema", proname AS "functionName",
  p.oid::regprocedure AS signature, ${IS_TRUSTED} AS "isTrusted"`;

export interface BuiltInRow {
  readonly name: string;
  /** Whether `value.name` can call it or cast to it, and whether that value can be a table's row. */
  readonly takesOneValue: boolean;
  readonly takesRow: boolean;
}

export interface FunctionRow extends Code, BuiltInRow {
  readonly schema: string;
  readonly name: string;
  readonly extension: string | null;
  readonly isImmutable: boolean;
  /** The oids of the types that it takes and gives. */
  readonly types: readonly string[];
  /** A built-in function has the same schema and name. */
  readonly overloadsBuiltIn: boolean;
}

export const USER_FUNCTIONS = `SELECT p.oid, nspname AS schema, proname AS name, ${CODE},
    ${extensionOf("p")} AS extension, provolatile = 'i' AS "isImmutable",
    coalesce(proallargtypes, proargtypes::oid[]) || prorettype AS types,
    EXISTS (SELECT FROM pg_proc b WHERE (b.proname, b.pronamespace) = (p.proname, n.oid) AND b.oid < 16384) AS "overloadsBuiltIn",
    ${TAKES_ONE_VALUE} AS "takesOneValue", ${TAKES_ROW} AS "takesRow",
    EXISTS (SELECT FROM pg_proc b WHERE (b.proname, b.proargtypes) = (p.proname, p.proargtypes) AND b.oid < 16384) AS "shadowsBuiltIn"
  FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
  WHERE p.oid >= 16384 AND nspname !~ '^pg_(temp|toast)' AND nspname <> 'information_schema' ORDER BY p.oid`;

export const OPERATORS_AND_CASTS = `SELECT o.oid, nspname AS schema, oprname AS name, ${CODE},
    EXISTS (SELECT FROM pg_operator b
      WHERE (b.oprname, b.oprleft, b.oprright) = (o.oprname, o.oprleft, o.oprright) AND b.oid < 16384) AS "shadowsBuiltIn",
    NULL AS "implicitTargets", false AS "isCastToJson"
  FROM pg_operator o JOIN pg_namespace n ON n.oid = oprnamespace JOIN pg_proc p ON p.oid = oprcode WHERE o.oid >= 16384
  UNION SELECT p.oid, NULL, NULL, ${CODE}, false,
    CASE castcontext WHEN 'i' THEN (SELECT ARRAY[oid, typarray] FROM pg_type WHERE oid = casttarget) END,
    casttarget = 'json'::regtype
  FROM pg_cast c JOIN pg_proc p ON p.oid = castfunc WHERE c.oid >= 16384
  ORDER BY oid, "implicitTargets", "isCastToJson"`;

export const BUILT_INS = `SELECT name, bool_or(one) AS "takesOneValue", bool_or(whole) AS "takesRow" FROM (
    SELECT proname AS name, ${TAKES_ONE_VALUE} AS one,
      ${TAKES_ONE_VALUE} AND (SELECT typtype = 'p' FROM pg_type WHERE oid = proargtypes[0]) AS whole
    FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace
    UNION ALL SELECT typname, true, false FROM pg_type WHERE typnamespace = 'pg_catalog'::regnamespace
  ) names GROUP BY name ORDER BY name`;
