import { describe, expect, test } from "vitest";
import { openTwins } from "../../support/twins.ts";

const OPPOSITE_ORDERS = [
  ["a", "b", "c"],
  ["z", "y", "x"],
];
const people = (definition, extra = "") => {
  return ([one, two, three]) => `
    CREATE TABLE people ${definition};
    INSERT INTO people (id, status, email) VALUES (1, 'on', '${one}'), (2, 'on', '${two}'), (3, 'on', '${three}');
    ${extra}`;
};
const PLAIN = "(id INTEGER PRIMARY KEY, status TEXT, email TEXT, filler BLOB)";
const shown = (rule = {}) => ({ tables: { people: { public_columns: ["id", "status"], ...rule } } });

describe("hidden values do not decide the order of rows", () => {
  test.each([
    ["a covering unique index", PLAIN, "CREATE UNIQUE INDEX i ON people (email)", "SELECT id FROM people"],
    [
      "an expression index",
      PLAIN,
      "CREATE INDEX i ON people (status, lower(email))",
      "SELECT id FROM people WHERE status = 'on'",
    ],
    [
      "a partial index",
      PLAIN,
      "CREATE INDEX i ON people (email) WHERE status = 'on'",
      "SELECT id FROM people WHERE status = 'on'",
    ],
    ["a masked key without rowid", "(id, status, email PRIMARY KEY) WITHOUT ROWID", "", "SELECT id FROM people"],
    [
      "an index of a table without rowid",
      "(id PRIMARY KEY, status, email, filler BLOB) WITHOUT ROWID",
      "CREATE INDEX i ON people (email)",
      "SELECT id FROM people",
    ],
    [
      "an index on a generated column",
      "(id INTEGER PRIMARY KEY, status TEXT, email TEXT, folded AS (lower(email)))",
      "CREATE INDEX i ON people (status, folded)",
      "SELECT id FROM people WHERE status = 'on'",
    ],
  ])("%s", async (_, definition, index, sql) => {
    const twins = await openTwins(people(definition, index), OPPOSITE_ORDERS, shown());
    expect((await twins.ask(sql)).data.rows).toEqual([[1], [2], [3]]);
  });

  test("a partial index that is chosen only once a value is bound", async () => {
    const index = "CREATE INDEX i ON people (email) WHERE status = 'on'";
    const twins = await openTwins(people(PLAIN, index), OPPOSITE_ORDERS, shown());
    // The harmless value goes first, so that a verdict kept by SQL text would be reused.
    expect((await twins.ask("SELECT id FROM people WHERE status = ?", ["off"])).data.rows).toEqual([]);
    expect((await twins.ask("SELECT id FROM people WHERE status = ?", ["on"])).data.rows).toEqual([[1], [2], [3]]);
  });

  test("a partial index that one integer chooses and another does not", async () => {
    const index = "CREATE INDEX i ON people (email) WHERE status <> 7";
    const twins = await openTwins(people(PLAIN, index), OPPOSITE_ORDERS, shown());
    for (const integer of [8, 8, 7, 8, 7]) {
      expect((await twins.ask(`SELECT id FROM people WHERE status <> ${integer}`)).data.rows).toEqual([[1], [2], [3]]);
    }
  });

  test("an automatic index, which covers the raw value behind a mask", async () => {
    const twins = await openTwins(people(PLAIN), OPPOSITE_ORDERS, shown({ masks: { email: "redact" } }));
    const sql = "SELECT b.id, b.email FROM people a CROSS JOIN people b ON a.status = b.status";
    expect((await twins.ask(sql)).data.row_count).toBe(9);
  });

  test("the length of hidden values, which decides where a large sort spills to disk", async () => {
    const sqlFor = (length) => `
      CREATE TABLE people (id INTEGER PRIMARY KEY, status INTEGER, email TEXT);
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400)
      INSERT INTO people SELECT i, i % 3, format('%*c', ${length}, 'x') FROM n`;
    const twins = await openTwins(sqlFor, [1, 100_000], shown({ masks: { email: "redact" } }));
    const sql = "SELECT status, group_concat(id), max(email) FROM people GROUP BY status";
    expect((await twins.ask(sql)).data.row_count).toBe(3);
  });

  test.each([
    ["letter case", "TEXT COLLATE NOCASE", "'a'", "'A'"],
    ["trailing spaces", "TEXT COLLATE RTRIM", "'a'", "'a '"],
    ["an integer and a real", "", "1", "1.0"],
    ["signed zero", "", "0.0", "-0.0"],
  ])("ties in a sealed table or view: %s", async (_, type, one, other) => {
    const sqlFor = (values) =>
      `CREATE TABLE t (v ${type}); INSERT INTO t VALUES (${values.join("), (")}); CREATE VIEW w AS SELECT v FROM t`;
    const sealed = { public_columns: "all", sealed: true };
    const orders = [
      [one, other],
      [other, one],
    ];
    const twins = await openTwins(sqlFor, orders, { tables: { t: sealed } });
    expect((await twins.ask("SELECT v, typeof(v), atan2(v, -1) FROM t")).data.row_count).toBe(2);
    // Over a table that is read in place, the view is sorted without a copy.
    const inlined = await openTwins(sqlFor, orders, { tables: { t: { public_columns: "all" }, w: sealed } });
    expect((await inlined.ask("SELECT v, typeof(v), atan2(v, -1) FROM w")).data.row_count).toBe(2);
  });

  test("a view that sorts by a masked column", async () => {
    const view = "CREATE VIEW ranked AS SELECT id FROM people ORDER BY email";
    const policy = { tables: { ...shown().tables, ranked: { public_columns: "all" } } };
    const { data } = await (await openTwins(people(PLAIN, view), OPPOSITE_ORDERS, policy)).ask("SELECT * FROM ranked");
    expect(data.notes).toEqual([expect.stringContaining("no particular order")]);
  });

  test.each([
    ["sealed", { sealed: true }, {}],
    ["over a table with a computed column", {}, { computed: { n: "length(email)" } }],
  ])("a view whose values depend on the order of rows, %s", async (_, viewRule, tableRule) => {
    const more = "CREATE INDEX i ON people (email); CREATE VIEW v AS SELECT group_concat(id) AS ids FROM people";
    const policy = { tables: { ...shown(tableRule).tables, v: { public_columns: "all", ...viewRule } } };
    const twins = await openTwins(people(PLAIN, more), OPPOSITE_ORDERS, policy);
    expect((await twins.ask("SELECT * FROM v")).data.rows).toEqual([["1,2,3"]]);
  });

  test("the size of hidden values, when a sort spills to disk", async () => {
    const sqlFor = (bytes) => `
      CREATE TABLE people (id INTEGER PRIMARY KEY, status INTEGER, email TEXT);
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 600)
      INSERT INTO people SELECT i, i % 2, hex(zeroblob(${bytes})) FROM n`;
    const twins = await openTwins(sqlFor, [1, 40_000], shown({ masks: { email: "redact" } }));
    const sql = "SELECT status, group_concat(id || email) FROM people GROUP BY status";
    expect((await twins.ask(sql)).data.row_count).toBe(2);
  });
});

test("matching a view's pseudonym does not run the view on the source's indexes", async () => {
  const view = `CREATE INDEX i ON people (email);
    CREATE VIEW v AS SELECT id, id + 0 AS ref, row_number() OVER () AS n FROM people`;
  const tables = { ...shown().tables, v: { public_columns: ["id", "n"], masks: { ref: "pseudonym" } } };
  const twins = await openTwins(people(PLAIN, view), OPPOSITE_ORDERS, { tables });
  expect((await twins.ask("SELECT n FROM v WHERE ref <> 'x' ORDER BY id")).data.rows).toEqual([[1], [2], [3]]);
});

describe("a partial index whose condition is on a hidden column", () => {
  // Older versions of SQLite write no statistics for an empty index.
  const sqlFor = (forget) => (flagged) =>
    `
    CREATE TABLE notes (id INTEGER PRIMARY KEY, t, flag); CREATE INDEX p ON notes (t) WHERE flag = 1;
    INSERT INTO notes SELECT value, value, value <= ${flagged} FROM json_each('[1, 2, 3]');
    CREATE TABLE f (x); INSERT INTO f VALUES (1), (2), (3); CREATE VIEW v AS SELECT id FROM notes, f;
    ANALYZE; DELETE FROM sqlite_stat1 WHERE ${forget} AND stat = '0 0'`;
  const all = { public_columns: "all" };

  test.each([true, false])("does not order a join by whether it is empty (%s)", async (forget) => {
    const tables = { notes: { public_columns: ["id", "t"] }, f: all, v: all };
    const twins = await openTwins(sqlFor(forget), [0, 1, 2], { tables });
    for (const from of ["notes, f", "f, notes", "v"]) {
      expect((await twins.ask(`SELECT id FROM ${from}`)).data.row_count).toBe(9);
    }
  });

  test("is the only kind that needs a copy", async () => {
    const policy = { tables: { notes: { public_columns: ["id", "flag"] } }, limits: { max_staleness_ms: 1 } };
    const twins = await openTwins(sqlFor(false), [1], policy);
    expect((await twins.ask("SELECT id FROM notes")).data.notes?.join() ?? "").not.toContain("copy");
  });
});
