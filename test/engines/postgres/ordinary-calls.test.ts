import { beforeAll, describe, expect, test } from "vitest";
import { statistics } from "../../../src/gateway/operations/statistics.ts";
import { allPublic, open } from "../../support/gateway.ts";
import { asRole, describePostgres, runSql, withSettings, writePostgres } from "../../support/postgres.ts";
import { twinsOn } from "../../support/twins.ts";

describePostgres("ordinary calls on PostgreSQL", () => {
  describe("a function that names a table or a function without its schema", () => {
    let url;
    beforeAll(async () => {
      const owners = await writePostgres(`CREATE EXTENSION unaccent; CREATE TABLE members AS SELECT 1 AS id;
        CREATE FUNCTION plain(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT unaccent($1)';
        CREATE FUNCTION is_member(int) RETURNS bool STABLE LANGUAGE sql AS 'SELECT $1 IN (TABLE members)';
        CREATE FUNCTION placeholder(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1';
        CREATE TABLE indexed (id, name) AS VALUES (1, 'Zoë'); CREATE INDEX ON indexed (placeholder(name));
        CREATE OR REPLACE FUNCTION placeholder(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT unaccent($1)';
        CREATE VIEW viewed AS SELECT id, plain(name) AS name FROM indexed WHERE is_member(id);
        CREATE TABLE secured (id, name) AS VALUES (1, 'Zoë'), (2, 'Bo'); ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON secured USING (is_member(id) AND plain(name) <> '');
        CREATE ROLE reader LOGIN PASSWORD 'reader'; GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader`);
      url = asRole(owners, "reader");
    });

    test.each(["indexed", "viewed", "secured"])("leaves %s readable", async (table) => {
      const server = await open(url, allPublic(table));
      expect(await server.rows(`SELECT * FROM ${table} WHERE id = 1`)).toEqual(await runSql(url, `TABLE ${table}`));
      expect((await server.call(statistics(table))).data.row_count).toBe(1);
    });
  });

  describe("built-ins", () => {
    const TABLE = `CREATE TYPE mood AS ENUM ('ok');
      CREATE TABLE t AS SELECT 1 AS id, 'ok'::mood AS mood, '{"a": "cats"}'::jsonb AS doc, 'english'::regconfig AS language`;
    let url;
    beforeAll(async () => {
      url = await writePostgres(TABLE);
    });

    test.each([
      "SELECT pg_typeof(id), pg_catalog.pg_typeof((mood))::text, pg_typeof(NULL), pg_typeof(ARRAY[doc]) FROM t",
      "SELECT pg_typeof(id + 0.5), count(*)::int FROM t GROUP BY pg_typeof(id + 0.5)",
      "SELECT * FROM pg_typeof(now())",
      `SELECT jsonb_to_tsvector('english', doc, '["string"]'), json_to_tsvector(doc::json, '"all"') FROM t`,
      "SELECT to_tsvector('english'::regconfig, 'cats'), to_tsvector(language::regconfig, 'dogs'), regconfig 'simple' FROM t",
      "SELECT ts_delete('a b'::tsvector, 'a'), pg_size_pretty(2048::int8), 'a' ~<~ 'b', inet_same_family('::1', '::2')",
    ])("%s gives psql's answer", async (sql) => {
      expect(await (await open(url, allPublic("t"))).rows(sql)).toEqual(await runSql(url, sql));
    });

    test("pg_typeof keeps its label, and a comparison with a regtype is told what to write", async () => {
      const server = await open(url, allPublic("t"));
      expect((await server.data("SELECT pg_typeof(id) FROM t")).columns).toEqual(["pg_typeof"]);
      expect((await server.ask("SELECT pg_typeof(1) = 'int'::regtype")).error.hint).toContain("= 'integer'");
    });

    test("do not tell which hidden schemas and tables exist", async () => {
      const made = (name) => `${TABLE}; CREATE EXTENSION unaccent; CREATE SCHEMA ${name}; CREATE TABLE ${name} ();
        CREATE ROLE for_${name} LOGIN PASSWORD 'for_${name}'; GRANT SELECT ON t TO for_${name}`;
      const write = async (sql) => asRole(await writePostgres(sql), /for_\w+/.exec(sql)[0]);
      const twins = await twinsOn(write)(made, ["layoffs", "picnic"], { ...allPublic("t"), functions: ["unaccent"] });
      for (const sql of [
        "SELECT coalesce(pg_typeof(1), 'layoffs'), nullif(pg_typeof(1), 'layoffs.x')",
        "SELECT TREAT(abs(1) AS layoffs.pg_typeof)",
        "SELECT 'layoffs.x'::regconfig",
        "SELECT ('layoffs.x' || id)::regconfig FROM t",
        "SELECT jsonb_to_tsvector('layoffs.x', doc, '[]') FROM t",
        "SELECT unaccent('layoffs.x', 'a')",
      ]) {
        expect((await twins.ask(sql)).ok, sql).toBe(sql.includes("coalesce"));
      }
    });
  });

  describe("a listed function by its bare name", () => {
    let url;
    beforeAll(async () => {
      const giving = (schema) =>
        `CREATE SCHEMA IF NOT EXISTS ${schema}; CREATE FUNCTION ${schema}.place() RETURNS text LANGUAGE sql AS 'SELECT ''${schema}''';`;
      const plain = await writePostgres(`${["public", "near", "far", "farther"].map(giving).join("")}
        CREATE EXTENSION unaccent SCHEMA near; CREATE TABLE t (id int)`);
      url = withSettings(plain, { search_path: "near,public" });
    });
    const ask = async (functions, sql) => (await open(url, { ...allPublic("t"), functions })).ask(sql);

    test.each([
      [["near.place"], "near"],
      [["place", "near.place"], "near"],
      [["place"], "public"],
      [["far.place"], "far"],
    ])("%j runs that of %s, and never an unlisted one", async (functions, schema) => {
      expect((await ask(functions, "SELECT place()")).data.rows).toEqual([[schema]]);
    });

    test("is found on the search path in the policy too", async () => {
      expect((await ask(["unaccent"], "SELECT unaccent('é'), near.unaccent('ö')")).data.rows).toEqual([["e", "o"]]);
    });

    test("needs its schema where two could be meant", async () => {
      expect((await ask(["far.place", "farther.place"], "SELECT place()")).error.hint).toContain("Write the schema");
      expect((await ask(["far.place"], "SELECT farther.place()")).error.code).toBe("QUERY_REJECTED");
    });
  });
});
