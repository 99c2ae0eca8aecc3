import pg from "pg";
import { HOW_TO_GET_POSTGRES, POSTGRES_BIN, runSql, startCluster } from "../../test/support/postgres-cluster.ts";
import { inMs, interleave } from "../measure.ts";
import { startOurs } from "../servers.ts";
import { bareDriver, shopDatabase, withTables } from "../shop.ts";

const orders = (
  count,
) => `CREATE TABLE orders AS SELECT i AS id, (1 + i::int8 * 104729 % ${count / 10})::int AS customer_id,
  i % 100 AS tenant_id, (i * 37 % 10000 / 100.0)::numeric(8, 2) AS amount FROM generate_series(1, ${count}) i;
  ALTER TABLE orders ADD PRIMARY KEY (id)`;

const byTenant = { from: "orders", by: ["tenant_id"], measures: { mean: { avg: "amount" } } };
const POLICY = {
  ...withTables({}),
  summaries: { of_rows: byTenant, of_persons: { ...byTenant, person: "customer_id" } },
};
/** The same figures by hand, with only the group's minimum. */
const PEOPLE = { of_rows: "count(*)", of_persons: "count(DISTINCT customer_id)" };
const byHand = (people) => `SELECT tenant_id, ${people}, avg(amount) FROM orders GROUP BY 1 HAVING ${people} >= 5`;

export default async function ({ folder, scale, report }) {
  const count = 1_000_000 * scale;
  /** `ours` gives a function that makes one timed call. */
  const race = async (engine, ours, bare) => {
    for (const [name, people] of Object.entries(PEOPLE)) {
      const works = { ours: await ours(`SELECT * FROM ${name}`), bare: () => bare.query(byHand(people)) };
      const times = await interleave(works, { rounds: 5 });
      const detail = `${inMs(times.ours)} against ${inMs(times.bare)}`;
      report(`${engine}, ${name}, over the hand-written query's time`, times.ours / times.bare, "×", { detail });
    }
  };

  const db = shopDatabase(folder, count);
  const [servers, driver] = [[], bareDriver(db)];
  // A server of its own for each round, so that none has the copy yet.
  const firstCalls = async (sql) => {
    const fresh = [];
    while (fresh.length < 6) fresh.push(await startOurs(folder, db, POLICY));
    for (const server of fresh) await server.query("SELECT 1");
    servers.push(...fresh);
    return (round) => fresh[round].query(sql);
  };
  await race("SQLite, first call", firstCalls, driver);
  const again = () => servers[0].query("SELECT * FROM of_rows");
  report("SQLite, a later call", (await interleave({ again }, { rounds: 200 })).again, "ms");
  await Promise.all([...servers, driver].map((each) => each.close()));

  if (!POSTGRES_BIN) return console.log(`  ${HOW_TO_GET_POSTGRES}`);
  const cluster = await startCluster({ settings: { shared_buffers: "512MB", autovacuum: "off" } });
  try {
    const url = await cluster.database(orders(count));
    await runSql(url, "VACUUM ANALYZE");
    const [ours, bare] = [await startOurs(folder, url, POLICY), new pg.Client(url)];
    await bare.connect();
    await race("PostgreSQL", (sql) => () => ours.query(sql), bare);
    await Promise.all([ours.close(), bare.end()]);
  } finally {
    await cluster.remove();
  }
}
