import { JSDOM } from "jsdom";
import { beforeAll, describe, expect, test } from "vitest";
import { describeTable, listTables } from "../../src/gateway/operations/listings.ts";
import { mermaidDiagram } from "../../src/gateway/operations/mermaid.ts";
import { inspectSchema, verifySchema } from "../../src/gateway/operations/schema.ts";
import { statistics } from "../../src/gateway/operations/statistics.ts";
import { Random } from "../fuzz/random.ts";
import { writeSqlite } from "../support/files.ts";
import { allPublic, openSqlite } from "../support/gateway.ts";
import { SHOP, SHOP_POLICY } from "../support/shop.ts";

const range = (count) => Array.from({ length: count }, (_, at) => at);

test("the schema has columns, masks, descriptions and the keys between visible tables", async () => {
  const orders = {
    public_columns: ["id", "customer_id"],
    masks: { total: { bucket: 5 } },
    description: "Sales.",
    descriptions: { total: "In euros." },
  };
  const served = await openSqlite(SHOP, { tables: { customers: {}, orders } });
  const column = { type: "INTEGER", affinity: "INTEGER", nullable: true, primary_key_position: 0, masked: false };
  expect((await served.call(inspectSchema({ tables: ["Orders"] }))).data.tables).toEqual([
    {
      name: "orders",
      description: "Sales.",
      columns: [
        { ...column, name: "id", nullable: false, primary_key_position: 1 },
        { ...column, name: "customer_id" },
        {
          ...column,
          name: "total",
          type: "REAL",
          affinity: "REAL",
          masked: true,
          mask: "bucket(5)",
          description: "In euros.",
        },
      ],
      foreign_keys: [{ column: "customer_id", referenced_table: "customers", referenced_column: "id" }],
    },
  ]);
  const alone = await openSqlite(SHOP, { tables: { orders } });
  expect(JSON.stringify(await alone.call(inspectSchema({})))).not.toContain("customers");
});

test("the compact format quotes a type that could be read as something else", async () => {
  const sql = `CREATE TABLE t (a, b DECIMAL(10, 2), c "INT PK", d "x, e\n[hide]", f TEXT CHECK (f IN ('x')))`;
  const { data } = await (await openSqlite(sql, allPublic("t"))).call(inspectSchema({ format: "compact" }));
  expect(data.text.split("\n")[1]).toBe("t(a, b DECIMAL(10, 2), c 'INT PK', d 'x, e\\n[hide]', f TEXT)");
});

test("a table can be asked for as the compact format writes it", async () => {
  const served = await openSqlite(
    'CREATE TABLE "order" (a); CREATE TABLE "a ""b""\nc" (a)',
    allPublic("order", 'a "b"\nc'),
  );
  const { data } = await served.call(inspectSchema({ tables: ['"order"', '"a ""b""\nc"'] }));
  expect(data.tables.map(({ name }) => name)).toEqual(["order", 'a "b"\nc']);
});

test("under a pin that differs only verify_schema answers, until the schema is back", async () => {
  const { fingerprint } = (await (await openSqlite(SHOP, SHOP_POLICY)).call(inspectSchema({}))).data;
  const served = await openSqlite(SHOP, { ...SHOP_POLICY, fingerprint });
  expect((await served.call(verifySchema(fingerprint.toUpperCase()))).data.matches).toBe(true);
  writeSqlite("ALTER TABLE orders ADD more", served.db);
  for (const reply of [
    await served.ask("SELECT 1"),
    await served.call(inspectSchema({})),
    await served.call(statistics("orders")),
  ]) {
    expect(reply.error.code).toBe("SCHEMA_MISMATCH");
  }
  expect((await served.call(verifySchema(fingerprint))).data.matches).toBe(false);
  writeSqlite("ALTER TABLE orders DROP more", served.db);
  expect(await served.rows("SELECT 1")).toEqual([[1]]);
});

test("statistics describe public columns, and say nothing of masked ones", async () => {
  const served = await openSqlite(`${SHOP}; UPDATE customers SET status = NULL WHERE id = 3`, SHOP_POLICY);
  const { row_count, columns } = (await served.call(statistics("customers"))).data;
  expect(row_count).toBe(3);
  expect(columns.slice(2)).toEqual([
    { column: "email", masked: true, null_count: null },
    {
      column: "city",
      masked: false,
      null_count: 0,
      distinct_count: 2,
      min: "Leeds",
      max: "York",
      top_values: [
        { value: "Leeds", count: 2 },
        { value: "York", count: 1 },
      ],
    },
    {
      column: "status",
      masked: false,
      null_count: 1,
      distinct_count: 1,
      min: "active",
      max: "active",
      top_values: [{ value: "active", count: 2 }],
    },
  ]);
});

describe("a schema too large for one reply", () => {
  const BUDGET = 8000;
  const names = range(500).map((at) => `table_${String(at).padStart(3, "0")}`);
  const wide = range(900).map((at) => `column_${at}`);
  let served;
  beforeAll(async () => {
    const sql = `BEGIN; ${names.map((name) => `CREATE TABLE ${name} (id INTEGER PRIMARY KEY, v);`).join("")} CREATE TABLE wide (${wide}); COMMIT`;
    served = await openSqlite(sql, { ...allPublic(...names, "wide"), limits: { max_response_bytes: BUDGET } });
  });
  async function pages(first, next) {
    const found = [];
    for (let operation = first; operation; ) {
      const reply = await served.call(operation);
      expect(Buffer.byteLength(JSON.stringify(reply))).toBeLessThanOrEqual(BUDGET);
      found.push(reply.data);
      operation = reply.data.next_cursor && next(reply.data.next_cursor);
    }
    return found;
  }
  const schemaPages = (args) => pages(inspectSchema(args), (cursor) => inspectSchema({ cursor }));

  test("comes as an index that says how to ask for details", async () => {
    const index = await schemaPages({});
    expect(index.flatMap(({ tables }) => tables)).toEqual([...names, "wide"].map((name) => ({ name })));
    expect(index[0].notes[0]).toMatch(/`tables` or `search`/);
  });

  test("gives details by search, page by page", async () => {
    const found = (await schemaPages({ search: "TABLE_1" })).flatMap(({ tables }) => tables);
    expect(found.map(({ name, columns }) => [name, columns.length])).toEqual(
      names.slice(100, 200).map((name) => [name, 2]),
    );
  });

  test("gives a very wide table in parts", async () => {
    const parts = (await schemaPages({ tables: ["wide", "table_007"] })).flatMap(({ tables }) => tables);
    expect(parts.flatMap(({ columns }) => columns.map(({ name }) => name))).toEqual([...wide, "id", "v"]);
  });

  test("is paged by the basic tools too", async () => {
    expect((await pages(listTables(), listTables)).flatMap(({ tables }) => tables)).toHaveLength(501);
    const described = await pages(describeTable("wide"), (cursor) => describeTable("wide", cursor));
    expect(described.flatMap(({ columns }) => columns.map(({ name }) => name))).toEqual(wide);
  });

  test("has statistics that fit, and say that they are cut", async () => {
    expect((await pages(statistics("wide")))[0].notes.at(-1)).toMatch(/incomplete.* of 900 columns/);
  });

  test("refuses a cursor that it did not give", async () => {
    expect((await served.call(inspectSchema({ cursor: "page 2" }))).error.code).toBe("INVALID_INPUT");
  });
});

test("Mermaid parses the diagram, whatever the names, and no name adds a line or a setting", async () => {
  globalThis.window = new JSDOM().window;
  const { default: mermaid } = await import("mermaid");
  const pieces = [
    ..."\"'`\\%#;:{}[]()<>|~*-., \n\t/&é7_",
    "Город",
    "表",
    "😀",
    "\u00A0",
    "\u3000",
    "×",
    "PK",
    "fk",
    "uk",
    "one",
    "to",
    "u",
    "end",
    "style",
    "class",
    "erDiagram",
    "direction TB",
    "%%{init}%%",
    "accTitle:",
    "title",
    "a",
  ];
  const random = new Random(1);
  const name = () => random.many(1, 3, () => random.pick(pieces)).join("");
  for (let round = 0; round < 300; round++) {
    const column = () => ({
      name: name(),
      type: random.pick(["", "DECIMAL(10, 2)", name()]),
      primaryKeyPosition: random.below(2),
      mask: random.pick([undefined, { kind: "bucket", width: 0.5 }]),
    });
    const parent = { name: `${name()}1`, columns: [column(), column()], foreignKeys: [] };
    const columns = [column()];
    const child = {
      name: round === 0 ? "[foo]/bar" : name(),
      columns,
      foreignKeys: [{ pairs: [{ column: columns[0].name }], referencedTable: parent.name }],
    };
    const text = mermaidDiagram([parent, child]);
    expect(await mermaid.parse(text), text).toEqual({ diagramType: "er", config: {}, warnings: [] });
    expect(text.split("\n")).toHaveLength(9);
  }
});

test("statistics leave out the values of a blob, and not of a type that is only named like one", async () => {
  const sql = "CREATE TABLE t (a BLOB, b BINARY_DOUBLE); INSERT INTO t VALUES (x'00', 1.5)";
  const { data } = await (await openSqlite(sql, allPublic("t"))).call(statistics("t"));
  expect(data.columns.map(({ max }) => max)).toEqual([undefined, 1.5]);
});
