import pg from "pg";
import { PGBOUNCER, startPgBouncer } from "../../test/support/pgbouncer.ts";
import { HOW_TO_GET_POSTGRES, POSTGRES_BIN, runSql, startCluster } from "../../test/support/postgres-cluster.ts";
import { inMs, interleave, milliseconds } from "../measure.ts";
import { postgresShop } from "../server-shops.ts";
import { startOurs } from "../servers.ts";
import { POLICY, WORK, withTables } from "../shop.ts";

const ANALYTICAL = {
  scan: WORK.scan,
  group: WORK.group,
  join: "SELECT c.country, sum(o.amount) FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1",
  "top ten by key": `SELECT c.id, c.country, sum(o.amount) FROM orders o JOIN customers c ON c.id = o.customer_id
    GROUP BY c.id ORDER BY 3 DESC, 1 LIMIT 10`,
};

export default async function ({ folder, scale, report }) {
  if (!POSTGRES_BIN) return console.log(`  ${HOW_TO_GET_POSTGRES}`);
  const cluster = await startCluster({ settings: { shared_buffers: "512MB", autovacuum: "off" } });
  try {
    const url = await cluster.database(postgresShop(2_000_000 * scale));
    await runSql(url, "VACUUM ANALYZE");
    const bare = new pg.Client(url);
    await bare.connect();
    const compare = async (ours, sqlFor, rounds, bareSqlFor = sqlFor) => {
      const works = { ours: (round) => ours.query(sqlFor(round)), bare: (round) => bare.query(bareSqlFor(round)) };
      const times = await interleave(works, { rounds, warmUps: Math.ceil(rounds / 3) });
      return { ...times, detail: `${inMs(times.ours)} against ${inMs(times.bare)}` };
    };
    const reportDelay = (label, { ours, bare, detail }) => report(label, ours - bare, "ms", { atMost: 2, detail });

    const masked = await startOurs(folder, url, POLICY);
    for (const [name, sql] of Object.entries(ANALYTICAL)) {
      const { ours, bare, detail } = await compare(masked, () => sql, 9);
      report(`${name}, over the bare driver's time`, ours / bare, "×", { atMost: 1.1, detail });
    }
    const onMask = await compare(masked, () => "SELECT count(DISTINCT email) FROM customers", 3);
    report("counting a masked column, over the raw one's time", onMask.ours / onMask.bare, "×", {
      detail: onMask.detail,
    });
    reportDelay("point query, slower than the bare driver by", await compare(masked, WORK.point, 1000));

    if (PGBOUNCER) await racePooler(masked, { cluster, url, folder }, report);

    const orders = { ...POLICY.tables.orders, rows: "tenant_id = :tenant" };
    const filtered = await startOurs(folder, url, withTables({ orders }), ["--var", "tenant=7"]);
    const lookup = (round) => `SELECT * FROM orders WHERE id = ${round * 100 + 7}`;
    const filteredByHand = (round) => `${lookup(round)} AND tenant_id = 7`;
    reportDelay("lookup by key behind a row filter, slower by", await compare(filtered, lookup, 1000, filteredByHand));
    await filtered.close();

    for (let made = 0; made < 5000; made += 500) {
      const tables = Array.from(
        { length: 500 },
        (_, at) => `CREATE TABLE t${made + at} (id int PRIMARY KEY, a int, b int)`,
      );
      await bare.query(tables.join(";"));
    }
    await bare.query("ANALYZE");
    const describe = () => masked.call("inspect_schema", {});
    report("reading a schema of 5,000 tables", await milliseconds(describe), "ms");
    report("finding it unchanged", (await interleave({ describe }, { rounds: 5 })).describe, "ms");
    reportDelay("point query among 5,000 tables, slower by", await compare(masked, WORK.point, 1000));
    await Promise.all([masked.close(), bare.end()]);
  } finally {
    await cluster.remove();
  }
}

async function racePooler(direct, { cluster, url, folder }, report) {
  const pooler = await startPgBouncer(cluster);
  try {
    const pooled = await startOurs(folder, pooler.pooled(url), POLICY);
    const point = (server) => (round) => server.query(WORK.point(round));
    const times = await interleave({ pooled: point(pooled), direct: point(direct) }, { rounds: 1000, warmUps: 300 });
    const detail = `${inMs(times.pooled)} against ${inMs(times.direct)}`;
    report("point query through PgBouncer, over a direct one's time", times.pooled / times.direct, "×", { detail });
    await pooled.close();
  } finally {
    await pooler.stop();
  }
}
