import { describe, expect, test } from "vitest";
import { FINDING_KINDS } from "../../src/owner/report/findings/kinds.ts";
import { run } from "../support/command.ts";
import { writePolicy, writeSqlite } from "../support/files.ts";
import { open } from "../support/gateway.ts";
import { describePostgres, writePostgres } from "../support/postgres.ts";
import { report } from "../support/report.ts";

const SSN = "123-45-6789";
const SCHEMA = `
  CREATE TABLE people (id INTEGER PRIMARY KEY, ssn TEXT, password TEXT, x7 TEXT, g TEXT GENERATED ALWAYS AS (lower(ssn)) STORED);
  CREATE TABLE orders (id INTEGER PRIMARY KEY, buyer_id INTEGER);
  CREATE VIEW renamed AS SELECT id, ssn AS code FROM people;
  CREATE VIEW lowered AS SELECT g AS got FROM people;
  CREATE VIEW plain AS SELECT x7 FROM people;
  CREATE VIEW odd AS SELECT x7 AS x8 FROM people;
  INSERT INTO people (id, ssn, password, x7) VALUES (1, '${SSN}', 'x', 'zoe@example.org');
  INSERT INTO orders SELECT i, 1 FROM (SELECT 1 AS i UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5) n;`;
const ALL = { public_columns: "all" };
const people = { public_columns: ["id"] };
const computed = (got, others = { people }) => ({ tables: { ...others, orders: { computed: { got } } } });
const SUBQUERY = "(SELECT ssn FROM people p WHERE p.id = buyer_id)";

/** What the role gets from `table.got`, the line that logs it, and the page. */
async function reviewed(database, policy, table, sql = `SELECT got FROM ${table}`) {
  const { rows, audit } = await open(database, policy);
  expect(JSON.stringify(await rows(sql))).toContain(SSN);
  const page = await report(writePolicy({ database, ...policy }));
  const cellOf = (column) => page.rows(".matrix").find(([name]) => name.split(" ")[0] === column)?.[1];
  return { ...page, cellOf, logged: audit().at(-1).source_columns };
}

function sharedTests(database) {
  test.each([
    ["a subquery", computed(SUBQUERY), "orders", "indirect through orders.got"],
    ["a subquery into an unlisted table", computed(SUBQUERY, {}), "orders", "indirect through orders.got"],
    ["a subquery into a view", computed("(SELECT max(code) FROM renamed)"), "orders", "indirect through orders.got"],
    ["a subquery with *", computed("(SELECT * FROM lowered)"), "orders", "indirect through orders.got"],
    ["a view over a generated column", { tables: { people, lowered: ALL } }, "lowered", "indirect through lowered"],
    [
      "a summary's subquery",
      { tables: { people }, summaries: { sums: { from: "orders", computed: { got: SUBQUERY }, by: ["got"] } } },
      "sums",
      "summarised through sums",
    ],
  ])("%s is in the matrix and the log, and adds no other secret", async (_, policy, table, cell) => {
    const { cellOf, logged, texts, findings } = await reviewed(await database(), policy, table);
    expect(cellOf("people.ssn")).toBe(cell);
    expect(logged).toContain("people.ssn");
    expect(logged).not.toContain("people.password");
    expect(texts(".unread li").find((line) => line.startsWith("people:"))).toMatch(/^(?!.*ssn).*password/);
    expect(texts("#matrix").join()).not.toMatch(/traced|known to/);
    const finding = findings.find(({ title }) => title === FINDING_KINDS["computed from masked"].title);
    if (table === "orders") expect(finding.text).toMatch(/orders\.got: reads .*people\.ssn/);
  });

  test("the table behind a view is sampled, and the view is not said to have no values", async () => {
    const policy = { tables: { plain: ALL, odd: ALL } };
    const { rows } = await open(await database(), policy);
    expect(await rows("SELECT x7, x8 FROM plain, odd")).toEqual([["zoe@example.org", "zoe@example.org"]]);
    const { findings, page, texts } = await report(writePolicy({ database: await database(), ...policy }));
    expect(findings[0]).toMatchObject({
      severity: "high",
      details: ["plain.x7: e-mail address, by its values in people"],
    });
    expect(texts(".findings li li")).toEqual(
      expect.arrayContaining([
        expect.stringMatching(/^people\.x7: through (odd|plain)/),
        "odd.x8: in doubt: unknown name, and not sampled",
      ]),
    );
    expect(page).not.toMatch(/no values|zoe@/);
  });

  test("a refused call's made-up function or catalog name stays off the page", async () => {
    const policy = writePolicy({ database: await database(), tables: { people } });
    for (const sql of [
      "DELETE FROM people WHERE Lovelace(id) = pg_Lovelace",
      "SELECT Lovelace(lower('a')) FROM people",
    ]) {
      await run(["query", sql, "--policy", policy]);
    }
    const { page, rows } = await report(policy);
    expect(rows(".refusals").map((cells) => cells[2])).toContain("DELETE FROM people WHERE ?(id) = ?");
    expect(page).not.toMatch(/lovelace/i);
  });
}

describe("on SQLite", () => {
  const database = writeSqlite(SCHEMA);
  sharedTests(() => database);

  test("a string that is taken for a name is followed", async () => {
    const { logged } = await reviewed(database, computed("(SELECT p.'ssn' FROM 'people' p)"), "orders");
    expect(logged).toEqual(["people.ssn"]);
  });
});

describePostgres("on PostgreSQL", () => {
  let written;
  const database = () => {
    written ??= writePostgres(`${SCHEMA}
      CREATE FUNCTION peek(int) RETURNS text LANGUAGE sql STABLE AS 'SELECT ssn FROM public.people WHERE id = $1';
      CREATE FUNCTION peek_at(orders) RETURNS text LANGUAGE sql STABLE AS 'SELECT public.peek(1)';
      CREATE OPERATOR ### (RIGHTARG = int, FUNCTION = peek);
      CREATE VIEW peeked AS SELECT peek(1) AS got;
      CREATE VIEW operated AS SELECT ### 1 AS got`);
    return written;
  };
  sharedTests(database);

  test.each([
    ["people", { tables: { people: { computed: { got: "to_jsonb(people) - 'id'" } } } }],
    ["orders", computed("(SELECT to_jsonb(p) FROM public.people AS p)")],
    ["orders", computed("(SELECT b FROM people p (a, b))")],
    ["orders", computed("(SELECT j::text FROM (orders o JOIN people ON true) j LIMIT 1)")],
    ["orders", computed("(TABLE lowered)")],
  ])("a whole row is in the matrix and the log (%#)", async (table, policy) => {
    const { cellOf, logged } = await reviewed(await database(), policy, table);
    expect(cellOf("people.ssn")).toBe(`indirect through ${table}.got`);
    expect(logged).toContain("people.ssn");
  });

  test.each([
    ["peeked", { tables: { people, peeked: ALL } }, "SELECT got FROM peeked"],
    ["operated", { tables: { people, operated: ALL } }, "SELECT got FROM operated"],
    ...[
      "peek(1)",
      "orders.peek_at",
      "### 1",
      "(SELECT got FROM peeked)",
      "table_to_xml('public.people', true, true, '')::text",
    ].map((sql) => ["orders.got", computed(sql), "SELECT got FROM orders"]),
    ["peek()", { tables: { people }, functions: ["peek"] }, "SELECT peek(1)"],
  ])("the matrix says that %s cannot be traced (%#)", async (name, policy, sql) => {
    const { texts } = await reviewed(await database(), policy, undefined, sql);
    expect(texts("#matrix .untraced").join()).toContain(`behind ${name} cannot be traced`);
    expect(texts("#matrix").join()).toContain("that no role is known to read");
    expect(texts("#matrix").join()).not.toMatch(/no role reads/i);
  });

  test("a partition gives its parent's column, and not that of another partition", async () => {
    const database = await writePostgres(`
      CREATE TABLE p (id int, got text) PARTITION BY LIST (id);
      CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
      CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2);
      INSERT INTO p VALUES (1, '${SSN}')`);
    expect((await reviewed(database, { tables: { p1: ALL } }, "p1")).logged).toEqual(["p.got"]);
  });

  test("only a role with such a route has its cells qualified", async () => {
    const roles = {
      calls: { tables: { people }, functions: ["peek"] },
      honest: computed("coalesce(nullif(buyer_id, 2) = ANY (ARRAY[1]), lower('A') IN ('a'))::varchar(5)"),
      masked: { tables: { people: { masks: { ssn: "redact" } } } },
    };
    const { rows } = await report(writePolicy({ database: await database(), roles }));
    expect(rows(".matrix")[0].slice(1)).toEqual(["hidden as far as traced", "hidden", "masked redact"]);
  });
});
