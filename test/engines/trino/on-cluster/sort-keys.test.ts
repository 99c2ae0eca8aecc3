import { expect, test } from "vitest";
import { sortKeysOf } from "../../../../src/engines/trino/guard/sort-keys.ts";
import { typeSql } from "../../../../src/engines/trino/types.ts";
import { describeOnTrino } from "../../../support/trino.ts";
import { arrayOf, mapOf, rowOf, rowsSql, typed } from "./typed-values.ts";

const ZONED = "timestamp(3) with time zone";

/** Values that a caller can tell apart, in the order that they must get. */
// biome-ignore format: a table
const ORDERS = [
  ["integer", ["-1", "2", "10"]],
  ["varchar", ["''", "'A'", "'a'", "'a '"]],
  ["double", ["-infinity()", "-0e0", "0e0", "4.9e-324", "nan()"]],
  ["real", ["-0e0", "0e0", "nan()"]],
  [ZONED, ["'2024-01-01 10:00 +01:00'", "'2024-01-01 10:00 Europe/Warsaw'", "'2024-01-01 09:30 UTC'"]],
  ["time(0) with time zone", ["'09:00:00+00:00'", "'10:00:00+01:00'"]],
  ["json", ["JSON '1'", "JSON '1.0'", "JSON 'null'"]],
  ["uuid", ["'00000000-0000-0000-0000-000000000001'"]],
  ["ipaddress", ["'1.1.1.1'", "'2001:db8::1'"]],
  ["interval day to second", ["INTERVAL '1' DAY", "INTERVAL '10' DAY"]],
  [arrayOf("double"), ["ARRAY[]", "ARRAY[NULL]", "ARRAY[NULL, 1]", "ARRAY[-0e0]", "ARRAY[0e0]", "ARRAY[nan()]", "ARRAY[nan(), 1]"]],
  [arrayOf(arrayOf("json")), ["ARRAY[NULL]", "ARRAY[ARRAY[]]", "ARRAY[ARRAY[NULL]]", "ARRAY[ARRAY[JSON 'null']]"]],
  [rowOf({ a: "integer", b: ZONED }), ["ROW(NULL, NULL)", "ROW(1, NULL)", "ROW(1, '2024-01-01 09:00 UTC')", "ROW(1, '2024-01-01 10:00 +01:00')"]],
  [mapOf("varchar", rowOf({ a: "integer" })), ["MAP()", "MAP(ARRAY['a'], ARRAY[NULL])", "MAP(ARRAY['a'], ARRAY[ROW(NULL)])",
    "MAP(ARRAY['a', 'b'], ARRAY[ROW(1), ROW(1)])", "MAP(ARRAY['b', 'a'], ARRAY[ROW(1), ROW(1)])"]],
];

describeOnTrino(({ cluster }) => {
  test.each(ORDERS.map(([type, values]) => [typeSql(typed(type)), typed(type), [...values, "NULL"]]))(
    "of %s, only the same values tie",
    async (name, type, values) => {
      const from = rowsSql([...values, ...values], name);
      const inOrder = async (last) =>
        (await cluster.run(`SELECT id FROM ${from} ORDER BY ${sortKeysOf("v", type)}, ${last}`)).rows.flat();
      expect(await inOrder("id")).toEqual(values.flatMap((_, id) => [id, id + values.length]));
      expect(await inOrder("id DESC")).toEqual(values.flatMap((_, id) => [id + values.length, id]));
    },
  );

  test("a type without an order has no keys, and nor has what holds it", () => {
    for (const type of ["hyperloglog", arrayOf("geometry"), rowOf({ a: "integer", b: "tdigest" }), "array(integer)"])
      expect(sortKeysOf("v", typed(type))).toBeUndefined();
  });
});
