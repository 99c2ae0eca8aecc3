import { beforeAll, describe, expect, test } from "vitest";
import { describeTable } from "../../../src/gateway/operations/listings.ts";
import { inspectSchema } from "../../../src/gateway/operations/schema.ts";
import { allPublic, open } from "../../support/gateway.ts";
import { ANY_NAMES, type Harness, STANDARD_SPELLING } from "./harness.ts";

const quoted = STANDARD_SPELLING.name;
const range = (count) => Array.from({ length: count }, (_, at) => at);
const linesOf = ({ text }) => text.split("\n").filter((line) => !line.startsWith("--"));
const NAME = /"(?:[^"]|"")*"|`(?:[^`]|``)*`|\w+/.source;

/** What the legend tells a model to do. */
const unescaped = (text) => text.replace(/\\(?:\\|n|u.{4})/g, (sequence) => JSON.parse(`"${sequence}"`));

export function compactSchemaTests({ write, lacksConstraints, nearestNames = ANY_NAMES, shownTypes }: Harness) {
  const { int, text: varchar } = shownTypes ?? { int: "int", text: "text" };
  const compact = async (served, args) => (await served.call(inspectSchema({ format: "compact", ...args }))).data;

  describe("the compact schema", () => {
    test("has a line for each table, with its types, masks, keys, filter and descriptions", async () => {
      const db = await write(`CREATE TABLE vault (id INT PRIMARY KEY); CREATE TABLE unlisted (id INT PRIMARY KEY);
        CREATE TABLE shops (id INT PRIMARY KEY, code INT UNIQUE, mail TEXT NOT NULL, kept INT REFERENCES unlisted);
        CREATE TABLE shelves (shop INT REFERENCES shops, nr INT, code INT NOT NULL REFERENCES shops (code), PRIMARY KEY (shop, nr));
        CREATE TABLE boxes (shop INT, shelf INT, FOREIGN KEY (shop, shelf) REFERENCES shelves (shop, nr))`);
      const shops = {
        public_columns: ["id", "code"],
        masks: { mail: { keep_first: 2 } },
        computed: { is_new: "id > 4242" },
        rows: "id <> 4242",
        description: "Ours,\nand 'theirs'.",
        descriptions: { code: "Old */ code,\r\n\tunused" },
      };
      const served = await open(db, {
        tables: { shops, ...allPublic("shelves", "boxes").tables },
        denied_tables: ["vault"],
      });
      const { text, ...rest } = await compact(served);
      const withKeys = [
        "-- ! not null; ->t(c) references t.c; ->t references t's column of the same name; [m] masked by m",
        "boxes(shop int, shelf int, (shop, shelf) ->shelves(shop, nr))",
        "shelves(shop int PK ->shops(id), nr int PK, code int! ->shops)",
        "shops(id int PK, code int /* Old * / code, unused */, mail text [keep_first(2)], kept int [hide], is_new ANY) " +
          "rows filtered -- Ours, and 'theirs'.",
      ];
      const withoutKeys = [
        "-- [m] masked by m",
        `boxes(shop ${int}, shelf ${int})`,
        `shelves(shop ${int}, nr ${int}, code ${int})`,
        withKeys.at(-1).replace(" PK", "").replaceAll(" int", ` ${int}`).replace(" text", ` ${varchar}`),
      ];
      const lines = text.replace(/\b(INT|TEXT)\b/g, (type) => type.toLowerCase()).split("\n");
      expect(lines).toEqual(lacksConstraints ? withoutKeys : withKeys);
      const { tables, mermaid, ...facts } = (await served.call(inspectSchema({}))).data;
      expect(rest).toEqual({ ...facts, restricted_tables: ["vault"] });
      expect(linesOf(await compact(served, { tables: ["shops", "boxes"] })).join()).toMatch(/^shops\(.*,boxes\(/);
      expect(served.audit().at(-1).tables).toEqual(["shops", "boxes"]);
      expect((await served.call(inspectSchema({ format: "compact", tables: ["vault"] }))).error.code).toBe(
        "QUERY_REJECTED",
      );
      expect((await served.call(inspectSchema({ format: "short" }))).error.code).toBe("INVALID_INPUT");
    });

    test("marks a summary in every format, never cuts what it leaves out, and names nothing of an unlisted input", async () => {
      const db = await write(`CREATE TABLE staff (id INT PRIMARY KEY, team TEXT, salary INT);
        CREATE TABLE secret_slips (secret_id INT PRIMARY KEY, kind TEXT, secret_cents INT)`);
      const served = await open(db, {
        tables: { staff: { public_columns: ["id", "team"] } },
        summaries: {
          pay: {
            from: "staff",
            by: ["team"],
            measures: { mean: { avg: "salary" } },
            ...(lacksConstraints && { person: "id" }),
            description: "Long. ".repeat(900),
          },
          slips: {
            from: "secret_slips",
            by: ["kind"],
            measures: { total: { sum: "secret_cents" } },
            ...(lacksConstraints && { person: "secret_id" }),
            rows: "secret_id > 0",
            min_group: 3,
          },
        },
      });
      const data = await compact(served);
      expect(linesOf(data)).toEqual([
        expect.stringMatching(
          new RegExp(
            `^pay\\(team ${varchar}, people .*\\) summary -- Long\\..*… A summary: groups of fewer than 5 .* a value\\.$`,
            "i",
          ),
        ),
        expect.stringMatching(/^slips\(.*\) summary rows filtered -- A summary: groups of fewer than 3 /),
        expect.stringMatching(/^staff\(.* \[hide\] see pay\.mean\)$/),
      ]);
      const full = (await served.call(inspectSchema({}))).data;
      expect(full.tables).toMatchObject([
        { summary: true, description: expect.stringMatching(/… A summary: .* a value\.$/) },
        { summary: true, row_filtered: true },
        { columns: [{}, {}, { summarised_in: ["pay.mean"] }] },
      ]);
      const basic = (await served.call(describeTable("slips"))).data;
      expect(basic.description).toContain("fewer than 3");
      expect(JSON.stringify([data, full, basic])).not.toContain("secret");
      expect((await compact(served, { search: "secret" })).text).toBe("");
    });

    test("writes odd names so that a query can use them", async () => {
      const names = [
        "order",
        "user",
        "current_date",
        "left",
        "Mixed",
        "a, b",
        'say "x"',
        "it's",
        "back`tick",
        "two\nlines",
        "back\\n",
        "tab\t\u2028",
        "-- no",
        "1st",
        "größe",
        "x) PK",
      ];
      const definitions = names.map((name) => `${quoted(nearestNames.column(name))} INT`);
      const fill = (table) =>
        `CREATE TABLE ${quoted(table)} (${definitions}); INSERT INTO ${quoted(table)} VALUES (${range(names.length)});`;
      const tables = names.map(nearestNames.table);
      const served = await open(await write(tables.map(fill).join("")), allPublic(...tables));
      const data = await compact(served);
      expect(data.text).toMatch(/^-- .*escapes/);
      expect(data.text.split(/[\n\u2028]/)).toHaveLength(names.length + 1);
      for (const line of linesOf(data)) {
        const [, table, list] = new RegExp(`^(${NAME})\\((.*)\\)$`).exec(line);
        const columns = [...list.matchAll(new RegExp(`(${NAME}) ${int}(?:, |$)`, "giy"))].map(([, name]) => name);
        expect(await served.rows(unescaped(`SELECT ${columns} FROM ${table}`))).toEqual([range(names.length)]);
      }
    });

    describe("of a large database", () => {
      const names = range(200).map((at) => `table_${100 + at}`);
      const wide = range(300).map((at) => `column_${at}`);
      let db;
      beforeAll(async () => {
        const tables = names.map((name) => `CREATE TABLE ${name} (id INT, first_of_two TEXT, second_of_two TEXT);`);
        db = await write(`BEGIN; ${tables.join("")} CREATE TABLE wide (${wide.map((name) => `${name} INT`)},
          UNIQUE (column_2, column_3), FOREIGN KEY (column_0, column_1) REFERENCES wide (column_2, column_3)); COMMIT`);
      });
      const serve = (max_response_bytes, rules) =>
        open(db, {
          tables: { ...allPublic(...names).tables, wide: { public_columns: "all", ...rules } },
          limits: { max_response_bytes },
        });
      async function pagesOf(served, args, budget) {
        const pages = [];
        for (let next = { format: "compact", ...args }; next; ) {
          const reply = await served.call(inspectSchema(next));
          expect(Buffer.byteLength(JSON.stringify(reply))).toBeLessThanOrEqual(budget);
          const cursor = reply.data.next_cursor;
          expect(/next_cursor/.test(reply.data.notes)).toBe(cursor !== undefined);
          pages.push(reply.data);
          next = cursor && { cursor };
        }
        return pages;
      }

      test("starts with the names though all would fit, and its cursor leads to every table", async () => {
        const served = await serve(32_000);
        const [index, ...others] = await pagesOf(served, {}, 32_000);
        expect(linesOf(index)).toEqual([...names, "wide"]);
        expect(index.notes[0]).toMatch(/`tables` or `search`/);
        expect(served.audit()[0].tables).toEqual([]);
        expect(others.map((page) => linesOf(page).length)).toEqual([201]);
      });

      test("starts a search with a short page", async () => {
        const pages = await pagesOf(await serve(32_000), { search: "table" }, 32_000);
        expect(JSON.stringify(pages[0]).length).toBeLessThanOrEqual(5000);
        expect(pages.flatMap(linesOf).map((line) => line.split("(")[0])).toEqual(names);
      });

      test("keeps to the smallest budget, and gives a very wide table in marked parts", async () => {
        const long = 'A "long" text. '.repeat(500);
        const served = await serve(1000, { description: long, descriptions: { column_7: long } });
        const lines = (await pagesOf(served, {}, 1000)).flatMap(linesOf);
        expect(lines.slice(0, 401).map((line) => line.split("(")[0])).toEqual([...names, "wide", ...names]);
        const parts = lines.slice(401);
        expect(parts.join().match(/column_\d+(?= int)/gi)).toEqual(wide);
        expect(parts.map((part) => part.startsWith("wide(…, "))).toEqual(parts.map((_, at) => at > 0));
        expect(parts.map((part) => part.includes(", …)"))).toEqual(parts.map((_, at) => at < parts.length - 1));
        if (!lacksConstraints) expect(parts.at(-1)).toContain("(column_0, column_1) ->wide(column_2, column_3))");
      });

      test("goes on in another format, from the start of the table", async () => {
        const served = await serve(2000);
        const { next_cursor } = (await served.call(inspectSchema({ tables: ["wide"] }))).data;
        expect(linesOf(await compact(served, { cursor: next_cursor }))[0]).toMatch(/^wide\(column_0 /);
      });
    });
  });
}
