import { beforeAll, describe, expect, test } from "vitest";
import { run } from "../support/command.ts";
import { writePolicy, writeSqlite } from "../support/files.ts";
import { describePostgres, sharedPostgres, writePostgres } from "../support/postgres.ts";

/** Each site has a large team, in which one person has a bonus, and a team of two. */
const FIRM = `
  CREATE TABLE staff (id INTEGER PRIMARY KEY, site INTEGER, team TEXT, salary INTEGER, bonus INTEGER);
  INSERT INTO staff VALUES ${Array.from({ length: 20 }, (_, id) => `(${id}, ${id % 2}, '${id < 16 ? "large" : "small"}', ${1000 + id * 37}, ${id < 2 ? 500 : null})`)};
  CREATE VIEW top_pay AS SELECT max(salary) AS most FROM staff;
  CREATE VIEW everyone AS SELECT * FROM staff`;

const staff = { public_columns: ["id", "team"], rows: "site = :site" };
const pay = { from: "staff", by: ["team"], measures: { mean: { avg: "salary" }, extra: { sum: "bonus" } } };
const queries = { both: { sql: "SELECT id, mean FROM staff LEFT JOIN pay USING (team)" } };

function proveTests(setUp) {
  let flags;
  beforeAll(async () => {
    flags = await setUp();
  });
  const prove = async (policy) =>
    JSON.parse((await run(["prove", ...flags, "--policy", writePolicy(policy), "--var", "site=1", "--json"])).stdout);

  test("the values behind a summary are still scrambled, and what it leaves out is taken from a twin", async () => {
    const proof = await prove({ tables: { staff }, summaries: { pay }, queries });
    expect(proof).toMatchObject({ verdict: "pass", failed_probes: [] });
    expect(proof.scrambled).toEqual(
      expect.arrayContaining([
        "staff.salary",
        "rows of staff that pay leaves out",
        "staff.bonus where pay has too few values",
      ]),
    );
    expect(proof.untouched).toContain(
      "the named query both on the rows of pay (a summary is empty beside other tables)",
    );
  });

  test("a view of the summed column still fails", async () => {
    const proof = await prove({ tables: { staff, top_pay: { public_columns: "all" } }, summaries: { pay } });
    expect(proof.differences).toContainEqual(expect.stringContaining("top_pay"));
  });

  test("a computed measure's own minimum is named as not tested", async () => {
    const proof = await prove({
      summaries: { pay: { ...pay, computed: { b: "bonus" }, measures: { m: { sum: "b" } } } },
    });
    expect(proof.untouched).toContainEqual(expect.stringMatching(/^the minimum of pay\.m /));
  });

  test("a summary of a view is named as not tested", async () => {
    const proof = await prove({ summaries: { pay: { ...pay, from: "everyone", person: "id" } } });
    expect(proof.untouched).toContain("the minimum of pay (everyone is no ordinary table)");
  });

  test("so is one whose filter reads its own table again", async () => {
    const proof = await prove({ summaries: { pay: { ...pay, rows: "salary < (SELECT max(salary) FROM staff)" } } });
    expect(proof.differences).toEqual([]);
    expect(proof.untouched).toContain("the minimum of pay (its own SQL may read staff again)");
  });
}

describe("prove with summaries on SQLite", () => proveTests(() => ["--db", writeSqlite(FIRM)]));

describePostgres("prove with summaries on PostgreSQL", () =>
  proveTests(async () => ["--db", await writePostgres(FIRM), "--scratch", (await sharedPostgres()).urlOf("postgres")]),
);
