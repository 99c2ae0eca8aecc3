import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { open } from "../../support/gateway.ts";
import { describePostgres, writePostgres } from "../../support/postgres.ts";
import { twinsOn } from "../../support/twins.ts";

const child = { public_columns: ["id"], references: { ref: "parent.id" }, rows: { via: "ref" } };

describePostgres("via on PostgreSQL", () => {
  test("a child's column cannot take the place of a whole row in its parent's filter", async () => {
    const sqlWith = (column) => `CREATE TABLE parent (id int); CREATE TABLE child (id int, ref int, ${column} int)`;
    const tables = { parent: { rows: "parent IS NOT NULL" }, child };
    await open(await writePostgres(sqlWith("other")), { tables });
    await expect(open(await writePostgres(sqlWith("parent")), { tables })).rejects.toThrow(
      /child\.rows\.via: column reference "parent" is ambiguous\. The filter of parent has a word/,
    );
  });

  // Child 1 belongs to the visible parent, and child 2 to the hidden one.
  test.each([
    ["a child that ignores case", "text", "text COLLATE blind", ["a", "A"], ["a", "A"]],
    ["a parent that ignores case", "text COLLATE blind", 'text COLLATE "C"', ["a", "b"], ["A", "B"]],
    ["two collations", 'text COLLATE "C"', 'text COLLATE "POSIX"', ["a", "b"], ["a", "b"]],
    ["a citext parent", "citext", "text", ["a", "b"], ["A", "B"]],
    ["a padded child", "varchar", "char(3)", ["a ", "a"], ["a", "a"], []],
    ["a padded parent", "char(3)", "text", ["a", "b"], ["a ", "b"]],
  ])("it compares as a foreign key does: %s", async (_, keyType, refType, keys, refs, expected = [[1]]) => {
    const url = await writePostgres(`
      CREATE EXTENSION citext; CREATE COLLATION blind (provider = icu, locale = '@colStrength=secondary', deterministic = false);
      CREATE TABLE parent (id ${keyType} PRIMARY KEY, shown bool); CREATE TABLE child (id int, ref ${refType});
      INSERT INTO parent VALUES ('${keys[0]}', true), ('${keys[1]}', false);
      INSERT INTO child VALUES (1, '${refs[0]}'), (2, '${refs[1]}')`);
    const { rows } = await open(url, { tables: { parent: { rows: "shown" }, child } });
    expect(await rows("SELECT id FROM child")).toEqual(expected);
  });

  test.each([
    ["int", "text"],
    ["float8", "numeric"],
    ["bigint", "float8"],
  ])("a key of type %s with a reference of type %s stops start-up", async (keyType, refType) => {
    const url = await writePostgres(`CREATE TABLE parent (id ${keyType}); CREATE TABLE child (id int, ref ${refType})`);
    await expect(open(url, { tables: { parent: { rows: "id = 1" }, child } })).rejects.toThrow(
      /child\.rows\.via: ref is .* cannot be compared exactly/,
    );
  });

  test("a key of ranges stops start-up", async () => {
    const url = await writePostgres("CREATE TABLE parent (id daterange); CREATE TABLE child (id int, ref daterange)");
    await expect(open(url, { tables: { parent: { rows: "true" }, child } })).rejects.toThrow("leads to a range");
  });

  test.each([
    [
      "an index that compares otherwise",
      `CREATE EXTENSION citext; CREATE TABLE parent (id citext); CREATE UNIQUE INDEX ON parent (id text_ops);
      CREATE TABLE child (id int, ref citext REFERENCES parent (id));
      INSERT INTO parent VALUES ('a'), ('A'); INSERT INTO child VALUES (1, 'a')`,
    ],
    [
      "no key at all",
      `CREATE TABLE parent (id int); CREATE TABLE child (id int, ref int);
      INSERT INTO parent VALUES (7), (7); INSERT INTO child VALUES (1, 7)`,
    ],
  ])("a row comes once, though two parents match it under %s", async (_, sql) => {
    const { rows } = await open(await writePostgres(sql), { tables: { parent: { rows: "true" }, child } });
    expect(await rows("SELECT id FROM child")).toEqual([[1]]);
  });

  test("it does not shuffle the rows of a large table beside it", async () => {
    const url =
      await writePostgres(`CREATE TABLE parent AS SELECT 1 AS id; CREATE TABLE child AS SELECT 1 AS id, 1 AS ref;
      CREATE TABLE large AS SELECT i AS id, i % 10 AS org FROM generate_series(1, 400000) i; ANALYZE`);
    const large = { public_columns: ["id"], rows: "org = 0" };
    const { rows } = await open(url, { tables: { parent: { rows: "true" }, child, large } });
    const sql =
      "SELECT count(*) FROM (SELECT id - lag(id) OVER () AS step FROM large) s WHERE step <> 10 AND EXISTS (TABLE child)";
    expect(await rows(sql)).toEqual([[0]]);
  });

  const STEPS = "SELECT id - lag(id) OVER () AS step FROM large WHERE org = 0";
  test.each([
    ["a view", "SELECT count(*) FROM steps WHERE step <> 10 AND EXISTS (TABLE child)", {}],
    ["a computed column", "SELECT odd FROM child", { odd: `(SELECT count(*) FROM (${STEPS}) s WHERE step <> 10)` }],
  ])("it does not shuffle the rows that %s reads", async (_, sql, computed) => {
    const url =
      await writePostgres(`CREATE TABLE parent AS SELECT 1 AS id; CREATE TABLE child AS SELECT 1 AS id, 1 AS ref;
      CREATE TABLE large AS SELECT i AS id, i % 10 AS org FROM generate_series(1, 400000) i; ANALYZE;
      CREATE VIEW steps AS ${STEPS}`);
    const tables = { parent: { rows: "true" }, child: { ...child, computed }, steps: { public_columns: "all" } };
    const { rows } = await open(url, { tables });
    expect(await rows(sql)).toEqual([[0]]);
  });

  test("a declared key does not lead to a row of an heir", async () => {
    const url = await writePostgres(`CREATE TABLE parent (id int PRIMARY KEY, shown bool);
      CREATE TABLE heir () INHERITS (parent); CREATE TABLE child (id int, ref int REFERENCES parent);
      INSERT INTO parent VALUES (1, true), (2, false); INSERT INTO heir VALUES (2, true);
      INSERT INTO child VALUES (1, 1), (2, 2)`);
    const { rows } = await open(url, { tables: { parent: { rows: "shown" }, child } });
    expect(await rows("SELECT id FROM child")).toEqual([[1]]);
  });

  test("a parent that was locked at start-up is vetted before its child is read", async () => {
    const url = await writePostgres("CREATE TABLE parent (id int); CREATE TABLE child (id int, ref int, shown bool)");
    const owner = new pg.Client(url);
    await owner.connect();
    onTestFinished(() => owner.end());
    await owner.query("BEGIN; LOCK TABLE parent");
    const { ask, messages } = await open(url, { tables: { parent: { rows: "shown" }, child } });
    await owner.query("COMMIT");
    expect((await ask("SELECT id FROM child")).error.code).toBe("POLICY_MISMATCH");
    expect(messages.join()).toMatch(/parent\.rows: column "shown" does not exist/);
  });

  test("the hidden keys that it follows do not decide the order of rows", async () => {
    const sqlFor = (step) => `CREATE TABLE parent AS SELECT i AS id FROM generate_series(0, 999) i;
      CREATE TABLE child AS SELECT i AS id, CASE WHEN i < 5 THEN i * ${step} % 5 ELSE 5 + i % 995 END AS ref
        FROM generate_series(0, 19999) i;
      ALTER TABLE parent ADD PRIMARY KEY (id); CREATE INDEX ON child (ref); ANALYZE`;
    const twins = await twinsOn(writePostgres)(sqlFor, [1, 3], { tables: { parent: { rows: "id < 5" }, child } });
    expect((await twins.ask("SELECT id FROM child")).data.rows).toHaveLength(5);
    expect((await twins.ask("SELECT array_agg(id) FROM child")).ok).toBe(true);
  });

  test("tables of one name in two schemas, and a glob with or without the schema", async () => {
    const url = await writePostgres(`CREATE SCHEMA app; CREATE TABLE app.t (id int PRIMARY KEY, a int, b int);
      CREATE TABLE t (id int, c int); INSERT INTO app.t VALUES (1, 1, 1), (2, 2, 2); INSERT INTO t VALUES (1, 1), (2, 2)`);
    const { rows } = await open(url, {
      mask_by_name: { "t.a": "hide", "app.t.b": "hide", "public.t.c": "hide" },
      tables: {
        "app.t": { public_columns: "all", rows: "t.id = 2" },
        t: { public_columns: "all", references: { id: "app.t.id" }, rows: { via: "id" } },
      },
    });
    expect([await rows("TABLE app.t"), await rows("TABLE t")]).toEqual([[[2, null, null]], [[2, null]]]);
  });
});
