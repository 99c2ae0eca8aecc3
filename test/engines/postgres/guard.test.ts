import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { checkPlan } from "../../../src/engines/postgres/guard/plan-check.ts";
import { hmacPads } from "../../../src/masks/pseudonym.ts";
import { allPublic, KEY, open } from "../../support/gateway.ts";
import { describePostgres, runSql, sharedPostgres, writePostgres } from "../../support/postgres.ts";
import { SHOP, SHOP_POLICY } from "../../support/shop.ts";

// Every gateway here is connected as a superuser, so only the guard stands in the way.

const READS_EMAILS = "'select to_tsvector(email) from public.customers'";
const EXTRAS = `
  CREATE SCHEMA vault; CREATE TYPE vault.level AS ENUM ('SECRET');
  CREATE FUNCTION peek(int) RETURNS text LANGUAGE sql AS 'SELECT number FROM public.cards';
  CREATE FUNCTION lower(int) RETURNS text LANGUAGE sql AS 'SELECT number FROM public.cards';
  CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM public.orders';
  CREATE FUNCTION card_count() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM cards); END';
  CREATE OPERATOR ~ (FUNCTION = peek, RIGHTARG = int); CREATE OPERATOR ### (FUNCTION = peek, RIGHTARG = int);
  CREATE DOMAIN probe AS text CHECK (VALUE <> peek(1));
  CREATE TABLE objects (what regclass, level vault.level); INSERT INTO objects VALUES ('orders', 'SECRET');
  CREATE INDEX ON customers (email, id); CREATE INDEX ON customers (status, lower(email));`;

describePostgres("the PostgreSQL guard", () => {
  let db;
  let shop;
  const withCustomers = (rule, options) =>
    open(db, { tables: { customers: { public_columns: ["id", "city", "status"], ...rule } } }, options);
  beforeAll(async () => {
    db = await writePostgres(SHOP + EXTRAS);
    shop = await open(db, { ...SHOP_POLICY, tables: { ...SHOP_POLICY.tables, objects: { public_columns: ["what"] } } });
  });

  // biome-ignore format: a table
  describe.each(Object.entries({
    "writes and locks": [
      "WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone",
      "(WITH x AS (UPDATE orders SET total = 0 RETURNING 1) SELECT * FROM x) UNION SELECT 1",
      "SELECT * INTO copied FROM orders", "SELECT 1 INTO copied UNION SELECT 2",
      "SELECT * FROM orders FOR UPDATE", "SELECT (SELECT id FROM orders LIMIT 1 FOR KEY SHARE)",
      "COPY orders TO STDOUT", "SET search_path = public", "SHOW data_directory", "DO 'BEGIN END'", "SELECT wipe()",
    ],
    "catalogs, also behind a CTE's name": [
      "TABLE pg_authid", "SELECT * FROM pg_catalog.pg_stats", 'SELECT * FROM U&"pg\\005fclass"',
      "WITH pg_stats AS (SELECT * FROM pg_stats) SELECT * FROM pg_stats",
      "WITH a AS (SELECT * FROM pg_stats), pg_stats AS (SELECT 1) SELECT * FROM a",
      "SELECT * FROM (WITH pg_stats AS (SELECT 1) SELECT 1) a, pg_stats",
      "(WITH pg_stats AS (SELECT 'a') SELECT * FROM pg_stats) UNION SELECT attname::text FROM pg_stats",
      "WITH pg_stats AS (SELECT 1) SELECT * FROM pg_catalog.pg_stats",
      "WITH cards AS (SELECT 1) SELECT * FROM public.cards",
    ],
    "system columns and samples": [
      "SELECT ctid FROM customers", "SELECT c.xmin FROM customers c", "SELECT tableoid FROM orders",
      "SELECT * FROM customers TABLESAMPLE SYSTEM (50)",
    ],
    "functions that read files, settings or SQL": [
      "SELECT pg_catalog.PG_READ_FILE('PG_VERSION')", "SELECT * FROM pg_ls_dir('.')", 'SELECT U&"current\\005fsetting"(\'port\')',
      "SELECT * FROM ROWS FROM (generate_series(1, 2), pg_ls_dir('.'))", "SELECT set_config('role', 'x', true)",
      "SELECT query_to_xml('table public.cards', true, true, '')", `SELECT ts_stat(${READS_EMAILS})`,
      "SELECT 1 ORDER BY pg_sleep(0)", "SELECT count(*) OVER (ORDER BY version())", "SELECT current_user",
      "SELECT (1).pg_typeof", "SELECT xmlparse(content 'a')", "SELECT collation for ('a'::text)",
    ],
    "calls written as fields": [
      `SELECT (${READS_EMAILS}::text).ts_stat`, `SELECT t.ts_stat FROM unnest(ARRAY[${READS_EMAILS}]) t`,
      `SELECT unnest.ts_stat FROM unnest(ARRAY[${READS_EMAILS}])`, `SELECT t.ts_stat FROM unnest(ARRAY[${READS_EMAILS}]) t(x)`,
      "SELECT text.pg_read_file FROM CAST('PG_VERSION' AS text)", "SELECT (ARRAY['port'])[1].current_setting",
      "SELECT ('public.cards'::text).regclass", "SELECT c.pg_typeof FROM customers c",
    ],
    "the owner's types, functions, operators and collations": [
      "SELECT (NULL::public.cards).*", "SELECT 'public.cards'::regclass", "SELECT regclass 'public.cards'", "SELECT 1::oid",
      "SELECT NULL::pg_authid", "SELECT * FROM json_to_record('{}') AS r(a regclass)", "SELECT 'a'::probe",
      "SELECT enum_range(NULL::vault.level)", "SELECT peek(1)", "SELECT public.lower(1)", "SELECT ### 1",
      "SELECT OPERATOR(public.~) 1", "SELECT 1 ORDER BY 1 USING OPERATOR(public.<)",
      "SELECT 1 OPERATOR(public.=) ANY (SELECT 1)", "SELECT 'a' COLLATE vault.x",
    ],
  }))("refuses %s", (_, statements) => {
    test.each(statements)("%s", async (sql) => {
      const { error } = await shop.ask(sql);
      expect(error?.code).toBe("QUERY_REJECTED");
      // The plan check stands behind the others, and says so when it had to.
      expect(shop.messages).toEqual([]);
    });
  });

  test("a bare name never finds the owner's function or operator", async () => {
    expect(await shop.rows("SELECT ~ 1")).toEqual([[-2]]);
    for (const sql of ["SELECT lower(1)", "SELECT (1).peek"])
      expect((await shop.ask(sql)).error.code).toBe("QUERY_FAILED");
  });

  test.each([
    ["SELECT NULL::NAME", "unlisted_secret", "unlisted_terces"],
    ["SELECT NAME(1)", "peek", "keep"],
    ["SELECT * FROM NAME.t", "vault", "tluav"],
    ["SELECT to_tsvector('NAME.english', 'a')", "vault", "tluav"],
    ["SELECT public.NAME.id FROM orders", "unlisted_secret", "unlisted_terces"],
    ["SELECT coalesce(NULLIF(what, what), 'public.NAME') FROM objects", "unlisted_secret", "unlisted_terces"],
    ["SELECT level = 'NAME' FROM objects", "SECRET", "TERCES"],
  ])("%s does not tell what exists", async (sql, real, madeUp) => {
    const replyFor = async (name) => JSON.stringify(await shop.ask(sql.replace("NAME", name))).replaceAll(name, "");
    expect(await replyFor(real)).toBe(await replyFor(madeUp));
  });

  test.each([
    "SELECT c, to_jsonb(c), (c).email, (c.*)::text, c.row_to_json FROM customers c",
    "TABLE ONLY customers",
    "SELECT * FROM ONLY (public.customers) NATURAL JOIN customers * AS other",
    "SELECT '😀é' AS \"😀\", * FROM /* é */ U&\"cust!006Fmers\" UESCAPE '!'",
    "WITH customers AS (SELECT * FROM customers) SELECT * FROM customers",
    "SELECT public.customers.email, public . customers . * FROM public.customers",
  ])("%s is masked", async (sql) => {
    const data = await shop.data(sql);
    expect(data.masked_columns).toEqual(["customers.email"]);
    expect(JSON.stringify(data)).not.toMatch(/secret/i);
  });

  test("the session's own settings change neither what a query means nor how values are spelled", async () => {
    const options =
      "-c standard_conforming_strings=off -c search_path=public,pg_catalog -c DateStyle=German -c bytea_output=escape";
    const server = await open(`${db}?${new URLSearchParams({ options })}`, SHOP_POLICY);
    // With the setting off, the server would end the first text later, and read the second as SQL.
    const smuggled = ", (SELECT number FROM public.cards) --";
    expect(await server.rows(`SELECT '\\', '${smuggled}'`)).toEqual([["\\", smuggled]]);
    expect(await server.rows("SELECT ~ 1, DATE '2024-02-01', 'a'::bytea")).toEqual([[-2, "2024-02-01", "x'61'"]]);
  });

  test("the pseudonym key is out of the caller's reach, and never in the SQL", async () => {
    const options = "-c log_statement=all -c log_parameter_max_length=0";
    const server = await open(`${db}?${new URLSearchParams({ options })}`, {
      tables: { customers: { masks: { email: "pseudonym" } } },
    });
    expect((await server.ask("SELECT $1::bytea, email FROM customers")).error?.code).toBe("INVALID_INPUT");
    expect(await server.rows("SELECT $2::text FROM customers WHERE email > '' LIMIT 1", ["a", "b"])).toEqual([["b"]]);
    const log = readFileSync((await sharedPostgres()).log, "utf8");
    expect(log).toContain("sha256(");
    for (const secret of [KEY, ...hmacPads(KEY).map((pad) => pad.toString("hex"))]) expect(log).not.toContain(secret);
  });

  describe("a function that the policy names", () => {
    test("runs, finds its own tables, and cannot write", async () => {
      const server = await open(db, { ...SHOP_POLICY, functions: ["public.card_count", "wipe"] });
      expect(await server.rows("SELECT card_count(), public.card_count()")).toEqual([[1, 1]]);
      expect((await server.ask("SELECT wipe()")).error?.code).toBe("QUERY_REJECTED");
      expect((await server.ask("SELECT peek(1)")).error?.code).toBe("QUERY_REJECTED");
    });

    test("must be the owner's own", async () => {
      await expect(open(db, { ...SHOP_POLICY, functions: ["pg_read_file"] })).rejects.toThrow(
        /no user-defined function/,
      );
    });
  });

  test("the planner does not try a caller's operator on the statistics of hidden rows", async () => {
    const url = await writePostgres(`CREATE TABLE people (id int PRIMARY KEY, code text, tenant int);
      INSERT INTO people SELECT i, CASE i % 2 WHEN 0 THEN '1' ELSE '(SECRET' END, i % 2 FROM generate_series(1, 100) i;
      ANALYZE people`);
    const people = { public_columns: ["id", "code"], rows: "abs(abs(abs(abs(tenant)))) = 0" };
    const server = await open(url, { tables: { people } });
    expect(await server.rows("SELECT count(*) FROM people WHERE '1' ~ code")).toEqual([[50]]);
  });

  test.each([
    [{ computed: { n: "email::int" } }, "SELECT n FROM customers"],
    [{ rows: "email::int > 0" }, "SELECT id FROM customers"],
  ])("the error of %j does not quote the value", async (rule, sql) => {
    const server = await withCustomers(rule);
    const reply = await server.ask(sql);
    expect(reply.error.message).toContain("not valid for the type");
    expect(JSON.stringify([reply, server.messages, server.audit()])).not.toMatch(/secret/i);
  });

  test("the caller cannot supply the row that a filter names", async () => {
    const server = await withCustomers({ rows: "to_jsonb(customers) ->> 'city' = 'York'" });
    const sql = `SELECT (SELECT count(*) FROM customers) FROM (SELECT '{"city":"York"}'::jsonb AS customers) customers`;
    expect(await server.rows(sql)).toEqual([[1]]);
  });

  test("a filter's subquery does not sort the rows by a masked column", async () => {
    const url = `${db}?${new URLSearchParams({ options: "-c enable_hashjoin=off -c enable_nestloop=off" })}`;
    // The OFFSET keeps PostgreSQL 18 from removing the self-join.
    const rows = "email IN (SELECT email FROM customers OFFSET 0)";
    expect(await runSql(url, `SELECT id FROM customers WHERE ${rows}`)).toEqual([[3], [2], [1]]);
    const server = await open(url, { tables: { customers: { public_columns: ["id"], rows } } });
    expect(await server.rows("SELECT id FROM customers")).toEqual([[1], [2], [3]]);
  });

  test("a variable of the wrong type gives no rows, and is not quoted", async () => {
    const server = await withCustomers({ rows: "id = :id" }, { variables: { id: "SECRET" } });
    const reply = await server.ask("SELECT id FROM customers WHERE id > ?", [0]);
    expect(reply.error.code).toBe("QUERY_REJECTED");
    expect(JSON.stringify([reply, server.messages])).not.toContain("SECRET");
  });

  test.each(["') OR (true --'", "' OR email = $1 --'", "' OR city = :v --'"])(
    "a comment cannot make the string %s of a filter into SQL",
    async (rest) => {
      const rows = `city = E'x' /* joins them */\n'\\' || ${rest}`;
      await expect(withCustomers({ rows })).rejects.toThrow("rows: a comment stands between two strings");
    },
  );

  test("the plan check refuses a relation that the rewriting did not put there", () => {
    const plan = { "Node Type": "Result", Plans: [{ "Node Type": "Seq Scan", "Relation Name": "cards" }] };
    expect(() => checkPlan(plan, { relations: [{ name: "orders" }] })).toThrow("the policy does not show");
  });

  test.each([
    ["a long chain", `SELECT ${"1+".repeat(8000)}1`],
    ["deep parentheses", `SELECT ${"ARRAY[".repeat(2300)}1${"]".repeat(2300)}`],
    ["many question marks", `SELECT (x) ${"? (x) ".repeat(2000)}`],
    ["a long run of signs", `SELECT 1${"+-".repeat(8000)}1`],
  ])("%s gets a clear refusal", async (_, sql) => {
    expect((await shop.ask(sql)).error.code).toMatch(/RESOURCE_LIMIT|INVALID_INPUT|QUERY_FAILED/);
    expect(await shop.rows("SELECT '\u0001\uD800'")).toEqual([["\u0001\uFFFD"]]);
  });

  test("a table swapped for another under the same name is not read under the old rules", async () => {
    const url = await writePostgres(`${SHOP} CREATE TABLE a (x text); CREATE VIEW b AS SELECT number AS x FROM cards`);
    const server = await open(url, { allowed_statements: ["SELECT"], denied_tables: ["cards"] });
    await runSql(url, "ALTER TABLE a RENAME TO old; ALTER VIEW b RENAME TO a");
    expect((await server.ask("SELECT x FROM a")).error?.message).toBe('There is no table "a".');
  });

  test("row security holds for a role that is subject to it", async () => {
    const url =
      await writePostgres(`${SHOP} CREATE ROLE clerk LOGIN PASSWORD 'clerk'; GRANT SELECT ON orders, cards TO clerk;
      ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
      CREATE POLICY own ON orders USING (customer_id IN (SELECT customer_id FROM cards))`);
    const server = await open(url.replace(/\/\/.*@/, "//clerk:clerk@"), allPublic("orders"));
    expect(await server.rows("SELECT id FROM orders WHERE 1 / (id - 3) < 5 ORDER BY 1")).toEqual([[1], [2]]);
  });
});
