import { plainName } from "../../../sql/outline/item.ts";
import { SET_OPERATORS } from "../../../sql/outline/reader.ts";
import { type Outline, outlineOf } from "../../../sql/outline.ts";
import { isWord } from "../../../sql/tokens.ts";
import { isSameName, tokenize } from "../tokens.ts";
import type { Relation } from "./relation.ts";

/**
 * All of a table's columns, and those that a view passes on unchanged. Trino would work any other out early to compare
 * it, and could fail on a row that the view leaves out. It goes by names alone, and knows no view of another schema.
 */
export function storedColumnsOf(relation: Relation, byName: ReadonlyMap<string, Relation>): Relation["columns"] {
  if (relation.kind === "table") return relation.columns;
  const views = new Set([relation]);
  const outlines: Outline[] = [];
  for (const { definition } of views) {
    if (!definition) return new Map();
    const outline = outlineOf(tokenize(definition), isSameName);
    outlines.push(outline);
    for (const { parts } of outline.tables) {
      const beneath = byName.get(parts.at(-1)?.toLowerCase() ?? "");
      if (beneath?.kind === "view") views.add(beneath);
    }
  }
  const items = outlines.flatMap(({ selects, syntax }) =>
    selects
      .flatMap(({ items }) => items.filter(({ starOf }) => !starOf))
      .map((item) => {
        const source = plainName(syntax, item)?.at(-1)?.toLowerCase();
        const isConstant = item.end === item.start + 1;
        return { alias: item.alias?.toLowerCase(), source, isWorkedOut: source === undefined && !isConstant };
      }),
  );
  if (outlines.some(namesByPlace)) return items.some(({ isWorkedOut }) => isWorkedOut) ? new Map() : relation.columns;

  const workedOut = new Set(items.filter(({ isWorkedOut }) => isWorkedOut).map(({ alias }) => alias));
  workedOut.delete(undefined);
  for (const name of workedOut)
    for (const { alias, source } of items) if (alias && source === name) workedOut.add(alias);
  return new Map([...relation.columns].filter(([name]) => !workedOut.has(name)));
}

/** Then any item may be behind any name. */
function namesByPlace({ selects, renamesSources, syntax }: Outline): boolean {
  const sources = selects.flatMap(({ sources }) => sources);
  return (
    renamesSources ||
    syntax.tokens.some((token) => isWord(token, ...SET_OPERATORS)) ||
    sources.some(
      (source) =>
        source.columns ??
        (source.kind === "table" ? source.table.columns : source.kind === "cte" && source.cte.columns),
    )
  );
}
