import { expect, test } from "vitest";
import { namedQuery } from "../../../src/gateway/operations/named-query.ts";
import { open } from "../../support/gateway.ts";
import { describePostgres, runSql, writePostgres } from "../../support/postgres.ts";

describePostgres("a look-up on PostgreSQL", () => {
  const UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";

  test.each([
    ["uuid", UUID, UUID.toUpperCase()],
    ["char(5)", "ab", "ab   "],
    ["inet", "10.0.0.1", "10.0.0.1"],
    ["inet", "fe80::1", "FE80::1"],
    ["inet", "fe80::1", "FE80::1/128"],
    ["numeric(9,0)", "7", "007"],
    ["inet", "10.0.0.1/8", "10.0.0.1/8"],
  ])("finds a value in a domain over %s", async (type, stored, typed) => {
    const db = await writePostgres(
      `CREATE DOMAIN own AS ${type}; CREATE TABLE t (v own); INSERT INTO t VALUES ('${stored}')`,
    );
    const find = { sql: "SELECT count(*) FROM t WHERE v = :v", parameters: { v: { pseudonym_of: "t.v" } } };
    const { call } = await open(db, { tables: { t: { masks: { v: "pseudonym" } } }, queries: { find } });
    expect((await call(namedQuery("find", { v: typed }))).data.rows).toEqual([[1]]);
  });
});

describePostgres("a pseudonym in SQL_ASCII", () => {
  test("does not fail on a byte that is no UTF-8, which would tell of it", async () => {
    const url = new URL(await writePostgres(""));
    await runSql(url.href, `CREATE DATABASE ${url.pathname.slice(1)}_bytes TEMPLATE template0 ENCODING 'SQL_ASCII'`);
    url.pathname += "_bytes";
    await runSql(url.href, String.raw`CREATE TABLE t AS SELECT E'\xe9' AS a, E'\xe9' AS b`);
    const { rows } = await open(url.href, { tables: { t: { masks: { a: "pseudonym", b: { pseudonym: "folded" } } } } });
    expect(await rows("SELECT a = b FROM t")).toEqual([[true]]);
  });
});
