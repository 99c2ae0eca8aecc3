import { randomBytes } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { barrierTrial } from "../../../../src/engines/trino/guard/barrier.ts";
import { open } from "../../../support/gateway.ts";
import { describeOnTrino, newSchema } from "../../../support/trino.ts";
import { twinsOn } from "../../../support/twins.ts";

const all = { public_columns: "all", allow_sensitive: "all" };
const MINE = "(1, '1', 0, 2020), (2, '2', 0, 2021)";

describeOnTrino(({ cluster, write }) => {
  const openTwins = twinsOn(write);

  /** The guarded SQL that the cluster got for each twin, in any order. */
  async function sentTo(twins, sql) {
    const marker = `m${randomBytes(6).toString("hex")}`;
    await twins.inAnyOrderIf(true).ask(`WITH ${marker} AS (SELECT 1) ${sql}`);
    const { rows } = await cluster.run(`SELECT query FROM system.runtime.queries WHERE query LIKE 'WITH%${marker}%'`);
    expect(rows).toHaveLength(2);
    return rows.flat();
  }

  describe("nothing of the caller's runs on a hidden row", () => {
    const sqlFor = (hidden) => [
      `CREATE TABLE t (id, code, tenant, year) WITH (partitioned_by = ARRAY['year']) AS VALUES ${MINE}${hidden}`,
      "CREATE TABLE tenants (id) AS VALUES 0",
      "CREATE TABLE zero (n) AS VALUES 0",
      "CREATE VIEW mine AS SELECT id, code, year FROM t WHERE abs(abs(tenant)) = 0",
      "CREATE VIEW few AS SELECT id, code, year FROM (SELECT * FROM t LIMIT 100) WHERE abs(abs(tenant)) = 0",
    ];
    const HIDDEN = ["", ", (5, 'SECRET', 1, 2021), (6, 'SECRET', 1, 1990)"];
    const byRule = {};
    beforeAll(async () => {
      const dbs = await Promise.all(HIDDEN.map((hidden) => write(sqlFor(hidden))));
      const on = (tables) => twinsOn((db) => db)((db) => db, dbs, { tables: { ...tables, zero: all } });
      byRule.filter = await on({ t: { ...all, rows: "abs(abs(tenant)) = 0", computed: { nothing: "NULL" } } });
      byRule.subquery = await on({ t: { ...all, rows: "tenant IN (SELECT id FROM tenants)" } });
      byRule.view = await on({ mine: all, few: all });
    });

    describe.each([
      ["a filter", "filter", "t"],
      ["a filter with a subquery", "subquery", "t"],
      ["a view", "view", "mine"],
      ["a view with few rows", "view", "few"],
    ])("behind %s", (_, rule, table) => {
      test.each([
        ["a condition that fails on its value", `SELECT count(*) FROM ${table} WHERE CAST(code AS integer) > 0`, [[2]]],
        [
          "the same, as a subquery's column",
          `SELECT count(*) FROM (SELECT CAST(code AS integer) > 0 AS passes FROM ${table}) WHERE passes`,
          [[2]],
        ],
        ["a condition without a column, beside its key", `SELECT id FROM ${table} WHERE id = 5 AND 1 / 0 = 1`, []],
        ["the same, beside its partition", `SELECT * FROM ${table} WHERE year = 1990 AND 1 / 0 = 1`, []],
      ])("%s", async (_, sql, rows) => {
        expect((await byRule[rule].ask(sql)).data?.rows).toEqual(rows);
      });

      // By the plan, since a failure on the other side would race with the end of the query.
      test.each([
        `SELECT count(n) FROM (SELECT * FROM ${table} WHERE year = 1990) LEFT JOIN zero ON n = id`,
        `SELECT count(n) FROM ${table} LEFT JOIN zero ON n = year`,
      ])("which partitions there are does not change how the other side of a join is read: %s", async (sql) => {
        const plans = await Promise.all(
          (await sentTo(byRule[rule], sql)).map((sent) => cluster.run(`EXPLAIN ${sent}`)),
        );
        const scans = plans.map(({ rows }) => /\w+\[table = lake:\w+:zero.*/.exec(rows)?.[0].replace(/lake:\w+/, ""));
        expect(scans).toEqual(["TableScan[table = :zero]", "TableScan[table = :zero]"]);
      });

      test.each([
        `SELECT id FROM ${table} WHERE year IN (1990, 2020) ORDER BY year`,
        `SELECT n FROM (SELECT id AS n FROM ${table} WHERE year = 1990 UNION ALL SELECT * FROM UNNEST(sequence(1, 9))) GROUP BY n`,
      ])("nor how the rows are sorted and spread over the nodes: %s", async (sql) => {
        const plans = await Promise.all(
          (await sentTo(byRule[rule], sql)).map((sent) => cluster.run(`EXPLAIN ${sent}`)),
        );
        // The barrier's own join is the first in a plan, and what stands before it is outside.
        const [one, other] = plans.map(({ rows }) =>
          String(rows)
            .split("Join Unnest")[0]
            .match(/Fragment \d \[\w+|[A-Z]\w+(?=\[)/g),
        );
        expect(one).toContain("Output");
        expect(other).toEqual(one);
      });

      test.each([
        ["a union", `SELECT id FROM ${table} WHERE year = 1990 UNION ALL TABLE zero`],
        [
          "a large plan",
          `SELECT id${", (SELECT max(n) FROM zero WHERE n <> id)".repeat(8)} FROM ${table} WHERE year = 1990`,
        ],
      ])("in %s, a partition of hidden rows gives the very SQL that a missing one gives", async (_, sql) => {
        const [one, other] = (await sentTo(byRule[rule], sql)).map((sent) => sent.replaceAll(/"s[\da-f]{12}"/g, ""));
        expect(other).toBe(one);
        expect(one).not.toContain(`."${table}"`);
      });

      test("the planner has no estimate of what is behind it", async () => {
        const [sent] = await sentTo(byRule[rule], `SELECT id FROM ${table} WHERE id < 5`);
        const stats = await cluster.run(`SHOW STATS FOR (${sent.replace(/LIMIT \d+$/, "")})`);
        expect(stats.rows.flatMap(([, ...figures]) => figures).filter((figure) => figure !== null)).toEqual([]);
      });
    });

    test("the trial at start-up passes, and would notice a barrier that lets a condition through", async () => {
      expect((await cluster.run(barrierTrial())).rows).toEqual([Array(8).fill(0)]);
      await expect(cluster.run(barrierTrial().replaceAll("RIGHT JOIN", "LEFT JOIN"))).rejects.toThrow(/by zero/i);
      await expect(
        cluster.run(
          barrierTrial()
            .replaceAll(/UNION ALL .*? < 0/g, "")
            .replaceAll(/IF\(constant.*? AS n/g, "shown.n"),
        ),
      ).rejects.toThrow(/by zero/i);
      await expect(cluster.run(barrierTrial().replaceAll(/ LIMIT \d+/g, ""))).rejects.toThrow(/by zero/i);
    });
  });

  describe("nor on a value that is only in a file's dictionary", () => {
    /** Trino passes over any other failure there. This one overflows the stack. */
    const failsIf = (condition) => `regexp_like('a', lpad('', IF(${condition}, 50000, 0), '('))`;
    const ROWS = "FROM UNNEST(sequence(1, 2000)) n(id)";

    test("that of a hidden row", async () => {
      const sqlFor = (word) => [
        `CREATE TABLE t AS SELECT id, IF(id = 7, '${word}', 'mine') AS code, IF(id = 7, 'a@${word}', 'b@mine') AS mail ${ROWS}`,
      ];
      const t = { public_columns: ["id", "code"], masks: { mail: "email_domain" }, rows: "id <> 7" };
      const twins = await openTwins(sqlFor, ["SECRET", "OTHERS"], { tables: { t } });
      for (const sql of [
        `SELECT count(*) FROM t WHERE ${failsIf("code LIKE 'SE%'")}`,
        `SELECT count_if(${failsIf("code LIKE 'SE%'")}) FROM t`,
        `SELECT count(*) FROM t WHERE ${failsIf("mail LIKE '%SE%'")}`,
      ])
        expect((await twins.ask(sql)).data.rows).toEqual([[1999]]);
      expect((await twins.ask(`SELECT ${failsIf("code = 'mine'")} FROM t`)).error.code).toBe("QUERY_FAILED");
    });

    test("that of a row which the caller left out, where only masked values decide whether there is a dictionary", async () => {
      const sqlFor = (note) => [`CREATE TABLE t AS SELECT id, IF(id % 2 = 0, ${note}) AS note ${ROWS}`];
      const t = { public_columns: ["id"], masks: { note: "redact" }, computed: { has: "IF(note IS NOT NULL, 'y')" } };
      const twins = await openTwins(sqlFor, ["'same'", "to_hex(md5(to_big_endian_64(id)))"], { tables: { t } });
      for (const column of ["note", "has"]) {
        const sql = `SELECT count_if(${failsIf(`${column} IS NOT NULL`)}) FROM t WHERE id % 2 = 1`;
        expect((await twins.ask(sql)).data.rows).toEqual([[1000]]);
      }
    });
  });

  test("nothing of the caller's runs between the parts of a computed column", async () => {
    const sqlFor = (age) => [`CREATE TABLE t (id, age, tier) AS VALUES (1, 40, 'gold'), (3, ${age}, 'basic')`];
    const ok = "age >= 18 AND lower(tier) = 'gold'";
    const t = { public_columns: ["id"], computed: { ok, inside: `CAST(ROW(${ok}) AS row(ok boolean))` } };
    const twins = await openTwins(sqlFor, [30, 10], { tables: { t } });
    for (const column of ["ok", "inside.ok"]) {
      expect((await twins.ask(`SELECT id FROM t WHERE ${column}`)).data.rows).toEqual([[1]]);
      expect((await twins.ask(`SELECT id FROM t WHERE 1 / (id - 3) < 5 AND ${column}`)).error.code).toBe(
        "QUERY_FAILED",
      );
    }
  });

  describe("a look-up does not make a view work out a column for a row that it leaves out", () => {
    const JOINED = "FROM t JOIN tenants USING (tenant)";
    const ROW = "CAST(json_parse('[' || code || ']') AS row(n integer))";
    const views = {
      joined: `SELECT id, CAST(code AS integer) AS n ${JOINED}`,
      above: "SELECT id, m AS n FROM (SELECT id, n AS m FROM joined)",
      element: `SELECT id, ARRAY[1, 2][length(code)] AS n ${JOINED}`,
      field: `SELECT id, r.n FROM (SELECT id, ${ROW} AS r ${JOINED})`,
      fields: `SELECT id, s.r.* FROM (SELECT id, ${ROW} AS r ${JOINED}) s`,
      spread: `SELECT id, ${ROW}.* ${JOINED}`,
      renamed: `SELECT id, ROW(CAST(code AS integer)).* AS (n) ${JOINED}`,
      beside: `SELECT id, n ${JOINED} CROSS JOIN LATERAL (VALUES CAST(code AS integer)) v(n)`,
      option: `SELECT high_priority AS n, id FROM (SELECT id, CAST(code AS integer) AS high_priority ${JOINED})`,
      listed: `SELECT id, n FROM (SELECT id, CAST(code AS integer) ${JOINED}) AS lock(id, n)`,
      dotless: `SELECT id, "mıx" AS n FROM (SELECT id, CAST(code AS integer) AS mix ${JOINED})`,
      misread: `SELECT id, limit AS rows, CAST(code AS integer) AS n ${JOINED}`,
    };
    let twins;
    let schemas;
    beforeAll(async () => {
      const sqlFor = (hidden) => [
        `CREATE TABLE t (id, code, tenant, limit) AS VALUES ${MINE}${hidden}`,
        "CREATE TABLE tenants (tenant) AS VALUES 0, 2",
        ...Object.entries(views).map(([name, sql]) => `CREATE VIEW ${name} AS ${sql}`),
        `CREATE VIEW changing AS SELECT id, id AS n ${JOINED}`,
        "CREATE VIEW over_changing AS SELECT id, n FROM changing",
      ];
      const tables = Object.fromEntries([...Object.keys(views), "over_changing"].map((name) => [name, all]));
      schemas = await Promise.all(["", ", (5, 'SECRET', 1, 2021)"].map((hidden) => newSchema(cluster, sqlFor(hidden))));
      twins = await twinsOn((schema) => cluster.addressOf(schema))((schema) => schema, schemas, { tables });
    });

    test.each(Object.keys(views))("%s", async (view) => {
      expect((await twins.ask(`SELECT id FROM ${view} WHERE n > 0 ORDER BY id`)).data.rows).toEqual([[1], [2]]);
    });

    test.each(["replaced", "missed for a while"])("nor after a view beneath it was %s", async (how) => {
      const run = (sql) => Promise.all(schemas.map((schema) => cluster.run(sql, { schema })));
      const ask = async () => (await twins.ask("SELECT id FROM over_changing WHERE n > 0 ORDER BY id")).data?.rows;
      await run(`CREATE OR REPLACE VIEW changing AS SELECT id, id AS n ${JOINED}`);
      expect(await ask()).toEqual([[1], [2]]);
      if (how !== "replaced") {
        await run("DROP VIEW changing");
        expect(await ask()).toBeUndefined();
      }
      await run(`CREATE OR REPLACE VIEW changing AS ${views.joined}`);
      expect(await ask()).toEqual([[1], [2]]);
    });
  });

  describe("the statistics of hidden data do not decide the sides of a join", () => {
    /** The steps of each twin's plan, in their order. */
    async function expectSamePlan(twins, sql) {
      const plans = await Promise.all((await sentTo(twins, sql)).map((sent) => cluster.run(`EXPLAIN ${sent}`)));
      const [one, other] = plans.map(({ rows }) =>
        String(rows)
          .match(/Fragment \d+ \[\w+|\w*Join|table = lake:\w+:t\b|Values/g)
          .map((step) => step.replace(/:\w+:/, ":")),
      );
      expect(one).toContain("table = lake:t");
      expect(other).toEqual(one);
    }

    test("where a pseudonym joins the key to a filtered table", async () => {
      const sqlFor = (pay) => [
        `CREATE TABLE t AS SELECT id, id > 0 AS listed, IF(id > 0, id, ${pay}) AS pay, CAST(id AS varchar) AS mail FROM UNNEST(sequence(0, 4999)) n(id)`,
      ];
      const t = { public_columns: ["id", "pay"], allow_sensitive: "all", masks: { mail: "pseudonym" }, rows: "listed" };
      await expectSamePlan(
        await openTwins(sqlFor, [900_000, 50], { tables: { t } }),
        "SELECT max(mail) FROM t WHERE pay > 10000 OR pay = 10",
      );
    });

    test.each([{ masks: { note: "redact" } }, { computed: { shown: "note IS NULL" } }])(
      "by the length of the values behind %j",
      async (rule) => {
        const sqlFor = (length) => [
          `CREATE TABLE t AS SELECT id, lpad('', ${length}, 'x') AS note FROM UNNEST(sequence(1, 4)) n(id)`,
        ];
        const twins = await openTwins(sqlFor, [4000, 3], { tables: { t: { public_columns: ["id"], ...rule } } });
        const numbers = `(VALUES ${Array.from({ length: 25 }, (_, n) => n)})`;
        const value = rule.masks ? "note" : "CAST(shown AS varchar)";
        await expectSamePlan(
          twins,
          `SELECT sum(k), max(v) FROM (SELECT id, ${value} AS v FROM t WHERE is_finite(id)
            UNION ALL SELECT a * b + 1000, 'z' FROM (VALUES 1, 2) x(a), (VALUES 1, 2) y(b)) l
          JOIN (SELECT a * 100 + b AS k, CAST(a AS bigint) AS a FROM ${numbers} x(a), ${numbers} y(b)) r ON l.id = r.a`,
        );
      },
    );
  });

  describe("hidden data does not decide which rows come together", () => {
    const rows = (groupOf) => `VALUES ${Array.from({ length: 12 }, (_, id) => `(${id}, ${groupOf(id)})`)}`;
    const GROUPS = [(id) => id % 3, (id) => Math.floor(id / 4)];
    const IN_ORDER = Array.from({ length: 12 }, (_, id) => [id]);

    test.each([
      ["partitions", "partitioned_by = ARRAY['secret']"],
      ["buckets", "bucketed_by = ARRAY['secret'], bucket_count = 3"],
      ["a sort within buckets", "bucketed_by = ARRAY['one'], bucket_count = 1, sorted_by = ARRAY['secret DESC']"],
    ])("through %s, also for an account that owns nothing", async (_, layout) => {
      const sqlFor = (groupOf) => [
        `CREATE TABLE t WITH (${layout}) AS SELECT id, 1 AS one, secret FROM (${rows(groupOf)}) v(id, secret)`,
      ];
      const dbs = await Promise.all(GROUPS.map((groupOf) => write(sqlFor(groupOf))));
      for (const user of ["assistant", "reader"]) {
        const asUser = (db) => db.replace("assistant@", `${user}@`);
        const twins = await twinsOn(asUser)((db) => db, dbs, { tables: { t: { public_columns: ["id", "one"] } } });
        expect((await twins.ask("SELECT id FROM t")).data.rows).toEqual(IN_ORDER);
      }
    });

    test("through the join that `via` becomes", async () => {
      const sqlFor = (groupOf) => [
        `CREATE TABLE t (id, up) AS ${rows(groupOf)} ORDER BY 2 DESC`,
        "CREATE TABLE p (id) AS VALUES 0, 1, 2",
      ];
      const t = { public_columns: ["id"], references: { up: "p.id" }, rows: { via: "up" } };
      const twins = await openTwins(sqlFor, GROUPS, { tables: { p: { ...all, rows: "id >= 0" }, t } });
      expect((await twins.ask("SELECT id FROM t")).data.rows).toEqual(IN_ORDER);
    });

    test.each([
      ["a public partition key", { public_columns: ["id", "secret"], allow_sensitive: "all" }, false],
      ["a masked one that the filter fixes", { public_columns: ["id"], rows: "id >= 0 AND secret = 1" }, false],
      ["a masked one that it may not fix", { public_columns: ["id"], rows: "id >= 0 OR id < 0 AND secret = 1" }, true],
      ["a masked one", { public_columns: ["id"] }, true],
    ])("with %s, `check` says whether the table is sorted", async (_, rule, isSorted) => {
      const schema = await newSchema(cluster, [
        `CREATE TABLE t (id, other, secret) WITH (partitioned_by = ARRAY['secret']) AS VALUES (1, 1, 1)`,
      ]);
      const { gateway } = await open(cluster.addressOf(schema, { user: "reader" }), { tables: { t: rule } });
      const advice = await gateway.owner.advise(await gateway.owner.views());
      expect(advice.some((text) => text.includes("by the masked column secret"))).toBe(isSorted);
    });
  });
});
