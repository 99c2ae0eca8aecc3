import { describe, expect, test } from "vitest";
import { warningsFor } from "../../src/disclosure/warnings.ts";
import { writeSqlite } from "../support/files.ts";
import { open } from "../support/gateway.ts";

const db = writeSqlite(`
  CREATE TABLE staff (id INTEGER PRIMARY KEY, team TEXT, site INTEGER, gender TEXT, born TEXT, salary INTEGER,
    yearly AS (salary * 12), people INTEGER);
  CREATE TABLE shifts (day TEXT, hours REAL);
  CREATE VIEW wages AS SELECT id, team, site AS place, salary AS wage FROM staff;
  CREATE VIEW years AS SELECT id, salary, salary * 12 AS yearly FROM staff;
  INSERT INTO staff (team, site, salary) VALUES ('a', 1, 10), ('a', 1, 20), ('a', 2, 60), ('b', 2, 5)`);

const pay = { from: "staff", by: ["team"], measures: { mean: { avg: "salary" } }, min_group: 2 };
const staff = { public_columns: ["id", "team", "site"] };

const viewOf = async (policy, role) => (await open(db, policy)).gateway.owner.admit({ role, variables: { site: "1" } });

describe("start-up stops, with the line, for", () => {
  test.each([
    ["no table", { by: ["team"] }, /summaries\.pay: a summary needs `from`/],
    ["a table that is not there", { ...pay, from: "staf" }, /pay\.from: there is no table "staf".*staff/],
    ["another aggregate", { ...pay, measures: { top: { max: "salary" } } }, /measures\.top.*count: COLUMN/],
    ["a sum of *", { ...pay, measures: { all: { sum: "*" } } }, /measures\.all: only count takes/],
    ["a minimum of one", { ...pay, min_group: 1 }, /min_group: expected at least 2/],
    ["a table without a key", { from: "shifts" }, /pay\.from: shifts has no primary key.*`person`/],
    ["groups of one person", { ...pay, by: ["team", "ID"] }, /pay\.by: id tells persons apart/],
    ["a group column twice", { ...pay, by: ["team", "Team"] }, /by\.1: the summary already has a column "team"/],
    ["a group column called people", { ...pay, by: ["people"] }, /by\.0: the summary already has a column "people"/],
    ["a measure called people", { ...pay, measures: { People: { count: "*" } } }, /"People" is taken/],
    ["a name that needs quotes", { ...pay, measures: { 'a" b': { count: "*" } } }, /letters, digits or _/],
    ["a computed column that nothing uses", { ...pay, computed: { c: "1" } }, /computed\.c: is not used/],
    ["a variable in a computed column", { ...pay, by: ["c"], computed: { c: ":site" } }, /computed\.c: :site cannot/],
  ])("%s", async (_, summary, message) => {
    const opening = viewOf({ summaries: { pay: summary } });
    await expect(opening).rejects.toThrow(message);
    await expect(opening).rejects.toThrow(/:\d+: summaries\.pay/);
  });

  test.each(["Staff", "sqlite_schema", "json_each"])("a summary called %s", async (name) => {
    await expect(viewOf({ summaries: { [name]: pay } })).rejects.toThrow(/:\d+: summaries\..*Choose another/);
  });

  test("a summary without `rows` under require_rows", async () => {
    const policy = { tables: { staff: { ...staff, rows: "site = :site" } }, require_rows: true };
    await expect(viewOf({ ...policy, summaries: { pay } })).rejects.toThrow(/summaries\.pay: has no `rows`/);
    const { disclosure } = await viewOf({ ...policy, summaries: { pay: { ...pay, rows: "all" } } });
    expect(disclosure.tables.get("pay").rows).toBe("site = :site");
  });

  test("summaries beside roles that cannot inherit them", async () => {
    const policy = { summaries: { pay }, roles: { a: { tables: { staff } } } };
    await expect(viewOf(policy, "a")).rejects.toThrow(/summaries: roles do not inherit this/);
  });
});

describe("a role that extends another", () => {
  const under = (summaries) => ({
    summaries: { pay: { ...pay, rows: "site = 1 OR site = 2" } },
    tables: {},
    roles: { heir: { extends: "base", summaries } },
  });
  const ask = async (summaries) => (await open(db, under(summaries), { role: "heir" })).ask("SELECT * FROM pay");

  test.each([
    ["inherits it", {}, [["a", 3, 30]]],
    ["narrows its rows", { pay: { rows: "salary < 50 OR salary > 100" } }, [["a", 2, 15]]],
    ["replaces its measures", { pay: { measures: { total: { sum: "salary" } } } }, [["a", 3, 90]]],
    ["raises its minimum", { pay: { min_group: 4 } }, []],
  ])("%s", async (_, summaries, rows) => {
    expect((await ask(summaries)).data.rows).toEqual(rows);
  });

  test("drops it with null", async () => {
    expect((await ask({ pay: null })).error.message).toBe('There is no table "pay".');
  });

  test.each([
    [{ pey: null }, /roles\.heir\.summaries\.pey: there is no inherited summary.*pay/],
    [{ pay: { from: "wages" } }, /pay\.from: the inherited summary is of staff/],
    [{ pay: { by: ["nothing"] } }, /roles\.heir\.summaries\.pay\.by\.0: there is no column/],
  ])("cannot write %j", async (summaries, message) => {
    await expect(viewOf(under(summaries), "heir")).rejects.toThrow(message);
  });
});

test("the fingerprint changes with a summary's minimum, groups and aggregates", async () => {
  const variants = [
    pay,
    { ...pay, min_group: 3 },
    { ...pay, by: ["site"] },
    { ...pay, measures: { mean: { sum: "salary" } } },
  ];
  const views = await Promise.all(variants.map((each) => viewOf({ summaries: { pay: each } })));
  expect(new Set(views.map(({ disclosure }) => disclosure.fingerprint)).size).toBe(variants.length);
});

describe("warnings", () => {
  const warningsOf = async (policy, role) => {
    const view = await viewOf({ tables: { staff }, summaries: { pay }, ...policy }, role);
    return warningsFor(view.role, view.disclosure);
  };
  const count = (...by) => ({ from: "staff", by });
  const all = { public_columns: "all" };

  test.each([
    ["one summary of a hidden column", {}],
    [
      "its sum beside its average",
      { summaries: { pay: { ...pay, measures: { a: { avg: "salary" }, s: { sum: "salary" } } } } },
    ],
    ["two that share only public groups", { summaries: { pay, genders: count("team", "gender") } }],
    ["two in the same groups", { summaries: { pay, other: { ...pay, measures: { total: { sum: "salary" } } } } }],
    ["a count of a public column", { summaries: { pay: { ...pay, measures: { n: { count: "id" } } } } }],
    [
      "a view whose summary repeats the filter",
      {
        tables: { staff: { ...staff, rows: "site = :site" } },
        summaries: { w: { from: "wages", person: "id", rows: "place = :site" } },
      },
    ],
    ["`rows` on the summary alone", { summaries: { pay: { ...pay, rows: "site = 1" } } }],
  ])("none for %s", async (_, policy) => {
    expect(await warningsOf(policy)).toEqual([]);
  });

  const twoMeasures = { a: { sum: "salary" }, b: { sum: "part" } };
  test.each([
    [
      "a second summary",
      { summaries: { pay, other: { ...pay, by: ["site"] } } },
      /pay\.mean and other\.mean both rest on staff\.salary/,
    ],
    [
      "one through a view",
      { summaries: { pay, other: { from: "wages", person: "id", measures: { m: { sum: "wage" } } } } },
      /pay\.mean and other\.m both/,
    ],
    [
      "two counts by one hidden trait",
      { summaries: { a: count("gender"), b: count("gender", "site") } },
      /a\.gender and b\.gender both/,
    ],
    [
      "two measures of one value",
      { summaries: { pay: { ...pay, computed: { part: "iif(site = 1, salary, 0)" }, measures: twoMeasures } } },
      /pay\.a and pay\.b both/,
    ],
    [
      "a bucket",
      { tables: { staff: { ...staff, masks: { salary: { bucket: 10 } } } } },
      /staff\.salary shows a part of it row by row/,
    ],
    [
      "a computed column",
      { tables: { staff: { ...staff, computed: { rich: "salary > 9" } } } },
      /staff\.rich shows a part/,
    ],
    [
      "a generated column",
      { tables: { staff: { public_columns: ["yearly"] } } },
      /pay\.mean rests on staff\.salary, and staff\.yearly/,
    ],
    [
      "a view that also passes the column on",
      { summaries: { pay, other: { from: "years", person: "id", measures: { m: { sum: "yearly" } } } } },
      /pay\.mean and other\.m both rest on staff\.salary/,
    ],
    [
      "two that filter by one hidden value",
      { summaries: { a: { ...count("team"), rows: "salary < 9" }, b: { ...count(), rows: "salary < 9" } } },
      /a\.people and b\.people both rest on staff\.salary/,
    ],
    [
      "groups by a masked value, through a view",
      {
        tables: { staff: { masks: { team: "redact" } } },
        summaries: { s: { from: "wages", by: ["team"], person: "id" } },
      },
      /s\.team shows each value/,
    ],
    ["groups by a sensitive name", { tables: {}, summaries: { s: count("salary") } }, /s\.salary shows each value/],
    [
      "groups that a glob would mask",
      { tables: {}, mask_by_name: { born: { date: "year" } }, summaries: { s: count("born") } },
      /s\.born shows each value/,
    ],
    ["a view", { tables: { wages: all } }, /pay\.mean rests on staff\.salary, and wages\.wage/],
    [
      "groups by a value that is masked in part",
      { tables: { staff: { ...staff, masks: { born: { date: "year" } } } }, summaries: { ages: count("born") } },
      /ages\.born shows each value of staff\.born/,
    ],
    [
      "a view past a filter",
      {
        tables: { staff: { ...staff, rows: "site = :site" } },
        summaries: { w: { from: "wages", person: "id", rows: "wage > 0" } },
      },
      /w sums up wages, which reads rows of staff past its filter/,
    ],
  ])("%s", async (_, policy, warning) => {
    expect(await warningsOf(policy)).toContainEqual(expect.stringMatching(warning));
  });

  test("a role that drops a table and may have overlooked its summary", async () => {
    const heir = { extends: "base", tables: { staff: null } };
    expect(await warningsOf({ roles: { heir } }, "heir")).toEqual([
      expect.stringContaining("inherits the summary pay"),
    ]);
    expect(await warningsOf({ roles: { heir: { ...heir, summaries: { pay: {} } } } }, "heir")).toEqual([]);
  });
});
