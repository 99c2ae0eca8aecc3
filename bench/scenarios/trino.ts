import { startTrino } from "../../test/support/start-trino.ts";
import { HOW_TO_GET, TRINO_PREFIX } from "../../test/support/trino-cluster.ts";
import { inMs, interleave, peakMegabytes } from "../measure.ts";
import { ENV, startOurs } from "../servers.ts";

const ROWS = 20_000_000;
const DAYS = 20;

/** A customer and all of their orders belong to one of 100 tenants. */
const orders = (name, rows) => `CREATE TABLE IF NOT EXISTS ${name} WITH (partitioned_by = ARRAY['day']) AS
  SELECT i AS id, customer_id, customer_id % 100 AS tenant_id, IF(i % 7 = 0, 'open', 'paid') AS status,
    CAST(i * 37 % 10000 / 100e0 AS decimal(8, 2)) AS amount, 'c' || CAST(customer_id AS varchar) || '@example.org' AS email,
    date_add('day', i / ${rows / DAYS}, DATE '2024-01-01') AS day
  FROM (SELECT high * 10000 + low AS i, (high * 10000 + low) * 104729 % 200000 AS customer_id
    FROM UNNEST(sequence(0, ${rows / 10_000 - 1}, 1)) h(high), UNNEST(sequence(0, 9999)) l(low))`;
const CUSTOMERS = `CREATE TABLE IF NOT EXISTS customers AS SELECT high * 10000 + low AS id, low % 100 AS tenant_id
  FROM UNNEST(sequence(0, 19)) h(high), UNNEST(sequence(0, 9999)) l(low)`;

const MASKED = { public_columns: ["id", "customer_id", "status", "amount", "day"], masks: { email: "pseudonym" } };
const policyWith = (rule, tables) => ({
  tables: { orders: { ...MASKED, ...rule }, few_orders: { ...MASKED, ...rule }, ...tables },
  limits: { timeout_ms: 600_000 },
});
/** The policy, the same rows by hand, and the target. */
const SETTINGS = {
  masks: [policyWith({}), "orders", 1.2],
  "one tenant of 100": [policyWith({ rows: "tenant_id = :tenant" }), "(SELECT * FROM orders WHERE tenant_id = 1)", 1.8],
  "80 tenants of 100": [policyWith({ rows: "tenant_id < 80" }), "(SELECT * FROM orders WHERE tenant_id < 80)", 1.8],
  "one tenant by via": [
    policyWith(
      { references: { customer_id: "customers.id" }, rows: { via: "customer_id" } },
      { customers: { public_columns: ["id"], rows: "tenant_id = :tenant" } },
    ),
    "(SELECT * FROM orders WHERE customer_id IN (SELECT id FROM customers WHERE tenant_id = 1))",
    1.8,
  ],
  sealed: [policyWith({ sealed: true }), "orders"],
};
const WORK = {
  aggregate: (table) => `SELECT count(*), sum(amount), max(id) FROM ${table}`,
  group: (table) => `SELECT status, day, sum(amount), max(customer_id) FROM ${table} GROUP BY 1, 2`,
};
const ONE_DAY = (table) => `SELECT sum(amount) FROM ${table} WHERE day = DATE '2024-01-02'`;
const PSEUDONYM = `lower(to_hex(substr(hmac_sha256(to_utf8(email), to_utf8('${ENV.MCP_PSEUDONYM_KEY}')), 1, 8)))`;

export default async function (context) {
  if (!TRINO_PREFIX) {
    console.log(`  ${HOW_TO_GET}`);
    return;
  }
  const { cluster, remove } = await startTrino({ forSpeed: true });
  try {
    const schema = `bench_${context.scale}`;
    const rows = ROWS * context.scale;
    const tables = [orders("orders", rows), orders("few_orders", rows / 100), CUSTOMERS];
    await cluster.run([`CREATE SCHEMA IF NOT EXISTS ${schema}`, ...tables], { schema });
    await measure(cluster, schema, context);
  } finally {
    await remove();
  }
}

async function measure(cluster, schema, { folder, report }) {
  const bare = (sql) => cluster.run(sql, { schema });
  const start = (policy) => startOurs(folder, cluster.addressOf(schema), policy, ["--var", "tenant=1"]);
  /** Of the last query that holds the text. */
  const bytesRead = async (user, text) => {
    const { rows } =
      await bare(`SELECT query_id FROM system.runtime.queries WHERE "user" = '${user}' AND strpos(query, '${text}') > 0
      AND query NOT LIKE '%system.runtime%' AND query NOT LIKE 'EXPLAIN%' ORDER BY created DESC LIMIT 1`);
    const reply = await fetch(`${cluster.url}/v1/query/${rows[0][0]}`, { headers: { "X-Trino-User": "owner" } });
    return Number.parseInt((await reply.json()).queryStats.physicalInputDataSize, 10);
  };

  for (const [setting, [policy, byHand, atMost]] of Object.entries(SETTINGS)) {
    const ours = await start(policy);
    const race = async (label, sql, bareSql, target, rounds = 9) => {
      const answers = new Set();
      const note = (rows) =>
        answers.add(String(rows.map((row) => String(row.map((cell) => Number(cell) || cell))).sort()));
      const times = await interleave(
        {
          ours: async () => note((await ours.query(sql)).structuredContent.data.rows),
          bare: async () => note((await bare(bareSql)).rows),
        },
        { rounds, warmUps: Math.floor(rounds / 3) },
      );
      if (answers.size > 1) throw new Error(`The two sides differ: ${bareSql}`);
      const detail = `${inMs(times.ours)} against ${inMs(times.bare)}`;
      report(`${setting}: ${label}`, times.ours / times.bare, "×", { atMost: target, detail });
    };
    if (setting === "sealed") {
      await race("sum of one column", "SELECT sum(amount) FROM orders", "SELECT sum(amount) FROM orders", undefined, 1);
    } else {
      for (const [name, sqlOver] of Object.entries(WORK)) await race(name, sqlOver("orders"), sqlOver(byHand), atMost);
    }
    if (setting === "masks") {
      const over = (value) => `SELECT min(${value}) FROM orders`;
      await race("a pseudonym of every row, against the same by hand", over("email"), over(PSEUDONYM), atMost, 1);
    }
    await race("one partition", ONE_DAY("orders"), ONE_DAY(byHand), undefined, 5);
    const [guarded, plain] = [await bytesRead("assistant", "2024-01-02"), await bytesRead("owner", "2024-01-02")];
    report(`${setting}: one partition, bytes read`, guarded / plain, "×", {
      atMost: 1,
      detail: `${guarded} against ${plain}`,
    });
    await ours.close();
  }

  for (const table of ["few_orders", "orders"]) {
    const ours = await start(SETTINGS["80 tenants of 100"][0]);
    const queries = [`SELECT * FROM ${table}`, `SELECT id FROM ${table} ORDER BY amount`, WORK.group(table)];
    const peak = await peakMegabytes(ours.pid, async () => {
      for (const sql of queries) await ours.query(sql);
    });
    report(`our memory, on ${table === "orders" ? "all" : "a hundredth of the"} rows`, peak, "MB");
    await ours.close();
  }
}
