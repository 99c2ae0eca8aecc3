import type { Dialect } from "./dialect.ts";
import { replaceTokens, type Token } from "./tokens.ts";

// The policy's SQL writes a row filter's variable, and a named query's parameter, as `:name`.

export function variableName({ kind, text }: Token): string | undefined {
  return kind === "parameter" && text.startsWith(":") ? text.slice(1) : undefined;
}

/** Each once, in the order of first use. */
export function variablesIn(sql: string, { tokenize }: Dialect): string[] {
  return [...new Set(tokenize(sql).flatMap((token) => variableName(token) ?? []))];
}

/** Puts a numbered parameter in the place of each variable. `names[0]` is the first. */
export function numberVariables(written: string, dialect: Dialect): { sql: string; names: string[] } {
  const names = variablesIn(written, dialect);
  const sql = replaceTokens(written, dialect.tokenize, (token) => {
    const name = variableName(token);
    return name && dialect.placeholder(names.indexOf(name) + 1);
  });
  return { sql, names };
}
