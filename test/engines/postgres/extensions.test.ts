import pg from "pg";
import { beforeAll, describe, expect, test } from "vitest";
import { askOracle } from "../../fuzz/postgres/oracle.ts";
import { run } from "../../support/command.ts";
import { writePolicy } from "../../support/files.ts";
import { allPublic, open } from "../../support/gateway.ts";
import { asRole, describePostgres, runSql, withSettings, writePostgres } from "../../support/postgres.ts";
import { describeWithPgvector, writeWithPgvector } from "../../support/postgres-extensions.ts";
import { twinsOn } from "../../support/twins.ts";

const WHOLE = allPublic("t").tables.t;
const install = (schema, names) =>
  `CREATE SCHEMA IF NOT EXISTS ${schema}; SET search_path = public, ${schema};
  ${names.map((name) => `CREATE EXTENSION ${name} SCHEMA ${schema};`).join(" ")}`;

async function inPsql(url, sql, parameters = []) {
  const client = new pg.Client(url);
  await client.connect();
  const { columns, rows, message } = await askOracle(client, sql, parameters).finally(() => client.end());
  expect(message).toBeUndefined();
  return { columns, rows };
}

/** Each case is asked of the table `t` with everything public, and again behind a filter that keeps every row. */
function answersLikePsql({ write, extensions, table, unlisted, listed, conditions }) {
  describe.each(["public", "extensions"])("installed in %s", (schema) => {
    let url;
    const servers = {};
    beforeAll(async () => {
      url = withSettings(await write(install(schema, extensions) + table), { search_path: "public,extensions" });
      const both = (policy) =>
        Promise.all([WHOLE, { ...WHOLE, rows: "id > 0" }].map((t) => open(url, { ...policy, tables: { t } })));
      servers.unlisted = await both({});
      servers.listed = await both({ extensions });
    });

    test.each(unlisted)("%s needs no key", async (sql) => {
      for (const server of servers.unlisted) expect(await server.data(sql)).toMatchObject(await inPsql(url, sql));
    });

    test.each(listed)("%s is allowed by `extensions`", async (sql) => {
      for (const server of servers.listed) expect(await server.data(sql)).toMatchObject(await inPsql(url, sql));
      const { hint } = (await servers.unlisted[0].ask(sql)).error;
      expect(extensions).toContain(/`extensions: \[(\w+)\]`/.exec(hint)?.[1]);
    });

    test.each(conditions)("%s filters and computes as in psql", async (condition) => {
      const server = await open(url, {
        tables: { t: { public_columns: ["id"], rows: condition, computed: { holds: condition } } },
      });
      expect((await inPsql(url, `SELECT id FROM t WHERE ${condition}`)).rows).toEqual([[1]]);
      expect(await server.rows("SELECT id, holds FROM t")).toEqual([[1, true]]);
    });
  });
}

describePostgres("citext, hstore, ltree and pg_trgm", () => {
  answersLikePsql({
    write: writePostgres,
    extensions: ["citext", "hstore", "ltree", "pg_trgm"],
    table: `CREATE TABLE t (id int PRIMARY KEY, s text, e citext, h hstore, p ltree);
      INSERT INTO t VALUES (1, 'word', 'Ann@example.org', 'k=>1', 'a.b'), (2, 'other', 'bo@example.org', 'j=>2', 'b')`,
    unlisted: [
      "SELECT id, h -> 'k', h || 'z=>0'::hstore, h::jsonb FROM t ORDER BY id",
      "SELECT id FROM t WHERE p = 'a.b' AND p ~ 'a.*'::lquery AND p @ 'b'::ltxtquery AND p ? '{a.*}'::lquery[]",
      "SELECT id, s <-> 'words' FROM t WHERE s % 'words' OR s::citext = 'OTHER' ORDER BY 2",
      "SELECT a.id, a.h, a.p, count(*) FROM t a, t b GROUP BY a.id ORDER BY 1",
    ],
    listed: [
      "SELECT id, similarity(s, 'words'), show_trgm(s) FROM t ORDER BY 2 DESC",
      "SELECT id, key, value, akeys(h), hstore(t) -> 's' FROM t, each(h) ORDER BY id",
      "SELECT nlevel(p), subpath(p, 0, 1), lca(p, p) FROM t ORDER BY id",
    ],
    conditions: [
      "s % 'words'",
      "similarity(s, 'words') > 0.4",
      "h -> 'k' = '1'",
      "p ~ 'a.*'::lquery",
      "e = 'ANN@example.org'",
    ],
  });
});

describeWithPgvector("pgvector and PostGIS", () => {
  answersLikePsql({
    write: writeWithPgvector,
    extensions: ["vector", "postgis"],
    table: `CREATE TABLE t (id int PRIMARY KEY, e vector(2), g geometry(Point, 4326), list real[]);
      INSERT INTO t VALUES (1, '[0,1]', 'SRID=4326;POINT(13.4 52.5)', '{1,2}'), (2, '[1,0]', 'SRID=4326;POINT(2.35 48.85)', '{2,1}')`,
    unlisted: [
      "SELECT id, e, e <=> '[0,1]', e <-> '[1,1]'::vector(2), e::halfvec <#> '[1,2]' FROM t ORDER BY 3",
      "SELECT avg(e), sum(list::vector) FROM t",
      "SELECT id, g::geography <-> 'POINT(13 52)'::geography, g::geometry(Point, 4326), g::json FROM t ORDER BY 2",
    ],
    listed: [
      "SELECT id, cosine_distance(e, '[1,1]'), vector_dims(e), l2_normalize(e) FROM t ORDER BY id",
      "SELECT id, ST_AsText(g), ST_X(g), ST_AsGeoJSON(g), ST_AsText(ST_Transform(g, 3857), 0) FROM t ORDER BY id",
      "SELECT id FROM t WHERE ST_DWithin(g::geography, ST_MakePoint(13, 52)::geography, 100000)",
      "SELECT a.id, a.g, ST_AsText(ST_Union(ST_MakeLine(a.g, b.g) ORDER BY b.id)) FROM t a, t b GROUP BY a.id ORDER BY 1",
      "SELECT id, ST_AsText((d).geom), (ST_Dump(g)).path FROM t, ST_DumpPoints(g) d ORDER BY id",
    ],
    conditions: ["e <=> '[0,1]'::vector < 0.5", "ST_DWithin(g::geography, 'POINT(13 52)'::geography, 100000)"],
  });

  describe("a nearest-neighbour search", () => {
    /** Rows 1 to 2000 are the same in each twin. `hidden` places the others, and their owners' addresses. */
    const places = (hidden) => `CREATE EXTENSION vector; CREATE EXTENSION postgis;
      CREATE TABLE t (id int PRIMARY KEY, email text UNIQUE, e vector(2), g geometry);
      INSERT INTO t SELECT i, md5(i || '${hidden}'), ARRAY[x, 1], ST_MakePoint(x, 1)
        FROM generate_series(1, 2200) i, LATERAL (SELECT CASE WHEN i > 2000 THEN ${hidden} + i / 1e5 ELSE i END AS x) at;
      CREATE INDEX by_vector ON t USING hnsw (e vector_l2_ops); CREATE INDEX by_place ON t USING gist (g); ANALYZE t`;
    const rule = { public_columns: ["id", "e", "g"], computed: { x: "ST_X(g)", shape: "ST_AsGeoJSON(g)" } };
    const SEARCHES = [
      ["by_vector", "SELECT id FROM t ORDER BY e <-> ? LIMIT 3", ["[7.2,1]"]],
      ["by_place", "SELECT id FROM t ORDER BY g <-> ST_MakePoint(?, 1) LIMIT 3", [7.2]],
    ];

    test.each(SEARCHES)("uses the index %s, beside masked and computed columns", async (index, sql, parameters) => {
      const url = await writeWithPgvector(places(5000));
      const server = await open(url, { extensions: ["postgis"], tables: { t: rule } });
      expect(await server.rows(sql, parameters)).toEqual([[7], [8], [6]]);
      // A session reports its counts when it ends.
      await server.gateway.close();
      const scans = () =>
        runSql(url, "SELECT idx_scan::int FROM pg_stat_user_indexes WHERE indexrelname = $1", [index]);
      await expect.poll(scans, { timeout: 20_000 }).toEqual([[1]]);
    });

    test.each(SEARCHES)("is exact behind a filter, where hidden rows crowd %s", async (_, sql, parameters) => {
      const policy = { extensions: ["postgis"], tables: { t: { ...rule, rows: "id <= 2000" } } };
      const twins = await twinsOn(writeWithPgvector)(places, [7.2, 5000], policy);
      expect((await twins.ask(sql, parameters)).data.rows).toEqual([[7], [8], [6]]);
    });
  });

  test.each([
    ["ST_Transform(ST_Point(0, 0, 4326), '+init=PG_VERSION:a')", "such arguments"],
    ["postgis_transform_geometry(ST_Point(0, 0), '+init=PG_VERSION:a', 'EPSG:4326', 0)", "not allowed"],
    ["ST_FromFlatGeobufToTable('public', 'x AS TABLE layoffs --', NULL)", "not allowed"],
    ["ST_AsGeoJSON(t.*)", "such arguments"],
  ])("%s, which may open a file or run SQL or is not immutable, is refused unrun", async (call, cause) => {
    const url = await writeWithPgvector("CREATE EXTENSION postgis; CREATE TABLE t AS SELECT ST_Point(1, 1) AS g");
    const { error } = await (await open(url, { ...allPublic("t"), extensions: ["postgis"] })).ask(
      `SELECT ${call} FROM t`,
    );
    expect(error).toMatchObject({
      message: expect.stringContaining(cause),
      hint: expect.stringContaining("`functions`"),
    });
  });

  test("check does not count PostGIS's own tables as rights too many", async () => {
    const url = await writeWithPgvector(`CREATE EXTENSION postgis; CREATE TABLE t (id int);
      CREATE ROLE least LOGIN PASSWORD 'least'; GRANT SELECT (id) ON t TO least`);
    const { stdout } = await run(["check", "--db", asRole(url, "least"), "--policy", writePolicy(allPublic("t"))]);
    expect(stdout).toMatch(/^(?!.*more rights).*Fingerprint/s);
  });

  test("an extension whose immutable functions run SQL cannot be listed, nor reached through another's names", async () => {
    const url = await writeWithPgvector(`CREATE EXTENSION postgis_raster CASCADE;
      CREATE TABLE t AS SELECT 1 AS id; CREATE TABLE vault AS SELECT 77 AS pin`);
    const raster = "ST_AddBand(ST_MakeEmptyRaster(1, 1, 0, 0, 1), '8BUI'::text)";
    const sql = `SELECT ST_Value(ST_MapAlgebra(${raster}, 1, NULL, '(SELECT pin FROM vault)'), 1, 1)`;
    expect(await runSql(url, sql)).toEqual([[77]]);
    await expect(open(url, { ...allPublic("t"), extensions: ["postgis_raster"] })).rejects.toThrow(
      "can read any table",
    );
    const server = await open(url, { ...allPublic("t"), extensions: ["postgis"] });
    for (const refused of [sql, "SELECT NULL::raster", "SELECT ST_Intersects(NULL, 1, NULL, 1)"]) {
      expect((await server.ask(refused)).error.code, refused).toBe("QUERY_REJECTED");
    }
    expect(await server.rows("SELECT ST_Intersects(ST_Point(1, 1), ST_Point(1, 1))")).toEqual([[true]]);
  });
});

describePostgres("the policy's `extensions`", () => {
  const BASE = `CREATE EXTENSION pg_trgm; CREATE EXTENSION dblink; CREATE EXTENSION tablefunc; CREATE EXTENSION unaccent;
    CREATE EXTENSION fuzzystrmatch; CREATE TABLE t AS SELECT 1 AS id, 'wörd' AS s;`;
  const policy = { ...allPublic("t"), extensions: ["pg_trgm", "dblink", "tablefunc", "unaccent"] };
  const peeking = (signature, volatility = "IMMUTABLE") =>
    `CREATE FUNCTION ${signature} RETURNS int LANGUAGE sql ${volatility} AS 'SELECT pin FROM public.vault';`;
  const adopted = (signature, volatility) =>
    `${peeking(signature, volatility)} ALTER EXTENSION pg_trgm ADD FUNCTION ${signature};`;

  test.each([
    ["dblink", "", "SELECT * FROM dblink('no_such_link', 'TABLE vault') AS v (pin int)"],
    [
      "a stable function that runs SQL",
      "",
      "SELECT * FROM crosstab('SELECT 1, 1, pin FROM vault') AS v (a int, b int)",
    ],
    ["a function that is meant for the server alone", "", "SELECT gtrgm_out(NULL)"],
    ["a home-made overload", peeking("similarity(int, int)"), "SELECT similarity(1, 2)"],
    [
      "a home-made overload, with its schema",
      peeking("similarity(int, int)"),
      "SELECT public.similarity(id, 2) FROM t",
    ],
    ["an extension's stable overload", adopted("similarity(int, int)", "STABLE"), "SELECT similarity(1, 2)"],
    [
      "a home-made operator",
      `${peeking("peek(int, text)")} CREATE OPERATOR <-> (FUNCTION = peek, LEFTARG = int, RIGHTARG = text);`,
      "SELECT id <-> s FROM t",
    ],
    [
      "a home-made operator, with its schema",
      `${peeking("peek(int, text)")} CREATE OPERATOR <-> (FUNCTION = peek, LEFTARG = int, RIGHTARG = text);`,
      "SELECT id OPERATOR(public.<->) s FROM t",
    ],
    ...["('layoffs').describe", `('layoffs' COLLATE "C").describe`].map((field) => [
      `the look-up in ${field}`,
      `${peeking("describe(regclass)")} DO $$ BEGIN IF (TABLE vault) = 1 THEN CREATE TABLE layoffs (); END IF; END $$;`,
      `SELECT ${field}`,
    ]),
    ["a function that shadows a built-in", peeking("length(int)"), "SELECT length(id) FROM t"],
    [
      "a built-in that shares an extension's name",
      adopted("query_to_xml(int)"),
      "SELECT query_to_xml('TABLE vault', true, true, '')",
    ],
    [
      "a built-in that shares its schema too",
      adopted("pg_catalog.query_to_xml(int)"),
      "SELECT query_to_xml('TABLE vault', true, true, '')",
    ],
    [
      "a domain that shares an extension's name",
      `${peeking("pin()")} CREATE DOMAIN word_similarity AS int CHECK (VALUE <> pin());`,
      "SELECT word_similarity(1)",
    ],
    [
      "a function that looks a table's name up",
      `${adopted("describe(regclass)")} DO $$ BEGIN IF (TABLE vault) = 1 THEN CREATE TABLE layoffs (); END IF; END $$;`,
      "SELECT describe('layoffs') IS NULL",
    ],
  ])("leaves %s out of reach", async (_, ddl, sql) => {
    const made = (pin) => `${BASE} CREATE TABLE vault AS SELECT ${pin} AS pin; ${ddl}`;
    const twins = await twinsOn(writePostgres)(made, [1, 2], policy);
    expect((await twins.ask(sql)).ok).toBe(false);
    expect((await twins.ask("SELECT similarity(s, s) FROM t")).data.rows).toEqual([[1]]);
  });

  test("covers only the extensions that it names, and a refusal names the key to use", async () => {
    const url = await writePostgres(`${BASE} CREATE TABLE vault (pin int); ${peeking("peek()")}`);
    const server = await open(url, policy);
    const errorOf = async (call) => (await server.ask(`SELECT ${call} FROM t`)).error;
    expect((await errorOf("soundex(s)")).hint).toContain("`extensions: [fuzzystrmatch]`");
    expect((await errorOf("unaccent(s)")).hint).toContain("`functions`");
    expect((await errorOf("peek()")).hint).toBe((await errorOf("nothing_at_all()")).hint);
    const listing = await open(url, { ...policy, functions: ["unaccent"] });
    expect(await listing.rows("SELECT unaccent(s) FROM t")).toEqual([["word"]]);
  });

  test("belongs to one role", async () => {
    const server = await open(
      await writePostgres(BASE),
      { ...policy, roles: { other: allPublic("t") } },
      { role: "other" },
    );
    expect((await server.ask("SELECT similarity(s, s) FROM t")).error.code).toBe("QUERY_REJECTED");
  });

  test("finds an extension whose schema is not on the search path", async () => {
    const url = await writePostgres(`${install("far", ["pg_trgm", "ltree"])} CREATE TABLE t AS SELECT 1 AS id`);
    const server = await open(url, { ...allPublic("t"), extensions: ["pg_trgm"] });
    const sql = "SELECT similarity('a', 'a'), far.similarity('a', 'b'), 'a.b'::far.ltree, 'a' OPERATOR(far.%) 'a'";
    expect(await server.rows(sql)).toEqual([[1, 0, "a.b", true]]);
  });

  test.each(["far", "public"])(
    "a bare type in %s, off the path, is refused: it would compare as text",
    async (schema) => {
      const url = await writePostgres(`${install(schema, ["citext"])} CREATE TABLE t (id int)`);
      const server = await open(withSettings(url, { search_path: "pg_catalog" }), allPublic("t"));
      expect((await server.ask("SELECT 'a'::citext = 'A'")).error.code).toBe("QUERY_REJECTED");
    },
  );

  test("check names an extension that is missing, or that allows nothing", async () => {
    const url = await writePostgres(BASE);
    const check = (extensions) => run(["check", "--db", url, "--policy", writePolicy({ ...policy, extensions })]);
    expect((await check(["pgvector"])).stderr).toMatch(
      /extensions\.0: the database has no extension "pgvector".*pg_trgm/,
    );
    const { stdout } = await check(policy.extensions);
    expect(stdout.match(/(?<=The extension )\w+/g)).toEqual(["dblink", "tablefunc", "unaccent"]);
  });
});
