import pg from "pg";
import { PGBOUNCER, startPgBouncer } from "../../test/support/pgbouncer.ts";
import { HOW_TO_GET_POSTGRES, POSTGRES_BIN, runSql, startCluster } from "../../test/support/postgres-cluster.ts";
import { inMs, interleave, milliseconds } from "../measure.ts";
import { startOurs, startPeer } from "../servers.ts";
import { POLICY, WORK, withTables } from "../shop.ts";

const ANALYTICAL = {
  scan: WORK.scan,
  group: WORK.group,
  join: "SELECT c.country, sum(o.amount) FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1",
  "top ten by key": `SELECT c.id, c.country, sum(o.amount) FROM orders o JOIN customers c ON c.id = o.customer_id
    GROUP BY c.id ORDER BY 3 DESC, 1 LIMIT 10`,
};

const shop = (orders, people = orders / 10) => `
  CREATE TABLE customers AS SELECT i AS id, 'Customer ' || i AS name, 'c' || i::int8 * 7919 % ${people} || '@example.org' AS email,
    '555-' || 1000000 + i AS phone, chr(65 + i % 20) || 'B' AS country, DATE '2020-01-01' + i % 1500 AS created_at
    FROM generate_series(1, ${people}) i;
  CREATE TABLE orders AS SELECT i AS id, (1 + i::int8 * 104729 % ${people})::int AS customer_id, i % 100 AS tenant_id,
    CASE WHEN i % 7 > 0 THEN 'paid' ELSE 'open' END AS status, round(i % 10000 * 37 % 10000 / 100.0, 2) AS amount,
    DATE '2020-01-01' + i % 1500 AS created_at, '10.0.' || i % 250 || '.' || i % 199 AS ip
    FROM generate_series(1, ${orders}) i;
  ALTER TABLE customers ADD PRIMARY KEY (id), ADD UNIQUE (email); ALTER TABLE orders ADD PRIMARY KEY (id)`;

export default async function ({ folder, scale, peer, report }) {
  if (!POSTGRES_BIN) return console.log(`  ${HOW_TO_GET_POSTGRES}`);
  const cluster = await startCluster({ settings: { shared_buffers: "512MB", autovacuum: "off" } });
  try {
    const url = await cluster.database(shop(2_000_000 * scale));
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
    if (peer) await racePeer(masked, await startPeer(folder, url, peer), report);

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

async function racePeer(ours, peer, report) {
  const works = [
    ["point query", WORK.point, 1000],
    ["200-row page", WORK.page, 1000],
    ["scan and group", () => ANALYTICAL.group, 9],
    ["join", () => ANALYTICAL.join, 9],
  ];
  for (const [label, sqlFor, rounds] of works) {
    const sides = { ours: (round) => ours.query(sqlFor(round)), peer: (round) => peer.query(sqlFor(round)) };
    const times = await interleave(sides, { rounds, warmUps: Math.ceil(rounds / 3) });
    const detail = `${inMs(times.ours)} against ${inMs(times.peer)}`;
    report(`${label}, over the peer's time`, times.ours / times.peer, "×", { detail });
  }
  await peer.close();
}
