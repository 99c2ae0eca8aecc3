import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { DEEPEST_JSON, LONGEST_JSON } from "../../../../src/engines/trino/guard/json-keys-sql.ts";
import { maskFault, TRINO_MASKS } from "../../../../src/engines/trino/guard/mask-sql.ts";
import { LONGEST_SCRUBBED } from "../../../../src/engines/trino/guard/scrub-sql.ts";
import { literal, textOf } from "../../../../src/engines/trino/guard/text-sql.ts";
import { revealedSql, storedText } from "../../../../src/engines/trino/stored-text.ts";
import { typeSql } from "../../../../src/engines/trino/types.ts";
import { maskSql } from "../../../../src/masks/mask.ts";
import { folded, pseudonymOf } from "../../../../src/masks/pseudonym.ts";
import { toMask } from "../../../../src/masks/syntax.ts";
import { MASKS } from "../../../../src/masks/table.ts";
import { describeOnTrino, newSchema } from "../../../support/trino.ts";
import { arrayOf, mapOf, rowOf, rowsSql, typed } from "./typed-values.ts";

const KEY = "a key for these tests";
const raw = String.raw;
// biome-ignore format: a list
const EVERY_MASK = [
  "hide", { constant: 1e21 }, "redact", "pseudonym", { pseudonym: "folded" }, { keep_first: 2 }, { keep_last: 2 },
  "email_domain", { date: "month" }, { bucket: 10 }, { bucket: 0.25 }, "scrub", { json_keys: ["a"] },
];
const NINES = "9".repeat(38);

/** A type, and values of it as SQL, each with its text. */
// biome-ignore format: a table
const SPELLINGS = [
  ["boolean", [["true", "true"], ["false", "false"]]],
  ["tinyint", [["-128", "-128"], ["127", "127"]]],
  ["bigint", [["'-9223372036854775808'", "-9223372036854775808"], ["9223372036854775807", "9223372036854775807"]]],
  ["decimal(5,2)", [["2", "2.00"], ["-0.5", "-0.50"]]],
  ["decimal(38,0)", [[`'${NINES}'`, NINES], [`'-${NINES}'`, `-${NINES}`]]],
  ["decimal(38,38)", [[`'.${NINES}'`, `0.${NINES}`], ["0", `0.${"0".repeat(38)}`]]],
  ["real", [["0.7", "0.7"], ["16777215", "16777215"], ["'3.4e38'", "3.4e+38"], ["nan()", "NaN"], ["1e-4", "0.0001"]]],
  ["double", [["2", "2"], ["100", "100"], ["-0e0", "0"], ["0.1e0 + 0.2e0", "0.30000000000000004"], ["1e-4", "0.0001"], ["-1.5e-5", "-1.5e-05"],
    ["123456789012345e0", "123456789012345"], ["1e15", "1e+15"], ["1.7976931348623157e308", "1.7976931348623157e+308"],
    ["1e-300", "1e-300"], ["nan()", "NaN"], ["-infinity()", "-Infinity"]]],
  ["varchar(30)", [" A@b.c ", "", "1e999", "-12.5", "2024-02-30", "1500-02-29", "2024-02-29T", "a\0b", '{"a":1}'].map((text) => [literal(text), text])],
  ["char(6)", [["' Ab'", " Ab"], ["''", ""]]],
  ["date", [["'2024-02-29'", "2024-02-29"], ["'0001-01-01'", "0001-01-01"], ["'0000-12-31'", "0000-12-31"],
    ["'5881580-07-11'", "5881580-07-11"], ["'-5877641-06-23'", "-5877641-06-23"]]],
  ["timestamp(0)", [["'2024-02-29 10:00:00'", "2024-02-29 10:00:00"]]],
  ["timestamp(12)", [["'2024-02-29 23:59:59.999999999999'", "2024-02-29 23:59:59.999999999999"], ["'2024-02-29 10:00:00.50'", "2024-02-29 10:00:00.5"],
    ["'2024-02-29'", "2024-02-29 00:00:00"], ["'294000-01-01'", "+294000-01-01 00:00:00"], ["'-290000-01-01'", "-290000-01-01 00:00:00"]]],
  ["timestamp(6) with time zone", [["'2024-03-01 00:30:00.25 Europe/Warsaw'", "2024-02-29 23:30:00.25+00"],
    ["'73000-01-01 00:00:00 -14:00'", "+73000-01-01 14:00:00+00"]]],
  ["time(3)", [["'10:00:00'", "10:00:00"]]],
  ["time(3) with time zone", [["'10:00:00.5+02:00'", "10:00:00.5+02"], ["'10:00:00+05:30'", "10:00:00+05:30"]]],
  ["interval day to second", [["INTERVAL '1' DAY", "1 00:00:00.000"]]],
  ["uuid", [["'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"]]],
  ["ipaddress", [["'10.0.0.1'", "10.0.0.1"], ["'2001:DB8::1'", "2001:db8::1"]]],
  ["json", [[`JSON '{"b": 2, "a": [1]}'`, '{"a":[1],"b":2}'], ["JSON 'null'", "null"]]],
  [arrayOf("double"), [["ARRAY[nan(), NULL, 1]", '["NaN",null,1.0]']]],
  [mapOf("varchar", "integer"), [["MAP(ARRAY['b', 'a'], ARRAY[2, NULL])", '{"a":null,"b":2}']]],
  [rowOf({ a: "varchar", b: "date" }), [["ROW('x', DATE '5881580-07-11')", '{"a":"x","b":"5881580-07-11"}'], ["ROW(NULL, NULL)", '{"a":null,"b":null}']]],
];

const sqlOf = (mask, type) =>
  maskSql(TRINO_MASKS, toMask(mask), { raw: "t.v", type: typed(type), key: `(SELECT to_utf8('${KEY}'))` });
function referenceOf(mask, text) {
  const { kind, setting } = toMask(mask);
  return text === null && kind !== "constant" ? null : MASKS[kind].reference(text, setting, KEY);
}
/** A decimal comes as text. */
const asReference = (mask, shown) => (mask.bucket && shown !== null ? Number(shown) : shown);

describeOnTrino(({ cluster }) => {
  const select = async (outputs, from, options) =>
    (await cluster.run(`SELECT ${outputs} FROM ${from} ORDER BY id`, options)).rows;
  const shown = async (mask, values, type = "varchar") =>
    (await select(sqlOf(mask, type), rowsSql(values, typeSql(typed(type))))).flat();
  const underEveryMask = async (type, from, options) => {
    const rows = await select(
      EVERY_MASK.map((mask) => sqlOf(mask, type)),
      from,
      options,
    );
    return rows.map((row) => row.map((each, at) => asReference(EVERY_MASK[at], each)));
  };

  test.each(SPELLINGS.map(([type, cases]) => [typeSql(typed(type)), type, [...cases, ["NULL", null]]]))(
    "on %s, each mask gives what its reference function makes of the text",
    async (name, type, cases) => {
      const from = rowsSql(
        cases.map(([value]) => value),
        name,
      );
      expect((await select(textOf("v", typed(type)), from)).flat()).toEqual(cases.map(([, text]) => text));
      expect(await underEveryMask(type, from)).toEqual(
        cases.map(([, text]) => EVERY_MASK.map((mask) => referenceOf(mask, text))),
      );
    },
  );

  test("bytes have a pseudonym, and are NULL to the masks that read text", async () => {
    const values = [
      Buffer.from(Array.from({ length: 256 }, (_, at) => at)),
      Buffer.from("  A 2\x02\x04\x15  "),
      Buffer.from(""),
    ];
    const from = rowsSql(
      values.map((bytes) => `X'${bytes.toString("hex")}'`),
      "varbinary",
    );
    const expected = (bytes) => [null, 1e21, "***", pseudonymOf(bytes, KEY), pseudonymOf(folded(bytes), KEY)];
    expect(await underEveryMask("varbinary", from)).toEqual(
      values.map((bytes) => [...expected(bytes), ...Array(8).fill(null)]),
    );
  });

  test("text that is not UTF-8 is read with U+FFFD, and keeps a pseudonym of its own", async () => {
    const damage = ["ff", "80", "c3", "e282", "f09f98", "c180", "e08080", "f4908080", "f888808080", "c3c3a9"];
    const values = damage.flatMap((hex) =>
      [" Ab_", "_@b.org", "a@b_", '{"a":"_","b":"_"}', "555_1234 a@b.c"].map((form) =>
        Buffer.from(Buffer.from(form).toString("hex").replaceAll("5f", hex), "hex"),
      ),
    );
    const folder = mkdtempSync(join(tmpdir(), "private-db-mcp-text-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const lines = values.flatMap((bytes, id) => [Buffer.from(`${id}\x01`), bytes, Buffer.from("\n")]);
    writeFileSync(join(folder, "rows"), Buffer.concat(lines));
    const place = `WITH (format = 'TEXTFILE', external_location = '${pathToFileURL(folder)}')`;
    const schema = await newSchema(cluster, [
      `CREATE TABLE t (id integer, v varchar) ${place}`,
      `CREATE TABLE padded (id integer, v char(50)) ${place}`,
    ]);
    const expected = (bytes) =>
      EVERY_MASK.map((mask) => referenceOf(mask, mask === "pseudonym" || mask.pseudonym ? bytes : bytes.toString()));
    expect(await underEveryMask("varchar", "t", { schema })).toEqual(values.map(expected));
    expect(await underEveryMask("char(50)", "padded t", { schema })).toHaveLength(values.length);
  });

  const repeated = (part, times, before = "", after = "") =>
    `format('%s%s%s', ${literal(before)}, replace(rpad('', ${times}, 'x'), 'x', ${literal(part)}), ${literal(after)})`;

  test("a text beyond the 1 MB that Trino can join fails no mask", async () => {
    const masks = EVERY_MASK.map((mask) => `length(CAST(${sqlOf(mask, "varchar")} AS varchar))`);
    const [[, , ...lengths]] = await select(masks, rowsSql([repeated("ab", 600_000, "a@")], "varchar"));
    expect(lengths).toEqual([3, 16, 16, 5, 5, 1_200_004, null, null, null, null, null]);
  });

  test("scrub ends on long runs up to its limit, and gives NULL beyond", async () => {
    const parts = ["a", "1", "1 ", "a.", "a@", '"', "1:", "%20", "é"];
    const times = (part) => Math.floor(LONGEST_SCRUBBED / Buffer.byteLength(part));
    const values = [...parts.map((part) => repeated(part, times(part))), repeated("a", LONGEST_SCRUBBED + 1)];
    expect(await shown("scrub", values)).toEqual([
      ...parts.map((part) => referenceOf("scrub", part.repeat(times(part)))),
      null,
    ]);
  });

  test("json_keys reads up to its limits, and gives NULL beyond", async () => {
    const nested = (levels) => literal(`{"a":1,"b":${"[".repeat(levels - 1)}${"]".repeat(levels - 1)}}`);
    const digits = (bytes, end = "}") => repeated("9", bytes - 12, '{"a":1,"b":', end);
    const within = [nested(DEEPEST_JSON), digits(LONGEST_JSON), repeated("\\\\", 490_000, '{"a":1,"', '":1}')];
    const beyond = [nested(DEEPEST_JSON + 1), nested(50_000), digits(LONGEST_JSON + 1), digits(LONGEST_JSON, ":")];
    expect(await shown({ json_keys: ["a"] }, [...within, ...beyond])).toEqual([
      ...within.map(() => '{"a":1}'),
      ...beyond.map(() => null),
    ]);
  });

  test("json_keys keeps numbers as they are written, and is not misled by its own marks", async () => {
    const mask = { json_keys: ["a", "100%", "%s.b", '"""".c', "é"] };
    const texts = [
      `{"a":[1.50,-0,2E+2,1e999,0.1234567890123456789012,${"9".repeat(199)},${"9".repeat(200)}]}`,
      raw`{"a":{"\u0000k0000001a":"\u00001","\"":"\"\u0000","bb":{},"é":[],"\n":"\u0001\u0002"},"\u0000k0000001a":2}`,
      raw`{"é":{},"100%":"%s","%s":{"b":"\":"},"\"":{"c":""}}`,
      `{"a":${"[".repeat(64)}${"]".repeat(64)}}`,
      `{"a":${"[".repeat(65)}${"]".repeat(65)}}`,
      ...["{1:2}", '{"a":{1:2}}', '{"a":1:2}', '{\0"\0a\0"\0:\x001\0}\0', '{"a":"\t"}', '{"\t":1}'],
    ];
    expect(await shown(mask, texts.map(literal))).toEqual(texts.map((text) => referenceOf(mask, text)));
  });

  test("json_keys takes as many and as long paths as a policy does", async () => {
    const mask = { json_keys: Array.from({ length: 100 }, (_, at) => `k${at}${".a".repeat(15)}`) };
    const text = `{"k7":${'{"b":1,"a":'.repeat(15)}2${"}".repeat(15)},"k8":{"a":{}}}`;
    expect(await shown(mask, [literal(text)])).toEqual([referenceOf(mask, text)]);
  });

  test("the widest and the narrowest bucket hold the largest numbers", async () => {
    const values = ["-9000000000000000000", "8999999999999999999"];
    expect(await shown({ bucket: 999_999_999_999_999 }, values, "bigint")).toEqual([
      "-9000999999999990999",
      "8999999999999991000",
    ]);
    expect(await shown({ bucket: 1.000000001e-9 }, values, "bigint")).toEqual([
      expect.stringMatching(/^-9000000000000000000\.\d{18}$/),
      expect.stringMatching(/^8999999999999999998\.\d{18}$/),
    ]);
  });

  test("a mask's type is the column's for hide, and else tells nothing of it", async () => {
    const typesOf = async (type, masks) => {
      const outputs = masks.map((mask) => `typeof(${sqlOf(mask, type)})`);
      return (await select(outputs, rowsSql(["NULL"], typeSql(typed(type)))))[0];
    };
    const masks = ["hide", { bucket: 10 }, { bucket: 0.25 }, { date: "day" }, { json_keys: ["a"] }];
    expect(await typesOf("decimal(7,3)", masks)).toEqual([
      "decimal(7,3)",
      "bigint",
      "decimal(21,2)",
      "varchar",
      "varchar",
    ]);
    expect(await typesOf("json", masks)).toEqual(["json", "bigint", "decimal(21,2)", "varchar", "json"]);
    expect(await typesOf("timestamp(3)", [{ date: "day" }, { constant: "2000-01-01" }])).toEqual(["date", "date"]);
  });

  test("the planner has no statistics of a column through a mask", async () => {
    const columns = { n: "bigint", s: "varchar", d: "date" };
    const schema = await newSchema(cluster, [
      "CREATE TABLE t AS SELECT * FROM (VALUES (BIGINT '1', VARCHAR 'a', DATE '2020-01-05'), (77, 'b', DATE '2021-01-05')) t (n, s, d)",
    ]);
    const outputs = Object.entries(columns).flatMap(([name, type]) =>
      EVERY_MASK.slice(2).map((mask, at) => `${sqlOf(mask, type).replaceAll("t.v", name)} AS ${name}${at}`),
    );
    const { rows } = await cluster.run(`SHOW STATS FOR (SELECT n, ${outputs} FROM t)`, { schema });
    const known = rows.filter(([name, ...figures]) => name && figures.some((figure) => figure !== null));
    expect(known.map(([name]) => name)).toEqual(["n"]);
  });

  test("a mask that Trino cannot honour is a fault", () => {
    const withBytes = rowOf({ a: "varbinary" });
    const faulty = (type) => EVERY_MASK.filter((mask) => maskFault(toMask(mask), typed(type)));
    for (const type of ["hyperloglog", withBytes, mapOf("date", "integer")])
      expect(faulty(type)).toEqual(EVERY_MASK.slice(3));
    for (const type of ["varbinary", ...SPELLINGS.map(([each]) => each)]) expect(faulty(type)).toEqual([]);
    expect(maskFault(toMask("scrub"), withBytes)).toContain('scrub cannot read the type row("a" varbinary)');
    expect(maskFault(toMask({ bucket: 1e-8 / 3 }), typed("double"))).toContain("at most 18 digits");
  });

  // biome-ignore format: a table
  test.each([
    ["bigint", ["+007", "-0"]],
    ["decimal(6,2)", ["1.5", "-.50", "007", "-0.000"]],
    ["double", ["2.0", "-0", "1e15", "0.000015", "1E3"]],
    ["real", ["0.70"]],
    ["char(4)", ["ab  "]],
    ["boolean", ["TRUE"]],
    ["time(3)", ["10:00:00.500", "10:00:00.0"]],
    ["timestamp(6)", ["2024-02-29", "2024-02-29 10:00:00.50"]],
    ["timestamp(6) with time zone", ["2024-02-29", "2024-03-01 00:30:00.250 +01:00", "2024-03-01 00:30:00 UTC"]],
    ["uuid", ["A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"]],
    ["ipaddress", ["2001:DB8::1"]],
  ])("what is typed for a %s becomes the text that reveal shows", async (type, texts) => {
    const column = { name: "v", type, baseType: typed(type).base, affinity: type === "bigint" ? "INTEGER" : "TEXT" };
    const rows = await select(revealedSql(column), rowsSql(texts.map(literal), type));
    expect(texts.map((text) => storedText(text, column))).toEqual(rows.flat());
  });

  test("reveal shows bytes as text if they are ASCII, and else in hex", async () => {
    const rows = await select(
      revealedSql({ name: "v", affinity: "BLOB" }),
      rowsSql(["X'4162'", "X'00FF'"], "varbinary"),
    );
    expect(rows.flat()).toEqual(["Ab", "0x00FF"]);
  });
});
