import { plainName } from "../../../sql/outline/item.ts";
import { SET_OPERATORS } from "../../../sql/outline/reader.ts";
import type { Item, Outline, Syntax } from "../../../sql/outline.ts";
import type { Relation } from "./relation.ts";
import { outlineOfView } from "./view-outline.ts";

/** One entry of a select list, with names in lower case. */
interface Entry {
  readonly name: string | undefined;
  /** The parts of the name that it passes on. Any may be a column, since a column may be a row. */
  readonly from: readonly string[];
  /** As in `t.*` and `row_column.*`. */
  readonly isStar: boolean;
  readonly isWorkedOut: boolean;
}

/**
 * All of a table's columns, and those that a view passes on unchanged. Trino would work any other out early to compare
 * it, and could fail on a row that the view leaves out. It goes by names alone, and knows no view of another schema.
 */
export function storedColumnsOf(relation: Relation, byName: ReadonlyMap<string, Relation>): Relation["columns"] {
  if (relation.kind === "table") return relation.columns;
  const views = new Set([relation]);
  const outlines: Outline[] = [];
  for (const { definition } of views) {
    const outline = outlineOfView(definition);
    if (!outline || hasLateralValues(outline.syntax)) return new Map();
    outlines.push(outline);
    for (const { parts } of outline.tables) {
      const beneath = byName.get(parts.at(-1)?.toLowerCase() ?? "");
      if (beneath?.kind === "view") views.add(beneath);
    }
  }
  const entries = outlines.flatMap(({ selects, syntax }) =>
    selects.flatMap(({ items }) => items.map((item) => entryOf(syntax, item))),
  );
  const workedOut = new Set(entries.filter(({ isWorkedOut }) => isWorkedOut));
  for (const { name } of workedOut)
    for (const each of entries) if (name && each.from.includes(name)) workedOut.add(each);
  if (workedOut.size > 0 && outlines.some(namesByPlace)) return new Map();
  // The fields of a row come out under names that are not written.
  if ([...workedOut].some(({ isStar }) => isStar)) return new Map();
  const names = new Set([...workedOut].map(({ name }) => name));
  return new Map([...relation.columns].filter(([name]) => !names.has(name)));
}

function entryOf(syntax: Syntax, item: Item): Entry {
  const isStar = syntax.outermost(item).some((at) => syntax.is(at, ".") && syntax.is(at + 1, "*"));
  const path = syntax.path(item.start);
  const plain = plainName(syntax, item);
  const from = path.isStar && path.end === item.end ? path.parts : plain;
  return {
    // An alias that the outline missed would be the last token too.
    name: (item.alias ?? plain?.at(-1) ?? syntax.name(item.end - 1))?.toLowerCase(),
    from: (from ?? []).map((part) => part.toLowerCase()),
    isStar,
    isWorkedOut: from === undefined && item.end > item.start + 1,
  };
}

/** Its expressions may read a row, and are in no select list. */
function hasLateralValues(syntax: Syntax): boolean {
  return ["lateral", "values"].every((word) => syntax.tokens.some((_, at) => syntax.is(at, word)));
}

/** Then any item may be behind any name. */
function namesByPlace({ selects, renamesSources, syntax }: Outline): boolean {
  const sources = selects.flatMap(({ sources }) => sources);
  return (
    renamesSources ||
    syntax.tokens.some((_, at) => syntax.is(at, ...SET_OPERATORS)) ||
    sources.some(
      (source) =>
        source.columns ??
        (source.kind === "table" ? source.table.columns : source.kind === "cte" && source.cte.columns),
    )
  );
}
