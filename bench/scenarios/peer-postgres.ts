import { HOW_TO_GET_POSTGRES, POSTGRES_BIN, runSql, startCluster } from "../../test/support/postgres-cluster.ts";
import { HOW_TO_GET_PEER, raceOn } from "../race.ts";
import { postgresShop } from "../server-shops.ts";

export default async function (context) {
  if (!context.peer) return console.log(`  ${HOW_TO_GET_PEER}`);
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
