import {
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join, relative } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe, expect, onTestFinished, test } from "vitest";
import { fileUri } from "../../../src/engines/sqlite/file/file-uri.ts";
import { inspectSchema } from "../../../src/gateway/operations/schema.ts";
import { run } from "../../support/command.ts";
import { tempFolder, writePolicy, writeSqlite } from "../../support/files.ts";
import { allPublic, open, openSqlite } from "../../support/gateway.ts";
import { eventually } from "../../support/processes.ts";

const holding = (value) => `CREATE TABLE t (id INTEGER PRIMARY KEY, v); INSERT INTO t VALUES (1, '${value}')`;
const POLICY = { tables: { t: { public_columns: ["id", "v"] } } };
const onWindows = process.platform === "win32";

function writerOf(file) {
  const writer = new DatabaseSync(file);
  onTestFinished(() => writer.close());
  return writer;
}

test.each(["with space.db", "hash#1.db", "100%25.db", "é'&mode=rwc.db"])(
  "opens exactly %s, by a relative path",
  async (name) => {
    const folder = tempFolder();
    const file = writeSqlite(holding("here"), join(folder, name));
    expect(await (await open(relative(".", file), POLICY)).rows("SELECT v FROM t")).toEqual([["here"]]);
    expect(readdirSync(folder)).toEqual([name]);
  },
);

test.each([
  ["a missing file", () => {}, /data\.db: there is no such file/],
  ["a folder", (file) => mkdirSync(file), /not a file/],
  ["a text file", (file) => writeFileSync(file, "name,email\n".repeat(99)), /not a database/],
  ["a truncated file", (file) => truncateSync(writeSqlite(holding("x"), file), 5000), /truncated/],
])("%s stops start-up and names the cause", async (_, prepare, cause) => {
  const folder = tempFolder();
  prepare(join(folder, "data.db"));
  const before = readdirSync(folder);
  await expect(open(join(folder, "data.db"), POLICY)).rejects.toThrow(cause);
  expect(readdirSync(folder)).toEqual(before);
});

describe.each([false, true])("with sealed: %s, the next call sees", (sealed) => {
  const serve = async (sql = holding("old")) => {
    const served = await openSqlite(sql, { tables: { t: { ...POLICY.tables.t, sealed } } });
    expect(await served.rows("SELECT v FROM t")).toEqual([["old"]]);
    return served;
  };

  test("committed rows of a live WAL writer, and no others", async () => {
    const served = await serve(`PRAGMA journal_mode = WAL; ${holding("old")}`);
    const writer = writerOf(served.db);
    writer.exec("UPDATE t SET v = 'committed'; BEGIN; UPDATE t SET v = 'pending'");
    expect(await served.rows("SELECT v FROM t")).toEqual([["committed"]]);
  });

  test("a new column masked, and a new table not at all", async () => {
    const served = await serve();
    writeSqlite("ALTER TABLE t ADD COLUMN added DEFAULT 'SECRET'; CREATE TABLE other AS SELECT 'SECRET'", served.db);
    expect(await served.data("SELECT * FROM t")).toMatchObject({
      rows: [[1, "old", null]],
      masked_columns: ["t.added"],
    });
    expect((await served.ask("SELECT * FROM other")).error.message).toBe('There is no table "other".');
    expect((await served.call(inspectSchema({}))).data.tables).toMatchObject([{ name: "t" }]);
  });

  test("a column that the policy names as lost, until it is back", async () => {
    const served = await serve();
    writeSqlite("ALTER TABLE t RENAME v TO SECRET", served.db);
    const reply = await served.ask("SELECT * FROM t");
    expect(reply.error.code).toBe("POLICY_MISMATCH");
    expect(JSON.stringify(reply)).not.toContain("SECRET");
    expect(served.messages).toEqual([expect.stringMatching(/policy\.yaml:\d+: .*no column "v"/)]);
    writeSqlite("ALTER TABLE t RENAME SECRET TO v", served.db);
    expect(await served.rows("SELECT v FROM t")).toEqual([["old"]]);
  });

  test.skipIf(onWindows).each([
    ["renamed over it", renameSync],
    ["copied over it", copyFileSync],
  ])("a file %s, even with the same counters and other columns", async (_, replace) => {
    const served = await serve();
    replace(writeSqlite(holding("new")), served.db);
    expect(await served.rows("SELECT v FROM t")).toEqual([["new"]]);
    replace(
      writeSqlite("CREATE TABLE t (id INTEGER PRIMARY KEY, hidden, v); INSERT INTO t VALUES (1, 'SECRET', 'moved')"),
      served.db,
    );
    expect(await served.rows("SELECT v FROM t")).toEqual([["moved"]]);
  });
});

test.skipIf(onWindows).each([
  ["deleted", (file) => rmSync(file)],
  ["truncated", (file) => truncateSync(file, 5000)],
  ["overwritten", (file) => writeFileSync(file, "garbage ".repeat(2000))],
  ["corrupt in a table's page", (file) => writeFileSync(file, readFileSync(file).fill(0xff, 4096, 4200))],
])("a file %s while serving is unavailable, names no path, and is read again once restored", async (_, damage) => {
  const served = await openSqlite(holding("sound"), POLICY);
  const sound = readFileSync(served.db);
  await served.rows("SELECT v FROM t");
  damage(served.db);
  const { error } = await served.ask("SELECT v FROM t");
  expect(error.code).toBe("DATABASE_UNAVAILABLE");
  expect(JSON.stringify(error)).not.toContain("data.db");
  expect(served.messages).toEqual([expect.stringContaining("data.db")]);
  writeFileSync(served.db, sound);
  expect(await served.rows("SELECT v FROM t")).toEqual([["sound"]]);
});

test.each(["SELECT * FROM t", "SELECT json(v) FROM t", "SELECT * FROM nothing_here"])(
  "no lock stays after %s",
  async (sql) => {
    const served = await openSqlite(`${holding("x")}, (2, 'y'), (3, 'z')`, POLICY);
    await served.ask(sql, [], 1);
    expect(() => writerOf(served.db).exec("BEGIN EXCLUSIVE; COMMIT")).not.toThrow();
  },
);

test.each(["DELETE", "WAL"])(
  "the owner is told to serve a copy of a file that is held exclusively: %s",
  async (mode) => {
    const file = writeSqlite(`PRAGMA journal_mode = ${mode}; ${holding("x")}`);
    writerOf(file).exec("PRAGMA locking_mode = EXCLUSIVE; UPDATE t SET v = 'y'");
    const { status, stderr } = await run(["check", "--db", file, "--policy", writePolicy(POLICY)]);
    expect(status).not.toBe(0);
    expect(stderr).toContain("close that program or serve a copy");
  },
);

test.each([
  ["\\\\server\\share\\x.db", "file:////server/share/x.db"],
  ["//server/share/x.db", "file:////server/share/x.db"],
  ["\\\\localhost\\c$\\a b\\100%#.db", "file:////localhost/c%24/a%20b/100%25%23.db"],
  ["\\\\?\\UNC\\server\\share\\x.db", "file:////%3F/UNC/server/share/x.db"],
])("on Windows, %s has a URI with an empty authority", (path, uri) => {
  expect(fileUri(path, "win32")).toBe(uri);
});

test.skipIf(onWindows)("SQLite reads such a URI as a path that begins with two slashes", () => {
  const file = writeSqlite(holding("here"), join(tempFolder(), "a b#.db"));
  const database = new DatabaseSync(`${fileUri(`/${file}`, "win32")}?mode=ro`);
  onTestFinished(() => database.close());
  expect(database.prepare("SELECT v FROM t").get().v).toBe("here");
});

test("with max_staleness_ms a copy is reused, and the reply says how old it may be", async () => {
  const served = await openSqlite(holding("old"), {
    tables: { t: { ...POLICY.tables.t, sealed: true } },
    limits: { max_staleness_ms: 600_000 },
  });
  await served.rows("SELECT v FROM t");
  writeSqlite("UPDATE t SET v = 'new'", served.db);
  const { rows, notes } = await served.data("SELECT v FROM t");
  expect(rows).toEqual([["old"]]);
  expect(notes).toContain("t: read from a copy that may be up to 600000 ms old.");
});

test("a broken view or an unknown virtual table that the policy does not name is no obstacle", async () => {
  const file = writeSqlite(
    `${holding("x")}; CREATE VIEW broken AS SELECT * FROM gone; CREATE VIRTUAL TABLE f USING fts5(a)`,
  );
  writeFileSync(file, readFileSync(file, "latin1").replace("USING fts5", "USING nope"), "latin1");
  expect(await (await open(file, POLICY)).rows("SELECT v FROM t")).toEqual([["x"]]);
  await expect(open(file, allPublic("broken"))).rejects.toThrow(/broken: cannot be read: no such table/);
});

test("a view or trigger that says main.t is no obstacle, and is explained if the policy names it", async () => {
  const file = writeSqlite(`${holding("x")}; CREATE VIEW v AS SELECT id FROM main.t;
    CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT * FROM main.t; END; CREATE TABLE later AS SELECT 1 AS n`);
  const served = await open(file, { tables: { ...POLICY.tables, later: { public_columns: "all", sealed: true } } });
  expect(await served.rows("SELECT v, n FROM t, later")).toEqual([["x", 1]]);
  await expect(open(file, allPublic("v"))).rejects.toThrow(/without the prefix/);
});

test.each(["v > unixepoch('subsec')", "id IN (SELECT id FROM unexpired)"])(
  "a row that %s lets expire goes with no write",
  async (rows) => {
    const sql = `CREATE TABLE t (id, v); INSERT INTO t VALUES (1, unixepoch() + 2);
    CREATE VIEW unexpired AS SELECT id FROM t WHERE v > unixepoch('now')`;
    const served = await openSqlite(sql, { tables: { t: { rows } } });
    await eventually(async () => expect(await served.rows("SELECT count(*) FROM t")).toEqual([[0]]));
  },
);

test("the owner is warned, once, when a migration undoes the policy", async () => {
  const served = await openSqlite(`${holding("x")}; CREATE VIEW w AS SELECT id FROM t`, {
    tables: { t: { public_columns: ["id"] }, w: { public_columns: ["id"] } },
  });
  await served.gateway.owner.admit({});
  for (const change of ["DROP VIEW w; CREATE VIEW w AS SELECT v AS id FROM t", "CREATE TABLE more (a)"]) {
    writeSqlite(change, served.db);
    await served.rows("SELECT 1");
  }
  expect(served.messages).toEqual([expect.stringContaining("w reads masked t.v")]);
});
