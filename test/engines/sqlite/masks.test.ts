import { expect, test } from "vitest";
import { openSqlite } from "../../support/gateway.ts";

async function shown(mask, values, encoding) {
  const rows = values.map((value) => `(${value})`);
  const sql = `PRAGMA encoding = '${encoding}'; CREATE TABLE t (v); INSERT INTO t VALUES ${rows}`;
  const server = await openSqlite(sql, { tables: { t: { masks: { v: mask } } } });
  return (await server.rows("SELECT v FROM t")).flat();
}

const ENCODINGS = ["UTF-8", "UTF-16le", "UTF-16be"];

test.each(ENCODINGS)("scrub reads past a NUL, reads numbers as text, and hides blobs, in %s", async (encoding) => {
  const values = ["'é' || char(0) || ' a@b.org ok'", "5551234567", "2.5", "CAST('a@b.org' AS BLOB)"];
  expect(await shown("scrub", values, encoding)).toEqual(["é\uFFFD [email] ok", "[number]", "2.5", null]);
});

test.each(ENCODINGS)("json_keys reads JSONB, and no other blob, in %s", async (encoding) => {
  const json = `'{"card":1,"plan":"é"}'`;
  const values = [json, `jsonb(${json})`, "jsonb('{plan:0x10,x:NaN}')", "jsonb('[1]')", "x'3c1761'", "x''", "7"];
  const expected = ['{"plan":"é"}', '{"plan":"é"}', '{"plan":16}', null, null, null, null];
  expect(await shown({ json_keys: ["plan"] }, values, encoding)).toEqual(expected);
});

test.each(ENCODINGS)("a folded pseudonym is the plain one of the folded value, in %s", async (encoding) => {
  const folded = await shown({ pseudonym: "folded" }, ["' AÉ' || char(0) || 'B '", "x'2041ff'", "12"], encoding);
  expect(folded).toEqual(await shown("pseudonym", ["'aÉ' || char(0) || 'b'", "x'61ff'", "12"], "UTF-8"));
});

test("bytes that are not UTF-8 make no mask fail", async () => {
  const damaged = (before, after) => [`'${before}' || CAST(x'ff' AS TEXT) || '${after}'`];
  expect(await shown("scrub", damaged("555", "1234 ok"), "UTF-8")).toEqual(["[number] ok"]);
  expect(await shown({ json_keys: ["a"] }, damaged('{"a":1,"b":"', '"}'), "UTF-8")).toEqual(['{"a":1}']);
});
