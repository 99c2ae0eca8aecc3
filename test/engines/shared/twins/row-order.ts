import { beforeAll, describe, expect, test } from "vitest";
import { twinsOn } from "../../../support/twins.ts";
import { asOwner } from "../as-owner.ts";

/** The rows of an INSERT: `row(i)` for each `i` from 1 to `count`. */
const values = (count, row) => Array.from({ length: count }, (_, at) => `(${row(at + 1)})`).join();
const shown = (...columns) => ({ public_columns: columns });

export function rowOrderTests(harness) {
  const { write, spelling, favourIndexes, shufflesRows, plans } = harness;
  const openTwins = twinsOn(write);

  /** Without this, a test could pass because the engine never took the order that it is about. */
  async function expectOwnerSeesDifference({ dbs }, sql) {
    const [one, other] = await Promise.all(dbs.map((db) => asOwner(harness).rows(db, sql)));
    expect(one).not.toEqual(other);
  }

  describe.runIf(favourIndexes)("through an index", () => {
    const openIndexedTwins = twinsOn(async (sql) => favourIndexes(await write(sql)));
    const people = (index) => (emails) =>
      `
      CREATE TABLE people (id INTEGER PRIMARY KEY, status TEXT, email TEXT, filler TEXT);
      INSERT INTO people (id, status, email) VALUES ${values(3, (id) => `${id}, 'on', '${emails[id - 1]}'`)}; ${index}`;
    const MIXED = "CREATE INDEX i ON people (status, email)";

    test.each([
      ["that covers the query", "CREATE UNIQUE INDEX i ON people (email, id)", "SELECT id FROM people", []],
      ["that starts with a public column", MIXED, "SELECT id FROM people WHERE status = 'on'", []],
      ["that a parameter is looked up in", MIXED, "SELECT id FROM people WHERE status = ?", ["on"]],
      ["that spares a sort", MIXED, "SELECT id FROM people ORDER BY status", []],
    ])("%s", async (_, index, sql, parameters) => {
      const twins = await openIndexedTwins(people(index), ["abc", "zyx"], {
        tables: { people: shown("id", "status") },
      });
      await expectOwnerSeesDifference(twins, sql.replace("?", "'on'"));
      expect((await twins.ask(sql, parameters)).data.rows).toEqual([[1], [2], [3]]);
    });

    test("that a row filter uses", async () => {
      const tables = { people: { ...shown("id", "status"), rows: "email >= 'a'" } };
      const twins = await openIndexedTwins(people("CREATE INDEX i ON people (email, id)"), ["abc", "zyx"], { tables });
      await expectOwnerSeesDifference(twins, "SELECT id FROM people WHERE email >= 'a'");
      expect((await twins.ask("SELECT id FROM people")).data.rows).toEqual([[1], [2], [3]]);
    });

    test("that is a masked primary key", async () => {
      const sqlFor = ([one, two]) =>
        `CREATE TABLE t (ssn INTEGER PRIMARY KEY, n TEXT); INSERT INTO t VALUES (${one}, 'a'), (${two}, 'b')`;
      const twins = await openIndexedTwins(sqlFor, ["12", "21"], { tables: { t: shown("n") } });
      await expectOwnerSeesDifference(twins, "SELECT n FROM t WHERE ssn > 0");
      expect((await twins.ask("SELECT * FROM t")).data.rows).toEqual([
        [null, "a"],
        [null, "b"],
      ]);
    });

    test("that the statistics of a masked column make worth skipping through", async () => {
      const sqlFor = (email) => `
        CREATE TABLE people (status INTEGER, email TEXT, n INTEGER, kind INTEGER);
        INSERT INTO people VALUES ${values(400, (i) => [400 - i, `'${email(i)}'`, i, i % 2])};
        CREATE INDEX mixed ON people (email, status); CREATE INDEX by_kind ON people (kind);
        ${spelling.analyse("people")}`;
      const tables = { people: shown("status", "n", "kind") };
      const twins = await openIndexedTwins(sqlFor, [() => "same", (i) => i], { tables });
      expect((await twins.ask("SELECT n FROM people WHERE status IN (3, 5, 7) AND kind = 1")).data.row_count).toBe(3);
    });
  });

  describe("through a view", () => {
    const VIEWS = {
      sorted: "SELECT id FROM staff ORDER BY salary",
      nested: "SELECT id FROM sorted",
      grouped: "SELECT min(id) AS id FROM staff GROUP BY salary",
      halves: "SELECT id FROM staff WHERE salary > 0 UNION ALL SELECT id FROM staff WHERE salary <= 0",
      ranked: "SELECT id FROM (SELECT id, rank() OVER (ORDER BY salary) AS place FROM staff) r WHERE place < 9",
      ...harness.orderedViews,
    };
    let twins;
    beforeAll(async () => {
      const views = Object.entries(VIEWS).map(([name, sql]) => `CREATE VIEW ${name} AS ${sql};`);
      const sqlFor = (sign) => `CREATE TABLE staff (id INTEGER PRIMARY KEY, salary INTEGER);
        INSERT INTO staff VALUES ${values(8, (id) => [id, sign * (((id * 7) % 11) - 5)])}; ${views.join("")}`;
      const tables = Object.fromEntries(["staff", ...Object.keys(VIEWS)].map((name) => [name, shown("id")]));
      twins = await openTwins(sqlFor, [1, -1], { tables });
    });

    test.each(Object.keys(VIEWS))("that is %s", async (view) => {
      await expectOwnerSeesDifference(twins, `SELECT id FROM ${view}`);
      expect((await twins.ask(`SELECT id FROM ${view}`)).data.rows).toHaveLength(8);
      const byOrder = `SELECT ${spelling.listOf("id")}, (SELECT id FROM ${view} WHERE id > 1 LIMIT 1) FROM ${view}`;
      expect((await twins.ask(byOrder)).error).toBeNull();
    });
  });

  test("through an unlisted view that holds values of its own", async () => {
    const sqlFor = (rank) => `
      CREATE VIEW ranks AS SELECT id, n FROM (SELECT 1 AS id, 2 AS n UNION ALL SELECT 2, ${rank}) r ORDER BY n LIMIT 9;
      CREATE VIEW ranked AS SELECT id FROM ranks`;
    const twins = await openTwins(sqlFor, [1, 3], { tables: { ranked: shown("id") } });
    await expectOwnerSeesDifference(twins, "SELECT id FROM ranked");
    expect((await twins.ask("SELECT id FROM ranked")).data.rows).toEqual([[1], [2]]);
  });

  test("through the order of storage, in a sealed table", async () => {
    const sqlFor = (ids) => `CREATE TABLE t (id INTEGER); INSERT INTO t VALUES ${values(3, (at) => ids[at - 1])}`;
    const twins = await openTwins(sqlFor, ["231", "312"], { tables: { t: { ...shown("id"), sealed: true } } });
    await expectOwnerSeesDifference(twins, "SELECT id FROM t");
    expect((await twins.ask("SELECT id FROM t")).data.rows).toEqual([[1], [2], [3]]);
  });

  describe.runIf(harness.weighsValuesInIndexes)("through an index that hidden rows make worth using or not", () => {
    let twins;
    beforeAll(async () => {
      const sqlFor = (hiddenFee) => `
        CREATE TABLE visits (id INTEGER PRIMARY KEY, tenant INTEGER, fee INTEGER);
        INSERT INTO visits VALUES ${values(2000, (id) => (id <= 3 ? [id, 0, 4 - id] : [id, 1, hiddenFee]))};
        CREATE INDEX by_fee ON visits (fee); CREATE VIEW own AS SELECT id, fee FROM visits WHERE tenant = 0;
        ${spelling.analyse("visits")}`;
      const tables = { visits: { ...shown("id", "fee"), rows: "tenant = 0" }, own: shown("id", "fee") };
      twins = await openTwins(sqlFor, [20, 73519], { tables });
    });

    test.each(["fee < 50000", "fee BETWEEN 1 AND 20", "fee IN (1, 2, 3, 20)"])("for %s", async (guess) => {
      // In a subquery, since the row cap alone can make the outermost query take the index.
      const listed = (table) => `SELECT (SELECT ${spelling.listOf("id")} FROM ${table} WHERE ${guess})`;
      await expectOwnerSeesDifference(twins, listed("own"));
      for (const table of ["visits", "own"]) {
        expect((await twins.ask(listed(table))).error).toBeNull();
        expect((await twins.ask(`SELECT id FROM ${table} WHERE ${guess}`)).data.rows).toHaveLength(3);
      }
    });
  });

  describe("through the planner's statistics of hidden rows", () => {
    let twins;
    beforeAll(async () => {
      const sqlFor = (hiddenFee) => `
        CREATE TABLE visits (id INTEGER, tenant INTEGER, fee INTEGER);
        INSERT INTO visits VALUES ${values(1000, (id) => [id, id % 2, id % 2 ? hiddenFee : 10])};
        CREATE VIEW own AS SELECT id, fee FROM visits WHERE tenant = 0;
        CREATE TABLE rising (k INTEGER); INSERT INTO rising VALUES (1), (2);
        CREATE TABLE falling (k INTEGER); INSERT INTO falling VALUES ${values(53, (i) => 3 - i)};
        ${["visits", "rising", "falling"].map(spelling.analyse).join(";")}`;
      const visits = { ...shown("id", "fee"), rows: "tenant = 0" };
      const tables = { visits, own: shown("id", "fee"), rising: shown("k"), falling: shown("k") };
      twins = await openTwins(sqlFor, [20, 73519], { tables });
    });

    const probe = (table, guess) =>
      `SELECT k FROM (SELECT k FROM rising UNION ALL SELECT id + 1000 FROM ${table} WHERE ${guess}) a
        JOIN falling USING (k)`;

    if (plans) {
      test("the owner's plans differ", async () => {
        const [one, other] = await Promise.all(twins.dbs.map((db) => plans.ofOwner(db, probe("own", "fee > 50000"))));
        expect(one).not.toEqual(other);
      });
    }

    // The side of the join that the planner takes for the larger gives the rows their order.
    test.each(["visits", "own"])("in %s", async (table) => {
      for (const guess of [
        "fee > 50000",
        "fee = 73519",
        "fee IN (73519, 1)",
        "fee BETWEEN 50000 AND 80000",
        "fee <> 20",
      ]) {
        expect((await twins.inAnyOrderIf(shufflesRows).ask(probe(table, guess))).data.rows).toHaveLength(2);
        if (!plans) continue;
        const [one, other] = await Promise.all(twins.dbs.map(plans.ofLastCall));
        expect(one, guess).toEqual(other);
      }
    });
  });
}
