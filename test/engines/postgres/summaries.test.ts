import { expect, test } from "vitest";
import { open } from "../../support/gateway.ts";
import { describePostgres, withSettings, writePostgres } from "../../support/postgres.ts";
import { twinsOn } from "../../support/twins.ts";
import { FAVOUR_INDEXES } from "./harness.ts";

const summing = (measures, more) => ({ summaries: { s: { from: "t", by: ["g"], measures, min_group: 2, ...more } } });
const openTwins = twinsOn(writePostgres);

describePostgres("summaries on PostgreSQL", () => {
  test.each([
    ["float8", "1e308", "'NaN'"],
    ["float4", "3e38", "'Infinity'"],
    ["numeric", "9e131071", "'NaN'"],
    ["money", "92233720368547758", "NULL"],
  ])("no %s in a group that is left out makes the query fail", async (type, huge, odd) => {
    const table = (value) => `CREATE TABLE t (id serial PRIMARY KEY, who int, g int, x ${type});
      INSERT INTO t (who, g, x) VALUES (1, 1, 1), (2, 1, 2), (3, 1, ${odd}), (4, 2, ${value}), (4, 2, ${value})`;
    const twins = await openTwins(
      table,
      [1, huge],
      summing({ total: { sum: "x" }, mean: { avg: "x" } }, { person: "who" }),
    );
    expect((await twins.ask("SELECT * FROM s")).data.rows).toEqual([[1, 3, 3, 1.5]]);
  });

  test("the digits of one person's value do not show in a sum", async () => {
    const table = (values) =>
      `CREATE TABLE t (id serial PRIMARY KEY, g int, x numeric); INSERT INTO t (g, x) VALUES (1, ${values[0]}), (1, ${values[1]})`;
    const twins = await openTwins(
      table,
      [
        [1, 2],
        ["0.125", "2.875"],
      ],
      summing({ total: { sum: "x" }, mean: { avg: "x" } }),
    );
    expect((await twins.ask("SELECT total::text, mean::text FROM s")).data.rows).toEqual([["3", "1.5"]]);
  });

  test("nor in an average", async () => {
    const table = (one) =>
      `CREATE TABLE t (id serial PRIMARY KEY, g int, x numeric); INSERT INTO t (g, x) VALUES (1, ${one}), (1, 1), (1, 2)`;
    const twins = await openTwins(table, ["1", `1.${"0".repeat(30)}`], summing({ mean: { avg: "x" } }));
    expect((await twins.ask("SELECT mean::text FROM s")).data.rows).toEqual([["1.3333333333333333"]]);
  });

  test.each([["g"], ["trimmed"]])("groups by %s keep their collation", async (name) => {
    const db = await writePostgres(
      `CREATE TABLE t (id serial PRIMARY KEY, g text COLLATE "POSIX"); INSERT INTO t (g) VALUES ('a'), ('a')`,
    );
    const { rows, ask } = await open(
      db,
      summing({}, { by: [name], ...(name !== "g" && { computed: { trimmed: "trim(g)" } }) }),
    );
    expect(await rows(`SELECT ${name} FROM s WHERE ${name} > 'B'`)).toEqual([["a"]]);
    // Only two collations that are not the default can conflict.
    expect((await ask(`SELECT 1 FROM s, (SELECT 'a' COLLATE "C" AS other) o WHERE ${name} < other`)).ok).toBe(false);
  });

  test("dropping a partitioned table is no way round its filter", async () => {
    const db = await writePostgres(
      `CREATE TABLE whole (id int, g int) PARTITION BY LIST (g); CREATE TABLE t PARTITION OF whole DEFAULT`,
    );
    const heir = { extends: "base", tables: { whole: null }, ...summing({}, { person: "id" }) };
    const opening = open(db, { tables: { whole: { public_columns: [], rows: "id = 1" } }, roles: { heir } });
    await expect(opening).rejects.toThrow("is a way round the row filter of whole");
  });

  test("the order of rows does not choose the spelling of a group, which compares as its column does", async () => {
    const table = (rows) => `CREATE EXTENSION citext; CREATE TABLE t (id serial PRIMARY KEY, g citext, n numeric);
      INSERT INTO t (g, n) VALUES ${rows}`;
    const rows = ["('ab', 1.0)", "('AB', 1.00)"];
    const twins = await openTwins(table, [rows, rows.toReversed()], summing({}, { by: ["g", "n"] }));
    expect((await twins.ask("SELECT g, n::text FROM s WHERE g = 'aB'")).data.rows).toEqual([["AB", "1.0"]]);
  });

  test("the number of groups that are left out does not steer the caller's plan", async () => {
    const table = (lone) => `CREATE TABLE t (id serial PRIMARY KEY, g int); INSERT INTO t (g) VALUES (1), (1), (2), (2);
      INSERT INTO t (g) SELECT generate_series(100, 100 + ${lone}); ANALYZE`;
    const twins = await openTwins(table, [0, 30_000], summing({}));
    for (const others of [50, 500, 5000]) {
      const joined = `SELECT g FROM s JOIN generate_series(2, -${others}, -1) AS other (g) USING (g)`;
      expect((await twins.ask(joined)).data.rows).toHaveLength(2);
    }
  });

  test("an index that only the summary reads does not cost other tables theirs", async () => {
    const db = await writePostgres(`CREATE TABLE t (id serial PRIMARY KEY, g int); CREATE INDEX ON t (g);
      INSERT INTO t (g) VALUES (1), (1); CREATE TABLE u (id int PRIMARY KEY); INSERT INTO u VALUES (2), (1)`);
    const { rows } = await open(withSettings(db, FAVOUR_INDEXES), {
      tables: { u: { public_columns: "all" } },
      ...summing({}),
    });
    expect(await rows("SELECT id FROM u WHERE id > 0 AND EXISTS (SELECT FROM s)")).toEqual([[1], [2]]);
  });

  test("groups keep their types, and a domain's check stays out of reach", async () => {
    const db =
      await writePostgres(`CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN small AS int CHECK (VALUE < 9);
      CREATE TABLE t (id serial PRIMARY KEY, g mood, d date, n small, c char(3), ok bool);
      INSERT INTO t (g, d, n, c, ok) SELECT g::mood, '2020-01-02', 1, 'a', true FROM unnest('{glad,glad,sad,sad,NULL,NULL}'::text[]) g`);
    const tables = { t: { public_columns: ["g"] } };
    const { rows, ask } = await open(db, {
      tables,
      ...summing({ share: { avg: "ok" } }, { by: ["g", "d", "n", "c"] }),
    });
    expect((await ask("SELECT 9::small")).error.code).toBe("QUERY_REJECTED");
    expect(await rows("SELECT g, d + 1, pg_typeof(n), c, share FROM public.s WHERE c = 'a'")).toEqual(
      ["sad", "glad", null].map((mood) => [mood, "2020-01-03", "integer", "a  ", 1]),
    );
  });

  test.each([["g"], ["same"]])(
    "groups by the hidden enum %s are text, so its other labels do not show",
    async (name) => {
      const table = (
        labels,
      ) => `CREATE TYPE illness AS ENUM (${labels}); CREATE TABLE t (id serial PRIMARY KEY, g illness);
      INSERT INTO t (g) VALUES ('flu'), ('flu'), ('cold'), ('cold')`;
      const policy = summing({}, { by: [name], ...(name === "same" && { computed: { same: "g" } }) });
      const twins = await openTwins(table, ["'flu', 'cold', 'gout'", "'cold', 'flu'"], policy);
      expect((await twins.ask(`SELECT ${name} FROM s WHERE ${name} <> 'gout'`)).data.rows).toEqual([["cold"], ["flu"]]);
      for (const sql of [`SELECT enum_range(${name}) FROM s`, "SELECT enum_range(NULL::illness)"])
        expect((await twins.ask(sql)).ok).toBe(false);
    },
  );

  test.each([
    [{ by: ["tags"] }, /by\.0: tags is text\[\], which cannot form groups/],
    [{ person: "doc" }, /person: doc is json, which cannot tell persons apart/],
    [{ measures: { m: { avg: "span" } } }, /measures\.m: span is interval, which has no avg/],
    [{ measures: { m: { sum: "c" } }, computed: { c: "g::text" } }, /measures\.m: c is text, which has no sum/],
    [{ from: "part", person: "id" }, /from: is a way round the row filter of whole/],
  ])("%j stops start-up with the line", async (rule, message) => {
    const db = await writePostgres(`CREATE TABLE t (id int PRIMARY KEY, g int, tags text[], doc json, span interval);
      CREATE TABLE whole (id int, g int) PARTITION BY LIST (g); CREATE TABLE part PARTITION OF whole DEFAULT`);
    const policy = { tables: { whole: { public_columns: [], rows: "id = 1" } }, ...summing({}, rule) };
    await expect(open(db, policy)).rejects.toThrow(message);
  });
});
