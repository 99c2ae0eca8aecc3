import type { DisclosedTable } from "../../disclosure/disclosure.ts";
import { Refusal } from "../../errors.ts";
import { isWord, unquote, withDepth } from "../../sql/tokens.ts";
import type { BoundValue } from "./file/driver.ts";
import { foldCase, tokenize } from "./tokens.ts";

const INSTEAD = "Use LIKE, GLOB or REGEXP on a public column, such as WHERE body LIKE '%word%'.";

/** For MATCH, bm25() and their like in a query without a table that can be searched. */
export function nothingToSearch(name: string): Refusal {
  const written = name === "match" ? "MATCH" : `${name}()`;
  return new Refusal("QUERY_REJECTED", `${written} works only on a full-text table that is wholly public.`, {
    hint: INSTEAD,
  });
}

/**
 * If SQLite's `complaint` is about a search of one of the `named` tables. The words are the same whatever the
 * obstacle, which may be a table that the caller must not hear of.
 */
export function searchRefused(complaint: string, sql: string, named: readonly DisclosedTable[]): Refusal | undefined {
  const [, column, called] = /^(?:no such column: (?:.*\.)?(.*)|'(.*)' is not a function)$/s.exec(complaint) ?? [];
  const missing = foldCase(column ?? called ?? "");
  const fullText = named.filter((table) => table.fullText);
  const aliased = fullText.find(({ name }) => aliasesOf(name, sql).includes(missing));
  if (aliased?.searchModule) {
    const { name } = aliased;
    return new Refusal("QUERY_FAILED", `A search needs the table's own name, not its alias "${missing}".`, {
      hint: `Write ${name} MATCH 'words' and bm25(${name}), or ${missing}.${name} if the query reads the table twice.`,
    });
  }
  const table =
    aliased ??
    fullText.find(({ name, searchModule }) => !searchModule && [foldCase(name), "rank", "docid"].includes(missing));
  if (!table) return undefined;
  const message = `Full-text search of "${table.name}" is off, because its index may hold more than the policy shows.`;
  return new Refusal("QUERY_REJECTED", message, { hint: `${INSTEAD} The owner's \`check\` says what would allow it.` });
}

/** The word after each `FROM table` or `FROM table(…)`. */
function aliasesOf(table: string, sql: string): string[] {
  const tokens = withDepth(tokenize(sql));
  const aliases: string[] = [];
  let tableDepth: number | undefined;
  for (const [at, token] of tokens.entries()) {
    const name = foldCase(unquote(token));
    if (tableDepth === token.depth && !/^([()]|as)$/i.test(token.text)) {
      aliases.push(name);
      tableDepth = undefined;
    }
    if (name === foldCase(table) && /^(from|join|,)$/i.test(tokens[at - 1]?.text ?? "")) tableDepth = token.depth;
  }
  return aliases;
}

/**
 * SQLite's words for a failed search, without our name for the owner's file or the number of a handle. After a search
 * that begins with *, that number is a count.
 */
export function withoutInternals(message: string, schemaName: string): string {
  return message
    .replace(/^no such cursor.*/s, "a search function was called on a row that no search found")
    .replaceAll(`'${schemaName}'.`, "");
}

/** For a search that failed as it ran. */
export function searchHint(sql: string, values: readonly BoundValue[]): string {
  const tokens = tokenize(sql);
  const texts = [...tokens.filter(({ kind }) => kind === "string").map(unquote), ...values];
  const outerJoin =
    "They fail on a row that an outer join adds: use `rank`, or search in a MATERIALIZED CTE and join that.";
  return [
    "In a search, put any word that holds punctuation in double quotes, as in MATCH '\"e-mail\"'.",
    "Call bm25(), snippet() and highlight() in the SELECT that has the MATCH.",
    ...(tokens.some((token) => isWord(token, "left", "right", "full")) ? [outerJoin] : []),
    ...(texts.some((text) => String(text).startsWith("*")) ? ["A search cannot begin with *."] : []),
  ].join(" ");
}
