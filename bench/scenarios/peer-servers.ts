import { HOW_TO_GET, SERVER_PROGRAM, startServer } from "../../test/support/mysql-server.ts";
import { HOW_TO_GET_POSTGRES, POSTGRES_BIN, runSql, startCluster } from "../../test/support/postgres-cluster.ts";
import { comparer, race } from "../race.ts";
import { mysqlShop, postgresShop } from "../server-shops.ts";
import { startOurs, startPeer } from "../servers.ts";
import { POLICY, WORK } from "../shop.ts";

const JOIN = "SELECT c.country, sum(o.amount) FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY 1";

/** The race with DBHub on PostgreSQL and MySQL. */
export default async function (context) {
  if (!context.peer) return console.log("  skipped: pass --peer with the command that starts DBHub");
  await onPostgres(context);
  await onMysql(context);
}

async function onPostgres(context) {
  if (!POSTGRES_BIN) return console.log(`  ${HOW_TO_GET_POSTGRES}`);
  const cluster = await startCluster({ settings: { shared_buffers: `${512 * context.scale}MB`, autovacuum: "off" } });
  try {
    const url = await cluster.database(postgresShop(1_000_000 * context.scale));
    await runSql(url, "VACUUM ANALYZE");
    await raceOn("PostgreSQL", url, context, { point: 1.6, page: 1.4 });
  } finally {
    await cluster.remove();
  }
}

async function onMysql(context) {
  if (!SERVER_PROGRAM.mysql) return console.log(`  ${HOW_TO_GET.mysql}`);
  const server = await startServer("mysql", [`--innodb-buffer-pool-size=${256 * context.scale}M`]);
  try {
    await raceOn("MySQL", await server.database(mysqlShop(1_000_000 * context.scale)), context, {});
  } finally {
    await server.remove();
  }
}

async function raceOn(engine, url, { folder, scale, peer, report }, targets) {
  const servers = { ours: await startOurs(folder, url, POLICY), peer: await startPeer(folder, url, peer) };
  const compare = comparer(report);
  const [many, few] = [{ rounds: 2000, warmUps: 500 }, { rounds: scale > 1 ? 3 : 9 }];
  compare(`${engine}: point query`, await race(servers, WORK.point, many), targets.point);
  compare(`${engine}: 200-row page`, await race(servers, WORK.page, many), targets.page);
  compare(`${engine}: scan and group`, await race(servers, () => WORK.group, few));
  compare(`${engine}: join`, await race(servers, () => JOIN, few));
  await Promise.all(Object.values(servers).map((server) => server.close()));
}
