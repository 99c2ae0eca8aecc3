import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe } from "vitest";
import { atEnd, tempFolder } from "./files.ts";
import { HOW_TO_GET_POSTGRES, POSTGRES_BIN, runSql, startCluster } from "./postgres-cluster.ts";

export { PASSWORD, runSql } from "./postgres-cluster.ts";

const isSkipped = !POSTGRES_BIN && !process.env.CI;
if (isSkipped) process.stderr.write(`Skipping the PostgreSQL tests. ${HOW_TO_GET_POSTGRES}\n`);

/** `describe`, for tests that need a cluster. Without PostgreSQL they are skipped, but in CI they fail. */
export const describePostgres = describe.skipIf(isSkipped);

/** A cluster of its own, removed when the test file is done. */
export async function startPostgres(options) {
  const cluster = await startCluster(options);
  atEnd(() => cluster.remove());
  return cluster;
}

/** Restarts the cluster with TLS, under a self-signed certificate for `host`. Returns the certificate's path. */
export async function enableTls(cluster, host) {
  const [key, certificate] = ["key", "certificate"].map((name) => join(tempFolder(), name));
  const request = `req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=${host}`.split(" ");
  execFileSync("openssl", [...request, "-keyout", key, "-out", certificate], { stdio: "ignore" });
  cluster.configure({
    ssl: "on",
    ssl_key_file: cluster.writePrivate("key", readFileSync(key)),
    ssl_cert_file: cluster.writePrivate("certificate", readFileSync(certificate)),
  });
  await cluster.stop();
  await cluster.start();
  return certificate;
}

let shared;

/** The cluster that the tests of one file share. */
export function sharedPostgres() {
  shared ??= startPostgres();
  return shared;
}

/** The URL of a new database made by `sql`. */
export async function writePostgres(sql) {
  return (await sharedPostgres()).database(sql);
}

/** Fails in CI, and elsewhere skips the test, when the cluster has no PostGIS. */
export async function needPostgis({ skip }) {
  const url = (await sharedPostgres()).urlOf("postgres");
  const found = await runSql(url, "SELECT FROM pg_available_extensions WHERE name = 'postgis'");
  if (found.length > 0 || process.env.CI) return;
  process.stderr.write("Skipping a test that needs PostGIS. On Debian: apt-get install postgresql-15-postgis-3\n");
  skip();
}

/** Skips the test on PostgreSQL 13, if `sql` has `USING … AS`. */
export async function needSyntaxOf(sql, { skip }) {
  if (!/USING \(\w+\) AS/.test(sql)) return;
  const [[version]] = await runSql((await sharedPostgres()).urlOf("postgres"), "SHOW server_version_num");
  skip(Number(version) < 140000, "PostgreSQL 13 has no USING … AS");
}

/** The same database, with these settings for the session. */
export function withSettings(url, settings) {
  const options = Object.entries(settings).map(([name, value]) => `-c ${name}=${value}`);
  return `${url}?${new URLSearchParams({ options: options.join(" ") })}`;
}

/** The same database, for a role whose password is its name. */
export const asRole = (url, role) => url.replace(/\/\/.*@/, `//${role}:${role}@`);
