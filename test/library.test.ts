import { expect, test } from "vitest";
import * as library from "../dist/index.js";
import { writePolicy, writeSqlite } from "./support/files.ts";
import { SHOP, SHOP_POLICY } from "./support/shop.ts";

test("the package exports one function, which gives the standard tools' replies", async () => {
  expect(Object.keys(library)).toEqual(["openPrivateDatabase"]);
  const policy = writePolicy({ ...SHOP_POLICY, roles: { one: { tables: { orders: { rows: "id = :id" } } } } });
  const database = await library.openPrivateDatabase({ db: writeSqlite(SHOP), policy });
  expect((await database.query({ query: "SELECT email FROM customers", row_limit: 1 })).data.rows).toEqual([[null]]);
  expect((await database.inspectSchema()).data.restricted_tables).toEqual(["cards"]);
  expect((await database.inspectSchema({ format: "compact" })).data.text).toContain("orders(");
  expect((await database.statistics("orders", { role: "one", variables: { id: "2" } })).data.row_count).toBe(1);
  await database.close();
  expect((await database.query({ query: "SELECT 1" })).error.code).toBe("DATABASE_UNAVAILABLE");
});
