import { expect, test } from "vitest";
import { open } from "../../support/gateway.ts";
import { describePostgres, writePostgres } from "../../support/postgres.ts";

const SCHEMA = "CREATE TABLE p (id int, town text, age int); INSERT INTO p VALUES (1, 'Leeds', 30)";

describePostgres("an audit line on PostgreSQL", () => {
  test("names a column whose name a subquery only seems to take", async () => {
    const { rows, audit } = await open(await writePostgres(SCHEMA), { tables: { p: { public_columns: "all" } } });
    for (const [sql, answer, column] of [
      ["SELECT (SELECT p FROM (SELECT a.* AS p FROM (SELECT 1) a) s)::text FROM p", "(1,Leeds,30)", "p.town"],
      ["SELECT (SELECT town FROM (SELECT (a).* AS town FROM (SELECT 1) a) s) FROM p", "Leeds", "p.town"],
      ["SELECT (SELECT town FROM (SELECT (ROW()).*, 1 AS town) s (a)) FROM p", "Leeds", "p.town"],
      ["SELECT count(*) FROM p NATURAL JOIN (SELECT a.* AS z FROM (SELECT 31 AS age) a) s", 0, "p.age"],
      ["SELECT a.* AS age FROM (SELECT 1) a, p ORDER BY age", 1, "p.age"],
    ]) {
      expect(await rows(sql)).toEqual([[answer]]);
      expect(audit().at(-1).columns, sql).toContain(column);
    }
  });

  test("names every column behind a computed one that reads the whole row", async () => {
    const computed = { all: "to_jsonb(p) ->> 'town'", one: "p.age" };
    const { rows, audit } = await open(await writePostgres(SCHEMA), { tables: { p: { computed } } });
    for (const name of Object.keys(computed)) await rows(`SELECT "${name}" FROM p`);
    expect(audit().map(({ source_columns }) => source_columns)).toEqual([["p.id", "p.town", "p.age"], ["p.age"]]);
  });
});
