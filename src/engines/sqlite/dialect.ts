import type { Dialect } from "../../sql/dialect.ts";
import { foldCase, tokenize } from "./tokens.ts";

/** Backticks, because SQLite reads a double-quoted name that matches no column as a string. */
export function quoteName(name: string): string {
  return `\`${name.replaceAll("`", "``")}\``;
}

export function quoteText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export const sqliteDialect: Dialect = {
  name: "sqlite",
  guidance:
    "The dialect is SQLite: dates are text (use date() and strftime()), text goes in single quotes, " +
    "odd names go in double quotes, and tables take no schema prefix.",
  key: foldCase,
  spellings: (written) => [foldCase(written)],
  isCatalog: (table) => /^sqlite_/i.test(table),
  quoteName,
  // A foreign key compares by the parent's collation and affinity, and CASE takes the column's own away.
  // Integers do without it, so that an index can find them.
  referenceSql: (column, bothAreIntegers) =>
    bothAreIntegers ? `${column} COLLATE BINARY` : `CASE WHEN 1 THEN ${column} END`,
  textType: "TEXT",
  tokenize,
  placeholder: (number) => `?${number}`,
};
