import { createHmac } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { hmacPads, pseudonymOf } from "../../src/masks/pseudonym.ts";
import { KEY, openSqlite } from "../support/gateway.ts";

const expected = (key, value) => createHmac("sha256", key).update(value).digest("hex").slice(0, 16);

test("a pseudonym is the start of HMAC-SHA-256, for any key and any run of values", () => {
  const keys = fc.string({ unit: "grapheme", minLength: 8, maxLength: 90, size: "max" });
  const values = fc.array(fc.uint8Array({ maxLength: 300, size: "max" }));
  const holds = (key, each) => {
    for (const bytes of each) expect(pseudonymOf(bytes, key)).toBe(expected(key, bytes));
  };
  fc.assert(fc.property(keys, values, holds), { seed: 1 });
});

test.each(["UTF-8", "UTF-16le", "UTF-16be"])(
  "it is of the value as UTF-8 text, in a %s database too",
  async (encoding) => {
    const sql = `PRAGMA encoding = '${encoding}'; CREATE TABLE t (v);
    INSERT INTO t VALUES ('Zoë 😀'), (char(65279) || 'a'), (''), (42), (1.5), (x'00ff'), (NULL)`;
    const served = await openSqlite(sql, { tables: { t: { masks: { v: "pseudonym" } } } });
    const values = ["Zoë 😀", "\uFEFFa", "", "42", "1.5", Buffer.from([0, 255])];
    expect((await served.rows("SELECT v FROM t")).flat()).toEqual([
      ...values.map((value) => expected(KEY, value)),
      null,
    ]);
  },
);

test("no pseudonym is made without a key", () => {
  expect(() => pseudonymOf("a", "")).toThrow("was not given one");
  expect(() => hmacPads("")).toThrow("was not given one");
});
