import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { inspectSchema } from "../../../src/gateway/operations/schema.ts";
import { statistics } from "../../../src/gateway/operations/statistics.ts";
import { run } from "../../support/command.ts";
import { tempFolder, writePolicy, writeSqlite } from "../../support/files.ts";
import { allPublic, open } from "../../support/gateway.ts";
import { describePostgres, PASSWORD, withSettings, writePostgres } from "../../support/postgres.ts";

describePostgres("the policy's `schema`", () => {
  let url;
  beforeAll(async () => {
    url = await writePostgres(`CREATE SCHEMA app; CREATE TYPE app.mood AS ENUM ('ok');
      CREATE TABLE app.t AS SELECT generate_series(1, 2) AS id, 'ok'::app.mood AS mood; CREATE TABLE t AS SELECT 9 AS id;
      CREATE TABLE app.mine AS SELECT 1 AS id; CREATE TABLE mine AS SELECT 2 AS id; CREATE TABLE shared AS SELECT 2 AS id;
      CREATE FUNCTION app.twice(int) RETURNS int LANGUAGE sql AS 'SELECT $1 * 2';
      CREATE FUNCTION first_of_mine() RETURNS int LANGUAGE sql AS 'SELECT id FROM mine'`);
  });
  const inApp = (policy) => open(url, { schema: "app", ...policy });
  const filtered = (rows) => ({ tables: { t: { public_columns: "all", rows } } });

  test("says what a bare name means, in the policy, in a query and in replies", async () => {
    const server = await inApp({ ...allPublic("t", "public.shared"), functions: ["twice"] });
    const { tables } = (await server.call(inspectSchema({}))).data;
    expect(tables.map(({ name }) => name)).toEqual(["public.shared", "t"]);
    expect((await server.call(statistics("app.t"))).data.row_count).toBe(2);
    const sql = "SELECT twice(app.t.id) FROM app.t JOIN public.shared USING (id) WHERE mood = 'ok'::mood";
    expect(await server.rows(sql)).toEqual([[4]]);
    expect(await server.rows("SELECT count(*) FROM t")).toEqual([[2]]);
    expect((await server.ask("TABLE public.t")).error.message).toBe('There is no table "public.t".');
    expect((await server.ask("TABLE shared")).error.hint).toContain('"public"."shared"');
  });

  test.each([
    ["its own table first", "id IN (TABLE mine)", 1],
    ["a table on the search path", "id IN (TABLE shared)", 2],
    ["its own function", "twice(id) = 2", 1],
    ["through a function, the table that psql finds", "id = first_of_mine()", 2],
  ])("a filter finds %s", async (_, rows, id) => {
    expect(await (await inApp(filtered(rows))).rows("SELECT id FROM t")).toEqual([[id]]);
  });

  test("the open form's rules follow it", async () => {
    const server = await inApp({ denied_tables: ["mine"], masked_columns: { t: ["id"] } });
    expect((await server.ask("TABLE app.mine")).error.code).toBe("QUERY_REJECTED");
    expect(await server.rows("SELECT id FROM app.t LIMIT 1")).toEqual([["***"]]);
  });

  test("an edit of it takes effect", async () => {
    const server = await open(url, allPublic("t"));
    expect(await server.rows("SELECT max(id) FROM t")).toEqual([[9]]);
    writePolicy({ schema: "app", ...allPublic("t") }, server.policyFile);
    expect(await server.rows("SELECT max(id) FROM t")).toEqual([[2]]);
  });

  test("one that the database lacks stops start-up", async () => {
    await expect(open(url, { schema: "App", ...allPublic("t") })).rejects.toThrow(/no schema "App".*"app"/);
    const sqlite = writeSqlite("CREATE TABLE t (id)");
    await expect(open(sqlite, { schema: "app", ...allPublic("t") })).rejects.toThrow("SQLite has no schemas");
  });

  const CONNECTIONS = [
    ["?schema=app", () => `${url}?schema=app`],
    ["?currentSchema=app", () => `${url}?currentSchema=app,public`],
    ["a search path", () => withSettings(url, { search_path: "app" })],
  ];

  test.each(CONNECTIONS)("without it, %s changes no table's meaning, and gets a warning", async (_, address) => {
    expect(await (await open(address(), allPublic("t"))).rows("SELECT id FROM t")).toEqual([[9]]);
    const check = async (more) =>
      (await run(["check", "--db", address(), "--policy", writePolicy({ ...allPublic("t"), ...more })])).stdout;
    expect(await check({})).toMatch(/t means public\.t.*app\.t.*`schema`/s);
    expect(await check({ schema: "public" })).not.toContain("means public");
  });

  test.each(CONNECTIONS)("init writes it for %s", async (_, address) => {
    const options = { cwd: tempFolder(), env: { PGPASSWORD: PASSWORD } };
    await run(["init", "--db", address()], options);
    expect(readFileSync(join(options.cwd, "policy.yaml"), "utf8")).toMatch(/^schema: app /m);
    const { stdout } = await run(["query", "SELECT count(*) FROM t", "--json", "--policy", "policy.yaml"], options);
    expect(JSON.parse(stdout).data.rows).toEqual([[2]]);
    expect((await run(["init", "--update", "--policy", "policy.yaml"], options)).stdout).toContain("up to date");
  });
});
