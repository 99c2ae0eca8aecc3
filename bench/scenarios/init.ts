import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { DatabaseSync } from "@photostructure/sqlite";
import { milliseconds } from "../measure.ts";
import { CLI } from "../servers.ts";
import { shopDatabase } from "../shop.ts";

const MOST_SECONDS = 5;
/** Enough that both ends of every table are sampled in full. */
const ROWS_PER_TABLE = 250;

export default async function ({ folder, scale, report }) {
  const [tables, rows] = [500 * scale, 2_000_000 * scale];
  const databases = [
    [`${tables} tables`, manyTables(folder, tables), tables],
    [`${rows} rows`, shopDatabase(folder, rows), 3],
  ];
  for (const [label, db, expected] of databases) {
    const policy = join(folder, `draft of ${label}.yaml`);
    const timed = async (...args) => {
      let printed;
      const time = await milliseconds(async () => {
        const command = [CLI, ...args, "--db", db, "--policy", policy, "--json"];
        printed = await promisify(execFile)(process.execPath, command, { maxBuffer: 2 ** 28 });
      });
      return { seconds: time / 1000, ...JSON.parse(printed.stdout) };
    };
    const { seconds, steps } = await timed("init");
    const listed = new Set(steps.filter(({ action }) => action === "added").map(({ table }) => table));
    if (listed.size !== expected) throw new Error(`init listed ${listed.size} tables of ${expected}.`);
    report(`init on ${label}`, seconds, "s", { atMost: scale === 1 ? MOST_SECONDS : undefined });
    report(`init --update on ${label}`, (await timed("init", "--update")).seconds, "s");
    report(`check on ${label}`, (await timed("check")).seconds, "s");
  }
}

/** Two columns of each table have names that say nothing, so that every detector runs. */
function manyTables(folder, count) {
  const file = join(folder, "many-filled-tables.db");
  const database = new DatabaseSync(file);
  database.exec("PRAGMA synchronous = OFF; BEGIN");
  for (let at = 0; at < count; at++) {
    database.exec(`
      CREATE TABLE table_${at} (id INTEGER PRIMARY KEY, parent_id INTEGER REFERENCES table_0, name TEXT, email TEXT,
        status TEXT, amount REAL, created_at TEXT, notes TEXT, c1 TEXT, c2 INTEGER);
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${ROWS_PER_TABLE})
      INSERT INTO table_${at} SELECT i, 1 + i % 9, 'Item ' || i, 'c' || i || '@example.org', iif(i % 7, 'paid', 'open'),
        i * 37 % 1000 / 10.0, date('2020-01-01', i || ' days'), 'a few words on row ' || i, 'lot ' || i * ${at + 1}, i * 13 FROM n`);
  }
  database.exec("COMMIT");
  database.close();
  return file;
}
