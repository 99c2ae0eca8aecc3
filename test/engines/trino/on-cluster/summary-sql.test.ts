import { expect, test } from "vitest";
import { summaryFault, summarySelect } from "../../../../src/engines/trino/guard/summary.ts";
import { describeOnTrino } from "../../../support/trino.ts";
import { rowsSql, typed } from "./typed-values.ts";

const [ID, VALUE] = [{ name: "id" }, { name: "v" }];
const NINES = "9".repeat(38);
const summaryOf = (more) => ({
  input: { columns: [ID, VALUE] },
  by: [],
  person: [{ column: ID }],
  isRowPerson: true,
  minGroup: 2,
  measures: [],
  ...more,
});
const SUM_AND_AVG = summaryOf({ measures: ["sum", "avg"].map((aggregate) => ({ aggregate, column: VALUE })) });
const BY_VALUE = summaryOf({ by: [{ column: VALUE }] });
const typesWith = (type) => (column) => typed(column === ID ? "integer" : type);

describeOnTrino(({ cluster }) => {
  const selectOf = (summary, names, type, values) =>
    summarySelect(
      { summary, columns: names.map((name) => ({ name })) },
      `SELECT id AS input0, v AS input1 FROM ${rowsSql(values, type)}`,
      typesWith(type),
    );
  const figures = async (type, values) =>
    (await cluster.run(selectOf(SUM_AND_AVG, ["people", "sum", "avg"], type, values))).rows[0].slice(1);

  // biome-ignore format: a table
  test.each([
    ["integer", [1, 2], "3", 1.5],
    ["boolean", [true, false, false, "NULL", false], "1", 0.25],
    ["bigint", ["9223372036854775807", "9223372036854775807"], "18446744073709551614", 2 ** 63],
    ["decimal(5,2)", [0.01, 0.02], "0.03", 0.015],
    ["decimal(38,18)", ["'12345678901234567890.5'", "'-0.000000000000000001'"], "12345678901234567890.499999999999999999", 6172839450617284000],
    ["decimal(38,0)", [NINES, NINES, `-${NINES}`, "-9"].map((each) => `'${each}'`), `${NINES.slice(1)}0`, 2.5e37],
    ["decimal(38,0)", [`'${NINES}'`, 1], null, null],
    ["decimal(38,38)", [0.5, -0.25], `0.25${"0".repeat(36)}`, 0.125],
    ["decimal(38,38)", [0.5, 0.5], null, null],
    ["real", [0.5, 0.25, "nan()", "infinity()"], 0.75, 0.375],
    ["double", [0.1, 0.2], 0.3, 0.15],
    ["double", [12345678, 123456789012, 2], 123469134692, 123469134692 / 3],
    ["double", ["1e40", "1e20", 1, "-1e40", "-1e20"], 1, 0.2],
    ["double", ["1e308", "1e308", "-infinity()", "nan()", 1], null, null],
  ])("the sum and average of %s %j", async (type, values, sum, avg) => {
    expect(await figures(type, values)).toEqual([sum, avg]);
  });

  test("floats of every size add up, to the same digits in any order", async () => {
    const values = Array.from({ length: 140 }, (_, at) => Number(`${at % 2 ? 9.999999999999998 : 1}e${at - 40}`));
    const input = `SELECT id * 2 + copy AS input0, v AS input1 FROM ${rowsSql(
      values.map((value) => value.toExponential()),
      "double",
    )}, UNNEST(ARRAY[0, 1]) copies (copy)`;
    const summary = { ...SUM_AND_AVG, by: BY_VALUE.by };
    const columns = ["v", "people", "sum", "avg"].map((name) => ({ name }));
    const { rows } = await cluster.run(summarySelect({ summary, columns }, input, typesWith("double")));
    expect(rows.map(([value, , , avg]) => avg / value)).toEqual(values.map(() => expect.closeTo(1, 14)));

    const mixed = Array.from({ length: 50 }, (_, at) => ((-1.7) ** at / 3).toExponential());
    expect(await figures("double", mixed.toReversed())).toEqual(await figures("double", mixed));
  });

  test.each([
    ["double", ["-0e0", "0e0"], "0E0"],
    ["real", ["nan()", "nan()"], "NaN"],
    [
      "timestamp(0) with time zone",
      ["'2024-01-01 10:00 +01:00'", "'2024-01-01 11:00 +02:00'"],
      "2024-01-01 09:00:00 UTC",
    ],
  ])("a group of %s does not show which of its equal values came first", async (type, values, text) => {
    const groups = selectOf(BY_VALUE, ["v", "people"], type, values);
    expect((await cluster.run(`SELECT CAST(v AS varchar), people FROM (${groups})`)).rows).toEqual([[text, 2]]);
  });

  test("a column of the wrong type is a fault", () => {
    expect(summaryFault(SUM_AND_AVG, typesWith("varchar")).cause).toMatch(/^v is varchar, which has no sum/);
    expect(summaryFault(BY_VALUE, typesWith("json")).cause).toMatch(/^v is json, which cannot form groups/);
    expect(summaryFault(BY_VALUE, typesWith("varchar"))).toBeUndefined();
  });
});
