import { execFile, execFileSync } from "node:child_process";
import { appendFileSync, chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";

// Free of the test runner, so that scripts and benchmarks can use it too.

export const PASSWORD = "pw-of-the-test-cluster";
export const HOW_TO_GET_POSTGRES =
  "PostgreSQL's initdb, pg_ctl and pg_basebackup were not found. Install them (Debian: apt-get install postgresql; macOS: " +
  "brew install postgresql), or set POSTGRES_BIN to their folder.";

const EXTENSION = process.platform === "win32" ? ".exe" : "";
const DEBIAN = "/usr/lib/postgresql";
const debianFolders = (existsSync(DEBIAN) ? readdirSync(DEBIAN) : [])
  .sort((left, right) => right - left)
  .map((version) => join(DEBIAN, version, "bin"));
const folders = process.env.POSTGRES_BIN
  ? [process.env.POSTGRES_BIN]
  : [...(process.env.PATH ?? "").split(delimiter), ...debianFolders];
export const POSTGRES_BIN = folders.find((folder) =>
  ["initdb", "pg_ctl", "pg_basebackup"].every((name) => existsSync(join(folder, name + EXTENSION))),
);

/** A port on loopback that nothing listens on. */
export async function freePort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Runs `sql` as the database's owner would, and returns the rows of its last statement. */
export async function runSql(url, sql, values) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return [await client.query({ text: sql, values, rowMode: "array" })].flat().at(-1).rows;
  } finally {
    await client.end();
  }
}

/** A throwaway cluster on loopback. With `primary`, a streaming replica of that one. Call `remove` when done. */
export async function startCluster({ primary, settings = {}, bin = POSTGRES_BIN } = {}) {
  if (!bin) throw new Error(HOW_TO_GET_POSTGRES);
  const folder = mkdtempSync(join(tmpdir(), "private-db-mcp-pg-"));
  const data = join(folder, "data");
  // PostgreSQL does not run as root.
  const idOf = (flag) => Number(execFileSync("id", [flag, "postgres"]));
  const account = process.getuid?.() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : undefined;
  const writePrivate = (name, text) => {
    writeFileSync(join(folder, name), text, { mode: 0o600 });
    if (account) chownSync(join(folder, name), account.uid, account.gid);
    return join(folder, name);
  };
  if (account) chownSync(folder, account.uid, account.gid);
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("PG"));
  const env = { ...Object.fromEntries(inherited), LC_ALL: "C", HOME: folder };
  const program = (name, ...args) => promisify(execFile)(join(bin, name), args, { ...account, cwd: folder, env });

  if (primary) await program("pg_basebackup", "-D", data, "-d", primary.urlOf("postgres"), "-R", "-N", "-c", "fast");
  else {
    const login = ["-U", "postgres", "-A", "scram-sha-256", "--pwfile", writePrivate("password", PASSWORD)];
    await program("initdb", "-D", data, "-E", "UTF8", "--no-locale", "--no-sync", ...login);
  }
  const port = await freePort();
  const configure = (values) => {
    const lines = Object.entries(values).map(([name, value]) => `${name} = '${value}'\n`);
    appendFileSync(join(data, "postgresql.conf"), lines.join(""));
  };
  configure({ port, listen_addresses: "127.0.0.1", unix_socket_directories: "", fsync: "off", timezone: "UTC" });
  configure(settings);
  const log = join(folder, "log");
  const start = () => program("pg_ctl", "-D", data, "-l", log, "-w", "start");
  const stop = (mode = "fast") => program("pg_ctl", "-D", data, "-m", mode, "-w", "stop");
  await start();

  const urlOf = (database, user = "postgres", password = PASSWORD) =>
    `postgres://${user}${password && `:${password}`}@127.0.0.1:${port}/${database}`;
  let databases = 0;
  return {
    port,
    log,
    urlOf,
    start,
    stop,
    /** Takes effect at the next start. */
    configure,
    /** Writes a file that only the server's account can read, and returns its path. */
    writePrivate,
    /** The path of a file that `writePrivate` has written. */
    fileOf: (name) => join(folder, name),
    /** The `uid` and `gid` that the server runs as, if they are not ours. */
    account,
    /** A new database made by `sql`. Returns its URL, for a superuser. */
    async database(sql = "") {
      const name = `db${++databases}`;
      await runSql(urlOf("postgres"), `CREATE DATABASE ${name}`);
      await runSql(urlOf(name), sql);
      return urlOf(name);
    },
    async remove() {
      if (existsSync(join(data, "postmaster.pid"))) await stop("immediate");
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
