import { type Disclosure, isPublic } from "../../disclosure/disclosure.ts";
import type { ListedFunction } from "../../gateway/owner-access.ts";
import { PLANTED } from "../../masks/scramble.ts";
import type { Dialect } from "../../sql/dialect.ts";
import { familyOf } from "../../sql/type-families.ts";
import type { Probe } from "./probe.ts";

const MOST_CALLS = 20;

/** Rows from which to take arguments. */
interface Source {
  readonly from: string;
  readonly columns: readonly { readonly name: string; readonly type: string }[];
}

/** A caller can also guess: the keys of rows that it does not see, and hidden values, such as the twin's planted ones. */
const GUESSES: readonly Source[] = [
  { from: "generate_series(0, 99) AS n", columns: [{ name: "n", type: "integer" }] },
  {
    from: `(VALUES (${PLANTED.number}, '${PLANTED.text}')) AS planted (n, word)`,
    columns: [
      { name: "n", type: "integer" },
      { name: "word", type: "text" },
    ],
  },
];

/** Calls of each function, with the public columns of one table at a time, and with and without its defaults. */
export function functionProbes(
  functions: readonly ListedFunction[],
  { tables }: Disclosure,
  dialect: Dialect,
): Probe[] {
  const shown = tables.items.map(({ sqlName, columns }) => ({ from: sqlName, columns: columns.filter(isPublic) }));
  return functions.flatMap(({ signature, sqlName, argumentTypes, required }) =>
    [...new Set([required, argumentTypes.length])]
      .flatMap((count) => callsOf(sqlName, argumentTypes.slice(0, count), [...GUESSES, ...shown], dialect))
      .map((sql) => ({ sql, calls: signature, mayFail: true })),
  );
}

function callsOf(sqlName: string, types: readonly string[], sources: readonly Source[], dialect: Dialect): string[] {
  const select = (values: readonly string[]): string => `SELECT CAST(${sqlName}(${values}) AS ${dialect.textType})`;
  if (types.length === 0) return [select([])];
  const calls = (types.includes("boolean") ? sources.map(withFlags) : sources).flatMap(({ from, columns }) => {
    const choices = types.map((type) => columns.flatMap((column) => asArgument(column, type, dialect) ?? []));
    if (choices.some(({ length }) => length === 0)) return [];
    return Array.from({ length: Math.max(...choices.map(({ length }) => length)) }, (_, turn) => {
      const values = choices.map((each, at) => each[(turn + at) % each.length] as string);
      return { sql: `${select(values)} FROM ${from}`, turn };
    });
  });
  // Every table gets its first turn before any gets a second.
  calls.sort((left, right) => left.turn - right.turn);
  return calls.slice(0, MOST_CALLS).map(({ sql }) => sql);
}

function withFlags({ from, columns }: Source): Source {
  return {
    from: `${from}, (VALUES (true), (false)) AS probed_flags (probed_flag)`,
    columns: [...columns, { name: "probed_flag", type: "boolean" }],
  };
}

function asArgument({ name, type }: Source["columns"][number], wanted: string, dialect: Dialect): string | undefined {
  const [own, column] = [type.replace(/\(.*\)/, ""), dialect.quoteName(name)];
  if (own === wanted.replace(/^public\./, "")) return column;
  const kindOf = (each: string): string => {
    if (/^(text|character( varying)?)$/.test(each)) return "text";
    if (/^(date|timestamp [\w ]+)$/.test(each)) return "date";
    return familyOf(each) === "number" ? "number" : each;
  };
  return kindOf(own) === kindOf(wanted) ? `CAST(${column} AS ${wanted})` : undefined;
}
