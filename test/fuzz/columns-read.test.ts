import { expect, test } from "vitest";
import { tempFolder } from "../support/files.ts";
import { allPublic, open, openSqlite } from "../support/gateway.ts";
import { describePostgres, startPostgres, writePostgres } from "../support/postgres.ts";
import { CLUSTER_SETTINGS, postgresFlavour } from "./postgres/world.ts";
import { Random } from "./random.ts";
import { sqliteFlavour } from "./sqlite/world.ts";
import { SUMMARY } from "./summaries.ts";

// The twin fuzzers' worlds and queries, with the plain engine as the judge of each audit line's `columns`.

/** For a longer run. */
const WORLDS = Number(process.env.COLUMN_WORLDS ?? 0);

/** `suffice(world, asked, tables, named)` tells whether the query needs no other column, or is undefined. */
async function judge(flavour, worlds, queries, suffice) {
  const tally = { judged: 0, byName: 0, noticed: 0, tooFew: [] };
  for (let seed = 1; seed <= worlds; seed++) {
    const world = await flavour.build(new Random(seed));
    const served = await open(flavour.twins[0], world.policy, { role: world.role, variables: world.variables });
    const [{ disclosure }] = await served.gateway.owner.views({ role: world.role });
    await world.beforeQueries?.([served.ask, served.ask]);
    for (let done = 0; done < queries; done++) {
      const asked = world.nextQuery();
      if (!(await served.ask(asked.sql, asked.parameters)).ok) continue;
      const line = served.audit().at(-1);
      const tables = line.tables.map((name) => disclosure.tables.get(name));
      const verdict = await suffice(world, asked, tables, line.columns);
      if (verdict === undefined) continue;
      tally.judged++;
      if (/natural|using/i.test(asked.sql)) tally.byName++;
      if (!verdict) tally.tooFew.push({ seed, sql: asked.sql, columns: line.columns });
      // A judge that never objects would pass too.
      if ((await suffice(world, asked, tables, line.columns.slice(1))) === false) tally.noticed++;
    }
    await served.gateway.close();
  }
  if (WORLDS) console.log(tally);
  expect(tally.tooFew.slice(0, 3)).toEqual([]);
  expect(tally.judged).toBeGreaterThan((worlds * queries) / 2);
  expect(tally.byName).toBeGreaterThan(0);
  expect(tally.noticed).toBeGreaterThan(tally.judged / 5);
}

const quoted = (name) => `"${name.replaceAll('"', '""')}"`;

test("on SQLite, emptying the columns that a line does not name never changes the answer", { timeout: 600_000 }, () =>
  judge(sqliteFlavour(tempFolder()), WORLDS || 10, 50, ({ oracle }, { sql, parameters }, tables, named) => {
    // The oracle has no copy of a full-text table.
    if (tables.some(({ fullText }) => fullText)) return undefined;
    const before = oracle(sql, parameters);
    if (before.failed) return undefined;
    oracle("BEGIN", []);
    for (const { name, columns } of tables) {
      const copy = name === SUMMARY ? "rows of summary" : `disclosed ${name}`;
      for (const column of columns.filter((each) => !named.includes(`${name}.${each.name}`))) {
        expect(oracle(`UPDATE "${copy}" SET ${quoted(column.name)} = NULL`, []).message).toBeUndefined();
      }
    }
    const after = oracle(sql, parameters);
    oracle("ROLLBACK", []);
    return JSON.stringify(after) === JSON.stringify(before);
  }),
);

test("on SQLite, a search names all of the table's columns, since its words can", async () => {
  const served = await openSqlite("CREATE VIRTUAL TABLE notes USING fts5 (title, body)", allPublic("notes"));
  await served.data("SELECT rowid FROM notes WHERE notes MATCH 'a'");
  await served.data("SELECT count(*) FROM notes('a')");
  await served.data("SELECT title FROM notes");
  const both = ["notes.title", "notes.body"];
  expect(served.audit().map(({ columns }) => columns)).toEqual([both, both, ["notes.title"]]);
});

describePostgres("PostgreSQL", () => {
  test("a role that may read only the columns that a line names can run the query", { timeout: 600_000 }, async () => {
    const flavour = await postgresFlavour(await startPostgres({ settings: CLUSTER_SETTINGS }));
    const suffice = async ({ oracle }, { sql, parameters }, tables, named) => {
      const run = async (statement) => expect((await oracle(statement, [])).message).toBeUndefined();
      if (!(await oracle(sql, parameters))?.rows) return undefined;
      await oracle("CREATE ROLE narrow", []);
      // To count rows takes a right on some column. Two tries show that it does not matter which.
      for (const spare of [0, -1]) {
        await run("BEGIN");
        for (const { name, columns } of tables) {
          const own = columns.filter((each) => named.includes(`${name}.${each.name}`));
          const granted = (own.length > 0 ? own : [columns.at(spare)]).map((each) => quoted(each.name));
          await run(`GRANT SELECT (${granted}) ON ${name} TO narrow`);
        }
        await run("SET LOCAL ROLE narrow");
        const { message } = await oracle(sql, parameters);
        await run("ROLLBACK");
        if (/permission denied for table/.test(message)) return false;
      }
      return true;
    };
    await judge(flavour, WORLDS || 3, 50, suffice).finally(() => flavour.close());
  });

  test("whole rows, other schemas and columns that only types could tell are named", async () => {
    const db = await writePostgres("CREATE TABLE t (a int, b int); CREATE SCHEMA s; CREATE TABLE s.t (a int, c int)");
    const cases = {
      "SELECT to_json(t) FROM t": "t.a t.b",
      "SELECT t.to_json FROM t": "t.a t.b",
      "SELECT j.to_json FROM (t CROSS JOIN (SELECT 1) AS x) AS j": "t.a t.b",
      "SELECT count(t.*) FROM t": "t.a t.b",
      "TABLE t": "t.a t.b",
      "SELECT s.t.c, public.t.a FROM s.t, public.t": "s.t.c t.a",
      "SELECT 1 FROM t JOIN generate_series(1, 2) AS a USING (a)": "t.a",
      "SELECT 1 FROM t NATURAL JOIN generate_series(1, 2) AS a": "t.a t.b",
      "SELECT y FROM t, LATERAL (SELECT b AS y) AS x": "t.b",
    };
    const served = await open(db, allPublic("t", "s.t"));
    for (const sql of Object.keys(cases)) await served.data(sql);
    expect(Object.fromEntries(served.audit().map(({ sql, columns }) => [sql, columns.sort().join(" ")]))).toEqual(
      cases,
    );
  });
});
