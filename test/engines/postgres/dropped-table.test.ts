import { expect, onTestFinished, test } from "vitest";
import { RELATIONS } from "../../../src/engines/postgres/schema/catalog-sql.ts";
import { describePostgres, runSql, writePostgres } from "../../support/postgres.ts";
import { postgresHarness } from "./harness.ts";

describePostgres("a table that is dropped while the catalog is read", () => {
  test("is not taken for one that the role may not read", async () => {
    const db = await writePostgres("CREATE TABLE t (id int)");
    const reader = await postgresHarness.connect(db);
    onTestFinished(() => reader.close());
    await reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    await runSql(db, "DROP TABLE t");
    const [[relation]] = await reader.rows(`SELECT to_json(found) FROM (${RELATIONS}) found`);
    expect(relation).toMatchObject({ name: "t", columns: [{ name: "id", isReadable: true }] });
  });
});
