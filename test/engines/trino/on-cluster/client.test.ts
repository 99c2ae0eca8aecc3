import { randomUUID } from "node:crypto";
import { expect, test, vi } from "vitest";
import { toCell } from "../../../../src/engines/trino/values.ts";
import { describeOnTrino, newSchema } from "../../../support/trino.ts";
import { bounds, clientOf, failureOf } from "../mock-coordinator.ts";

const VALUES = [
  ["9007199254740991", 9007199254740991],
  ["9223372036854775807", "9223372036854775807"],
  ["BIGINT '-9223372036854775808'", "-9223372036854775808"],
  ["1.10", 1.1],
  ["DECIMAL '0.0000000001'", 1e-10],
  ["DECIMAL '12345678901234567890.123456789012345678'", "12345678901234567890.123456789012345678"],
  ["ARRAY[1e17, 1e300, nan(), infinity(), -infinity()]", [1e17, 1e300, "NaN", "Infinity", "-Infinity"]],
  ["REAL '0.1'", 0.1],
  ["true", true],
  ["NULL", null],
  [`'é😀",9223372036854775807,'`, 'é😀",9223372036854775807,'],
  ["'1.10'", "1.10"],
  ["ARRAY[x'00ff', x'', NULL]", ["x'00ff'", "x''", null]],
  ["DATE '0001-01-01'", "0001-01-01"],
  ["TIMESTAMP '2024-02-29 23:59:59.999999999999'", "2024-02-29 23:59:59.999999999999"],
  ["TIMESTAMP '2024-01-01 00:00:00.123456 Asia/Tokyo'", "2024-01-01 00:00:00.123456 Asia/Tokyo"],
  ["TIME '01:02:03.123456+01:00'", "01:02:03.123456+01:00"],
  ["INTERVAL '1' DAY", "1 00:00:00.000"],
  ["IPADDRESS '::1'", "::1"],
  [`JSON '{"a":[12345678901234567890,1.5]}'`, { a: ["12345678901234567890", 1.5] }],
  ["MAP(ARRAY['b', '__proto__', 'a'], ARRAY[1.50, 2, NULL])", JSON.parse('{"__proto__":2,"a":null,"b":1.5}')],
  ["MAP(ARRAY[x'ff'], ARRAY[x'00'])", { "x'ff'": "x'00'" }],
  ["MAP(ARRAY[9223372036854775807], ARRAY[9223372036854775806])", { "9223372036854775807": "9223372036854775806" }],
  ["ROW(1, x'00')", [1, "x'00'"]],
  ["CAST(ROW(1, 2) AS row(a integer, integer))", [1, 2]],
  ["CAST(ROW(1, 2) AS row(a integer, a integer))", [1, 2]],
  [`CAST(ROW(1, NULL) AS row("__proto__" integer, "A b" date))`, JSON.parse('{"__proto__":1,"A b":null}')],
  [
    "ARRAY[MAP(ARRAY['k'], ARRAY[CAST(ROW(ARRAY[2.50], TIMESTAMP '2024-01-01 00:00:00.1234567') AS row(d array(decimal(3, 2)), t timestamp(7)))])]",
    [{ k: { d: [2.5], t: "2024-01-01 00:00:00.1234567" } }],
  ],
];

describeOnTrino(({ cluster }) => {
  const connect = (more = "") => clientOf(cluster.addressOf("default") + more);

  test("values are spelt as the contract says, at any depth", async () => {
    const statement = await connect().start(`SELECT ${VALUES.map(([sql]) => sql)}`, bounds());
    let cells;
    await statement.read((row) => {
      cells = row.map((value, at) => toCell(value, statement.fields[at].type));
      return true;
    });
    // As text, so that the order of keys counts.
    expect(VALUES.map(([sql], at) => [sql, JSON.stringify(cells[at])])).toEqual(
      VALUES.map(([sql, cell]) => [sql, JSON.stringify(cell)]),
    );
  });

  test("a result without rows has its types", async () => {
    const sql = `SELECT CAST(NULL AS row("A" varchar, map(varchar(3), decimal(5, 2)))) AS r WHERE false`;
    const statement = await connect().start(sql, bounds());
    statement.cancel();
    const type = (base, sizes = [], parts = []) => ({ base, sizes, parts });
    const map = type("map", [], [{ type: type("varchar", [3]) }, { type: type("decimal", [5, 2]) }]);
    expect(statement.fields).toEqual([
      { name: "r", type: type("row", [], [{ name: "A", type: type("varchar") }, { type: map }]) },
    ]);
  });

  test("the session has the URL's user and time zone, and no catalog that exists", async () => {
    const sql = "SELECT current_user, current_timezone(), current_catalog, current_schema";
    expect(await connect("&timezone=Asia/Tokyo").rows(sql, bounds())).toEqual([
      ["assistant", "Asia/Tokyo", "private_db_mcp_has_no_default_catalog", null],
    ]);
  });

  test("a prepared statement can be described", async () => {
    const prepared = "SELECT 'é,=+%' WHERE 1 = ?";
    expect(await connect().rows("DESCRIBE INPUT q", bounds({ prepared }))).toEqual([[0, "integer"]]);
  });

  test("a result of many pages is whole", async () => {
    const statement = await connect().start("SELECT * FROM tpch.tiny.lineitem", bounds());
    let count = 0;
    await statement.read(() => ++count > 0);
    expect(count).toBe(60_175);
  });

  /** A query with rows without end, and a wait for how the cluster says that it ended. */
  function endless() {
    const sql = `SELECT '${randomUUID()}' FROM tpch.sf100000.orders`;
    const state = `SELECT error_code FROM system.runtime.queries WHERE query = '${sql.replaceAll("'", "''")}'`;
    const expectEnd = (code) =>
      vi.waitFor(async () => expect((await cluster.run(state)).rows).toEqual([[code]]), {
        timeout: 60_000,
        interval: 500,
      });
    return { sql, expectEnd };
  }

  test("a reader that has enough ends the query on the cluster", async () => {
    const { sql, expectEnd } = endless();
    await (await connect().start(sql, bounds())).read(() => false);
    await expectEnd("USER_CANCELED");
  });

  test("so does a cancellation", async () => {
    const { sql, expectEnd } = endless();
    const caller = new AbortController();
    await connect().start(sql, bounds({ signal: caller.signal }));
    caller.abort();
    await expectEnd("USER_CANCELED");
  });

  test("the cluster keeps the deadline by itself", async () => {
    const limits = bounds({ limitMs: 2000 });
    limits.deadline.end();
    const sql = "SELECT max(o_comment) FROM tpch.sf100000.orders";
    expect((await failureOf(connect().rows(sql, limits))).message).toMatch("time limit of 2000 ms");
  });

  test("the scan cap stops a short query, and the cluster stops a long one", async () => {
    const schema = await newSchema(cluster, [
      "CREATE TABLE t AS SELECT l_orderkey AS k, CAST(uuid() AS varchar) AS v FROM tpch.tiny.lineitem",
    ]);
    const client = connect();
    const short = `SELECT count(v) FROM lake.${schema}.t`;
    expect(await client.rows(short, bounds({ maxScanMb: 100 }))).toEqual([[60_175]]);
    const long = `SELECT max(o_comment) FROM tpch.sf100000.orders WHERE o_comment <> (SELECT max(v) FROM lake.${schema}.t)`;
    for (const sql of [short, long]) {
      expect((await failureOf(client.rows(sql, bounds({ maxScanMb: 1 })))).message).toMatch("1 MB (max_scan_mb)");
    }
  });
});
