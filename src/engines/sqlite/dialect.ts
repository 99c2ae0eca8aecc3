import type { Dialect, KeyEnd } from "../../sql/dialect.ts";
import { integerText } from "../../sql/integer-text.ts";
import { ALLOWED_FUNCTIONS, SEARCH_FUNCTIONS, TABLE_FUNCTIONS } from "./guard/allowed-functions.ts";
import { SHORTHAND } from "./shorthand.ts";
import { foldCase, tokenize } from "./tokens.ts";

/** Backticks, because SQLite reads a double-quoted name that matches no column as a string. */
export function quoteName(name: string): string {
  return `\`${name.replaceAll("`", "``")}\``;
}

export function quoteText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** CASE takes away the column's own collation and affinity. Integers do without it, so that an index can serve them. */
function referenceSql({ name, affinity }: KeyEnd, key: KeyEnd): string {
  const areIntegers = affinity === "INTEGER" && key.affinity === "INTEGER";
  return areIntegers ? `${quoteName(name)} COLLATE BINARY` : `CASE WHEN 1 THEN ${quoteName(name)} END`;
}

export const sqliteDialect: Dialect = {
  name: "sqlite",
  guidance:
    "The dialect is SQLite: dates are text (use date() and strftime()), text goes in single quotes, " +
    "odd names go in double quotes, and tables take no schema prefix.",
  key: foldCase,
  spellings: (written) => [foldCase(written)],
  isCatalog: (table) => /^sqlite_/i.test(table),
  shorthand: SHORTHAND,
  quoteName,
  sqlNameOf: quoteName,
  referenceSql,
  storedText,
  textType: "TEXT",
  jsonType: (stored) => stored,
  tokenize,
  functions: new Set([...ALLOWED_FUNCTIONS, ...SEARCH_FUNCTIONS, ...TABLE_FUNCTIONS]),
  placeholder: (number) => `?${number}`,
};

function storedText(typed: string, { affinity }: { readonly affinity: string }): string {
  if (affinity === "INTEGER" || affinity === "NUMERIC") return integerText(typed);
  // Longer ones are written with an exponent.
  return affinity === "REAL" && /^-?\d{1,15}$/.test(integerText(typed)) ? `${integerText(typed)}.0` : typed;
}
