import { connectAsOwner, HOW_TO_GET, PRODUCTS, SERVER_PROGRAM, startServer } from "../../test/support/mysql-server.ts";
import { inMs, interleave } from "../measure.ts";
import { mysqlShop } from "../server-shops.ts";
import { startOurs } from "../servers.ts";
import { POLICY, withTables } from "../shop.ts";

/** Each takes what stands for the orders, as `o`. */
const WORK = {
  aggregate: (orders) => `SELECT count(*), sum(o.amount) FROM ${orders}`,
  group: (orders) => `SELECT o.status, count(*), avg(o.amount) FROM ${orders} GROUP BY o.status`,
  "filtered count": (orders) => `SELECT count(*) FROM ${orders} WHERE o.status = 'paid' AND o.amount > 50`,
  join: (orders) =>
    `SELECT c.country, sum(o.amount) FROM ${orders} JOIN customers c ON c.id = o.customer_id
      WHERE o.created_at < '2020-06-01' GROUP BY c.country`,
};
/** The order is tenant 1's. */
const lookUp = (orders, round) => `SELECT o.* FROM ${orders} WHERE o.id = ${100 * (round + 1)}`;

const { customers, orders } = POLICY.tables;
/** The policy, the same filter written by hand, and the target for a scan or a join. */
const SETTINGS = {
  masks: [POLICY, "orders o", 1.2],
  "a filter that keeps half": [
    withTables({ customers, orders: { ...orders, rows: "tenant_id < 50" } }),
    "(SELECT * FROM orders WHERE tenant_id < 50) o",
    1.7,
  ],
  "one tenant by via": [
    withTables({
      customers: { ...customers, rows: "tenant_id = :tenant" },
      orders: { ...orders, references: { customer_id: "customers.id" }, rows: { via: "customer_id" } },
    }),
    "orders o JOIN customers parent ON parent.id = o.customer_id AND parent.tenant_id = 1",
    1.7,
  ],
};

export default async function (context) {
  for (const product of PRODUCTS) {
    if (!SERVER_PROGRAM[product]) {
      console.log(`  ${HOW_TO_GET[product]}`);
      continue;
    }
    const server = await startServer(product, [`--innodb-buffer-pool-size=${512 * context.scale}M`]);
    try {
      await measure(product, await server.database(mysqlShop(2_000_000 * context.scale)), context);
    } finally {
      await server.remove();
    }
  }
}

async function measure(product, url, { folder, report }) {
  const bare = await connectAsOwner(url);
  for (const [setting, [policy, byHand, atMost]] of Object.entries(SETTINGS)) {
    // Only now: with it the join would start from the customers, and take most of the run on both sides.
    if (policy.tables.orders.rows?.via)
      await bare.query("CREATE INDEX by_customer ON orders (customer_id); ANALYZE TABLE orders");
    const ours = await startOurs(folder, url, policy, ["--var", "tenant=1"]);
    const race = async (sqlOver, rounds, warmUps) => {
      const rowCounts = new Set();
      const works = {
        ours: async (round) =>
          rowCounts.add((await ours.query(sqlOver("orders o", round))).structuredContent.data.row_count),
        bare: async (round) => rowCounts.add((await bare.query(sqlOver(byHand, round)))[0].length),
      };
      const times = await interleave(works, { rounds, warmUps });
      if (rowCounts.size > 1 || rowCounts.has(0))
        throw new Error(`The two sides differ, or find nothing: ${sqlOver(byHand, 0)}`);
      return { ...times, detail: `${inMs(times.ours)} against ${inMs(times.bare)}` };
    };
    for (const [name, sqlOver] of Object.entries(WORK)) {
      const { detail, ...times } = await race(sqlOver, 9, 1);
      report(`${product}, ${setting}: ${name}`, times.ours / times.bare, "×", { atMost, detail });
    }
    const { detail, ...times } = await race(lookUp, 500, 200);
    report(`${product}, ${setting}: look-up, slower by`, times.ours - times.bare, "ms", { atMost: 3, detail });
    await ours.close();
  }
  await bare.end();
}
