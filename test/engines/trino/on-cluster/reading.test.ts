import { randomBytes } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { statistics } from "../../../../src/gateway/operations/statistics.ts";
import { run } from "../../../support/command.ts";
import { tempFolder } from "../../../support/files.ts";
import { open } from "../../../support/gateway.ts";
import { describeOnTrino, newSchema } from "../../../support/trino.ts";
import { twinsOn } from "../../../support/twins.ts";

const numbers = (thousands) =>
  `(SELECT high * 1000 + low AS i FROM UNNEST(sequence(0, ${thousands - 1})) h(high), UNNEST(sequence(0, 999)) l(low))`;
const LARGE_ROWS = 6_000_000;
const TABLES = [
  `CREATE TABLE events WITH (partitioned_by = ARRAY['day', 'month']) AS
    SELECT i AS id, i % 7 AS tenant, day, date_format(day, '%Y-%m') AS month
    FROM (SELECT i, date_add('day', -(i % 6) * 20, IF(i % 12 < 6, current_date, DATE '2020-03-01')) AS day FROM ${numbers(12)})`,
  `CREATE TABLE large WITH (partitioned_by = ARRAY['part']) AS SELECT i AS id, i % 60 AS part FROM ${numbers(LARGE_ROWS / 1000)}`,
];
const all = { public_columns: "all" };

describeOnTrino(({ cluster, write }) => {
  let schema;
  beforeAll(async () => {
    schema = await newSchema(cluster, TABLES);
  });

  /** An address with a user of its own, and what the cluster knows of that user's queries on the tables since it was last asked. */
  function watched() {
    const user = `u${randomBytes(6).toString("hex")}`;
    const seen = new Set();
    async function figures() {
      const { rows } = await cluster.run(
        `SELECT query_id FROM system.runtime.queries WHERE "user" = '${user}' AND strpos(query, '"lake"."${schema}".') > 0`,
      );
      const fresh = rows.flat().filter((id) => !seen.has(id) && seen.add(id));
      return Promise.all(
        fresh.map(async (id) => {
          const info = () =>
            fetch(`${cluster.url}/v1/query/${id}`, { headers: { "X-Trino-User": "owner" } }).then((reply) =>
              reply.json(),
            );
          await expect.poll(async () => (await info()).finalQueryInfo, { timeout: 60_000 }).toBe(true);
          return (await info()).queryStats;
        }),
      );
    }
    return { db: cluster.addressOf(schema, { user }), figures };
  }

  describe.each([
    ["a filter", { ...all, rows: "tenant >= 0" }],
    ["a mask", { ...all, masks: { id: { bucket: 1 } } }],
    ["a sort", { ...all, sealed: true }],
  ])("behind %s, a condition on a partition key reads no more than it does unguarded", (_, events) => {
    let served;
    let figures;
    beforeAll(async () => {
      const { db, ...rest } = watched();
      ({ figures } = rest);
      served = await open(db, { tables: { events }, limits: { timeout_ms: 120_000 } });
    });

    test.each([
      "events WHERE day = DATE '2020-03-01'",
      "events WHERE day > current_date - INTERVAL '30' DAY",
      "events WHERE year(day) = 2019",
      "events WHERE month IN ('2020-01', '2019-12') OR month IS NULL",
      "events WHERE month NOT BETWEEN '2020' AND '9999'",
      "events WHERE month LIKE '2019%'",
      "events WHERE substr(month, 1, 4) = '2019'",
      "events WHERE CAST(substr(month, 1, 4) AS integer) < 2020",
      "(SELECT id, day AS renamed FROM events) WHERE renamed < date('2020-01-01')",
      "events JOIN (VALUES DATE '2020-03-01') d(day) USING (day)",
    ])("%s", async (from) => {
      const sql = `SELECT sum(id) FROM ${from}`;
      const plain = await cluster.run(sql, { schema });
      await figures();
      expect(await served.rows(sql)).toEqual(plain.rows);
      const read = (await figures()).map(({ physicalInputPositions }) => physicalInputPositions);
      expect(Math.max(...read)).toBeGreaterThan(0);
      expect(Math.max(...read)).toBeLessThanOrEqual(plain.stats.processedRows);
      expect(plain.stats.processedRows).toBeLessThan(6000);
    });
  });

  test.each([
    "SELECT id FROM large",
    "SELECT id FROM large ORDER BY id LIMIT 5000000",
    "SELECT id FROM large OFFSET 1 FETCH FIRST 5000000 ROWS ONLY",
  ])("the cluster sends one row more than a reply holds: %s", async (sql) => {
    const { db, figures } = watched();
    const served = await open(db, { tables: { large: all }, limits: { timeout_ms: 120_000 } });
    expect(await served.data(sql, [], 10)).toMatchObject({ row_count: 10, truncated: true });
    expect((await figures()).map(({ outputPositions }) => outputPositions)).toEqual([11]);
  });

  test("hidden rows do not count towards has_more_rows", async () => {
    const policy = { tables: { t: { ...all, rows: "part = 3 AND id < 600" } }, limits: { timeout_ms: 120_000 } };
    const sqlFor = (thousands) => [`CREATE TABLE t AS SELECT i AS id, i % 60 AS part FROM ${numbers(thousands)}`];
    const twins = await twinsOn(write)(sqlFor, [1, 1001], policy);
    const { data } = await twins.call(statistics("t"));
    expect([data.row_count, data.has_more_rows]).toEqual([10, undefined]);
  });

  test("max_scan_mb stops a query that reads more, and lets a narrower one through", async () => {
    const served = await open(cluster.addressOf(schema), {
      tables: { large: all },
      limits: { max_scan_mb: 2, timeout_ms: 120_000 },
    });
    expect((await served.ask("SELECT sum(id) FROM large")).error).toMatchObject({
      code: "RESOURCE_LIMIT",
      message: expect.stringContaining("2 MB (max_scan_mb)"),
      hint: expect.stringContaining("partition"),
    });
    expect(await served.rows("SELECT min(id) FROM large WHERE part = 3")).toEqual([[3]]);
  });

  describe("a large table is not read to its end", () => {
    const expectPartRead = async (figures) => {
      const read = (await figures()).map(({ physicalInputPositions }) => physicalInputPositions);
      expect(read.length).toBeGreaterThan(0);
      expect(Math.max(...read)).toBeLessThan(LARGE_ROWS);
    };

    test("by the statistics tool, which says so", async () => {
      const { db, figures } = watched();
      const served = await open(db, {
        tables: { large: { ...all, rows: "id >= 0" } },
        limits: { timeout_ms: 120_000 },
      });
      const { data } = await served.call(statistics("large"));
      expect(data).toMatchObject({ row_count: 1_000_000, has_more_rows: true });
      expect(data.notes.join()).toContain("not read to its end");
      await expectPartRead(figures);
    });

    test("not even behind a filter that leaves no row, where the tool says what to do instead", async () => {
      const served = await open(cluster.addressOf(schema), {
        tables: { large: { ...all, rows: "abs(id) < 0" } },
        limits: { max_scan_mb: 2, timeout_ms: 120_000 },
      });
      expect((await served.call(statistics("large"))).error).toEqual({
        code: "RESOURCE_LIMIT",
        message: "There are no statistics for this table, since they would read more than 2 MB.",
        hint: expect.stringContaining("Query the figures"),
      });
    });

    test("by init", async () => {
      const { db, figures } = watched();
      expect(await run(["init", "--db", db], { cwd: tempFolder() })).toMatchObject({
        status: 0,
        stdout: expect.stringContaining("large"),
      });
      await expectPartRead(figures);
    });
  });
});
