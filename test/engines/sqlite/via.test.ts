import { expect, test } from "vitest";
import { openSqlite } from "../../support/gateway.ts";

const policy = (rows) => ({
  tables: { parent: { rows }, child: { public_columns: ["id"], rows: { via: "ref" } } },
});

// Child 1 belongs to the visible parent, and child 2 to the hidden one, as SQLite's own foreign keys have it.
test.each([
  ["a child that ignores case", "TEXT", "TEXT COLLATE NOCASE", ["'a'", "'A'"], ["'a'", "'A'"]],
  ["a parent that ignores case", "TEXT COLLATE NOCASE", "TEXT", ["'a'", "'b'"], ["'A'", "'B'"]],
  ["numbers that lead to text", "TEXT", "INTEGER", ["'2'", "'1'"], ["2", "1"], "'01'"],
  ["text that leads to numbers", "INTEGER", "TEXT", ["1", "2"], ["'1'", "'2'"]],
  ["text in integer columns", "INT", "INT COLLATE NOCASE", ["'a'", "'A'"], ["'a'", "'A'"]],
])("via compares as a foreign key does: %s", async (_, keyType, refType, keys, refs, alsoVisible = "'z'") => {
  const { rows } = await openSqlite(
    `CREATE TABLE parent (k ${keyType} UNIQUE, shown); CREATE TABLE child (id, ref ${refType} REFERENCES parent (k));
    INSERT INTO parent VALUES (${keys[0]}, 1), (${keys[1]}, 0), (${alsoVisible}, 1);
    INSERT INTO child VALUES (1, ${refs[0]}), (2, ${refs[1]})`,
    policy("shown"),
  );
  expect(await rows("SELECT id FROM child")).toEqual([[1]]);
});

test.each([
  ["filter", "shown = true"],
  ["view", "k IN listed"],
])("a child's column cannot take the place of a word in its parent's %s", async (_, filter) => {
  const sqlWith = (column) => `CREATE TABLE parent (k PRIMARY KEY, shown);
    CREATE TABLE child (id, ref REFERENCES parent, "${column}"); CREATE VIEW listed AS SELECT k FROM parent WHERE shown = true`;
  await openSqlite(sqlWith("other"), policy(filter));
  await expect(openSqlite(sqlWith("true"), policy(filter))).rejects.toThrow(
    /child\.rows\.via: ambiguous column name: true\. The filter of parent has a word/,
  );
});

test.each([
  ["k, n", true],
  ["k, n, PRIMARY KEY (k, n)", true],
  ["k UNIQUE, n", false],
  ["k PRIMARY KEY, n", false],
])("a declared key to parent (%s) gets a warning: %s", async (columns, isWarned) => {
  const sql = `CREATE TABLE parent (${columns}); CREATE TABLE child (id, ref REFERENCES parent (k))`;
  const { gateway, messages } = await openSqlite(sql, policy("n = 1"));
  await gateway.owner.admit({});
  expect(messages.join().includes("not known to be unique")).toBe(isWarned);
});
