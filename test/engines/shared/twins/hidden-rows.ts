import { beforeAll, describe, expect, test } from "vitest";
import { twinsOn } from "../../../support/twins.ts";
import { asOwner } from "../as-owner.ts";

/** `tenant = 0`, made costly, so that a planner would rather try the caller's condition first. */
const IS_MINE = `${"abs(".repeat(12)}tenant${")".repeat(12)} = 0`;

export function hiddenRowTests(harness) {
  // Statistics can talk a planner out of the index, in which it would try the caller's condition first.
  describe("without statistics", () => failingConditionTests(harness, ""));
  describe("with statistics", () => failingConditionTests(harness, harness.spelling.analyse("people")));

  test("behind a view that drops a row of an unlisted view, which holds values of its own", async () => {
    const sqlFor = (code) => `CREATE TABLE tenants (tenant INTEGER); INSERT INTO tenants VALUES (0), (2);
      CREATE VIEW grants AS SELECT 'plain' AS code, 0 AS owner UNION ALL SELECT '${code}', 1;
      CREATE VIEW granted AS SELECT code FROM grants JOIN tenants ON owner = tenant`;
    const tables = { tenants: { public_columns: "all" }, granted: { public_columns: "all" } };
    const twins = await twinsOn(harness.write)(sqlFor, ["SECRET", "OTHERS"], { tables });
    const { data } = await twins.ask(
      `SELECT count(*) FROM granted WHERE ${harness.spelling.failsOn("code", "SECRET")}`,
    );
    expect(data?.rows).toEqual([[1]]);
  });
}

function failingConditionTests(harness, lastStatement) {
  const { write, spelling, favourIndexes } = harness;
  const fails = spelling.failsOn("code", "SECRET");
  const sqlFor = (hiddenCode) => {
    const rows = Array.from({ length: 100 }, (_, id) => `(${id}, '${id % 2 ? hiddenCode : "plain"}', ${id % 2})`);
    return `CREATE TABLE people (id INTEGER PRIMARY KEY, code TEXT, tenant INTEGER); INSERT INTO people VALUES ${rows};
      ${favourIndexes ? "CREATE INDEX by_code ON people (code);" : ""}
      CREATE VIEW mine AS SELECT id, code FROM people WHERE ${IS_MINE}; ${lastStatement}`;
  };
  let twins;
  beforeAll(async () => {
    const tables = { people: { public_columns: ["id", "code"], rows: IS_MINE }, mine: { public_columns: "all" } };
    twins = await twinsOn(write)(sqlFor, ["SECRET", "other"], { tables });
  });

  test("the condition fails on a hidden row for the owner, and on a visible one for the caller", async () => {
    await expect(asOwner(harness).rows(twins.dbs[0], `SELECT id FROM people WHERE ${fails}`)).rejects.toThrow("SECRET");
    const { error } = await twins.ask(`SELECT id FROM people WHERE ${spelling.failsOn("code", "plain")}`);
    expect(error.code).toBe("QUERY_FAILED");
  });

  describe.each([
    ["a filter", "people"],
    ["a view", "mine"],
  ])("behind %s", (_, table) => {
    test.each([
      ["a condition", `${table} WHERE ${fails}`],
      ["one beside a look-up by key", `${table} WHERE id >= 0 AND ${fails}`],
      ["one beside a look-up in an index", `${table} WHERE code > '' AND ${fails}`],
      ["one outside a subquery", `(SELECT * FROM ${table}) s WHERE ${fails}`],
      ["one in a join", `(SELECT 1 AS one) o JOIN ${table} ON ${fails}`],
      ["one in HAVING", `(SELECT id FROM ${table} GROUP BY id, code HAVING ${fails}) s`],
    ])("%s", async (_, from) => {
      expect((await twins.ask(`SELECT count(*) FROM ${from}`)).data?.rows).toEqual([[50]]);
    });
  });

  test("the reply says that there is a filter", async () => {
    const { data } = await twins.ask(`SELECT id FROM people WHERE id < 2 AND ${fails}`);
    expect(data).toMatchObject({ rows: [[0]], notes: [expect.stringContaining("only the rows")] });
  });
}
