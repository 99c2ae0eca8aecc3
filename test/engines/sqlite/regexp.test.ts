import { DatabaseSync } from "@photostructure/sqlite";
import { beforeAll, expect, test } from "vitest";
import { provideRegexp } from "../../../src/engines/sqlite/file/regexp.ts";
import { run } from "../../support/command.ts";
import { writePolicy, writeSqlite } from "../../support/files.ts";
import { allPublic, open, openSqlite } from "../../support/gateway.ts";
import { asTwins } from "../../support/twins.ts";

/** As an application that has its own regexp() would write it. */
function write(sql) {
  const file = writeSqlite("");
  const database = new DatabaseSync(file);
  provideRegexp(database);
  database.exec(`PRAGMA synchronous = OFF; ${sql}`);
  database.close();
  return file;
}

const people = (secret = "^x") => `
  CREATE TABLE t (id INTEGER PRIMARY KEY, code TEXT, remark TEXT, is_number AS (code REGEXP '^\\d+$'));
  CREATE INDEX by_kind ON t (code REGEXP '^a'); CREATE INDEX hidden ON t (id) WHERE remark REGEXP 'x';
  INSERT INTO t VALUES (1, 'ab', '${secret}'), (2, '12', 'y'), (3, 'b', 'x');
  CREATE VIEW lettered AS SELECT id FROM t WHERE code REGEXP '[a-z]';
  CREATE VIEW numbers AS SELECT is_number FROM t;
  CREATE VIEW tried AS SELECT id FROM t WHERE code REGEXP remark; ANALYZE`;
const SHOWN = { public_columns: ["id", "code", "is_number"] };

let served;
beforeAll(async () => {
  served = await open(write(people()), { tables: { t: SHOWN, ...allPublic("lettered").tables } });
});

test.each([
  ["'abc' REGEXP 'b'", 1],
  ["regexp('^b', 'abc')", 0],
  ["'abc' NOT REGEXP 'B'", 1],
  ["NULL REGEXP 'a'", null],
  ["'a' REGEXP NULL", null],
  ["typeof('a' REGEXP 'a')", "integer"],
  ["'a' || char(10) || 'b' REGEXP '^a.b$'", 1],
  ["'a' || char(10) || 'b' REGEXP '^b'", 0],
  ["'😀' REGEXP '^.$'", 1],
  ["'é' REGEXP '\\w'", 0],
  ["char(160) REGEXP '\\s'", 0],
  ["char(160) REGEXP '^\\S$'", 1],
  ["char(9) REGEXP '[x\\s]'", 1],
  ["char(7) REGEXP '\\a'", 1],
  ["'a-b@c' REGEXP 'a\\-b\\@c'", 1],
  ["'a]}' REGEXP '^a]}$'", 1],
  ["']' REGEXP '[]a]'", 1],
  ["'aaa' REGEXP '^a{,2}$'", 0],
  ["'aa' REGEXP '^a{2}$'", 1],
  ["'one two' REGEXP '\\btwo\\b|x{1,3}'", 1],
  ["'Aé' REGEXP '\\x41\\u00e9'", 1],
  ["'é' REGEXP '^\\p{L}$'", 1],
  ["9007199254740993 REGEXP '993$'", 1],
  ["1.0 REGEXP '^1\\.0$'", 1],
  ["x'6162' REGEXP '^ab$'", 1],
])("%s is %s", async (expression, value) => {
  expect(await served.rows(`SELECT ${expression}`)).toEqual([[value]]);
});

test.each(["(", "[[:digit:]]", "[[:digit:]x", "(?i)a", "\\Aa", "[]", "a\\"])(
  "the pattern %s is an error",
  async (pattern) => {
    const { code, message, hint } = (await served.ask("SELECT 'a' REGEXP ?", [pattern])).error;
    expect([code, message]).toEqual(["QUERY_FAILED", expect.stringContaining("pattern is not valid")]);
    expect(hint).toContain("as in JavaScript");
  },
);

test.each([
  ["an index", "SELECT id FROM t WHERE (code REGEXP '^a') = 1", [[1]]],
  ["a generated column", "SELECT id FROM t WHERE is_number", [[2]]],
  ["a view", "SELECT id FROM lettered ORDER BY id", [[1], [3]]],
  ["a masked column, as it is masked", "SELECT count(*) FROM t WHERE remark REGEXP 'x'", [[0]]],
])("REGEXP works in %s", async (_, sql, rows) => {
  expect(await served.rows(sql)).toEqual(rows);
});

test("a failure is not repeated when the same SQL comes with a good pattern", async () => {
  for (const _ of [1, 2, 3]) {
    expect((await served.ask("SELECT 'b' REGEXP ?", ["("])).ok).toBe(false);
    expect(await served.rows("SELECT 'b' REGEXP ?", ["b"])).toEqual([[1]]);
  }
});

test("REGEXP works in a filter, a computed column and a copied view, and prove passes", async () => {
  const t = { ...SHOWN, rows: "code REGEXP :kind", computed: { short: "regexp('^.$', code)" } };
  const policy = { tables: { t, ...allPublic("numbers").tables } };
  const own = await open(write(people()), policy, { variables: { kind: "b$" } });
  expect(await own.rows("SELECT id, short FROM t")).toEqual([
    [1, 0],
    [3, 1],
  ]);
  expect(await own.rows("SELECT sum(is_number) FROM numbers")).toEqual([[1]]);
  const files = ["--db", own.db, "--policy", writePolicy({ tables: { t } })];
  const { status, stdout } = await run(["prove", ...files, "--var", "kind=b$", "--json"]);
  expect(status).toBe(0);
  expect(stdout).not.toContain("SQLite refused the change");
});

test("a pattern that backtracks without end stops at the deadline, and the next call works", async () => {
  const own = await open(served.db, { tables: { t: SHOWN }, limits: { timeout_ms: 1000 } });
  const { error } = await own.ask("SELECT ? REGEXP '^(a+)+$'", [`${"a".repeat(80)}b`]);
  expect(error.code).toBe("RESOURCE_LIMIT");
  expect(await own.rows("SELECT 'a' REGEXP 'a'")).toEqual([[1]]);
});

test.each([
  ["a filter", { t: { ...SHOWN, rows: "code REGEXP remark" } }, "SELECT id FROM t"],
  ["a computed column", { t: { ...SHOWN, computed: { k: "code REGEXP remark" } } }, "SELECT k FROM t"],
  ["a view", allPublic("tried").tables, "SELECT id FROM tried"],
])("a hidden pattern that fails in %s is not described", async (_, tables, sql) => {
  const twins = asTwins(await Promise.all(["(one", "two)["].map((secret) => open(write(people(secret)), { tables }))));
  expect((await twins.ask(sql)).error.code).toBe("QUERY_FAILED");
});

test("the caller's pattern does not fail on a hidden row", async () => {
  const own = await openSqlite(
    "CREATE TABLE t (p, mine); CREATE INDEX i ON t (p); INSERT INTO t VALUES ('a', 1), ('(', 0)",
    {
      tables: { t: { public_columns: ["p"], rows: "mine" } },
    },
  );
  expect(await own.rows("SELECT p FROM t WHERE p > '' AND 'a' REGEXP p")).toEqual([["a"]]);
});

test("the open form leaves out a view that uses REGEXP or median(), so that its fingerprint holds", async () => {
  const own = await open(
    write(`${people()}; CREATE VIEW ids AS SELECT id FROM t; CREATE VIEW middle AS SELECT median(id) FROM t`),
    { denied_tables: [] },
  );
  expect((await own.ask("SELECT * FROM lettered")).error.hint).toContain("Available tables: ids, t.");
});

test.each([
  ["listed", allPublic("v")],
  ["read by a filter", { tables: { t: { public_columns: "all", rows: "a IN (SELECT name FROM v)" } } }],
])("a view over a pragma, which would describe our connection, cannot be %s", async (_, policy) => {
  const sql = "CREATE TABLE t (a); CREATE VIEW v AS SELECT name FROM pragma_database_list";
  await expect(openSqlite(sql, policy)).rejects.toThrow("would describe this server's connection");
});
