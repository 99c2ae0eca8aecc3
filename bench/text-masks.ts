import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { HOW_TO_GET_POSTGRES, POSTGRES_BIN, runSql, startCluster } from "../test/support/postgres-cluster.ts";
import { HOSTILE_TEXTS } from "./hostile-texts.ts";
import { inMs, interleave, milliseconds } from "./measure.ts";
import { startOurs } from "./servers.ts";
import { withTables } from "./shop.ts";

const JSON_KEYS = { json_keys: ["plan", "billing.country"] };
const NOTE =
  "Hello, my parcel 4471 came late and the box was torn. Please write to ada@example.org or call +1 (555) 123-4567 after 17:30.";
const SETTINGS = '{"plan":"pro","seats":12,"billing":{"country":"PL","card":"4111 1111 1111 1111"},"tags":["a","b"]}';

/** A name, the mask, the column's type and an ordinary value. */
const ORDINARY = [
  ["pseudonym", "pseudonym", "text", "Ada@Example.org"],
  ["folded pseudonym", { pseudonym: "folded" }, "text", "Ada@Example.org"],
  ["scrub", "scrub", "text", NOTE],
  ["json_keys on text", JSON_KEYS, "text", SETTINGS],
  ["json_keys on jsonb", JSON_KEYS, "jsonb", SETTINGS],
];

export async function textMasks(context) {
  const file = join(context.folder, "texts.db");
  const database = new DatabaseSync(file);
  const onSqlite = (sql, values = []) => database.prepare(sql.replace("$1", "?")).run(...values);
  await measure({ name: "SQLite", db: file, run: onSqlite, types: ["text"] }, context);
  database.close();

  if (!POSTGRES_BIN) return console.log(`  ${HOW_TO_GET_POSTGRES}`);
  const cluster = await startCluster({ settings: { autovacuum: "off" } });
  try {
    const db = await cluster.database();
    const run = (sql, values) => runSql(db, sql, values);
    await measure({ name: "PostgreSQL", db, run, types: ["text", "jsonb"] }, context);
  } finally {
    await cluster.remove();
  }
}

async function measure(engine, context) {
  for (const each of ORDINARY.filter(([, , type]) => engine.types.includes(type))) await perRow(engine, each, context);
  await linearity(engine, "scrub", "scrub", context);
  await linearity(engine, "json_keys", JSON_KEYS, context);
}

async function serving({ db, run }, mask, type, folder) {
  await run("DROP TABLE IF EXISTS t");
  await run(`CREATE TABLE t (v ${type})`);
  const limits = { timeout_ms: 300_000, seal_timeout_ms: 300_000 };
  const ours = await startOurs(folder, db, withTables({ t: { masks: { v: mask } } }, limits));
  return { ask: () => ours.query("SELECT sum(length(CAST(v AS text))) FROM t"), close: () => ours.close() };
}

async function perRow(engine, [name, mask, type, value], { folder, scale, report }) {
  const rows = 50_000 * scale;
  const { ask, close } = await serving(engine, mask, type, folder);
  const numbers = `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${rows})`;
  await engine.run(`${numbers} INSERT INTO t SELECT CAST($1 AS ${type}) FROM n`, [value]);
  const time = (await interleave({ ask }, { rounds: 3 })).ask;
  report(`${engine.name}, ${name}, a row`, (time * 1000) / rows, "µs", { detail: `${value.length} characters` });
  await close();
}

/** Ten times the text takes 10 times as long in linear time, and 100 times in quadratic time. */
async function linearity(engine, name, mask, { folder, scale, report }) {
  const { ask, close } = await serving(engine, mask, "text", folder);
  await ask();
  const timeOf = async (text) => {
    await engine.run("DELETE FROM t");
    await engine.run("INSERT INTO t VALUES ($1)", [text]);
    return milliseconds(ask);
  };
  const results = [];
  for (const [label, make] of HOSTILE_TEXTS[name]) {
    const times = [];
    for (const bytes of [100_000, 1_000_000, 10_000_000]) times.push(await timeOf(make(bytes * scale)));
    results.push({ time: times[2], growth: times[2] / times[1], detail: `${label}: ${times.map(inMs).join(", ")}` });
  }
  const worstBy = (key) => results.toSorted((left, right) => right[key] - left[key])[0];
  const [slowest, steepest] = [worstBy("time"), worstBy("growth")];
  const subject = `${engine.name}, ${name} on hostile text`;
  report(`${subject}, slowest of ${10 * scale} MB`, slowest.time, "ms", { detail: slowest.detail });
  report(`${subject}, most growth for ten times the text`, steepest.growth, "×", {
    atMost: 30,
    detail: steepest.detail,
  });
  await close();
}
