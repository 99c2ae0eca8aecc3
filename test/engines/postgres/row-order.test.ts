import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { open } from "../../support/gateway.ts";
import { describePostgres, runSql, sharedPostgres, withSettings, writePostgres } from "../../support/postgres.ts";
import { asTwins } from "../../support/twins.ts";

/** `sign` turns every hidden ranking and grouping round. */
const staff = (sign) => `
  CREATE TABLE staff (id int PRIMARY KEY, team text, salary int);
  INSERT INTO staff SELECT i, 't' || i % 2, ${sign} * (i * 7 % 11 - 5) FROM generate_series(1, 8) i;
  CREATE VIEW roster AS SELECT id, salary FROM staff ORDER BY salary;
  CREATE VIEW nested AS SELECT id FROM roster;
  CREATE VIEW within AS SELECT id FROM (SELECT id FROM staff ORDER BY salary OFFSET 0) s;
  CREATE VIEW by_team AS SELECT id, team FROM staff ORDER BY team DESC, salary;
  CREATE VIEW newest AS SELECT id FROM staff WHERE salary IS NOT NULL ORDER BY id DESC;
  CREATE MATERIALIZED VIEW stored AS SELECT id FROM staff ORDER BY salary;
  CREATE TABLE parted (LIKE staff) PARTITION BY RANGE (salary);
  CREATE TABLE low PARTITION OF parted FOR VALUES FROM (MINVALUE) TO (0); CREATE TABLE high PARTITION OF parted DEFAULT;
  CREATE TABLE by_expression (LIKE staff) PARTITION BY LIST ((salary > 0));
  CREATE TABLE yes PARTITION OF by_expression FOR VALUES IN (true); CREATE TABLE no PARTITION OF by_expression DEFAULT;
  INSERT INTO parted TABLE staff; INSERT INTO by_expression TABLE staff;
  CREATE VIEW over_parted AS SELECT id FROM parted;
  CREATE TABLE clustered AS TABLE staff; CREATE INDEX pay ON clustered (salary); CLUSTER clustered USING pay;
  CREATE TABLE parent (LIKE staff INCLUDING ALL); CREATE TABLE heir () INHERITS (parent);
  INSERT INTO parent SELECT * FROM staff WHERE salary > 0; INSERT INTO heir SELECT * FROM staff WHERE salary <= 0;
  CREATE TABLE loaded AS SELECT id, (id % 2 || '.' || repeat('0', id))::numeric AS n, json_build_array(id) AS j, salary
    FROM staff ORDER BY salary;
  CREATE TABLE keyed (LIKE staff INCLUDING ALL); INSERT INTO keyed SELECT * FROM staff ORDER BY salary;
  CREATE VIEW plain AS SELECT id, team FROM staff WHERE salary IS NOT NULL;
  CREATE VIEW shown AS SELECT a.id FROM staff a JOIN staff b USING (team)`;

// biome-ignore format: a table
const BY_HIDDEN = [
  "roster", "nested", "within", "by_team", "stored",
  "parted", "by_expression", "over_parted", "clustered", "parent",
];
const tables = {
  ...Object.fromEntries([...BY_HIDDEN, "newest", "plain", "shown"].map((name) => [name, { public_columns: ["id"] }])),
  staff: { public_columns: ["id", "team"] },
  by_team: { public_columns: ["id", "team"] },
};

describePostgres("the order of rows on PostgreSQL", () => {
  let urls;
  let twins;
  beforeAll(async () => {
    urls = [await writePostgres(staff(1)), await writePostgres(staff(-1))];
    twins = asTwins(await Promise.all(urls.map((url) => open(url, { tables }))));
  });

  test.each(BY_HIDDEN)("of %s follows hidden data in psql, and not here", async (name) => {
    const sql = `SELECT id FROM ${name}`;
    expect(await runSql(urls[0], sql)).not.toEqual(await runSql(urls[1], sql));
    expect((await twins.ask(sql)).data.rows).toHaveLength(8);
    await twins.ask(`SELECT array_agg(id), (SELECT id FROM ${name} WHERE id > 1 LIMIT 1) FROM ${name}`);
  });

  test("of a sealed table is the same, also where values are equal but look different, or cannot be sorted", async () => {
    const sealed = {
      keyed: { public_columns: ["id"], sealed: true },
      loaded: { public_columns: ["n", "j"], sealed: true },
    };
    const twins = asTwins(await Promise.all(urls.map((url) => open(url, { tables: sealed }))));
    expect((await twins.ask("SELECT id FROM keyed")).data.rows.flat()).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
    expect((await twins.ask("SELECT n::text, j FROM loaded")).data.rows).toHaveLength(8);
  });

  test("of a view is kept as far as it is public, and the reply says when it is not", async () => {
    const newest = (await twins.ask("SELECT id FROM newest")).data;
    expect([newest.rows.flat(), newest.notes]).toEqual([[8, 7, 6, 5, 4, 3, 2, 1], undefined]);
    const byTeam = (await twins.ask("SELECT id FROM by_team")).data;
    expect(byTeam.rows.flat()).toEqual([1, 3, 5, 7, 2, 4, 6, 8]);
    expect(byTeam.notes).toEqual([expect.stringContaining("by_team: the view's own order is not kept")]);
  });

  test("of views that read each other in a circle is not sought for ever", async () => {
    const db = await writePostgres(`CREATE VIEW a AS SELECT 1 AS x; CREATE VIEW b AS SELECT x FROM a;
      CREATE OR REPLACE VIEW a AS SELECT x FROM b`);
    const { ask } = await open(db, { tables: { b: { public_columns: "all" } } });
    expect((await ask("SELECT * FROM b")).error.message).toContain("42P17");
  });

  test("costs no sort where hidden data has no say in it", async () => {
    const logging = { session_preload_libraries: "auto_explain", "auto_explain.log_min_duration": 0 };
    const server = await open(withSettings(urls[0], logging), { tables });
    const { log } = await sharedPostgres();
    const isSorted = async (name) => {
      const before = readFileSync(log, "utf8").length;
      await server.rows(`SELECT id FROM ${name}`);
      return /Query Text: .* AS masked ORDER BY /.test(readFileSync(log, "utf8").slice(before));
    };
    for (const name of ["staff", "plain", "shown", "roster"])
      expect(await isSorted(name), name).toBe(name === "roster");
  });

  describe("does not follow an index", () => {
    const people = (sign) => `CREATE TABLE people AS SELECT i AS id, CASE WHEN i % 400 = 0 THEN 9 ELSE 0 END AS dept,
      ${sign} * i AS salary, repeat('x', 300) AS bio FROM generate_series(1, 4000) i;`;
    async function openTwins(sqlFor, tables, settings = {}) {
      const opened = [];
      for (const sign of [1, -1]) {
        const url = await writePostgres(sqlFor(sign));
        await runSql(url, "VACUUM ANALYZE");
        opened.push(await open(withSettings(url, settings), { tables }));
      }
      return asTwins(opened);
    }
    const byDepartment = (sign) => `${people(sign)} CREATE INDEX ON people (dept, salary)`;
    const masked = { people: { public_columns: ["id", "dept"] } };

    test("in a plan that the clock makes differ from the one that was checked", async () => {
      const twins = await openTwins(byDepartment, masked);
      const department = "CASE extract(microseconds FROM statement_timestamp())::int % 2 WHEN 0 THEN 9 ELSE 0 END";
      const ascends = `SELECT ids[1] < ids[2] FROM (SELECT array_agg(id) AS ids FROM people WHERE dept = ${department}) s`;
      for (let round = 0; round < 40; round++) await twins.ask(ascends);
    });

    test("in a plan that the owner's clock makes differ", async () => {
      const people = { ...masked.people, computed: { as_of: "statement_timestamp()" } };
      const twins = await openTwins(byDepartment, { people });
      const department = "CASE extract(microseconds FROM as_of)::int % 2 WHEN 0 THEN 9 ELSE 0 END";
      const ascends = `SELECT ids[1] < ids[2] FROM (SELECT array_agg(id) AS ids FROM people WHERE dept = ${department}) s`;
      for (let round = 0; round < 80; round++) await twins.ask(ascends);
    });

    test("by which an heir of a public table is clustered", async () => {
      const paid = (sign) => `CREATE TABLE people (id int); CREATE TABLE paid (salary int) INHERITS (people);
        INSERT INTO paid SELECT i, ${sign} * i FROM generate_series(1, 9) i; CREATE INDEX pay ON paid (salary); CLUSTER paid USING pay`;
      const twins = await openTwins(paid, { people: { public_columns: "all" } });
      expect((await twins.ask("SELECT id FROM people LIMIT 2")).data.rows).toEqual([[1], [2]]);
    });

    test("in a generic plan", async () => {
      const many = (sign) =>
        `${people(sign)} UPDATE people SET dept = id WHERE id % 20 = 0; CREATE INDEX ON people (dept, salary)`;
      const twins = await openTwins(many, masked, { plan_cache_mode: "force_generic_plan" });
      expect((await twins.ask("SELECT id FROM people WHERE dept = $1 LIMIT 2", [0])).data.rows).toEqual([[1], [2]]);
    });

    test("that filled a materialised view", async () => {
      const filled = (sign) => `${people(sign)} CREATE INDEX ON people (salary) INCLUDE (id);
        SET enable_seqscan = off; SET enable_bitmapscan = off; CREATE MATERIALIZED VIEW ids AS SELECT id FROM people`;
      const twins = await openTwins(filled, { ...masked, ids: { public_columns: "all" } });
      expect((await twins.ask("SELECT id FROM ids LIMIT 2")).data.rows).toEqual([[1], [2]]);
    });

    test("over rows that a view gives and a filter hides", async () => {
      const viewed = (sign) => `${people(sign)} UPDATE people SET salary = 0 WHERE dept = 9;
        CREATE INDEX ON people (salary) INCLUDE (id); CREATE VIEW ids AS SELECT id FROM people`;
      const rule = { public_columns: "all", allow_sensitive: "all" };
      const twins = await openTwins(viewed, { people: { ...rule, rows: "dept = 9" }, ids: rule });
      expect((await twins.ask("SELECT (array_agg(id))[1] FROM ids WHERE id % 4 <> 0")).data.rows).toEqual([[1]]);
    });

    const rooms = (sign) => `CREATE TABLE b AS SELECT i AS id, (i % 500 = 0)::int AS tenant,
      'r' || CASE WHEN i % 500 = 0 OR ${sign} > 0 AND i % 5 = 0 THEN 7 ELSE 8 + i % 900 END AS room FROM generate_series(1, 6000) i;`;
    test.each([
      ["that is a hash", "CREATE INDEX ON b USING hash (room)"],
      ["that is SP-GiST", "CREATE INDEX ON b USING spgist (room)"],
      ["that CLUSTER sorted by", "CREATE INDEX r ON b (room); SET enable_indexscan = off; CLUSTER b USING r"],
    ])("%s, in which hidden rows move the others", async (_, index) => {
      const tables = { b: { public_columns: ["id", "room"], rows: "tenant = 1" } };
      const twins = await openTwins((sign) => rooms(sign) + index, tables, { random_page_cost: 0.01 });
      expect((await twins.ask("SELECT id FROM b WHERE room = 'r7'")).data.rows).toHaveLength(12);
    });
  });
});
