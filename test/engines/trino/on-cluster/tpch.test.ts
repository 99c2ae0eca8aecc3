import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { tempFolder } from "../../../support/files.ts";
import { allPublic, open } from "../../../support/gateway.ts";
import { describeOnTrino, newSchema } from "../../../support/trino.ts";
import { TRINO_PREFIX } from "../../../support/trino-cluster.ts";

const KEYS = {
  ...{ customer: "c_custkey", lineitem: "l_orderkey", nation: "n_nationkey", orders: "o_orderkey" },
  ...{ part: "p_partkey", partsupp: "ps_partkey", region: "r_regionkey", supplier: "s_suppkey" },
};
const PARTITIONED = {
  lineitem: [
    "l_returnflag",
    "l_orderkey, l_partkey, l_suppkey, l_linenumber, l_quantity, l_extendedprice, l_discount, l_tax, l_linestatus, l_shipdate, l_commitdate, l_receiptdate, l_shipinstruct, l_shipmode, l_comment",
  ],
  orders: [
    "o_orderstatus",
    "o_orderkey, o_custkey, o_totalprice, o_orderdate, o_orderpriority, o_clerk, o_shippriority, o_comment",
  ],
};
const NUMBERS = Array.from({ length: 22 }, (_, at) => at + 1);
const limits = { max_rows: 1000, max_response_bytes: 1_000_000, timeout_ms: 300_000 };

/** The queries come with Trino's TPC-H connector. The fifteenth has a view, which becomes a CTE. */
function readQueries() {
  const [folder, plugin] = [tempFolder(), join(TRINO_PREFIX, "opt", "trino-server", "plugin", "tpch")];
  const jar = readdirSync(plugin).find((name) => /^tpch-.*\.jar$/.test(name));
  execFileSync(join(TRINO_PREFIX, "bin", "jar"), ["xf", join(plugin, jar), "io/trino/tpch/queries"], { cwd: folder });
  return NUMBERS.map((number) =>
    readFileSync(join(folder, "io", "trino", "tpch", "queries", `q${number}.sql`), "utf8")
      .replace(/CREATE OR REPLACE VIEW (\w+) AS([^;]*);/, "WITH $1 AS ($2)")
      .replace(/;\s*$/, ""),
  );
}

describeOnTrino(({ cluster }) => {
  let schema;
  let queries;
  const own = new Map();
  beforeAll(async () => {
    queries = readQueries();
    const copy = (table) => {
      const [key, others] = PARTITIONED[table] ?? [];
      const layout = key ? `WITH (partitioned_by = ARRAY['${key}'])` : "";
      return `CREATE TABLE ${table} ${layout} AS SELECT ${key ? `${others}, ${key}` : "*"} FROM tpch.tiny.${table}`;
    };
    schema = await newSchema(cluster, Object.keys(KEYS).map(copy));
  });

  describe.each([
    ["with everything public", () => undefined],
    ["behind filters that pass every row", (table) => `${KEYS[table]} >= 0`],
  ])("TPC-H %s", (_, filterOf) => {
    let served;
    beforeAll(async () => {
      const rules = Object.entries(allPublic(...Object.keys(KEYS)).tables);
      const tables = Object.fromEntries(rules.map(([name, rule]) => [name, { ...rule, rows: filterOf(name) }]));
      served = await open(cluster.addressOf(schema), { tables, limits });
    });

    test.each(NUMBERS)("query %i gives Trino's own columns, rows and order", async (number) => {
      const sql = queries[number - 1];
      if (!own.has(sql)) own.set(sql, await cluster.run(sql, { schema }));
      const { columns, rows } = own.get(sql);
      const isDecimal = (at) => columns[at].type.startsWith("decimal");
      // A reply gives a decimal as a number where that loses no digit.
      const spelt = (row) =>
        row.map((value, at) =>
          value !== null && isDecimal(at)
            ? String(value)
                .replace(/(\.\d*?)0+$/, "$1")
                .replace(/\.$/, "")
            : value,
        );
      const data = await served.data(sql, [], limits.max_rows);
      expect(rows.length).toBeGreaterThan(0);
      expect(data.columns).toEqual(columns.map(({ name }) => name));
      expect(data.rows.map(spelt)).toEqual(rows.map(spelt));
    });
  });
});
