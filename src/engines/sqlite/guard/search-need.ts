import { Refusal } from "../../../errors.ts";
import { replaceTokens, type Token, unquote } from "../../../sql/tokens.ts";
import { NotCompiled } from "../messages.ts";
import { foldCase, possibleNames, tokenize } from "../tokens.ts";
import { asNameOnly } from "./capturable-names.ts";
import type { Rehearsed } from "./rehearsal.ts";

const ROWID_NAMES = ["rowid", "oid", "_rowid_", "docid"];

/**
 * Rehearses a query that names the `searchable` tables, with them as ordinary tables if it can: a copy can be indexed
 * for a join, and has no hidden columns to take an alias's place. Both ways are safe, so this decides only the meaning.
 */
export function rehearseSearchIfNeeded(
  sql: string,
  searchable: readonly string[],
  rehearse: (sql: string, isSearch: boolean) => Rehearsed,
): Rehearsed {
  // MATCH, a search function, a call of the table and its hidden columns all fail on an ordinary table.
  const plain = unlessRefused(() => rehearse(sql, false));
  if (!plain) return rehearse(sql, true);

  // Unless the column is in double quotes, and was read as text.
  const hidden = new Set([...ROWID_NAMES, "rank", ...searchable.map(foldCase)]);
  const asName = (token: Token): string | undefined =>
    hidden.has(foldCase(unquote(token))) ? asNameOnly(token) : undefined;
  const strict = replaceTokens(sql, tokenize, asName);
  const hasText = strict !== sql && !unlessRefused(() => rehearse(strict, false));
  // Or it is the rowid, and an alias or an outer query's column stood in for it.
  const names = possibleNames(tokenize(sql));
  if (!hasText && !ROWID_NAMES.some((name) => names.has(name))) return plain;

  const search = unlessRefused(() => rehearse(sql, true));
  if (!search) return plain;
  const isMissed = (table: string, column: string): boolean =>
    (hasText ? hidden.has(foldCase(column)) : ROWID_NAMES.includes(foldCase(column))) &&
    !plain.reads.get(table)?.has(column);
  return searchable.some((table) => [...(search.reads.get(table) ?? [])].some((column) => isMissed(table, column)))
    ? search
    : plain;
}

function unlessRefused(rehearse: () => Rehearsed): Rehearsed | undefined {
  try {
    return rehearse();
  } catch (error) {
    if (error instanceof NotCompiled || error instanceof Refusal) return undefined;
    throw error;
  }
}
