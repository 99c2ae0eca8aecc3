import { beforeAll, expect, test } from "vitest";
import { describeTable } from "../../../src/gateway/operations/listings.ts";
import { inspectSchema } from "../../../src/gateway/operations/schema.ts";
import { connect } from "../../support/command.ts";
import { writePolicy } from "../../support/files.ts";
import { allPublic, open } from "../../support/gateway.ts";
import { describePostgres, runSql, writePostgres } from "../../support/postgres.ts";

const sqlWith = (secrets) => `
  CREATE TYPE state AS ENUM ('new', 'it''s paid'); CREATE DOMAIN checked AS state;
  CREATE SCHEMA "Odd: one"; CREATE TYPE "Odd: one".state AS ENUM ('up', E'down,\\n}');
  CREATE SCHEMA vault; CREATE TYPE vault.state AS ENUM ('a', ${secrets}); CREATE TYPE illness AS ENUM ('a', ${secrets});
  CREATE TABLE orders (id int, state state, checked checked, past state[], way "Odd: one".state, note text);
  INSERT INTO orders VALUES (1, 'new', 'new', '{new}', 'up', 'lost');
  CREATE TABLE filtered (id int, state state); INSERT INTO filtered VALUES (1, 'new');
  CREATE TABLE people (id int, hidden illness, masked illness, shared state, kept vault.state, secret text);
  INSERT INTO people VALUES (1, 'a', 'a', 'new', 'a', 'SECRET'); CREATE TABLE unlisted (illness illness);
  CREATE VIEW converted AS SELECT id, secret::state AS state FROM people`;
const POLICY = {
  tables: {
    ...allPublic("orders", "converted").tables,
    filtered: { public_columns: "all", rows: "id > 0" },
    people: {
      public_columns: ["id"],
      masks: { masked: "pseudonym", shared: "redact" },
      computed: { same: "hidden", also: "kept", failing: "secret::state" },
    },
  },
  summaries: { ill: { from: "people", by: ["hidden"], person: "id" } },
};
const STATES = ["new", "it's paid"];
const HINT = "Use one of its values, in this letter case: 'new', 'it''s paid'.";

const valuesIn = (columns) =>
  Object.fromEntries(columns.flatMap(({ name, values }) => (values ? [[name, values]] : [])));

describePostgres("an enum's labels", () => {
  let served;
  let twin;
  beforeAll(async () => {
    served = await open(await writePostgres(sqlWith("'SECRET'")), POLICY);
    twin = await open(await writePostgres(sqlWith("'SECRET 1', 'SECRET 2'")), POLICY);
  });

  test("are given for a public column, a domain and an array, in every format that a client checks", async () => {
    const server = await connect(["--db", served.db, "--policy", writePolicy(allPublic("orders")), "--toolset", "all"]);
    await server.client.listTools();
    const values = { state: STATES, checked: STATES, past: STATES, way: ["up", "down,\n}"] };
    expect(valuesIn((await server.call("inspect_schema")).data.tables[0].columns)).toEqual(values);
    expect(valuesIn((await server.call("describe_table", { table_name: "orders" })).columns)).toEqual(values);
    const states = "{'new','it''s paid'}";
    expect((await server.call("inspect_schema", { format: "compact" })).data.text.split("\n")[1]).toBe(
      `orders(id int, state state ${states}, checked checked ${states}, past state[] ${states}, ` +
        `way "Odd: one".state {'up','down,\\n}'}, note text)`,
    );
  });

  test.each([
    ["SELECT id FROM orders WHERE state = 'New'"],
    ["SELECT id FROM orders WHERE state IN ('new', ?)", ["New"]],
    ["SELECT id FROM filtered WHERE state = 'New'"],
    ["SELECT id FROM filtered WHERE state = ?", ["New"]],
    ["SELECT id FROM orders WHERE 'New' = ANY (past)"],
    ["SELECT id FROM orders WHERE past && '{new,New}'"],
    ["SELECT id FROM orders WHERE past @> ?", ["{New}"]],
    ["SELECT 'New'::checked"],
    ["SELECT id FROM orders WHERE checked::state = ?", ['x illness: "']],
    ["SELECT note::state FROM orders"],
  ])("are in the error of %s", async (sql, parameters) => {
    expect((await served.ask(sql, parameters)).error).toMatchObject({ code: "QUERY_FAILED", hint: HINT });
  });

  test("in an error are those of the type that was meant, and of no other failure", async () => {
    expect((await served.ask("SELECT id FROM orders WHERE way = 'new'")).error.hint).toContain("'up', 'down,\n}'.");
    expect((await served.ask("SELECT id FROM orders WHERE id = ' state: '")).error.hint).not.toContain("paid");
  });

  test("of hidden, masked and computed columns, and of a summary's groups, are in no reply, so twins agree", async () => {
    const schemas = [inspectSchema({}), inspectSchema({ format: "compact" }), inspectSchema({ search: "SECRET" })];
    const ofPeople = [
      describeTable("people"),
      ...["full", "compact"].map((format) => inspectSchema({ format, tables: ["people"] })),
    ];
    for (const operation of [...schemas, ...ofPeople]) {
      const reply = await served.call(operation);
      expect(reply).toEqual({ ...(await twin.call(operation)), ok: true });
      expect(JSON.stringify(reply)).not.toMatch(ofPeople.includes(operation) ? /SECRET|paid/ : /SECRET/);
    }
    const compared = ["hidden", "masked", "shared", "same", "also"].flatMap((column) => [
      [`SELECT id FROM people WHERE ${column} = 'x'`],
      [`SELECT id FROM people WHERE ${column} = ?`, ["x"]],
    ]);
    const failingOnHidden = [["SELECT failing FROM people"], ["SELECT state FROM converted"]];
    for (const asked of [
      ...compared,
      ...failingOnHidden,
      ["SELECT * FROM ill WHERE hidden = 'x'"],
      ["SELECT 'x'::illness"],
      ["SELECT 'x'::vault.state"],
    ]) {
      const reply = await served.ask(...asked);
      expect(reply).toEqual(await twin.ask(...asked));
      expect(JSON.stringify(reply)).not.toMatch(/SECRET|paid/);
    }
  });

  test("follow ALTER TYPE at once, under the same fingerprint", async () => {
    const url = await writePostgres(sqlWith("'b'"));
    const server = await open(url, allPublic("orders"));
    const { fingerprint } = (await server.call(inspectSchema({}))).data;
    await runSql(url, "ALTER TYPE state ADD VALUE 'draft' BEFORE 'new'");
    const { data } = await server.call(inspectSchema({}));
    expect([data.fingerprint, data.tables[0].columns[1].values]).toEqual([fingerprint, ["draft", ...STATES]]);
    let first = "draft";
    for (const [sql, parameters] of [
      ["SELECT 'x'::state"],
      ["SELECT ?::state", ["x"]],
      ["SELECT note::state FROM orders"],
    ]) {
      await runSql(url, `ALTER TYPE state RENAME VALUE '${first}' TO '${first}s'`);
      first += "s";
      expect((await server.ask(sql, parameters)).error.hint).toContain(`: '${first}', 'new'`);
    }
  });

  test.each([32_000, 1000])("are cut under a budget of %i, with a query that gives them all", async (budget) => {
    const labels = Array.from({ length: 150 }, (_, at) => `label ${at}`);
    const url = await writePostgres(`CREATE TYPE "Many" AS ENUM (${labels.map((label) => `'${label}'`)});
      CREATE DOMAIN few AS "Many"; CREATE TABLE t (a few)`);
    const server = await open(url, { ...allPublic("t"), limits: { max_response_bytes: budget } });
    const replies = [
      await server.call(inspectSchema({})),
      await server.call(inspectSchema({ format: "compact" })),
      await server.ask("SELECT 'x'::few"),
    ];
    const all = 'SELECT unnest(enum_range(NULL::public."Many"))';
    const [{ values, values_note }] = replies[0].data.tables[0].columns;
    expect(values).toEqual(labels.slice(0, budget > 1000 ? 100 : 10));
    for (const text of [values_note, replies[1].data.text, replies[2].error.hint])
      expect(text).toContain(` of 150 labels. For all: ${all}`);
    for (const reply of replies) expect(Buffer.byteLength(JSON.stringify(reply))).toBeLessThanOrEqual(budget);
    expect(await server.rows(`SELECT count(*) FROM (${all}) labels`)).toEqual([[150]]);
  });
});
