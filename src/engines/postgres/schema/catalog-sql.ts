// What is asked of PostgreSQL's catalogs. Every role may read them. Objects from oid 16384 on were made after initdb.

const IS_USER_DEFINED = `c.oid >= 16384 AND c.relpersistence <> 't'
  AND c.relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema', 'pg_toast')`;

/** The numbers after `label` in a stored expression tree. pg_depend is not enough: it omits what is built in. */
const numbersIn = (tree: string, label: string): string =>
  `ARRAY(SELECT DISTINCT m[1] FROM regexp_matches(${tree}::text, ':(?:${label}) ([0-9]+)', 'g') m ORDER BY 1)`;

export const changesIn = (catalog: string, condition: string): string =>
  `(SELECT concat(count(*), ':', sum(x.xmin::text::int8)) FROM ${catalog} x WHERE ${condition})`;

/** The name of the extension that the catalog row `row` belongs to, or NULL. */
export const extensionOf = (row: string): string =>
  `(SELECT extname FROM pg_depend JOIN pg_extension e ON e.oid = refobjid
    WHERE (classid, objid, deptype) = (${row}.tableoid, ${row}.oid, 'e'))`;

const ownedBy = (column: string): string => `${column} IN (SELECT oid FROM owned)`;

/** Differs after any DDL that matters, since a changed catalog row has a new xmin. Its cost grows with the schema. */
export const STAMP = `WITH owned AS MATERIALIZED (SELECT c.oid, c.xmin FROM pg_class c WHERE ${IS_USER_DEFINED})
  SELECT concat_ws(' ', ${[
    changesIn("owned", "true"),
    changesIn("pg_attribute", `attnum > 0 AND ${ownedBy("attrelid")}`),
    changesIn("pg_constraint", "oid >= 16384"),
    changesIn("pg_index", ownedBy("indrelid")),
    changesIn("pg_policy", "true"),
    changesIn("pg_enum", "true"),
    changesIn("pg_inherits", ownedBy("inhrelid")),
    changesIn("pg_rewrite", ownedBy("ev_class")),
    changesIn("pg_description", "objoid >= 16384"),
    changesIn("pg_namespace", "nspname !~ '^pg_'"),
    changesIn("pg_extension", "true"),
    changesIn("pg_auth_members", "true"),
    "(SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user)",
  ]})`;

const POLICIES_FOR_ROLE = `SELECT FROM pg_policy WHERE polrelid = c.oid AND polcmd IN ('r', '*')
  AND EXISTS (SELECT FROM unnest(polroles) r WHERE CASE r WHEN 0 THEN true ELSE pg_has_role(r, 'USAGE') END)`;
/** By the stored tree, since pg_get_expr would wait for a lock on the table. */
const PASSES_ALL = "polqual::text ~ '^[{]CONST :consttype 16 [^{]*[[][ 0]* 1[ 0]*[]][}]$'";
const WITHHOLDS_ROWS = `CASE WHEN c.relrowsecurity AND row_security_active(c.oid)
  THEN NOT EXISTS (${POLICIES_FOR_ROLE} AND polpermissive AND ${PASSES_ALL})
    OR EXISTS (${POLICIES_FOR_ROLE} AND NOT polpermissive AND NOT ${PASSES_ALL})
  ELSE false END`;

/** Differs after any change to the relation `c` that a query on it must not miss. */
const SIGNATURE = `concat_ws(' ', c.oid, c.relnamespace::regnamespace, c.relname, c.relrowsecurity, ${WITHHOLDS_ROWS},
  ARRAY(SELECT xmin FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT c.relispartition ORDER BY attnum),
  ARRAY(SELECT xmin FROM pg_rewrite WHERE ev_class = c.oid ORDER BY rulename),
  ARRAY(SELECT oid FROM pg_constraint WHERE conrelid = c.oid AND NOT c.relispartition ORDER BY 1),
  ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = c.oid ORDER BY 1),
  ARRAY(SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid ORDER BY 1),
  ARRAY(SELECT concat(indexrelid, indisclustered, (SELECT relname FROM pg_class WHERE oid = indexrelid))
    FROM pg_index WHERE indrelid = c.oid ORDER BY indexrelid))`;

/** Index lookups only. The subquery hides the list's length from the planner, so that it plans this once. */
export const SIGNATURES = `SELECT c.oid, ${SIGNATURE} FROM pg_class c WHERE c.oid = ANY ((SELECT $1::oid[])::oid[])`;

export interface RelationRow {
  readonly oid: string;
  readonly schema: string;
  readonly name: string;
  readonly kind: "r" | "p" | "v" | "m" | "f";
  readonly isPartition: boolean;
  readonly hasRowSecurity: boolean;
  /** Row security may leave rows out for the connected role. */
  readonly withholdsRows: boolean;
  /** The numbers of the columns that choose a row's partition. */
  readonly partitionKey: readonly string[] | null;
  readonly comment: string | null;
  readonly signature: string;
  readonly parents: readonly string[];
  readonly columns: readonly ColumnRow[] | null;
  readonly keys: readonly { kind: "p" | "f"; columns: number[]; target: string; targetColumns: number[] }[] | null;
  readonly indexes: readonly IndexRow[] | null;
  readonly view: ViewRow | null;
}

export interface IndexRow {
  readonly name: string;
  /** The numbers of the columns that decide the order; 0 stands for the whole row. */
  readonly columns: readonly string[];
  readonly isClustered: boolean;
  readonly isBtree: boolean;
}

export interface ColumnRow {
  readonly number: number;
  readonly name: string;
  readonly typeOid: string;
  readonly typeName: string;
  /** As SQL, with its schema. */
  readonly collation: string | null;
  readonly isNotNull: boolean;
  readonly isReadable: boolean;
  readonly comment: string | null;
  readonly generated: "" | "s" | "v";
  readonly generatedFrom: readonly string[] | null;
}

export interface ViewRow {
  /** The fragments of its stored parse tree that `view-shape.ts` reads. */
  readonly outline: readonly string[];
  readonly descendingOperators: readonly string[];
  readonly runsAsCaller: boolean;
  readonly relations: readonly string[];
  readonly columns: readonly { relation: string; number: number }[] | null;
  readonly readsWholeRows: boolean;
  /** The functions that it calls which are not known to depend on their arguments alone. */
  readonly functions: readonly string[];
}

/** pg_get_viewdef would be easier to read, but it waits for locks on the view's tables. */
const OUTLINE = [
  "[{]QUERY |:stmt_len |[{]RANGETBLREF ",
  ":resno [0-9]+ |:ressortgroupref [0-9]+ :resorigtbl [0-9]+ :resorigcol [0-9]+",
  ":sortClause [(][^)]*[)]|:(?:groupClause|groupingSets|distinctClause|windowClause) [(]|:setOperations [{]",
].join("|");

export const RELATIONS = `SELECT c.oid, n.nspname AS schema, c.relname AS name, c.relkind AS kind,
    c.relispartition AS "isPartition", c.relrowsecurity AS "hasRowSecurity", ${SIGNATURE} AS signature,
    ${WITHHOLDS_ROWS} AS "withholdsRows",
    (SELECT array_remove(partattrs::int2[], 0::int2)::text[] || ${numbersIn("partexprs", "varattno")}
      FROM pg_partitioned_table WHERE partrelid = c.oid) AS "partitionKey",
    (SELECT description FROM pg_description WHERE (objoid, classoid, objsubid) = (c.oid, c.tableoid, 0)) AS comment,
    ARRAY(SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid ORDER BY inhseqno) AS parents,
    (SELECT json_agg(a ORDER BY number) FROM (
      SELECT attnum AS number, attname AS name, atttypid AS "typeOid", format_type(atttypid, atttypmod) AS "typeName",
        attnotnull AS "isNotNull", attgenerated AS generated,
        (SELECT concat(collnamespace::regnamespace, '.', quote_ident(collname))
          FROM pg_collation WHERE oid = attcollation) AS collation,
        -- NULL for what was dropped after the snapshot. That is a migration, which the next query notices.
        (has_schema_privilege(n.oid, 'USAGE') AND has_column_privilege(c.oid, attnum, 'SELECT')) IS NOT FALSE AS "isReadable",
        (SELECT description FROM pg_description
          WHERE (objoid, classoid, objsubid) = (c.oid, c.tableoid, attnum)) AS comment,
        (SELECT ${numbersIn("adbin", "varattno")} FROM pg_attrdef
          WHERE attgenerated <> '' AND (adrelid, adnum) = (c.oid, attnum)) AS "generatedFrom"
      FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) a) AS columns,
    (SELECT json_agg(k ORDER BY conname) FROM (
      SELECT conname, contype AS kind, conkey AS columns, confrelid AS target, confkey AS "targetColumns"
      FROM pg_constraint WHERE conrelid = c.oid AND (contype = 'p' OR contype = 'f' AND conparentid = 0)) k) AS keys,
    (SELECT json_agg(i ORDER BY name) FROM (
      SELECT x.relname AS name, indisclustered AS "isClustered", amname = 'btree' AS "isBtree",
        array_remove((indkey::int2[])[0:indnkeyatts - 1], 0::int2)::text[] || ${numbersIn("indexprs", "varattno")} AS columns
      FROM pg_index JOIN pg_class x ON x.oid = indexrelid JOIN pg_am ON pg_am.oid = x.relam WHERE indrelid = c.oid) i) AS indexes,
    (SELECT to_json(v) FROM (
      SELECT ${numbersIn("ev_action", "relid")} AS relations, ev_action::text LIKE '%:varattno 0 %' AS "readsWholeRows",
        ARRAY(SELECT m[1] FROM regexp_matches(ev_action::text, '${OUTLINE}', 'g') m) AS outline,
        ARRAY(SELECT oid FROM pg_operator
          WHERE oprname = '>' AND oid = ANY (${numbersIn("ev_action", "sortop")}::oid[])) AS "descendingOperators",
        coalesce(c.reloptions::text ~* 'security_invoker=(t|y|on|1)', false) AS "runsAsCaller",
        (SELECT json_agg(json_build_object('relation', refobjid, 'number', refobjsubid) ORDER BY refobjid, refobjsubid)
          FROM pg_depend WHERE (classid, objid, refclassid) = (r.tableoid, r.oid, c.tableoid)) AS columns,
        ARRAY(SELECT concat(pronamespace::regnamespace, '.', proname) FROM pg_proc p
          WHERE p.oid = ANY (${numbersIn("ev_action", "funcid|opfuncid|aggfnoid|winfnoid")}::oid[])
            AND NOT (provolatile = 'i' AND (p.oid < 16384 OR probin IS NOT NULL))
            AND NOT (p.oid < 16384 AND p.oid IN (SELECT oprcode::oid FROM pg_operator))
          ORDER BY 1) AS functions
      FROM pg_rewrite r WHERE ev_class = c.oid AND ev_type = '1') v) AS view
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND ${IS_USER_DEFINED} ORDER BY n.nspname, c.relname`;

export interface TypeRow {
  readonly oid: string;
  readonly schema: string;
  readonly name: string;
  readonly kind: string;
  /** A domain's base type, or an array's element. */
  readonly inner: string | null;
  readonly arrayOid: string;
  /** The functions that a domain's checks call. */
  readonly checkedBy: readonly string[];
  readonly extension: string | null;
  /** Reading a value from text depends on that text alone. */
  readonly hasImmutableInput: boolean;
  readonly hasSortOrder: boolean;
  /** Of an enum, in its order. */
  readonly labels: readonly string[] | null;
}

/** All but row types, of which every table has one. */
export const TYPES = `SELECT t.oid, nspname AS schema, typname AS name, typtype AS kind, typarray AS "arrayOid",
    ${extensionOf("t")} AS extension, (SELECT provolatile = 'i' FROM pg_proc WHERE oid = typinput) AS "hasImmutableInput",
    t.oid IN (SELECT opcintype FROM pg_opclass JOIN pg_am a ON a.oid = opcmethod WHERE opcdefault AND amname = 'btree') AS "hasSortOrder",
    ARRAY(SELECT DISTINCT unnest(${numbersIn("conbin", "funcid|opfuncid")})
      FROM pg_constraint WHERE contypid = t.oid ORDER BY 1) AS "checkedBy",
    CASE WHEN typtype = 'e' THEN ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) END AS labels,
    CASE WHEN typtype = 'd' THEN typbasetype WHEN typoutput = 'array_out'::regproc AND typdelim = ',' THEN typelem END AS inner
  FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace
  WHERE typtype <> 'c' AND NOT EXISTS (SELECT FROM pg_type e WHERE e.oid = t.typelem AND e.typtype = 'c') ORDER BY 1`;

/** regclass and its kin, and every type that holds one at any depth. A record may. */
export const TYPES_THAT_NAME_OBJECTS = `WITH RECURSIVE parts (whole, part) AS MATERIALIZED (
    SELECT oid, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END FROM pg_type
    UNION ALL SELECT reltype, atttypid FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
      WHERE reltype <> 0
    UNION ALL SELECT rngtypid, rngsubtype FROM pg_range
  ), holders (oid) AS (
    SELECT oid FROM pg_type WHERE oid < 16384 AND typname ~ '^(reg|aclitem|record$)'
    UNION SELECT whole FROM parts JOIN holders ON part = oid
  ) SELECT oid FROM holders ORDER BY 1`;

export const SCHEMAS = `SELECT nspname AS name FROM pg_namespace
  WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' ORDER BY 1`;

export const EXTENSIONS = "SELECT extname AS name FROM pg_extension ORDER BY 1";
