import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { Attachment } from "../../../src/engines/sqlite/file/attachment.ts";
import { checkPlan } from "../../../src/engines/sqlite/guard/plan-check.ts";
import { programOf } from "../../../src/engines/sqlite/guard/program.ts";
import { Rehearsal } from "../../../src/engines/sqlite/guard/rehearsal.ts";
import { Source } from "../../../src/engines/sqlite/guard/source.ts";
import { atEnd, writeSqlite } from "../../support/files.ts";
import { open } from "../../support/gateway.ts";
import { SHOP, SHOP_POLICY } from "../../support/shop.ts";

const file = writeSqlite(SHOP);
const bytes = readFileSync(file);
const newFile = join(dirname(file), "new.db");

function expectUntouched() {
  expect(readFileSync(file).equals(bytes)).toBe(true);
  expect(readdirSync(dirname(file))).toEqual(["data.db"]);
}

describe("anything but one SELECT is refused and audited", () => {
  let shop;
  beforeAll(async () => {
    shop = await open(file, SHOP_POLICY);
  });
  test.each([
    "DELETE FROM orders",
    "/* hello */ update orders SET total = 0 RETURNING *",
    "INSERT INTO orders SELECT 9, 1, 1",
    "WITH x AS (SELECT 1) DELETE FROM orders",
    "WITH x AS (SELECT 1) REPLACE INTO orders VALUES (1, 1, 1)",
    "CREATE TEMP TABLE t AS SELECT 1",
    "DROP VIEW orders",
    "PRAGMA user_version = 7",
    "PRAGMA query_only = OFF",
    `ATTACH '${newFile}' AS other`,
    `VACUUM INTO '${newFile}'`,
    "EXPLAIN SELECT * FROM customers",
    "COMMIT",
    "ANALYZE",
    "SELECT 1; DROP TABLE orders",
    "SELECT 1; SELECT 2",
    "; DELETE FROM orders",
  ])("%s", async (sql) => {
    expect((await shop.ask(sql)).error.code).toBe("QUERY_REJECTED");
    expect(shop.audit().at(-1)).toMatchObject({ decision: "denied", sql });
    expectUntouched();
  });
});

describe("each gate holds without those before it", () => {
  const source = new Source(Attachment.open(file));
  source.file.end();
  atEnd(() => source.file.close());
  const { database, schemaName } = source;

  test.each([
    "CREATE TABLE t (a)",
    "PRAGMA user_version = 7",
    `ATTACH '${newFile}' AS other`,
    `VACUUM INTO '${newFile}'`,
    "BEGIN",
    "SELECT count(*) FROM sqlite_schema",
    "SELECT count(*) FROM pragma_table_list",
  ])("the rehearsal refuses %s", (sql) =>
    expect(() => new Rehearsal({ tables: [], searchable: [] }, () => {}).rehearse(sql)).toThrow(
      expect.objectContaining({ code: "QUERY_REJECTED" }),
    ),
  );

  test.each([
    "DELETE FROM orders",
    "SELECT * FROM cards",
    "SELECT * FROM pragma_table_list",
    "SELECT count(*) FROM sqlite_temp_schema",
  ])("the plan check refuses %s", (sql) => {
    const openable = {
      sourceBtrees: new Map(),
      barrierRootPages: new Set(),
      copyRootPages: new Set(),
      tableFunctions: source.tableFunctions,
      searched: new Map(),
    };
    expect(() => checkPlan(programOf(database, sql), openable, [])).toThrow("does not disclose");
  });

  test.each([
    "DELETE FROM orders",
    "PRAGMA query_only = OFF",
    `ATTACH '${newFile}' AS other`,
    "SELECT number FROM cards",
    "SELECT changes()",
  ])("the connection's authorizer refuses %s", (sql) =>
    expect(() => source.guarded([], () => database.exec(sql))).toThrow(/not authorized|prohibited/),
  );

  test("query_only refuses a write", () => {
    expect(() => database.exec("CREATE TEMP TABLE t (a)")).toThrow("readonly");
  });

  test("the file is open read-only, even with query_only off", () => {
    expect(() => source.changeTemp(() => database.exec(`DELETE FROM ${schemaName}.orders`))).toThrow("readonly");
    expectUntouched();
  });
});
