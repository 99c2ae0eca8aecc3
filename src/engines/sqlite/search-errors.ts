import type { DisclosedTable } from "../../disclosure/disclosure.ts";
import { Refusal } from "../../errors.ts";
import { foldCase } from "./tokens.ts";

const INSTEAD = "Use LIKE, GLOB or REGEXP on a public column, such as WHERE body LIKE '%word%'.";

/** For MATCH, bm25() and their like in a query without a table that can be searched. */
export function nothingToSearch(name: string): Refusal {
  const written = name === "match" ? "MATCH" : `${name}()`;
  return new Refusal("QUERY_REJECTED", `${written} works only on a full-text table that is wholly public.`, {
    hint: INSTEAD,
  });
}

/**
 * If SQLite's `complaint` is about a search of one of these full-text tables, which cannot be searched. The words are
 * the same whatever the obstacle, which may be a table that the caller must not hear of.
 */
export function searchRefused(complaint: string, closed: readonly DisclosedTable[]): Refusal | undefined {
  const [, column, called] = /^(?:no such column: (?:.*\.)?(.*)|'(.*)' is not a function)$/s.exec(complaint) ?? [];
  const missing = foldCase(column ?? called ?? "");
  const table = closed.find(({ name }) => [foldCase(name), "rank", "docid"].includes(missing));
  if (!table) return undefined;
  const message = `Full-text search of "${table.name}" is off, because its index may hold more than the policy shows.`;
  return new Refusal("QUERY_REJECTED", message, { hint: `${INSTEAD} The owner's \`check\` says what would allow it.` });
}

/** SQLite's words for a failed search, without the number of a handle or our name for the owner's file. */
export function withoutInternals(message: string, schemaName: string): string {
  return message.replace(/^no such cursor.*/s, "a search cannot begin with *").replaceAll(`'${schemaName}'.`, "");
}

export const SEARCH_HINT =
  "In a search, put any word that holds punctuation in double quotes, as in MATCH '\"e-mail\"'. " +
  "Call bm25(), snippet() and highlight() in the SELECT that has the MATCH.";
