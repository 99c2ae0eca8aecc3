import type { FullTextIndex } from "../../../disclosure/source-schema.ts";
import { type Token, unquote, withDepth } from "../../../sql/tokens.ts";
import { foldCase, tokenize } from "../tokens.ts";

/** FTS5 takes any abbreviation of an option, so `c=notes` names a content table. Hence a list of what is known. */
const KNOWN_OPTIONS = new Set(
  `columnsize content content_rowid contentless_delete contentless_unindexed detail locale matchinfo notindexed order
  prefix tokendata tokenize`.split(/\s+/),
);

/** What a CREATE VIRTUAL TABLE says of its full-text index. Undefined for any other definition. */
export function fullTextIndexOf(definition: string): FullTextIndex | undefined {
  if (!/^create\s+virtual\s/i.test(definition)) return undefined;
  const tokens = withDepth(tokenize(definition));
  const opening = tokens.findIndex(({ text }) => text === "(");
  const moduleToken = opening < 0 ? tokens.at(-1) : tokens[opening - 1];
  const module = moduleToken && foldCase(unquote(moduleToken));
  if (module !== "fts3" && module !== "fts4" && module !== "fts5") return undefined;

  const items: Token[][] = [[]];
  for (const token of tokens) {
    if (token.depth === 1 && token.text === ",") items.push([]);
    else if (token.depth > 0) items.at(-1)?.push(token);
  }
  const options = new Map<string, string>();
  for (const item of items.filter((each) => each.some(({ text }) => text.includes("=") && !/^['"`[]/.test(text)))) {
    const [key, sign, value, ...rest] = item;
    const name = foldCase(key?.text ?? "");
    const isPlain = sign?.text === "=" && (rest.length === 0 || !name.startsWith("content"));
    if (!KNOWN_OPTIONS.has(name) || !isPlain) return { module, content: "unknown" };
    options.set(name, value ? unquote(value) : "");
  }
  const table = options.get("content");
  if (table === undefined) return { module, content: "own" };
  return { module, content: table === "" ? "none" : { table, key: options.get("content_rowid") ?? "rowid" } };
}
