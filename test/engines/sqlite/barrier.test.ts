import { DatabaseSync } from "@photostructure/sqlite";
import { describe, expect, test } from "vitest";
import { writeSqlite } from "../../support/files.ts";
import { openSqlite } from "../../support/gateway.ts";
import { openTwins } from "../../support/twins.ts";

const series = (count) => `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${count})`;
/** With this, a reply names the tables that it read from a copy. */
const TELLING = { max_staleness_ms: 600_000 };
const copiedIn = ({ notes = [] }) => notes.flatMap((note) => /^(.*): read from a copy/.exec(note)?.[1] ?? []).join();

const SHOP = `
  CREATE TABLE people (id INTEGER PRIMARY KEY, boss INTEGER, name TEXT COLLATE NOCASE, code, tenant INTEGER, email TEXT);
  INSERT INTO people VALUES
    (1, NULL, 'Ada', x'', 1, 'a'), (2, 1, 'bob', '7', 1, 'b'), (3, 1, 'Cy', 7, 1, 'c'), (4, 2, 'Dee', 7, 2, 'd');
  CREATE INDEX people_by_boss ON people (boss);
  CREATE TABLE orders (id INTEGER PRIMARY KEY, person INTEGER REFERENCES people, payer TEXT, details TEXT, gone TEXT);
  INSERT INTO orders VALUES (1, 1, 'Ada', '{}', NULL), (2, 2, 'BOB', '{}', NULL), (3, 3, 'Cy', '{}', NULL), (4, 4, 'Dee', '{}', 'x');
  CREATE TABLE grants (tenant, who);
  INSERT INTO grants VALUES (1, 'me');
  CREATE TABLE kinds (details, kind AS (details ->> 'kind'));
  CREATE VIEW granted AS SELECT tenant FROM grants`;
const PEOPLE = { public_columns: ["id", "boss", "name", "code"], allow_sensitive: "all", rows: "tenant = :tenant" };
const ORDERS = { public_columns: ["id", "person", "payer"], allow_sensitive: "all", rows: { via: "person" } };
const openShop = (people = {}, orders = {}) =>
  openSqlite(
    SHOP,
    { tables: { people: { ...PEOPLE, ...people }, orders: { ...ORDERS, ...orders } }, limits: TELLING },
    { variables: { tenant: "1" } },
  );

describe("a filtered table", () => {
  test.each([
    "gone IS NULL",
    `("gone" IS NULL) IS true`,
    "coalesce(lower(gone), '') NOT LIKE 'x%' AND date('now') > '2000'",
    { via: "person" },
    "person IN (SELECT p.id FROM grants, people p WHERE p.tenant = grants.tenant AND grants.tenant = :tenant)",
    "EXISTS (WITH own AS (SELECT id FROM people WHERE email < 'd') SELECT 1 FROM own WHERE id = person)",
  ])("is read in place under %j, so a commit shows at once", async (rows) => {
    const served = await openShop({}, { rows });
    const sql = "SELECT o.id FROM orders o JOIN people p ON p.id = o.person ORDER BY 1";
    expect(await served.rows(sql)).toEqual([[1], [2], [3]]);
    writeSqlite("DELETE FROM orders WHERE id = 2", served.db);
    const data = await served.data(sql);
    expect([data.rows, copiedIn(data)]).toEqual([[[1], [3]], ""]);
  });

  test.each([
    ["may fail on a value", "gone IS NULL AND details ->> 'a' IS NULL"],
    ["reads a table with a virtual column", "gone IS NULL AND details NOT IN (SELECT details FROM kinds)"],
    ["passes a stored value as flags", "gone IS NULL AND json_valid(details, id)"],
    ["has a stored LIMIT", "gone IS NULL AND EXISTS (SELECT 1 FROM grants LIMIT (SELECT tenant FROM grants))"],
    ["steers the planner's estimate", "likelihood(gone IS NULL, 0.0)"],
    ["has very many conditions", Array(101).fill("gone IS NULL").join(" AND ")],
    ["reads a table function", "gone IS NULL AND NOT EXISTS (SELECT 1 FROM json_each(details))"],
    ["reads a view", "person IN (SELECT id FROM people WHERE tenant IN granted)"],
    ["names a table in a way that we cannot rewrite", "person IN (SELECT id FROM 'people' WHERE email < 'd')"],
    ["leaves a variable's type in doubt", "gone IS NULL AND coalesce(:tenant, 0) IS NOT NULL"],
  ])("is copied if its filter %s", async (_, rows) => {
    const data = await (await openShop({}, { rows })).data("SELECT id FROM orders");
    expect([data.rows, copiedIn(data)]).toEqual([[[1], [2], [3]], "orders"]);
  });

  test.each([
    ["SELECT count(*) FROM people a JOIN people b ON b.boss = a.id", ""],
    ["SELECT (SELECT count(*) FROM people b WHERE b.boss = a.id) FROM people a", ""],
    ["SELECT (SELECT min(b.id) FROM people b WHERE b.id > a.id) FROM people a", "people"],
    ["SELECT (SELECT max(b.id) FROM people b WHERE b.boss = a.boss) FROM people a", "people"],
    ["SELECT (SELECT max(b.id) FROM people b WHERE b.boss = a.boss) FROM people a WHERE a.id = 2", ""],
    ["SELECT (SELECT count(*) FROM people b WHERE b.boss = a.boss AND b.id < a.id) FROM people a", "people"],
    ["SELECT (SELECT count(*) FROM people b WHERE b.code > a.code) FROM people a", "people"],
    ["SELECT id - mean FROM people, (SELECT avg(id) AS mean FROM people)", ""],
    ["SELECT count(*) FROM people a JOIN people b ON b.id IN (a.boss, a.id + 1)", "people"],
    ["WITH RECURSIVE t (id) AS (SELECT 1 UNION SELECT p.id FROM people p, t WHERE boss = t.id) SELECT * FROM t", ""],
  ])("is copied only where an index spares quadratic time: %s", async (sql, copied) => {
    expect(copiedIn(await (await openShop()).data(sql))).toBe(copied);
  });

  test("keeps a caller's groups whole, though its key is stored under another collation", async () => {
    const served = await openSqlite(
      `CREATE TABLE t (a TEXT, b, PRIMARY KEY (a COLLATE NOCASE, b)) WITHOUT ROWID; INSERT INTO t VALUES ('x', 1), ('X', 2), ('x', 3)`,
      { tables: { t: { public_columns: "all", rows: "b > 0" } } },
    );
    expect(await served.rows("SELECT a, count(*) FROM t GROUP BY a ORDER BY a")).toEqual([
      ["X", 1],
      ["x", 2],
    ]);
  });

  test("lets the caller read the message of its own failure", async () => {
    const { error } = await (await openShop()).ask("SELECT json(name) FROM people");
    expect(error.message).toContain("malformed JSON");
  });
});

describe("a key look-up", () => {
  /** A query that reads it answers only if the third row was left out behind the barrier. */
  const tripwire = { computed: { trip: "abs(-9223372036854775807 - (id = 3)) > 0" } };

  test.each([
    ["SELECT id, trip FROM people WHERE id = 2", [], [2]],
    ["SELECT id, trip FROM people WHERE ? > id AND id >= -5", [3], [1, 2]],
    ["SELECT id, trip FROM people WHERE id IN (?2, 1) AND ?1", [1, "2"], [1, 2]],
    ["SELECT id, trip FROM people ORDER BY boss LIMIT 1", [], [1]],
    ["SELECT id, trip FROM people WHERE name == 'BOB'", [], [2]],
    ["SELECT id, trip FROM people WHERE code = '7' OR code = x'00'", [], [2]],
    ["SELECT p.id, trip FROM orders o JOIN people p ON p.id = o.person WHERE o.person = 2", [], [2]],
    ["SELECT id, trip FROM people WHERE id = 1 UNION ALL SELECT id, trip FROM people WHERE id = 2", [], [1, 2]],
  ])("passes the barrier: %s", async (sql, parameters, ids) => {
    const served = await openShop(tripwire);
    expect((await served.ask("SELECT trip FROM people WHERE id + 0 = 2")).error.code).toBe("QUERY_FAILED");
    expect((await served.rows(sql, parameters)).map(([id]) => id)).toEqual(ids);
  });

  test.each([
    "SELECT (SELECT count(*) FROM people WHERE id = 1), (SELECT count(*) FROM people)",
    "SELECT (SELECT count(*) FROM people WHERE id = 1), (SELECT count(*) FROM 'people')",
    "SELECT o.id FROM people p JOIN orders o ON p.name = o.payer WHERE p.name = 'bob'",
    "SELECT o.id, p.id FROM orders o LEFT RIGHT JOIN people p ON p.id = 1 AND o.id = 1",
    "SELECT count(*) FROM (SELECT 1 AS id) x, people p JOIN orders o USING (id) WHERE p.id = 2",
    "SELECT id FROM people WHERE code = x''",
    "SELECT id FROM people WHERE name = 'bob' COLLATE BINARY OR id = 1",
  ])("loses no row: %s", async (sql) => {
    const plain = new DatabaseSync(":memory:", { returnArrays: true });
    plain.exec(`${SHOP}; DELETE FROM orders WHERE id = 4; DELETE FROM people WHERE id = 4`);
    expect((await (await openShop()).rows(sql)).sort()).toEqual(plain.prepare(sql).all().sort());
  });

  test("of a thousand values may be used many times", async () => {
    const [ids, counts] = [Array.from({ length: 1000 }, (_, id) => id), Array(50).fill("(SELECT count(*) FROM s)")];
    const sql = `WITH s AS NOT MATERIALIZED (SELECT * FROM people WHERE id IN (${ids})) SELECT ${counts.join(" + ")}`;
    expect(await (await openShop()).rows(sql)).toEqual([[150]]);
  });

  test("of the last rows reads no others", async () => {
    const served = await openShop({ computed: { trip: "abs(-9223372036854775807 - (id = 1)) > 0" } });
    for (const order of ["id DESC", "p.boss DESC"])
      expect(await served.rows(`SELECT id, trip FROM people p ORDER BY ${order} LIMIT 1`)).toEqual([[3, 1]]);
  });

  test("is not made on a generated column, which may fail on a hidden row", async () => {
    const twins = await openTwins(
      (hidden) => `CREATE TABLE t (id INTEGER PRIMARY KEY, shown, n);
        INSERT INTO t VALUES (1, 1, 5), (2, 0, ${hidden}); ALTER TABLE t ADD COLUMN size AS (abs(n))`,
      ["7", "-9223372036854775808"],
      { tables: { t: { public_columns: "all", rows: "shown" } } },
    );
    expect((await twins.ask("SELECT id FROM t WHERE size = 5")).data.rows).toEqual([[1]]);
  });
});

describe("twins give the same reply", () => {
  const hiding = { public_columns: ["id", "k"], rows: "secret > 0" };

  test("to a condition that fails on a hidden row, which an index holds", async () => {
    const twins = await openTwins(
      (hidden) => `CREATE TABLE t (id INTEGER PRIMARY KEY, k TEXT, secret); CREATE INDEX i ON t (k);
        INSERT INTO t VALUES (1, '1', 1), (2, '${hidden}', 0)`,
      ["1", "{"],
      { tables: { t: hiding } },
    );
    for (const sql of ["t", "t, (SELECT 1 UNION SELECT 1)"]) {
      const { data } = await twins.ask(`SELECT id FROM ${sql} WHERE k BETWEEN '0' AND '~' AND json(k)`);
      expect(data.rows).toEqual([[1]]);
    }
  });

  test.each([
    ["(id INTEGER PRIMARY KEY, k, secret)"],
    ["(id, k, secret, rowid AS (secret) STORED)"],
    ["(id, k, secret, PRIMARY KEY (id DESC)) WITHOUT ROWID"],
    ["(id, k, secret PRIMARY KEY) WITHOUT ROWID"],
  ])("when the filter reads %s through an index on a hidden column", async (definition) => {
    const twins = await openTwins(
      ([one, two]) => `CREATE TABLE t ${definition}; CREATE INDEX i ON t (secret, id, k);
        INSERT INTO t (id, k, secret) VALUES (1, 1, ${one}), (2, 1, ${two})`,
      ["12", "21"],
      { tables: { t: { ...hiding, rows: "secret IN (1, 2)" } } },
    );
    expect((await twins.ask("SELECT id FROM t")).data.rows).toHaveLength(2);
  });

  test("to a join, however many rows the statistics say are hidden", async () => {
    const twins = await openTwins(
      (
        crowded,
      ) => `CREATE TABLE a (id INTEGER PRIMARY KEY, k, secret); CREATE TABLE b (id INTEGER PRIMARY KEY, k, secret);
        INSERT INTO a VALUES (1, 1, 1), (2, 2, 1); INSERT INTO b VALUES (1, 2, 1), (2, 1, 1);
        ${series(5000)} INSERT INTO ${crowded} SELECT i + 2, i, 0 FROM n; ANALYZE`,
      ["a", "b"],
      { tables: { a: hiding, b: hiding } },
    );
    for (const from of ["a JOIN b USING (k)", "a, b", "a, b WHERE a.id < 3 AND b.id < 3 AND a.k = b.k"])
      expect((await twins.ask(`SELECT a.id, b.id FROM ${from}`)).data.rows.length).toBeGreaterThan(1);
  });

  test.each([
    "a.id, j.value",
    "a.id, j.value, #x(/*) FROM t a, json_each('[2,1]') j WHERE a.k = j.value -- */ FROM t --",
    "group_concat(a.id || j.value), count(1 IS DISTINCT \vFROM 2 ORDER BY 1)",
  ])("to a join that selects %j, which our tokens might take for none", async (list) => {
    const twins = await openTwins(
      (
        hiddenRows,
      ) => `CREATE TABLE t (id INTEGER PRIMARY KEY, k, secret); INSERT INTO t VALUES (1, 2, 1), (2, 1, 1), (3, 2, 1);
        ${series(hiddenRows)} INSERT INTO t SELECT i + 3, i, 0 FROM n; ANALYZE`,
      [0, 5000],
      { tables: { t: hiding } },
    );
    const { ok } = await twins.ask(`SELECT ${list} FROM t a, json_each('[2,1]') j WHERE a.k = j.value`);
    expect(ok).toBe(!list.includes("#"));
  });

  test("to so many look-ups that they could outweigh the fixed estimate", async () => {
    const columns = Array.from({ length: 45 }, (_, at) => `c${at}`);
    const twins = await openTwins(
      (hiddenRows) => `CREATE TABLE t (id INTEGER PRIMARY KEY, secret, ${columns.map((name) => `${name} DEFAULT 1`)});
        ${series(hiddenRows + 2)} INSERT INTO t (id, secret) SELECT i, i <= 2 FROM n;
        CREATE TABLE u (id INTEGER PRIMARY KEY, k, secret); INSERT INTO u VALUES (1, 1, 1), (2, 1, 1); ANALYZE`,
      [1000, 5000],
      { tables: { t: { ...hiding, public_columns: ["id", ...columns] }, u: hiding } },
    );
    const lookups = columns.flatMap((name) => Array(8).fill(`${name} > 0`)).join(" AND ");
    const { data } = await twins.ask(`WITH RECURSIVE r AS (SELECT 1 UNION ALL SELECT 1 FROM r WHERE 0)
      SELECT x.id, u.id FROM u, (SELECT id FROM t CROSS JOIN r WHERE ${lookups} LIMIT -1 OFFSET 0) x
      WHERE ${Array(30).fill("+k").join(" AND ")}`);
    expect(data.rows).toHaveLength(4);
  });

  test("to a table function's name, when the filter reads a table that is called so", async () => {
    const twins = await openTwins(
      (secret) => `CREATE TABLE json_each (key, value); INSERT INTO json_each VALUES (1, '${secret}');
        CREATE TABLE t (id INTEGER PRIMARY KEY, k); INSERT INTO t VALUES (1, 1)`,
      ["a", "b"],
      { tables: { t: { ...hiding, rows: "id IN (SELECT key FROM json_each)" } } },
    );
    const { error } = await twins.ask("WITH c AS (SELECT value FROM json_each) SELECT * FROM t, c");
    expect(error.code).toBe("QUERY_REJECTED");
  });

  test.each(["", "WITHOUT ROWID"])("to computed JSON, of which an index holds a part %s", async (layout) => {
    const twins = await openTwins(
      (k) => `CREATE TABLE t (id INTEGER PRIMARY KEY, k INT, doc TEXT) ${layout}; CREATE INDEX i ON t (k, doc -> 'a');
        INSERT INTO t VALUES (1, 1, '{"a":[1]}'); ${series(2000)} INSERT INTO t SELECT i + 1, ${k}, '{}' FROM n; ANALYZE`,
      [1, 2],
      {
        tables: {
          t: {
            public_columns: ["id"],
            rows: "k = 1 AND doc <> '{}'",
            computed: { d: "json_array(CASE WHEN id > 0 THEN doc -> 'a' END)" },
          },
        },
      },
    );
    expect((await twins.ask("SELECT d FROM t")).data.rows).toEqual([["[[1]]"]]);
  });

  test("whether or not there were hidden rows to analyse", async () => {
    const twins = await openTwins(
      (hiddenRow) => `CREATE TABLE t (id TEXT PRIMARY KEY, k, secret); ${hiddenRow}; ANALYZE;
        CREATE INDEX i ON t (k) WHERE secret = 1 OR secret = 2; INSERT INTO t VALUES ('b', 1, 1), ('a', 1, 1)`,
      ["", "INSERT INTO t VALUES ('c', 1, 0)"],
      { tables: { t: hiding } },
    );
    expect((await twins.ask("SELECT id FROM t")).data.rows).toEqual([["b"], ["a"]]);
  });

  test("when hidden rows decide whether the filter reads another table through a hidden index", async () => {
    const twins = await openTwins(
      (
        hiddenRows,
      ) => `CREATE TABLE tags (id INTEGER PRIMARY KEY, k, secret); CREATE TABLE t (id INTEGER PRIMARY KEY, k, secret);
        ${series(200)} INSERT INTO tags SELECT i, 200 - i, i FROM n; CREATE INDEX tags_by_k ON tags (k);
        ${series(hiddenRows)} INSERT INTO t SELECT i, i, i - 2 * (i > 1) * i FROM n; ANALYZE`,
      [1, 5000],
      {
        tables: {
          tags: { public_columns: ["id", "k"] },
          t: { ...hiding, rows: "(SELECT count(*) FROM tags WHERE tags.secret = t.secret) > 0" },
        },
        limits: TELLING,
      },
    );
    const { data } = await twins.ask("SELECT tags.id FROM t CROSS JOIN tags WHERE tags.k < 3");
    expect(data.rows).toHaveLength(3);
  });

  test("when the filter fails on a hidden row, whichever that is", async () => {
    const twins = await openTwins(
      (id) => `CREATE TABLE t (id INTEGER PRIMARY KEY, k, secret); INSERT INTO t VALUES (1, 1, '1'), (${id}, 1, '{')`,
      [2, 3],
      { tables: { t: { ...hiding, rows: "json(secret)" } } },
    );
    expect((await twins.ask("SELECT k FROM t WHERE id = 2")).error.code).toBe("QUERY_FAILED");
  });
});
