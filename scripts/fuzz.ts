// A long run of a twin fuzzer: npm run fuzz -- [--engine sqlite|postgres|mariadb|mysql|trino] [--queries N] [--seed N]
// --per-world N asks each world so many queries, in place of the engine's usual number.
// On PostgreSQL, --without FEATURE,… leaves features of test/fuzz/postgres/world.ts out, and --uneven-statistics shows
// the differences that SECURITY.md excludes.
// On MariaDB and MySQL, --tokens runs the tokenizer fuzzer instead, where each text has a seed of its own.
// Prints each difference as a line of JSON, then the tally. A world's seed repeats it: --seed N --queries 1.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Progress } from "../src/cli/terminal.ts";
import { fuzzTwins } from "../test/fuzz/run-twins.ts";

const atEnd = [];

/** Each gives a flavour, and how many queries one of its worlds is worth. */
const ENGINES = {
  async sqlite(folder) {
    const { sqliteFlavour } = await import("../test/fuzz/sqlite/world.ts");
    return { flavour: await sqliteFlavour(folder), queriesPerWorld: 100 };
  },
  async postgres(_folder, options) {
    const { startCluster } = await import("../test/support/postgres-cluster.ts");
    const { CLUSTER_SETTINGS, postgresFlavour } = await import("../test/fuzz/postgres/world.ts");
    const cluster = await startCluster({ settings: CLUSTER_SETTINGS });
    atEnd.push(() => cluster.remove());
    const flavour = await postgresFlavour(cluster, {
      without: options.without?.split(","),
      hasUnevenStatistics: options["uneven-statistics"],
    });
    atEnd.push(() => flavour.close());
    return { flavour, queriesPerWorld: 400 };
  },
  mariadb: () => onTwoServers("mariadb"),
  mysql: () => onTwoServers("mysql"),
  async trino() {
    const { startTrino } = await import("../test/support/start-trino.ts");
    const { trinoFlavour } = await import("../test/fuzz/trino/world.ts");
    const { cluster, remove } = await startTrino();
    atEnd.push(remove);
    const flavour = trinoFlavour(cluster);
    atEnd.push(() => flavour.close());
    return { flavour, queriesPerWorld: 250 };
  },
};

async function twoServers(product, optionsOfFirst = []) {
  const { startServer } = await import("../test/support/mysql-server.ts");
  const { SERVER_OPTIONS } = await import("../test/fuzz/mysql/world.ts");
  const servers = [];
  atEnd.push(() => Promise.all(servers.map((server) => server.remove())));
  for (const options of [optionsOfFirst, []]) servers.push(await startServer(product, [...SERVER_OPTIONS, ...options]));
  return servers;
}

async function onTwoServers(product) {
  const { mysqlFlavour } = await import("../test/fuzz/mysql/world.ts");
  const flavour = await mysqlFlavour(await twoServers(product));
  atEnd.push(() => flavour.close());
  return { flavour, queriesPerWorld: 250 };
}

async function runTwins(options, run) {
  const { flavour, queriesPerWorld: usual } = await ENGINES[options.engine](run.folder, options);
  const queriesPerWorld = Number(options["per-world"] ?? usual);
  const worlds = Math.ceil(Number(options.queries) / queriesPerWorld);
  return fuzzTwins(flavour, { ...run, worlds, queriesPerWorld });
}

async function runTokens({ engine, queries }, { onWorld, ...run }) {
  const { DIGEST_OPTIONS, fuzzTokens } = await import("../test/fuzz/mysql/tokens.ts");
  return fuzzTokens(await twoServers(engine, DIGEST_OPTIONS), { ...run, queries: Number(queries), onBatch: onWorld });
}

/** For each kind of difference: how many, the first, and the traits of the queries. */
function countByKind(differences) {
  const kinds = {};
  for (const { kind, seed, afterQueries, asked } of differences) {
    kinds[kind] ??= { count: 0, firstSeed: seed, afterQueries, traits: {} };
    kinds[kind].count++;
    for (const trait of asked.traits ?? []) kinds[kind].traits[trait] = (kinds[kind].traits[trait] ?? 0) + 1;
  }
  return kinds;
}

const { values } = parseArgs({
  options: {
    engine: { type: "string", default: "sqlite" },
    queries: { type: "string", default: "100000" },
    seed: { type: "string", default: "1" },
    "per-world": { type: "string" },
    tokens: { type: "boolean" },
    without: { type: "string" },
    "uneven-statistics": { type: "boolean" },
  },
});
if (!Object.hasOwn(ENGINES, values.engine))
  throw new Error(`--engine takes one of ${Object.keys(ENGINES).join(", ")}.`);
if (![values.queries, values.seed].every((value) => /^\d+$/.test(value))) {
  throw new Error("--queries and --seed take whole numbers.");
}

if (!/^[1-9]\d*$/.test(values["per-world"] ?? "1")) throw new Error("--per-world takes a whole number above 0.");

if ((values.without || values["uneven-statistics"]) && values.engine !== "postgres")
  throw new Error("--without and --uneven-statistics are for --engine postgres.");
if (values.tokens && !["mariadb", "mysql"].includes(values.engine))
  throw new Error("--tokens is for --engine mariadb or mysql.");

const folder = mkdtempSync(join(tmpdir(), "private-db-mcp-fuzz-"));
const progress = new Progress();
// A server would outlive a run that is killed. So the first signal ends the run after its world, with the tally.
const stopping = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stopping.abort());
try {
  let printed = 0;
  const {
    differences,
    refusedWorlds = [],
    ...counts
  } = await (values.tokens ? runTokens : runTwins)(values, {
    folder,
    seed: Number(values.seed),
    signal: stopping.signal,
    onWorld({ queries, differences }) {
      // At once, so that a run that is stopped keeps what it found.
      for (; printed < differences.length; printed++) console.log(JSON.stringify(differences[printed]));
      progress.update(`${queries} queries, ${differences.length} differences`);
    },
  });
  progress.end();
  for (const refused of refusedWorlds) console.log(JSON.stringify({ kind: "policy refused", ...refused }));
  const found = { refusedWorlds: refusedWorlds.length, differences: differences.length };
  console.log(JSON.stringify({ ...counts, ...found, kinds: countByKind(differences) }));
  process.exitCode = found.differences + found.refusedWorlds > 0 || stopping.signal.aborted ? 1 : 0;
} finally {
  for (const cleanUp of atEnd.reverse()) await cleanUp();
  rmSync(folder, { recursive: true });
}
