import { describe, expect, test } from "vitest";
import { warningsFor } from "../../src/disclosure/warnings.ts";
import { listTables } from "../../src/gateway/operations/listings.ts";
import { writeSqlite } from "../support/files.ts";
import { open, openSqlite } from "../support/gateway.ts";
import { SHOP, SHOP_POLICY } from "../support/shop.ts";

const db = writeSqlite(`${SHOP};
  CREATE VIEW contacts AS SELECT id, email AS contact FROM customers;
  CREATE VIEW contacts_again AS SELECT id FROM contacts;
  CREATE VIEW by_contact AS SELECT a.id FROM customers a JOIN customers b USING (email);
  CREATE VIEW card_holders AS SELECT id FROM customers NATURAL JOIN cards;
  CREATE VIEW card_count AS SELECT count(*) AS n FROM cards;
  CREATE VIEW catalog AS SELECT sql FROM sqlite_master;
  CREATE VIEW cities AS SELECT city FROM customers;
  CREATE VIRTUAL TABLE search USING fts5(words);
  CREATE TABLE derived (raw, folded AS (lower(raw)));
  CREATE TABLE "clientèle" (id)`);

test.each([
  ["tables:\n  custmers: {}", /:2: tables\.custmers: there is no table "custmers"\. Did you mean "customers"\?/],
  [
    "tables:\n  orders:\n    public_columns:\n      - id\n      - totl",
    /:5: .*no column "totl"\. Did you mean "total"\?/,
  ],
  ["tables: { orders: { masks: { nope: hide } } }", /no column "nope"/],
  ["tables: { orders: { allow_sensitive: [nope] } }", /no column "nope"/],
  ["tables: { orders: { descriptions: { nope: x } } }", /no column "nope"/],
  ["tables: { orders: {}, ORDERS: {} }", /two rules/],
  ["tables: { orders: { public_columns: [id], masks: { id: hide } } }", /public or masked/],
  ["tables: { orders: {} }\ndenied_tables: [orders]", /also in denied_tables/],
  ["tables: { orders: {} }\ndenied_tables: [card]", /Did you mean "cards"/],
  ["tables: { sqlite_master: {} }", /no table/],
  ["masked_columns: { customers: [emial] }", /Did you mean "email"/],
  ["tables: { orders: { computed: { total: '1' } } }", /already has a column/],
  ["tables: { orders: { computed: { all: 'sum(total)' } } }", /computed\.all: misuse of aggregate/],
  ["tables: { orders: { computed: { v: ':v' } } }", /only in `rows`/],
  ["tables: { orders: { rows: '1) OR (1' } }", /one SQL expression/],
  ["tables: { orders: { rows: 'id = ?' } }", /written :name/],
  ["tables: { orders: {} }\nroles: { r: { tables: { nope: {} } } }", /:2: roles\.r\.tables\.nope/],
  [
    "tables: { orders: {} }\nqueries: { q: { sql: SELECT * FROM customers } }",
    /queries\.q\.sql: There is no table "customers"/,
  ],
  ["tables: { orders: {} }\nqueries: { q: { sql: DELETE FROM orders } }", /read-only SELECT/],
  ["tables: { orders: {} }\nqueries: { q: { sql: 'SELECT :a' } }", /:a is not listed/],
  ["tables: { orders: {} }\nqueries: { q: { sql: SELECT 1, parameters: { a: integer } } }", /has no :a/],
])("a rule that cannot be applied stops start-up: %j", async (policy, message) => {
  await expect(open(db, policy)).rejects.toThrow(message);
});

test("an accent matches whether it was saved as one code point or two", async () => {
  const served = await open(db, { tables: { ["clientèle".normalize("NFD")]: {} } });
  expect(await served.rows("SELECT count(*) FROM clientèle")).toEqual([[0]]);
});

test("a public column with a sensitive name is NULL until it is allowed", async () => {
  const served = await open(db, { tables: { customers: { public_columns: "all", allow_sensitive: ["name"] } } });
  expect(await served.rows("SELECT name, email FROM customers LIMIT 1")).toEqual([["Ada", null]]);
});

test("the open form shows nothing that derives from a denied table or a masked column", async () => {
  const served = await open(db, {
    denied_tables: ["cards", "sqlite_master"],
    masked_columns: { customers: ["email"] },
  });
  const { tables } = (await served.call(listTables())).data;
  expect(tables.map(({ name, accessible }) => (accessible ? name : `not ${name}`))).toEqual([
    "cities",
    "clientèle",
    "customers",
    "derived",
    "orders",
    "unlisted_SECRET",
    "not cards",
  ]);
  for (const hidden of ["contacts", "card_count", "search", "search_content", "catalog"]) {
    expect((await served.ask(`SELECT * FROM ${hidden}`)).error.message).toBe(`There is no table "${hidden}".`);
  }
});

test("each role has its own tables and fingerprint, and an unknown role has none", async () => {
  const served = await open(db, { ...SHOP_POLICY, roles: { support: { tables: { cities: {} } } } });
  const [top, support] = await served.gateway.owner.views();
  expect(support.disclosure.fingerprint).not.toBe(top.disclosure.fingerprint);
  expect((await served.call(listTables(), { role: "support" })).data.tables).toEqual([
    { name: "cities", accessible: true },
  ]);
  for (const role of ["Support", "", "constructor"]) {
    expect((await served.call(listTables(), { role })).error.code).toBe("QUERY_REJECTED");
  }
});

describe("the fingerprint", () => {
  const fingerprintOf = async (sql, policy = SHOP_POLICY) =>
    (await (await openSqlite(sql, policy)).gateway.owner.views())[0].disclosure.fingerprint;
  const RELEASED = "1146743363c8743adb283cff3680d38849370c9460e821efc52cd0e20df7531e";

  test.each([
    "",
    "CREATE TABLE more (a)",
    "ALTER TABLE cards ADD cvv",
    "CREATE INDEX i ON orders (total)",
    "DELETE FROM orders",
  ])("is the one that owners have pinned, after %j", async (change) =>
    expect(await fingerprintOf(`${SHOP}; ${change}`)).toBe(RELEASED),
  );

  test("changes with a disclosed table's columns, and with a mask", async () => {
    expect(await fingerprintOf(`${SHOP}; ALTER TABLE orders ADD more`)).not.toBe(RELEASED);
    const customers = { ...SHOP_POLICY.tables.customers, masks: { email: "redact" } };
    expect(await fingerprintOf(SHOP, { tables: { ...SHOP_POLICY.tables, customers } })).not.toBe(RELEASED);
  });
});

const ids = { public_columns: ["id"] };
const all = { public_columns: "all" };
test.each([
  [SHOP_POLICY.tables, []],
  [{ customers: { public_columns: ["id", "email"] } }, [/customers\.email is NULL because its name looks sensitive/]],
  [
    { customers: { masks: { id: "pseudonym" } }, orders: all },
    [/orders\.customer_id \(public\) references customers\.id \(pseudonym\)/],
  ],
  [{ customers: { masks: { id: "pseudonym" } }, orders: { masks: { customer_id: "pseudonym" } } }, []],
  [{ customers: { ...ids, rows: "id = 1" }, orders: all }, [/orders has no row filter but references customers/]],
  [{ customers: { ...ids, rows: "id = 1" }, orders: { ...all, rows: "customer_id = 1" } }, []],
  [{ customers: ids, orders: { masks: { customer_id: "hide" } } }, []],
  [{ customers: ids, contacts: all }, [/contacts reads masked customers\.email/]],
  [{ customers: ids, by_contact: all }, [/by_contact reads masked customers\.email/]],
  [
    { customers: { public_columns: ["city"], rows: "id = 1" }, cities: all },
    [/cities reads every row of customers/, /every row of cities is readable/],
  ],
  [{ card_count: all }, [/card_count reads the denied table cards/]],
  [{ derived: { public_columns: ["folded"] } }, [/derived\.folded is public but generated from masked raw/]],
])("the owner is warned where a policy undoes itself: %j", async (tables, expected) => {
  const [{ role, disclosure }] = await (await open(db, { tables, denied_tables: ["cards"] })).gateway.owner.views();
  expect(warningsFor(role, disclosure)).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
});
