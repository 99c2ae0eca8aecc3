import type { Dialect } from "../engine.ts";
import { foldCase, replaceTokens, tokenize, unquote } from "./tokens.ts";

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

  numberParameters(ownerSql) {
    const names: string[] = [];
    const sql = replaceTokens(ownerSql, ({ kind, text }) => {
      if (kind !== "parameter" || !text.startsWith(":")) return undefined;
      if (!names.includes(text.slice(1))) names.push(text.slice(1));
      return `?${names.indexOf(text.slice(1)) + 1}`;
    });
    return { sql, names };
  },

  blankLiterals(sql, isName) {
    let blanked = "";
    let end = 0;
    for (const token of tokenize(sql)) {
      const { kind, text, start } = token;
      const isLiteral = kind === "string" || kind === "number" || (kind === "quoted" && !isName(unquote(token)));
      blanked += (start > end && end > 0 ? " " : "") + (isLiteral ? "?" : text);
      end = start + text.length;
    }
    return blanked;
  },
};
