import { expect, test } from "vitest";
import { describeTable } from "../../../src/gateway/operations/listings.ts";
import { inspectSchema } from "../../../src/gateway/operations/schema.ts";
import { MASKS } from "../../../src/masks/table.ts";
import { JSON_CASES, JSON_PATHS } from "../../masks/json-cases.ts";
import { KEY, open } from "../../support/gateway.ts";
import { describePostgres, runSql, writePostgres } from "../../support/postgres.ts";
import { respelled, serving, shownOf } from "../shared/text-masks.ts";

const jsonKeys = { json_keys: JSON_PATHS };

/** Like `writePostgres`, in a database of that encoding. */
const writeIn = (encoding) => async (sql) => {
  const url = new URL(await writePostgres(""));
  const name = `${url.pathname.slice(1)}_encoded`;
  await runSql(url.href, `CREATE DATABASE ${name} TEMPLATE template0 ENCODING '${encoding}'`);
  url.pathname = name;
  await runSql(url.href, sql);
  return url.href;
};

describePostgres("the masks that read the whole value", () => {
  test.each(["json", "jsonb"])("json_keys gives the same for whatever a %s column can hold", async (type) => {
    const url = await writePostgres("");
    const cases = [];
    for (const each of JSON_CASES) {
      await runSql(url, `SELECT $1::${type} IS NULL`, [each[0]]).then(
        () => cases.push(each),
        () => {},
      );
    }
    expect(cases.length).toBeGreaterThan(20);
    const texts = cases.map(([text]) => text);
    expect(respelled(await shownOf(writePostgres, texts, jsonKeys, type))).toEqual(respelled(cases));
  });

  test.each(["json", "jsonb"])(
    "under json_keys a %s column keeps its functions, and goes with its key",
    async (type) => {
      const server = await serving(writePostgres, ['{"plan":"pro","card":1}'], jsonKeys, type);
      expect(await server.rows(`SELECT key FROM t, ${type}_each(v)`)).toEqual([["plan"]]);
      expect(await server.rows("SELECT v ->> 'plan', count(*) FROM t GROUP BY id")).toEqual([["pro", 1]]);
    },
  );

  test.each([
    ["text", "jsonb"],
    ["varchar(99)", "jsonb"],
    ["document", "jsonb"],
    ["json", "json"],
    ["jsonb", "jsonb"],
  ])("under json_keys the schema calls a %s column %s, whose functions work on it", async (stored, shown) => {
    const write = (sql) => writePostgres(`CREATE DOMAIN document AS json; ${sql}`);
    const { call, rows } = await serving(write, ['{"plan":"pro"}'], jsonKeys, stored);
    expect((await call(inspectSchema({}))).data.tables[0].columns[1].type).toBe(shown);
    expect((await call(inspectSchema({ format: "compact" }))).data.text).toContain(`v ${shown} [`);
    expect((await call(describeTable("t"))).data.columns[1].type).toBe(shown);
    expect(await rows(`SELECT ${shown}_typeof(v) FROM t GROUP BY id`)).toEqual([["object"]]);
  });

  test.each([
    ["LATIN1", "é 555\u00a0123\u00ad4567, «zoë@bücher.de» ok"],
    ["WIN1252", "555–123\u00a04567, “zoë@bücher.de”—ok"],
    ["KOI8R", "да 555\u00a01234, я@почта.рф\u00a0да"],
    ["EUC_JP", "電話：０９０　１２３４　５６７８、名＠例.jp。次"],
    ["SQL_ASCII", "é 555\u00a0123–４５６７, ၀၉၁•၂၃၄၅, пример.рф/ada zoë@bücher.de ok"],
  ])("scrub and a folded pseudonym give the same in %s", async (encoding, text) => {
    expect(await shownOf(writeIn(encoding), [text], "scrub")).toEqual([[text, MASKS.scrub.reference(text)]]);
    const upper = ` ${text.toUpperCase()}`;
    const [[, pseudonym]] = await shownOf(writeIn(encoding), [upper], { pseudonym: "folded" });
    expect(pseudonym).toBe(MASKS.pseudonym.reference(upper, "folded", KEY));
  });

  test.each(["LATIN1", "SQL_ASCII"])(
    "in %s, an escape that the encoding lacks makes nothing fail",
    async (encoding) => {
      const text = String.raw`{"plan":"é\u0041\u4e00","x":"\ud83d\ude00\u0000"}`;
      const [[, shown]] = await shownOf(writeIn(encoding), [text], { json_keys: ["plan"] });
      expect(JSON.parse(shown)).toEqual({ plan: String.raw`éA\u4e00` });
    },
  );

  test("a collation that ignores case changes no mask, and bytes are folded too", async ({ skip }) => {
    const icu = await runSql(await writePostgres(""), "SELECT FROM pg_collation WHERE collprovider = 'i' LIMIT 1");
    skip(icu.length === 0, "This server was built without ICU");
    const db =
      await writePostgres(`CREATE COLLATION blind (provider = icu, locale = 'tr-u-ks-level1', deterministic = false);
    CREATE TABLE t (a text COLLATE blind, b text COLLATE blind, c text COLLATE blind, d bytea);
    INSERT INTO t VALUES (' IÉ', 'é a@b.org', '{"PLAN":1,"plan":2}', ' IÉ')`);
    const masks = { a: { pseudonym: "folded" }, b: "scrub", c: { json_keys: ["plan"] }, d: { pseudonym: "folded" } };
    const server = await open(db, { tables: { t: { masks } } });
    const pseudonym = MASKS.pseudonym.reference("iÉ", undefined, KEY);
    expect(await server.rows("SELECT * FROM t")).toEqual([[pseudonym, "é [email]", { plan: 2 }, pseudonym]]);
  });
});
