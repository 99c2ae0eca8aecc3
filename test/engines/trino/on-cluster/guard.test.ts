import { createHmac } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { withCtes } from "../../../../src/engines/trino/guard/guarded-query.ts";
import { RESERVED } from "../../../../src/engines/trino/schema/view-outline.ts";
import { tokenize } from "../../../../src/engines/trino/tokens.ts";
import { TrinoClient } from "../../../../src/engines/trino/wire/client.ts";
import { inspectSchema } from "../../../../src/gateway/operations/schema.ts";
import { Deadline } from "../../../../src/guard/deadline.ts";
import { hmacBlock } from "../../../../src/masks/pseudonym.ts";
import { allPublic, KEY, open } from "../../../support/gateway.ts";
import { describeOnTrino, newSchema } from "../../../support/trino.ts";
import { twinsOn } from "../../../support/twins.ts";

const TABLES = [
  `CREATE TABLE people WITH (partitioned_by = ARRAY['day']) AS SELECT id, CAST(town AS varchar(5)) AS town, mail,
    CAST(pay AS decimal(5, 2)) AS pay, CAST(ROW(ROW(town)) AS row(address row(town varchar))) AS home, day
    FROM (VALUES (1, 'Leeds', 'ada.SECRET@example.org', 1.5, DATE '2024-01-01'), (2, 'York', 'bob.SECRET@example.org', 2, DATE '2024-01-02'))
    v(id, town, mail, pay, day)`,
  "CREATE TABLE hidden (word) AS VALUES 'SECRET'",
];
const PEOPLE = { public_columns: ["id", "town", "home", "day"], allow_sensitive: "all", masks: { mail: "pseudonym" } };

describeOnTrino(({ cluster, write }) => {
  let schema;
  let served;
  const openWith = (rule, options) =>
    open(cluster.addressOf(schema), { tables: { people: { ...PEOPLE, ...rule } } }, options);
  beforeAll(async () => {
    schema = await newSchema(cluster, TABLES);
    served = await openWith({});
  });
  const inSchema = (sql) => sql.replaceAll("SCHEMA", schema);

  describe("what the policy does not list cannot be reached", () => {
    test.each([
      ["SELECT * FROM system.runtime.queries", /Catalogs/],
      ['SELECT * FROM "SYSTEM".jdbc.tables', /Catalogs/],
      ["SELECT * FROM lake.information_schema.columns", /Catalogs/],
      ["SELECT * FROM tpch.tiny.nation", /no table/],
      ["SELECT * FROM lake.private_db_mcp.secret", /no table/],
      ['SELECT * FROM "people$partitions"', /no table/],
      ['SELECT "$path" FROM people', /no column/],
      ["SELECT * FROM TABLE(sequence(1, 3))", /Table functions/],
      ["SELECT * FROM TABLE(lake.system.query('SELECT 1'))", /Table functions/],
      ["SELECT system.builtin.version()", /not allowed/],
      ['SELECT "VERSION"()', /not allowed/],
      ["SELECT current_user", /not allowed/],
      ["SELECT * FROM people MATCH_RECOGNIZE (PATTERN (a) DEFINE a AS fail(town))", /fail\(\) is not allowed/],
      [
        "WITH FUNCTION to_hex(x varbinary) RETURNS varchar RETURN from_utf8(x) SELECT mail FROM people",
        /WITH FUNCTION/,
      ],
      ["SELECT * FROM people FOR VERSION AS OF 1", /FOR VERSION/],
      ["SELECT * FROM people TABLESAMPLE SYSTEM (50)", /TABLESAMPLE SYSTEM/],
      ["SHOW TABLES", /read-only SELECT/],
      ["SELECT 1) UNION ALL (SELECT 2", /closes nothing/],
    ])("%s", async (sql, message) => {
      expect((await served.ask(sql)).error?.message).toMatch(message);
    });

    test.each(["NAME", "SCHEMA.NAME", "lake.SCHEMA.NAME", 'lake . "SCHEMA" /**/ . "NAME"'])(
      "a hidden table looks like an absent one, as %s",
      async (form) => {
        const replyTo = async (name) =>
          JSON.stringify(await served.ask(`SELECT * FROM ${inSchema(form).replace("NAME", name)}`)).replaceAll(
            name,
            "",
          );
        expect(await replyTo("hidden")).toBe(await replyTo("neddih"));
      },
    );

    test("even by a name that the outline has missed, and though the cluster has a default catalog and schema", async () => {
      await cluster.run(["CREATE SCHEMA IF NOT EXISTS shop", "CREATE TABLE IF NOT EXISTS shop.missed (n) AS VALUES 1"]);
      const byDefault = await fetch(`${cluster.url}/v1/statement`, {
        method: "POST",
        headers: { "X-Trino-User": "owner" },
        body: "TABLE missed",
      });
      let page = await byDefault.json();
      while (page.nextUri) page = await (await fetch(page.nextUri)).json();
      expect(page.error).toBeUndefined();

      const client = new TrinoClient({ address: cluster.addressOf(schema) });
      const send = async (sql) =>
        Deadline.within(60_000, (deadline) => client.rows(withCtes(tokenize(sql), []), { deadline }));
      await expect(send("TABLE missed")).rejects.toThrow(/must be specified/);
      await expect(send("TABLE shop.missed")).rejects.toThrow(/Catalog .* not/);
      await expect(send("TABLE lake.shop.missed")).rejects.toThrow("too many parts");
      await client.close();
    });
  });

  test.each([
    ["SELECT p.home.address.town FROM people p WHERE id = 1", [["Leeds"]]],
    ["SELECT (people.home.address).* FROM people WHERE id = 1", [["Leeds"]]],
    [
      "SELECT SCHEMA.people.id, lake.SCHEMA.people.home.address.town FROM lake.SCHEMA.people WHERE id = 2",
      [[2, "York"]],
    ],
    ["SELECT b FROM people AS p(a, b, c, d, e, f) ORDER BY a OFFSET 1", [["York"]]],
    ["SELECT people.id > 0 FROM people OFFSET 1", [[true]]],
    ["SELECT count(people.id) FROM people TABLESAMPLE BERNOULLI (100)", [[2]]],
    [
      "SELECT n, place FROM people CROSS JOIN UNNEST(ARRAY[id, 7]) WITH ORDINALITY u(n, place) WHERE id = 2 ORDER BY 2",
      [
        [2, 1],
        [7, 2],
      ],
    ],
    ["SELECT count(*) FROM people a JOIN people b ON ARRAY[a.id, b.id] = ARRAY[b.id, b.id]", [[2]]],
    ["SELECT transform(ARRAY[id], x -> x + 1) FROM PEOPLE ORDER BY 1 FETCH FIRST ROW ONLY", [[[2]]]],
    ["WITH people AS (SELECT id + 10 AS id FROM people) SELECT max(id) FROM people", [[12]]],
    [
      "WITH RECURSIVE n(i) AS (SELECT min(id) FROM people UNION ALL SELECT i + 1 FROM n WHERE i < 2) SELECT max(i) FROM n",
      [[2]],
    ],
    ["SELECT count(*) FROM (TABLE people)", [[2]]],
    ["SELECT count(*) FROM (((SELECT 0) OFFSET 0) UNION ALL SELECT id FROM people)", [[3]]],
    ["SELECT town FROM people WHERE id = 9 GROUP BY ROLLUP (town)", [[null]]],
    ["SELECT count(*) FROM (SELECT DISTINCT x.* FROM (people a CROSS JOIN people b) x)", [[4]]],
    ["SELECT count(*) FROM (SELECT DISTINCT l.* FROM people, LATERAL (SELECT people.*) l)", [[2]]],
    [
      "SELECT count(*) FROM (SELECT DISTINCT m.* FROM people MATCH_RECOGNIZE (ALL ROWS PER MATCH PATTERN (a) DEFINE a AS true) m)",
      [[2]],
    ],
    ["SELECT count(*) FROM (SELECT DISTINCT SCHEMA.people.* FROM SCHEMA.people)", [[2]]],
    ["SELECT json_object('a':id) FROM people WHERE id = 1", [['{"a":1}']]],
    ["SELECT U&'\\00e9', X'ff', 1_000, .5e1", [["é", "x'ff'", 1000, 5]]],
  ])("%s runs", async (sql, rows) => {
    expect(await served.rows(inSchema(sql))).toEqual(rows);
  });

  test("a plan of too many stages is refused with what to do instead, and without their number", async () => {
    const counts = Array(7).fill("(SELECT count(*) FROM people GROUP BY town LIMIT 1)").join(" + ");
    const sql = `WITH RECURSIVE n(i) AS (SELECT ${counts} UNION ALL SELECT i + 1 FROM n WHERE i < 9) SELECT i FROM n`;
    expect((await served.ask(sql)).error).toEqual({
      code: "RESOURCE_LIMIT",
      message: "The query is too large or too complex for the cluster.",
      hint: expect.stringContaining("each level of recursion"),
    });
  });

  test("the schema names the public partition key", async () => {
    expect((await served.call(inspectSchema({ format: "compact" }))).data.text).toContain("day date PARTITION");
    const { columns } = (await served.call(inspectSchema({}))).data.tables[0];
    expect(columns.filter(({ partition_key }) => partition_key).map(({ name }) => name)).toEqual(["day"]);
  });

  test.each(["hide", "redact"])(
    "the schema does not tell whether a column under %s is a partition key",
    async (mask) => {
      const sqlFor = (layout) => [`CREATE TABLE t (id, region) ${layout} AS VALUES (1, 'north')`];
      const policy = { tables: { t: { public_columns: ["id"], masks: { region: mask } } } };
      const twins = await twinsOn(write)(sqlFor, ["", "WITH (partitioned_by = ARRAY['region'])"], policy);
      for (const format of ["full", "compact"]) expect((await twins.call(inspectSchema({ format }))).ok).toBe(true);
    },
  );

  describe("a variable takes the type of its place, and is never cut or rounded", () => {
    test.each([
      ["id = :v", "2", [2]],
      ["town = :v AND id > 0", "Leeds", [1]],
      ["town = :v AND id <> :n", "LeedsX", []],
      ["pay = :v", "1.5", [1]],
      ["pay = :v", "1.504", []],
      ["day >= :v", "2024-01-02", [2]],
      ["id IN (SELECT id + 1 FROM people WHERE id = :v)", "1", [2]],
      ["id = CAST(:v AS integer)", "1", [1]],
    ])("%s with %s", async (rows, v, ids) => {
      const filtered = await openWith({ rows }, { variables: { v, n: "0" } });
      expect((await filtered.rows("SELECT id FROM people ORDER BY id")).flat()).toEqual(ids);
    });

    test.each(["1abc", "1.0", "99999999999"])("%s is no integer", async (v) => {
      const filtered = await openWith({ rows: "id = :v" }, { variables: { v } });
      expect((await filtered.ask("SELECT id FROM people")).error.code).toBe("QUERY_REJECTED");
    });
  });

  describe("the pseudonym key", () => {
    const pseudonym = (text) => createHmac("sha256", KEY).update(text).digest("hex").slice(0, 16);
    const ADA = [[pseudonym("ada.SECRET@example.org")]];
    const withSecretIn = (table) =>
      open(`${cluster.addressOf(schema)}&secret_table=lake.${table}`, { tables: { people: PEOPLE } });

    test("is in no text, plan or statistic that the cluster keeps of a query, and nor is the secret", async () => {
      expect(await served.rows("SELECT mail FROM people WHERE id = 1 AND mail <> 'history'")).toEqual(ADA);
      const { rows } = await cluster.run(
        `SELECT query_id FROM system.runtime.queries WHERE "user" = 'assistant' AND strpos(query, 'private_db_mcp') > 0`,
      );
      const kept = await Promise.all(
        rows.map(async ([id]) =>
          (await fetch(`${cluster.url}/v1/query/${id}`, { headers: { "X-Trino-User": "owner" } })).text(),
        ),
      );
      const [[secret]] = (await cluster.run("SELECT secret FROM private_db_mcp.secret")).rows;
      const key = Buffer.from(KEY).subarray(0, 12);
      // In base64, a text looks different at each of three offsets.
      const inBase64 = [0, 1, 2].map((skipped) => key.subarray(skipped, skipped + 9).toString("base64"));
      const history = kept.join();
      expect(history).toMatch(/hmac_sha256.*history|history.*hmac_sha256/s);
      for (const form of [
        String(key),
        key.toString("hex"),
        ...inBase64,
        String(hmacBlock(KEY).readBigInt64BE(0)),
        secret,
      ])
        expect(history.toLowerCase()).not.toContain(form.toLowerCase());
    });

    test("needs a secret, and start-up says how to make one that can be changed at any time", async () => {
      const { message } = await withSecretIn(`${schema}.own_secret`).catch((error) => error);
      const statements = message.match(/CREATE .*(?=;)/g);
      await cluster.run(statements);
      const own = await withSecretIn(`${schema}.own_secret`);
      expect(await own.rows("SELECT mail FROM people WHERE id = 1")).toEqual(ADA);
      await cluster.run([`DROP TABLE ${schema}.own_secret`, ...statements]);
      expect(await own.rows("SELECT mail FROM people WHERE id = 1")).toEqual(ADA);

      const listed = open(
        `${cluster.addressOf(schema)}&secret_table=lake.${schema}.own_secret`,
        allPublic("own_secret"),
      );
      await expect(listed).rejects.toThrow(/no table/);
    });

    test("does not travel under a view's constant", async () => {
      await cluster.run(`CREATE VIEW ${schema}.constant AS SELECT '${"s".repeat(40)}' AS secret`);
      await expect(withSecretIn(`${schema}.constant`)).rejects.toThrow("It is a view");
    });
  });

  test.each([
    [{ functions: ["f"] }, /functions: is for PostgreSQL/],
    [{ tables: { people: { rows: "current_schema = 'a'" } } }, /current_schema has no value/],
    [{ tables: { people: { rows: "home = :v" } } }, /cannot be of the type row/],
    [{ tables: { people: { masks: { pay: { bucket: 1.2345678901234e-9 } } } } }, /masks\.pay: .*18 digits/],
  ])("a policy that Trino cannot honour stops start-up: %j", async (policy, message) => {
    await expect(open(cluster.addressOf(schema), { tables: { people: {} }, ...policy })).rejects.toThrow(message);
  });

  test("a table that has become a view is noticed before the reply", async () => {
    const own = await newSchema(cluster, ["CREATE TABLE t (id) AS VALUES 1", "CREATE TABLE denied (id) AS VALUES 2"]);
    const openForm = await open(cluster.addressOf(own), { allowed_statements: ["SELECT"], denied_tables: ["denied"] });
    expect(await openForm.rows("TABLE t")).toEqual([[1]]);
    await cluster.run(["DROP TABLE t", `CREATE VIEW t AS SELECT id FROM lake.${own}.denied`], { schema: own });
    expect((await openForm.ask("TABLE t")).error.message).toBe('There is no table "t".');
  });

  test("a view of a table's partitions is answered, though they are never listed", async () => {
    await cluster.run('CREATE VIEW days AS SELECT day FROM "people$partitions"', { schema });
    const listed = await open(cluster.addressOf(schema), { tables: { days: { public_columns: "all" } } });
    expect(await listed.rows("SELECT count(*) FROM days")).toEqual([[2]]);
    await cluster.run("DROP VIEW days", { schema });
  });

  test("the open form serves only a view that is known to read nothing hidden", async () => {
    const own = await newSchema(cluster, [
      "CREATE TABLE t (id, pin) AS VALUES (1, 2)",
      "CREATE TABLE denied (id) AS VALUES 3",
    ]);
    const views = {
      harmless: 'SELECT id AS "limit" FROM (SELECT id FROM HERE.t OFFSET 1 LIMIT 2) FETCH FIRST 1 ROW ONLY',
      bare: "SELECT id FROM t",
      joined: "SELECT b FROM (HERE.t CROSS JOIN (VALUES 1) v(n)) z(a, b, c)",
      branch: "SELECT (((SELECT 0 WHERE false) OFFSET 0) UNION ALL SELECT id FROM denied) AS n",
      deep: `${"SELECT id FROM (".repeat(128)}SELECT id FROM denied${")".repeat(128)}`,
      locked: "SELECT b FROM (HERE.t x) AS lock(a, b)",
      dotless: 'SELECT "pın" AS n FROM HERE.t',
      matched: "SELECT b FROM HERE.t MATCH_RECOGNIZE (ALL ROWS PER MATCH PATTERN (q) DEFINE q AS true) z(a, b)",
      aliased: "SELECT denied.id FROM HERE.t limit, denied",
      fetched: "SELECT denied.id FROM HERE.t fetch, denied",
      first: "SELECT denied.id FROM ((SELECT 1 AS k) AS limit CROSS JOIN denied)",
      counted: "SELECT limit AS rows, (SELECT id FROM denied) AS n FROM (SELECT 1 AS limit)",
      skipped: "SELECT offset, rows, (SELECT id FROM denied) AS n FROM (SELECT 1 AS offset, 2 AS rows)",
      next: "SELECT fetch AS next, (SELECT id FROM denied) AS n FROM (SELECT 1 AS fetch)",
      later: "WITH RECURSIVE a(id) AS (SELECT id FROM denied), denied(n) AS (SELECT 1) SELECT id FROM a",
    };
    const statements = Object.entries(views).map(
      ([name, sql]) => `CREATE VIEW ${name} AS ${sql.replace("HERE.", `lake.${own}.`)}`,
    );
    await cluster.run(statements, { schema: own });
    const openForm = await open(cluster.addressOf(own), { denied_tables: ["denied"], masked_columns: { t: ["pin"] } });
    expect((await openForm.call(inspectSchema({}))).data.tables.map(({ name }) => name)).toEqual(["harmless", "t"]);
  });

  test("no word that a view's outline takes for a keyword everywhere can be a name", async () => {
    const isName = (word) =>
      cluster.run(`SELECT 1 AS ${word}`).then(Boolean, ({ errorName }) => errorName !== "SYNTAX_ERROR");
    const words = [...RESERVED, "limit"];
    const areNames = await Promise.all(words.map(isName));
    expect(words.filter((_, at) => areNames[at])).toEqual(["limit"]);
  });

  test.each(["system/runtime", "lake/information_schema"])("%s is not served", async (path) => {
    await expect(
      open(cluster.addressOf("x").replace("lake/x", path), { allowed_statements: ["SELECT"] }),
    ).rejects.toThrow("not served");
  });
});
