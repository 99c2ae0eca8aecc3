import { type DisclosedTable, isPublic } from "../../disclosure/disclosure.ts";
import type { Limits } from "../../policy/limits.ts";
import { isWord, type Token, unquote } from "../../sql/tokens.ts";
import type { Instruction } from "./guard/program.ts";
import type { Demand, Route } from "./guard/routes.ts";
import type { Source } from "./guard/source.ts";
import type { Storage } from "./guard/storage.ts";
import { viewOrder } from "./guard/view-order.ts";

const MOST_QUOTED = 5;

/** SQLite reads "Bob" as text when no column has that name. A misspelt column then gives a wrong answer silently. */
export function quotedTextNotes(tokens: readonly Token[], program: readonly Instruction[]): string[] {
  const quotedWith = (quote: string): string[] => tokens.filter(({ text }) => text.startsWith(quote)).map(unquote);
  const doubleQuoted = new Set(quotedWith('"'));
  if (doubleQuoted.size === 0) return [];
  const strings = new Set(quotedWith("'"));
  const constants = new Set(program.map(([, opcode, , , , p4]) => (opcode === "String8" ? p4 : undefined)));
  const readAsText = [...doubleQuoted].filter((text) => constants.has(text) && !strings.has(text));
  if (readAsText.length === 0) return [];
  const listed = readAsText.slice(0, MOST_QUOTED).map((text) => `"${text.slice(0, 60)}"`);
  return [`${listed.join(", ")} named no column and was read as text. Write text in single quotes.`];
}

/** Text is compared as BINARY where SQLite lacks its collation, so the application may get another answer. */
export function collationNotes(
  tokens: readonly Token[],
  reads: ReadonlyMap<string, ReadonlySet<string>>,
  tables: readonly DisclosedTable[],
  storageOf: (table: DisclosedTable) => Storage,
  source: Source,
): string[] {
  const joinsByName = tokens.some((token) => isWord(token, "natural", "using"));
  const affected = tables.flatMap((table) => {
    const columns = reads.get(table.name);
    if (!columns) return [];
    if (source.rewrittenView(table.name)) return table.name;
    const { uncollatable } = storageOf(table);
    const read = table.columns.filter((column) => isPublic(column) && (joinsByName || columns.has(column.name)));
    return read.flatMap(({ name }) => (uncollatable.has(name) ? `${table.name}.${name}` : []));
  });
  if (affected.length === 0) return [];
  return [
    `${affected.join(", ")}: the application's own collation is not available, so text is compared and sorted byte by ` +
      "byte. Case and accents count, and the application may find other rows. COLLATE NOCASE ignores ASCII case.",
  ];
}

/** These depend on the routes alone, never on whether the data changed: that would tell of writes to hidden rows. */
export function copyNotes(routes: ReadonlyMap<Demand, Route>, source: Source, limits: Limits): string[] {
  const copied = [...routes].filter(([, route]) => route === "sealed").map(([{ table }]) => table);
  const notes = [...routes]
    .flatMap(([{ table }, route]) => (route === "sealed" || table.sealed ? table : []))
    .filter((table) => !viewOrder(table, source).isWhole)
    .map(({ name }) => `Rows of ${name} come in no particular order. Add ORDER BY if the order matters.`);
  if (copied.length > 0 && limits.max_staleness_ms > 0) {
    const names = copied.map(({ name }) => name).join(", ");
    notes.push(`${names}: read from a copy that may be up to ${limits.max_staleness_ms} ms old.`);
  }
  return notes;
}
