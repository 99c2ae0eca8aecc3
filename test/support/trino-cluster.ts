import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { secretSetUp } from "../../src/engines/trino/guard/wrapped-key.ts";
import { freePort } from "./postgres-cluster.ts";

// A coordinator and a worker on loopback, with all their files in one folder. Free of the test runner, so that scripts
// and benchmarks can use it too.

export const HOW_TO_GET =
  "Trino was not found. Install it (conda-forge: trino-server=434), and set TRINO_BIN to the folder that holds trino-server.";
export const NODES = ["coordinator", "worker"];

const START_MS = 300_000;
const PLUGINS = ["hive", "tpch", "memory", "password-authenticators"];

/** The conda environment, which has Java too. */
export const TRINO_PREFIX = (process.env.TRINO_BIN ?? process.env.PATH ?? "")
  .split(delimiter)
  .map((folder) => dirname(resolve(folder)))
  .find((prefix) => existsSync(join(prefix, "opt", "trino-server", "lib")));

/**
 * Runs statements as the cluster's owner, past the product, and gives the last one's `rows`, `columns` and `stats`. An
 * integer that a double would round comes as text. `url` is `http://HOST:PORT`.
 */
export async function runOnTrino(url, statements, { user = "owner", catalog = "lake", schema, session } = {}) {
  const headers = {
    "X-Trino-User": user,
    "X-Trino-Catalog": catalog,
    "X-Trino-Time-Zone": "UTC",
    "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",
    ...(schema && { "X-Trino-Schema": schema }),
    ...(session && { "X-Trino-Session": session }),
  };
  const exact = (token) => (/^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token);
  let result;
  for (const body of [statements].flat()) {
    result = { rows: [] };
    let response = await fetch(`${url}/v1/statement`, { method: "POST", headers, body });
    for (;;) {
      const text = await response.text();
      if (!response.ok) throw new Error(`Trino answered ${response.status}: ${text}`);
      const {
        data = [],
        nextUri,
        error,
        ...rest
      } = JSON.parse(text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[-+.\deE]+/g, exact));
      if (error) throw Object.assign(new Error(error.message), { errorName: error.errorName });
      for (const row of data) result.rows.push(row);
      Object.assign(result, rest);
      if (!nextUri) break;
      response = await fetch(nextUri, { headers });
    }
  }
  return result;
}

export class TrinoCluster {
  /** Takes a folder that `create` has filled, whether or not the nodes run. */
  constructor(folder) {
    this.folder = resolve(folder);
    this.port = Number(readFileSync(join(this.folder, "port"), "utf8"));
    this.url = `http://127.0.0.1:${this.port}`;
  }

  static isIn(folder) {
    return existsSync(join(folder, "port"));
  }

  /**
   * Writes the settings, and starts nothing. The catalog `lake` is Hive over Parquet files in the folder, `tpch` makes
   * up its rows, and `memory` stands for a connector that is not tested. The user `reader` may only read, and owns nothing.
   * `coordinator` has more of that node's properties, and `files` more of its files.
   */
  static async create(folder, { port, coordinator = {}, files = {} } = {}) {
    if (!TRINO_PREFIX) throw new Error(HOW_TO_GET);
    const root = resolve(folder);
    const write = (path, text) => {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text);
    };
    const lines = (properties) =>
      Object.entries(properties)
        .map(([name, value]) => `${name}=${String(value).replaceAll("\\", "\\\\")}\n`)
        .join("");
    const ports = { coordinator: port ?? (await freePort()), worker: await freePort() };
    const secret = randomBytes(32).toString("hex");
    for (const name of ["lake", "plugin"]) mkdirSync(join(root, name), { recursive: true });
    for (const plugin of PLUGINS)
      symlinkSync(
        join(TRINO_PREFIX, "opt", "trino-server", "plugin", plugin),
        join(root, "plugin", plugin),
        "junction",
      );

    for (const node of NODES) {
      const isCoordinator = node === "coordinator";
      const config = {
        coordinator: isCoordinator,
        "node.id": node,
        "node.environment": "local",
        "node.bind-ip": "127.0.0.1",
        "node.internal-address": "127.0.0.1",
        "node.external-address": "127.0.0.1",
        "http-server.http.port": ports[node],
        "http-server.log.enabled": false,
        "discovery.uri": `http://127.0.0.1:${ports.coordinator}`,
        "internal-communication.shared-secret": secret,
        "plugin.dir": join(root, "plugin"),
        "tracing.enabled": false,
        // The default waits five minutes for a node that is gone.
        "query.remote-task.max-error-duration": "15s",
        "exchange.max-error-duration": "15s",
        "query.max-length": 100_000_000,
        // A test run sends thousands of queries, and each is kept for a while.
        "query.min-expire-age": "30s",
        "task.info.max-age": "30s",
        ...(isCoordinator && {
          "node-scheduler.include-coordinator": true,
          "sql.default-catalog": "lake",
          "sql.default-schema": "shop",
          ...coordinator,
        }),
      };
      write(`${node}/etc/config.properties`, lines(config));
      write(
        `${node}/etc/catalog/tpch.properties`,
        lines({ "connector.name": "tpch", "tpch.column-naming": "STANDARD", "tpch.double-type-mapping": "DECIMAL" }),
      );
      write(`${node}/etc/catalog/memory.properties`, lines({ "connector.name": "memory" }));
      write(
        `${node}/etc/catalog/lake.properties`,
        lines({
          "connector.name": "hive",
          "hive.metastore": "file",
          "hive.metastore.catalog.dir": pathToFileURL(join(root, "lake")).href,
          "hive.storage-format": "PARQUET",
          "hive.security": "allow-all",
          "hive.max-partitions-per-writers": 1000,
        }),
      );
    }
    const rules = {
      catalogs: [{ user: "reader", allow: "read-only" }, { allow: "all" }],
      tables: [
        { user: "reader", table: ".*_locked", privileges: [] },
        { user: "reader", privileges: ["SELECT"] },
        { privileges: ["SELECT", "INSERT", "DELETE", "UPDATE", "OWNERSHIP", "GRANT_SELECT"] },
      ],
      procedures: [{ privileges: ["EXECUTE"] }],
    };
    write("coordinator/etc/rules.json", JSON.stringify(rules));
    write(
      "coordinator/etc/access-control.properties",
      lines({ "access-control.name": "file", "security.config-file": "etc/rules.json" }),
    );
    for (const [path, text] of Object.entries(files)) write(`coordinator/${path}`, text);
    write("port", String(ports.coordinator));
    return new TrinoCluster(root);
  }

  /**
   * Starts those of `nodes` that do not run, and waits until they take work. They outlive this process only with
   * `detached`. With `forSpeed`, Java also runs its slow compiler, which pays only on large tables.
   */
  async start({ nodes = NODES, detached = false, forSpeed = false } = {}) {
    const started = nodes.filter((node) => !this.pidOf(node)).map((node) => this.#launch(node, detached, forSpeed));
    const active = "SELECT node_id FROM system.runtime.nodes WHERE state = 'active'";
    for (const since = Date.now(); ; await sleep(500)) {
      const { rows = [] } = await this.run(active).catch(() => ({}));
      if (nodes.every((node) => rows.flat().includes(node)) && (await this.#hasStarted(nodes))) return this;
      const failed = started.find(({ child }) => child.exitCode !== null || child.signalCode !== null);
      if (!failed && Date.now() - since < START_MS) continue;
      await this.stop();
      throw new Error(
        `Trino did not start. Its log ends:\n${readFileSync((failed ?? started[0]).log, "utf8").slice(-3000)}`,
      );
    }
  }

  /** Without warning, as a crash would. */
  async stop(nodes = NODES) {
    for (const node of nodes) {
      const pid = this.pidOf(node);
      if (pid) process.kill(pid, "SIGKILL");
      while (this.pidOf(node)) await sleep(50);
      rmSync(join(this.folder, node, "pid"), { force: true });
    }
  }

  run(statements, options) {
    return runOnTrino(this.url, statements, options);
  }

  /** What an owner does once, for pseudonyms. */
  makeSecret() {
    return this.run(secretSetUp(["lake", "private_db_mcp", "secret"]));
  }

  /** As `--db` takes it. */
  addressOf(schema, { user = "assistant", catalog = "lake" } = {}) {
    return `trino://${user}@127.0.0.1:${this.port}/${catalog}/${schema}?ssl=false`;
  }

  /** Undefined unless the node runs. */
  pidOf(node) {
    try {
      const pid = Number(readFileSync(join(this.folder, node, "pid"), "utf8"));
      process.kill(pid, 0);
      // After a restart of the machine, another program may have that number.
      const isOurs = process.platform !== "linux" || readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(this.folder);
      return isOurs ? pid : undefined;
    } catch {
      return undefined;
    }
  }

  /** The coordinator may still list a node that was killed. */
  async #hasStarted(nodes) {
    return nodes.every((node) =>
      readFileSync(join(this.folder, node, "server.log"), "utf8").includes("SERVER STARTED"),
    );
  }

  #launch(node, detached, forSpeed) {
    const cwd = join(this.folder, node);
    const log = join(cwd, "server.log");
    const output = openSync(log, "w");
    const options = [
      "-Xmx3G",
      "-XX:+UseG1GC",
      "-XX:+ExitOnOutOfMemoryError",
      "-XX:ReservedCodeCacheSize=512M",
      ...(forSpeed ? [] : ["-XX:TieredStopAtLevel=1"]),
      "-Djdk.attach.allowAttachSelf=true",
      "-Dfile.encoding=UTF-8",
      "-Duser.timezone=UTC",
      `-Dconfig=${join(cwd, "etc", "config.properties")}`,
      ...["-cp", join(TRINO_PREFIX, "opt", "trino-server", "lib", "*"), "io.trino.server.TrinoServer"],
    ];
    // Else the Hive connector's cloud libraries would ask the network where they are.
    const env = { ...process.env, AWS_EC2_METADATA_DISABLED: "true", NO_GCE_CHECK: "true" };
    const child = spawn(join(TRINO_PREFIX, "bin", "java"), options, {
      cwd,
      env,
      detached,
      stdio: ["ignore", output, output],
    });
    closeSync(output);
    writeFileSync(join(cwd, "pid"), String(child.pid));
    child.unref();
    if (!detached) process.once("exit", () => child.kill("SIGKILL"));
    return { child, log };
  }
}
