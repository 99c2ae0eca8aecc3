// Starts and stops a Trino cluster of two nodes on loopback, to try the product on. Its files stay in FOLDER.
// Usage: npx tsx scripts/trino.ts start|stop FOLDER [--port N] [--for-speed]
import { parseArgs } from "node:util";
import { HOW_TO_GET, TRINO_PREFIX, TrinoCluster } from "../test/support/trino-cluster.ts";

/** Made from the rows that Trino's own TPC-H connector makes up. */
const SHOP = [
  "CREATE SCHEMA IF NOT EXISTS shop",
  `CREATE TABLE IF NOT EXISTS shop.customers AS
    SELECT c_custkey AS id, c_name AS name, 'customer' || CAST(c_custkey AS varchar) || '@example.org' AS email,
      c_phone AS phone, c_mktsegment AS segment, c_nationkey AS region_id FROM tpch.tiny.customer`,
  `CREATE TABLE IF NOT EXISTS shop.orders WITH (partitioned_by = ARRAY['order_year']) AS
    SELECT o_orderkey AS id, o_custkey AS customer_id, o_totalprice AS total, o_orderstatus AS status,
      o_orderdate AS ordered_on, CAST(year(o_orderdate) AS integer) AS order_year FROM tpch.tiny.orders`,
];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { port: { type: "string" }, "for-speed": { type: "boolean" } },
});
const [command, folder] = positionals;

function fail(message: string): never {
  console.error(message);
  process.exit(2);
}

if (!folder || (command !== "start" && command !== "stop"))
  fail("Usage: npx tsx scripts/trino.ts start|stop FOLDER [--port N] [--for-speed]");
if (command === "stop") {
  if (!TrinoCluster.isIn(folder)) fail(`There is no cluster in ${folder}.`);
  await new TrinoCluster(folder).stop();
  console.log("Stopped.");
} else {
  if (!TRINO_PREFIX) fail(HOW_TO_GET);
  const cluster = TrinoCluster.isIn(folder)
    ? new TrinoCluster(folder)
    : await TrinoCluster.create(folder, { port: values.port && Number(values.port) });
  console.error("Starting a coordinator and a worker. That takes about a minute.");
  await cluster.start({ detached: true, forSpeed: values["for-speed"] });
  await cluster.makeSecret();
  await cluster.run(SHOP);
  console.log(cluster.addressOf("shop"));
}
