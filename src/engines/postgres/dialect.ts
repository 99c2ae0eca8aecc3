import type { ScanToken } from "libpg-query";
import type { Dialect } from "../engine.ts";
import { looksLikeCatalog, quoteName, spellings } from "./names.ts";
import { type Edit, SqlText } from "./sql-text.ts";

export const GUIDANCE =
  "The dialect is PostgreSQL: text goes in single quotes, names with capitals or odd characters go in double " +
  "quotes, and parameters are ? or $1.";

const isWordLike = ({ tokenName, keywordKind }: ScanToken): boolean => tokenName === "IDENT" || keywordKind > 0;

/** Each `:name`, as an edit whose text is the name. The colon of a slice such as `a[1:n]` touches what it follows. */
export function variablesIn({ tokens }: SqlText): Edit[] {
  return tokens.flatMap(({ text, start, end }, at) => {
    const [before, name] = [tokens[at - 1], tokens[at + 1]];
    if (text !== ":" || name?.start !== end || !isWordLike(name) || name.text.startsWith('"')) return [];
    return before?.end === start && /[\w)\]'"]$/.test(before.text) ? [] : { start, end: name.end, text: name.text };
  });
}

function scanned(sql: string): SqlText | undefined {
  try {
    return SqlText.of(sql);
  } catch {
    return undefined;
  }
}

/** The parser must be loaded. `isOwnTable` keeps a rule for a table such as pg_search_documents from being skipped. */
export function postgresDialect(isOwnTable: (name: string) => boolean): Dialect {
  return {
    name: "postgresql",
    guidance: GUIDANCE,
    key: (stored) => stored,
    spellings,
    isCatalog: (table) => looksLikeCatalog(table) && !spellings(table).some(isOwnTable),
    quoteName,

    numberParameters(sql) {
      const text = scanned(sql);
      // Whoever compiles it will say what is wrong.
      if (!text) return { sql, names: [] };
      const variables = variablesIn(text);
      const names = [...new Set(variables.map((variable) => variable.text))];
      return { sql: text.edited(variables.map((at) => ({ ...at, text: `$${names.indexOf(at.text) + 1}` }))), names };
    },

    blankLiterals(sql, isName) {
      const tokens = scanned(sql)?.tokens;
      if (!tokens) return "?";
      const blanked = tokens.map(({ text, start }, at) => {
        const isLiteral = /^(\.?\d|\$\D|(u&|[ebx])?')/i.test(text) || (text.endsWith('"') && !isName(text));
        return (at > 0 && start !== tokens[at - 1]?.end ? " " : "") + (isLiteral ? "?" : text);
      });
      return blanked.join("");
    },
  };
}
