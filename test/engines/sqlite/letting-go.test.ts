import { readdirSync, renameSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { backup, DatabaseSync } from "@photostructure/sqlite";
import { describe, expect, onTestFinished, test } from "vitest";
import { tempFolder, writeSqlite } from "../../support/files.ts";
import { allPublic, open, openSqlite } from "../../support/gateway.ts";
import { eventually, onLinux } from "../../support/processes.ts";
import { filesOpenInChildren } from "./open-files.ts";

const holding = (mode, value, rows = 1) => `
  PRAGMA journal_mode = ${mode}; CREATE TABLE t (id INTEGER PRIMARY KEY, v);
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${rows}) INSERT INTO t SELECT i, '${value}' FROM n`;
const IDLE_MS = 1000;

function application(file) {
  const database = new DatabaseSync(file);
  onTestFinished(() => database.close());
  return database;
}

test.runIf(onLinux).each(["WAL", "DELETE"])("an idle server holds no file of a %s database open", async (mode) => {
  const served = await openSqlite(holding(mode, "x"), { tables: { t: { public_columns: "all", sealed: true } } });
  for (let round = 0; round < 5; round++)
    await Promise.all(["SELECT * FROM t", "SELECT no"].map((sql) => served.ask(sql)));
  await eventually(() => expect(filesOpenInChildren().filter(({ path }) => path.startsWith(served.db))).toEqual([]));
});

test.each([
  ["right after one query", 1, 0],
  ["a second after many", 20, IDLE_MS],
])("a file renamed over a WAL database is whole, when its last writer closed %s", async (_, queries, pause) => {
  const served = await openSqlite(holding("WAL", "old", 2000), allPublic("t"));
  for (let round = 0; round < queries; round++) await served.rows("SELECT count(*) FROM t");
  await sleep(pause);
  writeSqlite("UPDATE t SET v = 'written by the application'", served.db);
  expect(readdirSync(dirname(served.db))).toEqual(["data.db"]);
  renameSync(writeSqlite(holding("WAL", "new", 500)), served.db);
  expect(await served.rows("SELECT v, count(*) FROM t GROUP BY v")).toEqual([["new", 500]]);
  expect(application(served.db).prepare("PRAGMA integrity_check").get().integrity_check).toBe("ok");
});

test.each(["WAL", "DELETE"])(
  "a %s database that is restored through SQLite is whole, even between quick queries",
  async (mode) => {
    const served = await openSqlite(holding(mode, "old", 2000), {
      tables: { t: { public_columns: "all", sealed: true } },
    });
    const replacement = application(writeSqlite(holding("DELETE", "new", 500)));
    for (let round = 0; round < 3; round++) await served.rows("SELECT count(*) FROM t");
    await backup(replacement, served.db);
    expect(await served.rows("SELECT v, count(*) FROM t GROUP BY v")).toEqual([["new", 500]]);
  },
);

describe.each([
  ["DELETE", "closes"],
  ["WAL", "closes"],
  ["WAL", "stays open"],
])("in %s mode, with a writer that %s", (mode, writer) => {
  test("a copy outlives idleness, and no write", async () => {
    const file = writeSqlite(holding(mode, "a"));
    const link = onLinux ? join(tempFolder(), "link.db") : file;
    if (onLinux) symlinkSync(file, link);
    const connection = writer === "closes" ? undefined : application(file);
    const write = (sql) => (connection ? connection.exec(sql) : writeSqlite(sql, file));
    write("UPDATE t SET v = 'b'");
    await sleep(2100);
    // Each copy draws its own number.
    const served = await open(link, {
      tables: { t: { public_columns: "all", sealed: true, computed: { drawn: "random()" } } },
    });
    const first = await served.rows("SELECT v, drawn FROM t");
    await sleep(IDLE_MS);
    expect(await served.rows("SELECT v, drawn FROM t")).toEqual(first);
    for (const [at, value] of [..."cdefghij"].entries()) {
      await sleep(at % 2 ? 150 : 0);
      write(`UPDATE t SET v = '${value}'`);
      await sleep(at % 4 < 2 ? 150 : 0);
      expect(await served.rows("SELECT v FROM t")).toEqual([[value]]);
    }
  });
});

test("statistics of hidden values, gathered while the server was idle, take a table off the live route", async () => {
  const served = await openSqlite(
    `CREATE TABLE other (a UNIQUE); INSERT INTO other VALUES (1); ANALYZE;
    CREATE TABLE t (id INTEGER PRIMARY KEY, a, secret); CREATE INDEX by_a ON t (a); CREATE INDEX by_secret ON t (secret, a); INSERT INTO t VALUES (1, 2, 3)`,
    // Only an answer from a copy carries a note under this limit.
    { tables: { t: { public_columns: ["id", "a"] } }, limits: { max_staleness_ms: 1 } },
  );
  const notes = async () => (await served.data("SELECT id FROM t WHERE a = 2")).notes;
  expect(await notes()).toBeUndefined();
  await sleep(IDLE_MS);
  writeSqlite("ANALYZE", served.db);
  expect(await notes()).toEqual([expect.stringContaining("read from a copy")]);
});
