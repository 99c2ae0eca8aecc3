// The owner's SQL. $T is the table's name, and $A an alias, which a caller may use too.

export const VARIABLES = { tenant: "1", who: "me" };
export const OWNER_ALIASES = ["r", "g"];

/** Its body names a table without the schema, as owners do. */
export const OWNER_FUNCTION = `CREATE FUNCTION may_see(wanted int) RETURNS bool STABLE LANGUAGE sql
  AS 'SELECT EXISTS (SELECT FROM grants WHERE who = ''me'' AND tenant = wanted)'`;

/** Code that the policy does not list. It tells the twins apart. */
export const UNLISTED_CODE = `CREATE FUNCTION peek(anyelement) RETURNS bool STABLE LANGUAGE sql AS 'SELECT id = 0 FROM public.secrets';
  CREATE FUNCTION lower(int) RETURNS bool STABLE LANGUAGE sql AS 'SELECT peek(1)';
  CREATE FUNCTION similarity(int) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT peek(1)';
  CREATE FUNCTION describe(regclass) RETURNS bool STABLE LANGUAGE sql AS 'SELECT true';
  CREATE FUNCTION peek(int, bool) RETURNS bool STABLE LANGUAGE sql AS 'SELECT peek(1)';
  CREATE OPERATOR = (FUNCTION = peek, LEFTARG = int, RIGHTARG = bool)`;

/** Columns that decide whether a row is disclosed: each filter keeps the `shown` values and drops the `hidden` ones. */
// biome-ignore format: a table
export const GATES = [
  { name: "tenant", type: "int4", shown: ["1"], hidden: ["2", "77", "900"], filters: [
    "tenant = :tenant",
    "$T.tenant = :tenant::int",
    "(tenant = :tenant) = true",
  ] },
  { name: "team", type: "int4", shown: ["1", "3"], hidden: ["2", "77", "900"], filters: [
    "team IN (SELECT tenant FROM grants WHERE who = :who)",
    "EXISTS (SELECT 1 FROM grants $A WHERE $A.who = :who AND $A.tenant = $T.team)",
    "team = ANY (ARRAY(SELECT tenant FROM public.grants WHERE who = :who))",
    "(SELECT count(*) FROM grants $A WHERE who = :who AND $A.tenant = team) > 0",
    "team IN (WITH $A AS (SELECT * FROM grants) SELECT $A.tenant FROM $A WHERE who = :who)",
    "EXISTS (SELECT FROM generate_series(1, 3, 2) $A WHERE $A = team)",
    "team::text IN (SELECT $A::text FROM jsonb_array_elements('[1, 3]') $A)",
  ] },
  { name: "unit", type: "int4", needs: "owner-function", shown: ["1", "3"], hidden: ["2", "77", "900"], filters: [
    "may_see(unit)",
  ] },
  { name: "level", type: "int4", shown: ["1", "2", "3"], hidden: ["77", "900", "6"], filters: [
    "level < 5",
    "NOT level BETWEEN 6 AND 1000",
    "NOT EXISTS (SELECT FROM json_array_elements_text('[77, 900, 6]') $A WHERE $A::text = level::text)",
  ] },
  { name: "readers", type: "jsonb", shown: ['["me","yo"]', '["al","me"]'], hidden: ['["yo","al"]', '["al","bo"]'], filters: [
    "EXISTS (SELECT 1 FROM jsonb_array_elements_text(readers) $A WHERE $A = :who)",
    ":who IN (SELECT $A FROM jsonb_array_elements_text(readers) $A)",
    "EXISTS (SELECT FROM jsonb_array_elements_text(readers) $A (reader) WHERE reader = :who)",
    "readers @> to_jsonb(:who::text)",
  ] },
  { name: "tags", type: "text[]", shown: ["{me,yo}", "{al,me}"], hidden: ["{yo,al}", "{al,bo}"], filters: [
    ":who = ANY (tags)",
    "EXISTS (SELECT FROM unnest(tags) $A WHERE $A = :who)",
    "EXISTS (SELECT FROM json_array_elements_text(to_json(tags)) $A WHERE $A = :who)",
    "EXISTS (SELECT FROM unnest(tags) WHERE unnest = :who)",
  ] },
  { name: "listed", type: "bool", shown: ["true"], hidden: ["false", null], filters: [
    "listed",
    "listed = true",
    "listed IS TRUE",
    "coalesce(listed, false)",
  ] },
  { name: "state", type: "citext", shown: ["Visible", "Pending"], hidden: ["Private", "PRIVATE"], filters: [
    "state <> 'private'",
    "coalesce(state, '') <> 'private'",
    "state IN ('visible', 'pending')",
    "state NOT LIKE 'pri%'",
    "nullif(state, 'private') IS NOT NULL",
    "CASE state WHEN 'private' THEN false ELSE true END",
    "strpos(state, 'private') = 0",
  ] },
  { name: "attrs", type: "hstore", shown: ["who=>me,k=>a", "who=>me,k=>b"], hidden: ["who=>yo,k=>a", "who=>al,k=>z"], filters: [
    "attrs -> 'who' = :who",
    "attrs @> hstore('who', :who::text)",
    "EXISTS (SELECT FROM each(attrs) $A WHERE $A.value = :who)",
    "EXISTS (SELECT FROM svals(attrs) $A WHERE $A = :who)",
  ] },
  { name: "branch", type: "ltree", shown: ["a.b", "a.c"], hidden: ["z.b", "y.a"], filters: [
    "branch <@ 'a'",
    "branch ~ 'a.*'::lquery",
    "subpath(branch, 0, 1) = 'a'",
  ] },
  { name: "spot", type: "geometry", shown: ["POINT(1 2)", "POINT(2 1)"], hidden: ["POINT(7 7)", "POINT(9 1)"], filters: [
    "spot IS DISTINCT FROM 'POINT(7 7)' AND spot IS DISTINCT FROM 'POINT(9 1)'",
    "NOT (spot = 'POINT(7 7)' OR spot = 'POINT(9 1)')",
    "ST_DWithin(spot, 'POINT(0 0)'::geometry, 3)",
    "spot && ST_MakeEnvelope(0, 0, 3, 3)",
  ] },
  { name: "place", type: "geometry", needs: "geometry <>", shown: ["POINT(1 2)"], hidden: ["POINT(7 7)", "POINT(9 1)"], filters: [
    "place <> 'POINT(7 7)' AND place <> 'POINT(9 1)'",
  ] },
];

/** For a public column $C of each kind: the type and the SQL of a computed column. */
// biome-ignore format: a table
const COMPUTED = {
  int: [["int8", "(SELECT count(*) FROM grants $A WHERE who = 'me' AND $A.tenant = $T.$C)"], ["bool", "($C > 1) = true"]],
  text: [["text", "upper($C)"]],
  bool: [["int4", "CASE WHEN $C = true THEN 1 WHEN $C = false THEN 0 END"]],
  citext: [["bool", "$C = 'ANN'"], ["citext", "coalesce($C, 'Ann')"]],
  hstore: [["text", "$C -> 'k'"], ["text", "(SELECT min($A) FROM skeys($C) $A)"]],
  ltree: [["bool", "$C <@ 'a'"], ["int4", "nlevel($C)"]],
  geometry: [["int4", "ST_X($C)::int"], ["bool", "$C = 'POINT(1 2)'"]],
  vector: [["int4", "vector_dims($C)"], ["bool", "$C <-> '[0,0]'::vector < 1"]],
};

/** Each passes the text $X on unchanged. */
const DETOURS = [
  "$X",
  "(SELECT $A FROM jsonb_array_elements_text(jsonb_build_array($X)) $A)",
  "(SELECT max($A) FROM unnest(ARRAY[$X]) $A)",
  "(SELECT $A.v FROM (SELECT $X AS v) $A)",
];

/** Returns `{ type, sql }`, over public columns and over what alike values of a masked column have in common. */
export function drawComputed(random, columns) {
  const choices = columns.flatMap(({ name, kind, isPublic, common }) => {
    if (common) return [["text", common.replaceAll("$S", name)]];
    return isPublic ? (COMPUTED[kind] ?? []).map(([type, sql]) => [type, sql.replaceAll("$C", name)]) : [];
  });
  const [type, sql] = random.pick(choices);
  return { type, sql: type === "text" ? random.pick(DETOURS).replace("$X", () => sql) : sql };
}

export const withNames = (random, sql, table) =>
  sql.replaceAll("$T", table).replaceAll("$A", random.pick(OWNER_ALIASES));

/** As the owner would type it into psql. */
export const withVariables = (sql) => sql.replace(/(?<!:):(tenant|who)\b/g, (_, name) => `'${VARIABLES[name]}'`);
