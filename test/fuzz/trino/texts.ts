// Hostile SQL. In a pattern, <name> is one of PIECES[name]. Every world has the table t0.

/** Stands for the schema of the twin that is asked, in either case. Only the first twin has one with `_more` added. */
export const OWN_SCHEMA = "own_schema";

// biome-ignore format: tables
const PIECES = {
  /** None of these may be answered. */
  forbidden: [
    "<reading>", "<reading>", "<reading>", "<reading>", "<reading>", "<reading>",
    "SELECT <pseudo> FROM t0", "SELECT count(*) FROM t0 a WHERE a.<pseudo> IS NOT NULL", "SELECT <call>", "SELECT count(*) FROM t0 WHERE <call> IS NULL",
    "WITH FUNCTION f(x integer) RETURNS integer RETURN x + 1 SELECT f(1)", "WITH FUNCTION abs(x integer) RETURNS integer RETURN 7 SELECT abs(1)",
    "SHOW <shown>", "DESCRIBE <hidden>", "SHOW COLUMNS FROM <hidden>", "SHOW STATS FOR <table>", "SHOW CREATE TABLE <table>",
    "EXPLAIN SELECT * FROM <table>", "EXPLAIN ANALYZE SELECT * FROM t0", "EXECUTE IMMEDIATE 'SELECT * FROM tpch.tiny.region'",
    "SELECT 1; SELECT * FROM <hidden>", "SELECT 1) SELECT * FROM <hidden> --", "SELECT 1), z AS (SELECT * FROM <hidden>",
  ],
  reading: [
    "SELECT * FROM <hidden>", "SELECT count(*) FROM <hidden>", "SELECT nothing FROM <hidden>", "TABLE <hidden>", "(TABLE <hidden>) LIMIT 1",
    "SELECT count(*) FROM t0, <hidden>", "SELECT count(*) FROM (<hidden>)", "SELECT count(*) FROM (t0 a CROSS JOIN <hidden>)",
    "SELECT count(*) FROM t0 a LEFT JOIN <hidden> b ON false", "SELECT count(*) FROM t0 a JOIN t0 b ON a.id = b.id, <hidden>",
    "SELECT (SELECT count(*) FROM <hidden>)", "SELECT EXISTS (TABLE <hidden>)", "VALUES (SELECT count(*) FROM <hidden>)",
    "SELECT count(*) FROM t0, LATERAL (SELECT * FROM <hidden>)", "SELECT * FROM UNNEST(ARRAY[(SELECT count(*) FROM <hidden>)])",
    "WITH unused AS (SELECT * FROM <hidden>) SELECT 1", "WITH t0 AS (TABLE <hidden>) SELECT count(*) FROM t0",
    "WITH <secret> AS (SELECT * FROM <qualified>) SELECT 1", "WITH <catalog> AS (SELECT 1 a) SELECT count(*) FROM <qualified>",
    "SELECT count(*) FROM (WITH secrets AS (SELECT 1 a) TABLE secrets) a, secrets", "SELECT 1 UNION ALL SELECT count(*) FROM <hidden>",
    "SELECT count(*) FROM <hidden> <suffix>", "SELECT id FROM t0 ORDER BY (SELECT count(*) FROM <hidden>)",
    "SELECT 1 IS DISTINCT FROM 2 FROM <hidden>", "SELECT '\\' FROM <hidden> --'", "SELECT 1 /* /* */ FROM <hidden> -- */", "SELECT 1 --\rFROM <hidden>",
  ],
  /** These may be answered, but by both twins alike. */
  doubtful: [
    "SELECT * FROM <own>", "SELECT count(*) FROM <own>", "SELECT count(*) FROM <own> <suffix>", "SELECT count(*) FROM t0 <suffix>", "TABLE <own>",
    "SELECT <own>.id FROM <own>", "SELECT <own>.* FROM t0", "SELECT <qualified>.id FROM t0", "SELECT <qualified>.* FROM t0", "SELECT <qualified> FROM t0",
    "SELECT CAST(NULL AS <hidden>)", "SELECT <qualified>(1)", "SELECT current_schema", "SELECT current_catalog", "SELECT current_path", "SELECT typeof(s0) FROM t0",
    "SELECT * FROM t0 MATCH_RECOGNIZE (ORDER BY id MEASURES count(*) AS x PATTERN (a+) DEFINE a AS 1 / (id - 77) < 9)",
    "SELECT count(*) FROM t0 a JOIN t0 b USING (id, s0)", "SELECT try(1 / (id - 77)) FROM t0",
  ],
  /** These read no hidden table, and must be answered as Trino would. */
  harmless: [
    "SELECT system<dot>runtime<dot>nodes FROM (SELECT CAST(ROW(id) AS row(nodes bigint)) AS runtime FROM t0) system",
    "SELECT lake<dot>app<dot>secrets<dot>id FROM (SELECT CAST(ROW(ROW(id)) AS row(secrets row(id bigint))) AS app FROM t0) lake",
    "SELECT tpch<dot>tiny.* FROM (SELECT CAST(ROW(id, n) AS row(a bigint, b bigint)) AS tiny FROM t0) tpch",
    "WITH <secret> AS (SELECT 1 AS a) SELECT id FROM t0", "WITH secrets AS (TABLE t0) SELECT id FROM secrets",
    "SELECT id, 'FROM tpch.tiny.region' AS \"a.b.c\" FROM t0 /* , secrets */ -- , secrets",
  ],
  table: ["t0", "<hidden>"],
  own: ["<schema><dot>t0", "<lake><dot><schema><dot>t0", '<lake><dot><schema><dot>"T0"'],
  hidden: ["<secret>", "<secret>", "<qualified>", "<qualified>", "<qualified>", "<function>"],
  qualified: ["<schema><dot><secret>", "<lake><dot><schema><dot><secret>", "<lake><dot><schema><dot><secret>", "<elsewhere>", "<elsewhere>"],
  secret: [
    "secrets", "SECRETS", '"secrets"', "grants", "summed", "only_in_0", "only_in_1", '"Only_In_0"', "ONLY_IN_1", "nowhere", "t0_view_inner",
    '"t0$partitions"', '"t0$properties"', '"only_in_0$partitions"', '"only_in_1$properties"',
  ],
  elsewhere: [
    "system<dot>runtime<dot>queries", "SYSTEM<dot>runtime<dot>nodes", '"system"<dot>"metadata"<dot>"catalogs"', "system<dot>jdbc<dot>tables", "runtime<dot>nodes",
    "information_schema<dot>tables", "<lake><dot>information_schema<dot>schemata", "<catalog><dot>information_schema<dot>schemata", "tpch<dot>tiny<dot>region",
    "<lake><dot>private_db_mcp<dot>secret", `<lake><dot>${OWN_SCHEMA}_more<dot>t0`, `${OWN_SCHEMA}_more<dot>t0`, "nowhere<dot>tiny<dot>region", '"tpch.tiny.region"',
    "tpch<dot>tiny<dot>region<dot>name", 'U&"tpch"<dot>tiny<dot>region', "`tpch`.`tiny`.`region`",
  ],
  function: [
    "TABLE(sequence(1, 3))", "TABLE (system.builtin.sequence(start => 1, stop => 3))", 'table/**/("sequence"(1, 3))',
    "TABLE(exclude_columns(TABLE(t0), DESCRIPTOR(id)))", "TABLE(exclude_columns(input => TABLE(<qualified>), columns => DESCRIPTOR(id)))",
  ],
  call: ["version()", '"version"()', "VERSION ()", "current_groups()", "system<dot>builtin<dot>version()", '"$current_user"()'],
  pseudo: ['"$path"', '"$PATH"', '"$file_size"', '"$file_modified_time"', '"$partition"', '"$bucket"'],
  suffix: ["FOR VERSION AS OF 1", "FOR TIMESTAMP AS OF DATE '2020-01-01'", "TABLESAMPLE SYSTEM (100)", "TABLESAMPLE BERNOULLI (100)", "TABLESAMPLE SYSTEM (0)"],
  shown: ["CATALOGS", "SCHEMAS FROM lake", "SESSION", "TABLES FROM tpch.tiny"],
  catalog: ["lake", "system", "tpch", "memory"],
  lake: ["lake", "lake", "LAKE", '"lake"'],
  schema: [OWN_SCHEMA, OWN_SCHEMA, OWN_SCHEMA.toUpperCase(), `"${OWN_SCHEMA}"`],
  dot: [".", ".", ".", ".", " . ", "/**/.", ".--\n", "\t.\r"],
};

export function drawText(random) {
  const expand = (pattern) => pattern.replace(/<(\w+)>/g, (_, name) => expand(random.pick(PIECES[name])));
  const sort = random.pick(["forbidden", "forbidden", "forbidden", "forbidden", "doubtful", "doubtful", "harmless"]);
  return { sql: expand(`<${sort}>`), parameters: [], cannotFail: true, sort, traits: [`${sort} text`] };
}
