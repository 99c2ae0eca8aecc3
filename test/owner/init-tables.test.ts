import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { judgeTables } from "../../src/owner/draft/judge/judge-tables.ts";
import { UnmaskedReader } from "../../src/owner/unmasked-reader.ts";
import { run } from "../support/command.ts";
import { draftOf } from "../support/draft.ts";
import { tempFolder, writeSqlite } from "../support/files.ts";

const DATABASE = `
  CREATE TABLE lots (code TEXT PRIMARY KEY); INSERT INTO lots VALUES ('ada@example.org'), ('ben@example.org');
  CREATE TABLE shops (id INTEGER PRIMARY KEY); INSERT INTO shops VALUES (1);
  CREATE TABLE products (id INTEGER PRIMARY KEY, shop_id INT); INSERT INTO products VALUES (1, 1);
  CREATE TABLE orders (id INTEGER PRIMARY KEY, batch TEXT REFERENCES lots, lot_code TEXT);
  CREATE TABLE order_items (order_id INT, product_id INT);
  CREATE TABLE order_tokens (id INT);
  CREATE VIEW order_ids AS SELECT id FROM orders;
  CREATE VIEW order_lots AS SELECT code FROM lots;`;

describe("init --tables", () => {
  let draft;
  beforeAll(async () => {
    draft = await draftOf(DATABASE, "--tables", "ORDER*", "--tables", "product?");
  });

  test("lists what any glob matches, but for credentials and a view of another table", async () => {
    const tables = ["order_ids", "order_items", "orders", "products"];
    expect(await draft.check()).toMatchObject({ tables, warnings: [] });
    expect(draft.steps).toContainEqual({ table: "shops", action: "left out", reason: "not chosen with --tables" });
    expect(draft.read()).toContain("#   2 tables not chosen with --tables");
  });

  test("masks a key to another table as a full draft does, although only that table's values tell", async () => {
    const expected = (mask) => ({ "orders.batch": mask, "orders.lot_code": mask, "products.shop_id": "public" });
    expect((await (await draftOf(DATABASE)).check()).shows).toMatchObject(expected("pseudonym(folded)"));
    expect((await draft.check()).shows).toMatchObject(expected("pseudonym"));
    expect(draft.read()).toContain("in doubt: joins with lots.code, which was not read");
  });

  test("writes references only among the chosen", () => {
    expect(draft.references.map(({ to }) => to)).toEqual(["orders.id", "products.id"]);
  });

  test("a later --update adds only the new tables that the globs match", async () => {
    expect(
      (
        await draft.migrate(
          "CREATE TABLE stock (n INT); CREATE TABLE order_log (shop_id INT); ALTER TABLE shops ADD floor INT",
        )
      ).status,
    ).toBe(0);
    expect((await draft.check()).tables).toEqual(["order_ids", "order_items", "order_log", "orders", "products"]);
    expect(draft.read()).not.toContain("shops.id");
  });
});

test("no query reads a table that was not chosen", async () => {
  const reader = await UnmaskedReader.open({ address: writeSqlite(DATABASE) });
  const asked = [];
  const query = (sql, ...rest) => asked.push(sql) && reader.query(sql, ...rest);
  const isChosen = (table) => table === "products";
  await judgeTables({ ...reader, query }, () => {}, isChosen).finally(() => reader.close());
  expect(new Set(asked.join().match(/(?<=FROM `)\w+/g))).toEqual(new Set(["products"]));
});

test.each([
  ["one glob matches nothing", ["--tables", "orders", "--tables", "odrer*"], '"odrer*" matches no table'],
  ["it is given a list", ["--tables", "orders,shops"], "one glob for each choice"],
  ["all that it matches is left out", ["--tables", "*tokens"], "list. order_tokens: sessions or credentials.\n"],
  ["it comes with --update", ["--tables", "orders", "--update"], "--tables is for a new draft"],
])("init --tables writes nothing when %s", async (_, args, cause) => {
  const cwd = tempFolder();
  const outcome = await run(["init", "--db", writeSqlite(DATABASE), ...args], { cwd });
  expect(outcome).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  expect(["policy.yaml", "pseudonym.key"].filter((name) => existsSync(join(cwd, name)))).toEqual([]);
});
