import { describe, expect, test } from "vitest";
import { run } from "../../support/command.ts";
import { writePolicy } from "../../support/files.ts";
import { allPublic, open } from "../../support/gateway.ts";
import { asRole, describePostgres, needSyntaxOf, runSql, writePostgres } from "../../support/postgres.ts";
import { asTwins, twinsOn } from "../../support/twins.ts";

const OPEN_FORM = { allowed_statements: ["SELECT"] };

const openTwins = twinsOn(writePostgres);

describePostgres("hidden rows on PostgreSQL", () => {
  describe("the caller's names do not reach", () => {
    const docs = (secret) => `CREATE TABLE docs (id int, body text, readers jsonb);
      INSERT INTO docs VALUES (1, 'mine', '["u1"]'), (2, '${secret}', '["u2"]')`;
    const isReader = (user) => `EXISTS (SELECT 1 FROM jsonb_array_elements_text(readers) r WHERE r = ${user})`;
    const forged = "SELECT d.* FROM (SELECT 'u1' AS r) x, LATERAL (SELECT * FROM docs) d";

    test("a row filter", async () => {
      const policy = {
        tables: { docs: { public_columns: ["id", "body"], allow_sensitive: "all", rows: isReader(":user") } },
      };
      const twins = await openTwins(docs, ["a", "b"], policy, { variables: { user: "u1" } });
      expect((await twins.ask(forged)).data.rows).toEqual([[1, "mine", null]]);
    });

    test("a computed column", async () => {
      const computed = { shown: `CASE WHEN ${isReader("'u1'")} THEN body END` };
      const twins = await openTwins(docs, ["a", "b"], { tables: { docs: { public_columns: ["id"], computed } } });
      expect((await twins.ask(forged)).data.rows.map((row) => row.at(-1))).toEqual(["mine", null]);
    });
  });

  describe("nothing of the caller's fails on one", () => {
    const orders = (cents) => `CREATE TABLE products AS SELECT 1 AS id; CREATE TABLE mine AS SELECT 1 AS id;
      CREATE TABLE orders (id int, customer_id int, cents int, delta bigint);
      INSERT INTO orders VALUES (1, 1, 100, 1), (2, 2, ${cents}, -5); ALTER TABLE orders ADD PRIMARY KEY (id);
      CREATE VIEW own AS SELECT id, cents, delta, 1 / (delta + 5) AS ratio FROM orders WHERE abs(abs(abs(abs(customer_id)))) = 1`;
    const tables = {
      ...allPublic("products", "own").tables,
      orders: { public_columns: "all", rows: "customer_id IN (SELECT id FROM mine)" },
    };
    const retyped = (table) => `WITH c AS (SELECT to_tsvector($1, ''), $1 = ANY ($2))
      SELECT id FROM ${table} WHERE cents > 50000 AND delta = ANY ($2)`;

    test.for([
      ["a parameter that has another type elsewhere", retyped("orders"), ["english", "{}"]],
      ["the same, on a view", retyped("own"), ["english", "{}"]],
      [
        "an outer column under a table's alias",
        `SELECT 1 FROM products o, LATERAL (SELECT 1 FROM (SELECT 1 / (g - g) AS id FROM generate_series(1, 1) g) l
          LEFT JOIN (SELECT 1 AS id) r USING (id) AS o,
          LATERAL (SELECT 1 FROM orders s WHERE cents > 50000 AND s.id = o.id) z) y`,
        [],
      ],
      ["a look-up on what a view computes", "SELECT id FROM own WHERE cents > 50000 AND ratio = 0", []],
    ])("%s", async ([, sql, parameters], context) => {
      await needSyntaxOf(sql, context);
      const twins = await openTwins(orders, [200, 73519], { tables });
      const { data, error } = await twins.ask(sql, parameters);
      // The caller's own division may be reached, so long as it is on both twins.
      if (!error?.message.includes("division by zero") || !sql.includes("g - g")) expect(data.rows).toEqual([]);
    });
  });

  describe("the planner's statistics cannot be probed", () => {
    const visits = (fee) => `CREATE TABLE visits AS SELECT i AS id, i % 2 AS tenant,
        CASE i % 2 WHEN 0 THEN 10 ELSE ${fee} END AS fee FROM generate_series(1, 1000) i; ANALYZE visits`;
    const probe = (table, condition) => `SELECT k
      FROM (SELECT generate_series(1, 2) k UNION ALL SELECT id + 1000 FROM ${table} WHERE ${condition}) a
      JOIN (SELECT generate_series(2, -50, -1) k) b USING (k)`;
    const conditions = ["fee > 50000", "fee = 73519", "fee IN (73519, 1)", "fee BETWEEN 50000 AND 80000", "fee <> 20"];

    test("behind row security", async () => {
      const secured = (fee) => `${visits(fee)}; GRANT SELECT ON visits TO PUBLIC;
        ALTER TABLE visits ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON visits USING (tenant = 0)`;
      const urls = [await writePostgres(secured(20)), await writePostgres(secured(73519))];
      await runSql(urls[0], "CREATE ROLE prober LOGIN PASSWORD 'prober'");
      const twins = asTwins(await Promise.all(urls.map((url) => open(asRole(url, "prober"), allPublic("visits")))));
      for (const condition of conditions) expect((await twins.ask(probe("visits", condition))).error).toBeNull();
    });
  });

  test("a schema that the role may not use is like one that does not exist", async () => {
    const url = await writePostgres("CREATE SCHEMA layoffs; CREATE ROLE few LOGIN PASSWORD 'few'");
    const server = await open(asRole(url, "few"), OPEN_FORM);
    const replies = (schema) =>
      Promise.all([
        server.ask(`SELECT to_tsvector('${schema}.x', 'a')`),
        server.ask("SELECT ts_headline($1, 'a', 'a'::tsquery)", [`${schema}.x`]),
      ]);
    expect(await replies("layoffs")).toEqual(await replies("payoffs"));
  });

  test("clock_timestamp() stands still, and keeps its name", async () => {
    const server = await open(await writePostgres(""), OPEN_FORM);
    const ticks = "SELECT count(DISTINCT pg_catalog.clock_timestamp()) FROM generate_series(1, 100000)";
    expect(await server.rows(ticks)).toEqual([[1]]);
    const data = await server.data(
      "SELECT clock_timestamp(), *, c >= now() FROM clock_timestamp(), clock_timestamp ( ) c",
    );
    expect(data.columns).toEqual(["clock_timestamp", "clock_timestamp", "c", "?column?"]);
    expect(data.rows[0].at(-1)).toBe(true);
  });

  test("rows that row security withholds are said to be withheld, until check's CREATE POLICY is run", async () => {
    const url = await writePostgres(
      `CREATE TABLE notes AS SELECT 1 AS id; ALTER TABLE notes ENABLE ROW LEVEL SECURITY`,
    );
    const policy = allPublic("notes");
    const check = async (db) => {
      const { stdout, stderr } = await run(["check", "--db", db, "--policy", writePolicy(policy)]);
      return stdout + stderr;
    };
    const lines = (advice, pattern) => advice.match(pattern)?.join("\n");
    const advice = await check(url);
    expect(advice).toContain('CREATE POLICY private_db_mcp ON "public"."notes"');
    await runSql(
      url,
      `${lines(advice, /(CREATE ROLE|GRANT ).*/g)}\nALTER ROLE private_db_mcp PASSWORD 'private_db_mcp'`,
    );

    const least = asRole(url, "private_db_mcp");
    const server = await open(least, policy);
    const withheld = await server.data("SELECT count(*) FROM notes");
    expect(withheld).toMatchObject({ rows: [[0]], notes: [expect.stringContaining("row security withholds rows")] });
    const warning = await check(least);
    expect(warning).toContain("Row security withholds rows of notes");

    await runSql(url, lines(warning, /CREATE POLICY ".*/g));
    const { rows, notes } = await server.data("SELECT count(*) FROM notes");
    expect([rows, notes]).toEqual([[[1]], undefined]);
    expect(await check(least)).not.toContain("CREATE POLICY");
  });
});
