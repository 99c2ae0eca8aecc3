import { HOW_TO_GET, SERVER_PROGRAM, startServer } from "../../test/support/mysql-server.ts";
import { HOW_TO_GET_PEER, raceOn } from "../race.ts";
import { mysqlShop } from "../server-shops.ts";

export default async function (context) {
  if (!context.peer) return console.log(`  ${HOW_TO_GET_PEER}`);
  if (!SERVER_PROGRAM.mysql) return console.log(`  ${HOW_TO_GET.mysql}`);
  const server = await startServer("mysql", [`--innodb-buffer-pool-size=${256 * context.scale}M`]);
  try {
    await raceOn("MySQL", await server.database(mysqlShop(1_000_000 * context.scale)), context, {});
  } finally {
    await server.remove();
  }
}
