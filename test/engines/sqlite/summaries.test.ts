import { expect, test } from "vitest";
import { openSqlite } from "../../support/gateway.ts";
import { openTwins } from "../../support/twins.ts";

const summing = (measures, more) => ({ summaries: { s: { from: "t", by: ["g"], measures, min_group: 2, ...more } } });

test("what is no number counts as no value, so it cannot pad a group", async () => {
  const { rows } = await openSqlite(
    `CREATE TABLE t (id INTEGER PRIMARY KEY, g, x);
    INSERT INTO t (g, x) VALUES (1, 70), (1, ''), (1, 'n/a'), (1, '12 Main St'), (1, x'31'), (1, 1e999), (2, '10'), (2, 20), (2, '')`,
    summing({ total: { sum: "x" }, mean: { avg: "x" } }),
  );
  expect(await rows("SELECT * FROM s")).toEqual([
    [1, 6, null, null],
    [2, 3, 30, 15],
  ]);
});

test("a sum past 64 bits does not fail, and a sum's type does not tell of a real in it", async () => {
  const table = (values) => `CREATE TABLE t (id INTEGER PRIMARY KEY, g, x INTEGER);
    INSERT INTO t (g, x) VALUES (1, ${values[0]}), (1, ${values[1]}), (2, 9223372036854775807), (2, 9223372036854775807)`;
  const twins = await openTwins(
    table,
    [
      [1, 2],
      [0.5, 2.5],
    ],
    summing({ total: { sum: "x" } }),
  );
  expect((await twins.ask("SELECT total, typeof(total) FROM s")).data.rows).toEqual([
    [3, "integer"],
    [2 ** 64, "real"],
  ]);
});

test("a hidden index does not choose the spelling of a group, which compares as its column does", async () => {
  const table = ([one, other]) => `CREATE TABLE t (id INTEGER PRIMARY KEY, g TEXT COLLATE NOCASE, n, x INTEGER);
    CREATE INDEX hidden ON t (g, x, n); INSERT INTO t (g, n, x) VALUES ('ab', 1, ${one}), ('AB', 1.0, ${other})`;
  const twins = await openTwins(
    table,
    [
      [1, 2],
      [2, 1],
    ],
    summing({ mean: { avg: "x" } }, { by: ["g", "n"], rows: "g > ''" }),
  );
  expect((await twins.ask("SELECT g, typeof(n), mean FROM s WHERE g = 'aB'")).data.rows).toEqual([["AB", "real", 1.5]]);
});

test("each row of a table with a composite key is a person", async () => {
  const { rows } = await openSqlite(
    "CREATE TABLE t (g, b, PRIMARY KEY (g, b)) WITHOUT ROWID; INSERT INTO t VALUES (1, 1), (1, 2), (2, 1)",
    summing({}),
  );
  expect(await rows("SELECT * FROM s")).toEqual([[1, 2]]);
});
