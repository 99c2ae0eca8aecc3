import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { freePort, PASSWORD } from "./postgres-cluster.ts";

// Free of the test runner, so that benchmarks can use it too.

export const HOW_TO_GET_PGBOUNCER =
  "PgBouncer was not found. Install it (Debian: apt-get install pgbouncer; macOS: brew install pgbouncer).";

export const PGBOUNCER = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"]
  .map((folder) => join(folder, "pgbouncer"))
  .find((file) => existsSync(file));

/** PgBouncer in transaction mode before `cluster`, on loopback, and otherwise as it comes. Call `stop` when done. */
export async function startPgBouncer(cluster, settings = {}) {
  if (!PGBOUNCER) throw new Error(HOW_TO_GET_PGBOUNCER);
  const port = await freePort();
  const all = {
    pool_mode: "transaction",
    listen_addr: "127.0.0.1",
    listen_port: port,
    unix_socket_dir: "",
    auth_type: "scram-sha-256",
    auth_file: cluster.writePrivate("pgbouncer-users", `"postgres" "${PASSWORD}"\n`),
    ...settings,
  };
  const lines = Object.entries(all).map(([name, value]) => `${name} = ${value}`);
  const ini = ["[databases]", `* = host=127.0.0.1 port=${cluster.port}`, "[pgbouncer]", ...lines, ""].join("\n");
  const child = spawn(PGBOUNCER, [cluster.writePrivate(`pgbouncer-${port}.ini`, ini)], {
    ...cluster.account,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "close");
  const log = [];
  await new Promise((resolve, reject) => {
    createInterface({ input: child.stderr }).on("line", (line) => {
      log.push(line);
      if (line.includes("process up")) resolve();
    });
    exited.then(() => reject(new Error(log.join("\n"))), reject);
  });
  return {
    log,
    /** The same database, through the pooler. */
    pooled: (url) => url.replace(`:${cluster.port}/`, `:${port}/`),
    /** The same database, past the pooler. */
    direct: (url) => url.replace(`:${port}/`, `:${cluster.port}/`),
    async stop() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}
