import { declaredType } from "../../../../src/engines/trino/types.ts";

const container = (base, ...types) => ({ base, sizes: [], parts: types.map((type) => ({ type: typed(type) })) });

export const typed = (type) => (typeof type === "string" ? declaredType(type) : type);
export const arrayOf = (element) => container("array", element);
export const mapOf = (key, value) => container("map", key, value);
export const rowOf = (fields) => ({
  base: "row",
  sizes: [],
  parts: Object.entries(fields).map(([name, type]) => ({ name, type: typed(type) })),
});

/** `t (id, v)`. The filter keeps the planner from working out expressions itself, in other code than a table's rows meet. */
export const rowsSql = (values, type) =>
  `(SELECT * FROM (VALUES ${values.map((value, id) => `(${id}, CAST(${value} AS ${type}))`)}) t (id, v) WHERE rand() < 2) t`;
