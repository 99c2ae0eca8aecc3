import { beforeAll, expect, test } from "vitest";
import { namedQuery } from "../../../src/gateway/operations/named-query.ts";
import { query } from "../../../src/gateway/operations/query.ts";
import { inspectSchema } from "../../../src/gateway/operations/schema.ts";
import { statistics } from "../../../src/gateway/operations/statistics.ts";
import { open } from "../../support/gateway.ts";

const SCHEMA = `
  CREATE TABLE p (id INTEGER PRIMARY KEY, town TEXT, mail TEXT, pay INTEGER);
  CREATE TABLE o (n INTEGER PRIMARY KEY, id INTEGER, total INTEGER, tenant INTEGER);
  CREATE TABLE c (town TEXT, size INTEGER);
  CREATE INDEX c_town ON c (town);
  CREATE VIEW v AS SELECT town AS place FROM c;
  INSERT INTO p VALUES (1, 'Leeds', 'a@example.org', 10), (2, 'York', 'b@example.org', 20);
  INSERT INTO o VALUES (1, 1, 5, 7), (2, 2, 6, 8);
  INSERT INTO c VALUES ('Leeds', 3)`;

const POLICY = {
  tables: {
    p: { public_columns: ["id", "town"], masks: { mail: "redact" }, computed: { rich: "pay > 15" } },
    o: { public_columns: "all", rows: "tenant = :tenant" },
    c: { public_columns: "all" },
    v: { public_columns: "all" },
  },
  summaries: { s: { from: "p", by: ["town"], measures: { mean: { avg: "pay" }, heads: { count: "*" } } } },
  queries: { towns: { description: "Towns", sql: "SELECT town FROM c WHERE size > 1" } },
};

export function columnsReadTests({ write, spelling, tellsTablesByCase, lacksConstraints, lacksNaturalJoin, isSlow }) {
  const policy = lacksConstraints ? { ...POLICY, summaries: { s: { ...POLICY.summaries.s, person: "id" } } } : POLICY;
  let db;
  beforeAll(async () => {
    db = await write(SCHEMA);
  });
  async function lineOf(operation, under = policy) {
    const served = await open(db, under, { variables: { tenant: "7", unused: "x" } });
    await served.call(operation);
    return served.audit().at(-1);
  }

  test("are those that the query reads, wherever it does", async () => {
    const cases = {
      "SELECT 1": "",
      "SELECT count(*) FROM p": "",
      [`SELECT TOWN AS mail FROM ${tellsTablesByCase ? "p" : "P"}`]: "p.town",
      "SELECT id FROM p WHERE mail IS NULL ORDER BY town": "p.id p.mail p.town",
      "SELECT * FROM p": "p.id p.mail p.pay p.rich p.town",
      "SELECT c.* FROM c, p": "c.size c.town",
      "SELECT total FROM o JOIN p ON p.id = o.id": "o.id o.total p.id",
      "SELECT total FROM o JOIN p USING (id)": "o.id o.total p.id",
      ...(!lacksNaturalJoin && {
        "SELECT total FROM o NATURAL JOIN p": "o.id o.total p.id",
        "SELECT count(*) FROM p NATURAL LEFT JOIN c": "c.town p.town",
        "SELECT 1 FROM p NATURAL JOIN (SELECT size AS id FROM c) AS x": "c.size p.id",
      }),
      "SELECT 1 FROM c WHERE EXISTS (SELECT 1 FROM o WHERE total = size)": "c.size o.total",
      "WITH c AS (SELECT total AS town FROM o) SELECT town FROM c": "o.total",
      "SELECT town FROM p UNION ALL SELECT town FROM c": "c.town p.town",
      "SELECT sum(total) OVER (PARTITION BY id) FROM o": "o.id o.total",
      "SELECT count(*) FROM o GROUP BY id HAVING max(n) > 0": "o.id o.n",
    };
    const served = await open(db, policy, { variables: { tenant: "7" } });
    for (const sql of Object.keys(cases)) await served.data(sql);
    expect(Object.fromEntries(served.audit().map(({ sql, columns }) => [sql, columns.sort().join(" ")]))).toEqual(
      cases,
    );
  });

  test.each([
    ["a computed column", "SELECT rich FROM p", ["p.rich"], ["p.pay"]],
    ["a view", "SELECT place FROM v", ["v.place"], ["c.town"]],
    ["a summary", "SELECT mean FROM s", ["s.mean"], ["p.town", "p.id", "p.pay"]],
    ["a summary's count", "SELECT heads FROM s", ["s.heads"], ["p.town", "p.id"]],
    ["the number of a summary's groups", "SELECT count(*) FROM s", [], ["p.town", "p.id"]],
    ["a stored column", "SELECT town FROM p", ["p.town"], undefined],
  ])("of %s come with what it is worked out from", async (_, sql, columns, sources) => {
    const line = await lineOf(query({ query: sql }));
    expect([line.columns, line.source_columns]).toEqual([columns, sources]);
  });

  test("are there for a named query and for statistics, and not for the schema", async () => {
    expect((await lineOf(namedQuery("towns", {}))).columns).toEqual(["c.town", "c.size"]);
    expect((await lineOf(statistics("p"))).columns).toEqual(["p.id", "p.town", "p.rich"]);
    expect(await lineOf(inspectSchema({}))).not.toHaveProperty("columns");
  });

  test("are there for a query that fails or is stopped while it runs, and empty for one that never ran", async () => {
    const failing = query({ query: `SELECT id FROM p WHERE ${spelling.failsOn("town", "York")}` });
    expect(await lineOf(failing)).toMatchObject({ code: "QUERY_FAILED", columns: ["p.id", "p.town"] });
    const endless = query({ query: `SELECT size, (${spelling.endless}) FROM c` });
    const stopped = await lineOf(endless, { ...policy, limits: { timeout_ms: isSlow ? 3000 : 1500 } });
    expect(stopped).toMatchObject({ code: "RESOURCE_LIMIT", columns: ["c.size"] });
    expect((await lineOf(query({ query: "SELECT town, nope FROM p" }))).columns).toEqual([]);
  });

  test("come with the variables that the role's filters use, and no other", async () => {
    expect((await lineOf(query({ query: "SELECT n FROM o" }))).variables).toEqual({ tenant: "7" });
    const unfiltered = { tables: { c: POLICY.tables.c } };
    expect(await lineOf(query({ query: "SELECT 1" }), unfiltered)).not.toHaveProperty("variables");
  });
}
