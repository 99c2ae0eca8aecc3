import { type Disclosure, isPublic } from "../../disclosure/disclosure.ts";
import type { ListedFunction } from "../../gateway/owner-access.ts";
import type { Dialect } from "../../sql/dialect.ts";
import { familyOf } from "../../sql/type-families.ts";
import type { Probe } from "./probe.ts";

const MOST_CALLS = 20;

/** Rows from which to take arguments. */
interface Source {
  readonly from: string;
  readonly columns: readonly { readonly name: string; readonly type: string }[];
}

/** A caller can also try the keys of rows that it does not see. */
const SMALL_NUMBERS: Source = { from: "generate_series(0, 99) AS n", columns: [{ name: "n", type: "integer" }] };

/** Calls of each function, with the public columns of one table at a time. */
export function functionProbes(
  functions: readonly ListedFunction[],
  { tables }: Disclosure,
  dialect: Dialect,
): Probe[] {
  const sources = tables.items.map(({ sqlName, columns }) => ({ from: sqlName, columns: columns.filter(isPublic) }));
  return functions.flatMap(({ signature, sqlName, argumentTypes }) => {
    const select = (values: readonly string[]): string => `SELECT CAST(${sqlName}(${values}) AS ${dialect.textType})`;
    const callsOver = ({ from, columns }: Source): string[] => {
      const choices = argumentTypes.map((type) => columns.flatMap((column) => asArgument(column, type, dialect) ?? []));
      if (choices.some(({ length }) => length === 0)) return [];
      const length = Math.max(...choices.map((each) => each.length));
      return Array.from({ length }, (_, turn) => {
        const values = choices.map((each, at) => each[(turn + at) % each.length] as string);
        return `${select(values)} FROM ${from}`;
      });
    };
    // Every table gets its first turn before any gets a second.
    const turns = [SMALL_NUMBERS, ...sources].flatMap((source) =>
      callsOver(source).map((sql, turn) => ({ sql, turn })),
    );
    const calls = turns.sort((left, right) => left.turn - right.turn).map(({ sql }) => sql);
    const chosen = argumentTypes.length === 0 ? [select([])] : calls.slice(0, MOST_CALLS);
    return chosen.map((sql) => ({ sql, calls: signature, mayFail: true }));
  });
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
