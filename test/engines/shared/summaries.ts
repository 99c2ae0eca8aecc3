import { beforeAll, describe, expect, test } from "vitest";
import { inspectSchema } from "../../../src/gateway/operations/schema.ts";
import { statistics } from "../../../src/gateway/operations/statistics.ts";
import { open } from "../../support/gateway.ts";
import { twinsOn } from "../../support/twins.ts";

const rowsFor = (department, firstId, salaries, bonuses = []) =>
  salaries.map(
    (salary, at) => `(${firstId + at}, '${department}', ${1 + (at % 2)}, ${salary}, ${bonuses[at] ?? null})`,
  );

/** The twins agree on every figure that is shown, and on nothing else of staff and payslips. */
const firm = ({ sales, lone, salary, bonus, others }) => `
  CREATE TABLE departments (name TEXT PRIMARY KEY, floor INTEGER);
  CREATE TABLE staff (id INTEGER PRIMARY KEY, department TEXT REFERENCES departments (name), site INTEGER,
    salary BIGINT, bonus DOUBLE PRECISION);
  CREATE INDEX by_salary ON staff (salary);
  CREATE TABLE payslips (id INTEGER PRIMARY KEY, staff_id INTEGER, kind TEXT, cents BIGINT);
  INSERT INTO departments VALUES ('Sales', 1), ('Works', 2), ('Legal', 3), ('Spies', 4);
  INSERT INTO staff VALUES ${[
    ...rowsFor("Works", 11, [10, 20, 30, 40, 50, null], [bonus]),
    ...rowsFor(
      "Sales",
      1,
      sales,
      sales.map((each) => each / 1000),
    ),
    ...rowsFor(lone, 21, [salary, ...others], [1e308, 1e308]),
  ]};
  INSERT INTO payslips VALUES (1, 1, 'wage', 5), (2, 2, 'wage', 5), (3, 3, 'wage', 5), (4, 3, 'wage', 5),
    ${Array.from({ length: 9 + others.length }, (_, at) => `(${10 + at}, 21, '${lone}', ${salary})`)}`;

const HIDDEN = [
  { sales: [100, 200, 300, 400, 500], lone: "Legal", salary: 7777, bonus: 1, others: [] },
  { sales: [500, 300, 100, 400, 200], lone: "Spies", salary: "9223372036854775807", bonus: 2, others: [1, 2, 3] },
];

const PAY = {
  from: "staff",
  by: ["department"],
  measures: {
    average: { avg: "salary" },
    total: { sum: "salary" },
    paid: { count: "salary" },
    bonus: { avg: "bonus" },
  },
};
const policyWith = (pay) => ({
  tables: { departments: { public_columns: "all", allow_sensitive: "all" } },
  summaries: {
    pay,
    slips: {
      from: "payslips",
      by: ["kind"],
      measures: { total: { sum: "cents" }, slips: { count: "*" } },
      person: "staff_id",
      min_group: 3,
    },
  },
});

export function summaryTests({ write, spelling, favourIndexes = (db) => db, lacksConstraints, shufflesRows }) {
  /** What a summary otherwise takes from the primary key. */
  const person = lacksConstraints && { person: "id" };
  const pay = { ...PAY, ...person };
  const rowsOf = async (gateway, sql, parameters) => {
    const { data, error } = await gateway.ask(sql, parameters);
    expect(error).toBeNull();
    return data.rows;
  };
  let db;
  beforeAll(async () => {
    db = await write(firm(HIDDEN[0]));
  });

  describe("on twins that agree on its rows", () => {
    let twins;
    beforeAll(async () => {
      const analysed = (hidden) => `${firm(hidden)}; ${spelling.analyse("staff")}; ${spelling.analyse("payslips")}`;
      twins = await twinsOn(async (sql) => favourIndexes(await write(sql)))(analysed, HIDDEN, policyWith(pay));
    });

    test("a small group is left out, and so is a measure that few have a value for", async () => {
      const { data } = await twins.ask("SELECT * FROM pay");
      expect(data.columns).toEqual(["department", "people", "average", "total", "paid", "bonus"]);
      expect(data.rows).toEqual([
        ["Sales", 5, 300, 1500, 5, expect.closeTo(0.3)],
        ["Works", 6, 30, 150, 5, null],
      ]);
      expect(data.notes).toEqual([expect.stringMatching(/^pay is a summary: .*fewer than 5 people.*NULL where/)]);
    });

    test("one person with many rows is no group", async () => {
      expect(await rowsOf(twins, "SELECT * FROM slips")).toEqual([["wage", 3, 20, 4]]);
    });

    test.each([
      [
        "SELECT d.floor, p.average FROM departments d JOIN pay p ON p.department = d.name ORDER BY 1",
        [
          [1, 300],
          [2, 30],
        ],
      ],
      [
        "SELECT name FROM departments d WHERE EXISTS (SELECT 1 FROM pay WHERE department = d.name) ORDER BY 1",
        [["Sales"], ["Works"]],
      ],
      ["SELECT a.department FROM pay a, pay b WHERE a.average > b.average", [["Sales"]]],
      ["WITH staff AS (SELECT 1 AS salary) SELECT sum(total) FROM pay, staff", [[1650]]],
      ["SELECT count(*) FROM pay WHERE department = 'Legal' OR people < 5", [[0]]],
      [
        "SELECT kind, department FROM slips, pay",
        [
          ["wage", "Sales"],
          ["wage", "Works"],
        ],
      ],
    ])("%s", async (sql, expected) => {
      // A join may give its rows in any order, so long as the twins agree on it.
      expect((await rowsOf(twins.inAnyOrderIf(shufflesRows), sql)).sort()).toEqual(expected);
    });

    test.each(["Legal", "Spies"])("a condition that fails on %s never meets that group", async (word) => {
      const fails = spelling.failsOn("department", word);
      expect(await rowsOf(twins, `SELECT people FROM pay WHERE ${fails}`)).toEqual([[5], [6]]);
      expect(await rowsOf(twins, `SELECT count(*) FROM (SELECT * FROM pay) p, slips WHERE ${fails}`)).toEqual([[2]]);
    });

    test("the same condition does fail on a group that is shown", async () => {
      const { error } = await twins.ask(`SELECT 1 FROM pay WHERE ${spelling.failsOn("department", "Sales")}`);
      expect(error.code).toBe("QUERY_FAILED");
    });

    test("statistics are of the shown rows, and say so", async () => {
      const { data } = await twins.call(statistics("pay"));
      expect(data).toMatchObject({ row_count: 2, notes: [expect.stringContaining("fewer than 5 people")] });
      expect(data.columns[2]).toMatchObject({ column: "average", min: 30, max: 300 });
    });

    test("the table behind it stays unknown", async () => {
      expect((await twins.ask("SELECT * FROM staff")).error.message).toBe('There is no table "staff".');
      expect((await twins.ask("SELECT salary FROM pay")).error.message).toBe('There is no column "salary".');
      const schema = JSON.stringify(await twins.call(inspectSchema({})));
      expect(schema).toContain("fewer than 5 people");
      expect(schema).not.toMatch(/staff|salary|payslips|cents/);
    });
  });

  describe("its rules", () => {
    const rowsUnder = async (summary, more = {}, options = undefined) =>
      rowsOf(
        await open(db, { ...more, summaries: { s: { from: "staff", ...person, ...summary } } }, options),
        "SELECT * FROM s",
      );

    test("without `by` it is one row, or none", async () => {
      expect(await rowsUnder({ measures: { total: { sum: "salary" } } })).toEqual([[12, 9427]]);
      expect(await rowsUnder({ min_group: 13 })).toEqual([]);
    });

    test("computed columns, its own and the table's, serve as groups, measures and persons", async () => {
      const tables = { staff: { public_columns: [], computed: { far: "site - 1" } } };
      const computed = { doubled: "salary * 2", couple: "id / 2" };
      const summary = {
        by: ["far"],
        computed,
        measures: { total: { sum: "doubled" } },
        person: "couple",
        min_group: 2,
      };
      expect(await rowsUnder(summary, { tables })).toEqual([
        [0, 7, 17534],
        [1, 5, 1320],
      ]);
    });

    test("`rows` and the role's filter both apply, before the minimum", async () => {
      const tables = { staff: { public_columns: ["id"], rows: "site = :site" } };
      const summary = { by: ["department"], rows: "id <> 11", min_group: 3 };
      expect(await rowsUnder(summary, { tables }, { variables: { site: "1" } })).toEqual([["Sales", 3]]);
    });

    test("a role that drops the table, and the one that it follows, keeps their filters", async () => {
      const policy = {
        tables: {
          departments: { public_columns: ["floor"], rows: "floor = :floor" },
          staff: {
            public_columns: ["id"],
            rows: { via: "department" },
            ...(lacksConstraints && { references: { department: "departments.name" } }),
          },
        },
        summaries: { pay },
        roles: { board: { extends: "base", tables: { staff: null, departments: null } } },
      };
      const board = await open(db, policy, { role: "board", variables: { floor: "2" } });
      expect(await rowsOf(board, "SELECT department FROM pay")).toEqual([["Works"]]);
    });

    test("a query that works on a hidden column is pointed to it", async () => {
      const policy = { tables: { staff: { public_columns: ["department"] } }, summaries: { pay } };
      const sql = "SELECT department, avg(salary) FROM staff GROUP BY 1";
      const pointer = expect.stringContaining("see a summary: pay.average, pay.total, pay.paid.");
      expect((await (await open(db, policy)).ask(sql)).data.notes).toEqual([pointer]);
      expect((await (await open(db, { ...policy, on_masked_use: "refuse" })).ask(sql)).error.hint).toEqual(pointer);
    });

    test("whole numbers add up exactly, beyond what a double holds", async () => {
      const big = await write(`CREATE TABLE t (id INTEGER PRIMARY KEY, n BIGINT);
        INSERT INTO t VALUES (1, 9007199254740993), (2, 9007199254740993), (3, -1)`);
      const summaries = { s: { from: "t", measures: { total: { sum: "n" } }, ...person, min_group: 2 } };
      expect(await rowsOf(await open(big, { summaries }), "SELECT total FROM s")).toEqual([["18014398509481985"]]);
    });

    test("the order of the rows does not show in the last digits of a sum", async () => {
      const table = (values) => `CREATE TABLE t (id INTEGER PRIMARY KEY, x DOUBLE PRECISION);
        INSERT INTO t VALUES ${values.map((x, id) => `(${id}, ${x})`)}`;
      const summaries = {
        s: { from: "t", measures: { total: { sum: "x" }, mean: { avg: "x" } }, ...person, min_group: 2 },
      };
      const orders = [
        [1e40, 1e20, 1, -1e40, -1e20],
        [1e40, -1e40, 1e20, -1e20, 1],
      ];
      expect(await rowsOf(await twinsOn(write)(table, orders, { summaries }), "SELECT * FROM s")).toHaveLength(1);
    });

    test.each([
      [
        { measures: { m: { avg: "department" } } },
        /:\d+: summaries\.s\.measures\.m: department is (text|varchar), which has no avg/i,
      ],
      [{ measures: { m: { sum: "salry" } } }, /:\d+: summaries\.s\.measures\.m: .*"salry".*salary/],
      [{ by: ["site", "nothing"] }, /:\d+: summaries\.s\.by\.1: there is no column/],
      [{ by: ["c"], computed: { c: "max(salary)" } }, /:\d+: summaries\.s\.computed\.c: /],
      [{ rows: "nothing = 1" }, /:\d+: summaries\.s\.rows: .*nothing/],
    ])("%j stops start-up with the line", async (summary, message) => {
      await expect(rowsUnder(summary)).rejects.toThrow(message);
    });
  });
}
