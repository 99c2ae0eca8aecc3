import { plainName } from "../../../sql/outline/item.ts";
import { SET_OPERATORS } from "../../../sql/outline/reader.ts";
import type { Item, Outline, Syntax } from "../../../sql/outline.ts";
import { fold } from "../../outlined/needed-columns.ts";
import type { Relation } from "./relation.ts";
import { outlineOfView } from "./view-outline.ts";

/** One entry of a select list, with its names folded. */
interface Entry {
  readonly name: string;
  /** The parts of the name that it passes on. Any may be a column, since a column may be a row. */
  readonly from: readonly string[];
  /** As in `t.*` and `row_column.*`. */
  readonly isStar: boolean;
  readonly isWorkedOut: boolean;
}

export interface StoredColumns {
  /** All of a table's columns, and those that a view passes on unchanged. */
  readonly columns: Relation["columns"];
  /** What that follows from: the relation's name, and each that it may read, whether there is such a relation or not. */
  readonly restsOn: readonly string[];
}

/**
 * Trino would work any other column out early to compare it, and could fail on a row that the view leaves out.
 * It goes by names alone, and knows no view of another schema.
 */
export function storedColumnsOf(relation: Relation, byName: ReadonlyMap<string, Relation>): StoredColumns {
  const reached = new Set([relation.name]);
  const outlines: Outline[] = [];
  for (const name of reached) {
    const found = byName.get(name);
    if (found?.kind !== "view") continue;
    const outline = outlineOfView(found.definition);
    if (!outline || hasLateralValues(outline.syntax)) return { columns: new Map(), restsOn: [relation.name] };
    outlines.push(outline);
    for (const { parts } of outline.tables) reached.add(parts.at(-1)?.toLowerCase() ?? "");
  }
  const names = workedOutNames(outlines);
  const stored = [...relation.columns].filter(([name]) => names !== "any" && !names.has(fold(name)));
  return { columns: new Map(stored), restsOn: [...reached] };
}

function workedOutNames(outlines: readonly Outline[]): ReadonlySet<string> | "any" {
  const entries = outlines.flatMap(({ selects, syntax }) =>
    selects.flatMap(({ items }) => items.map((item) => entryOf(syntax, item))),
  );
  const workedOut = new Set(entries.filter(({ isWorkedOut }) => isWorkedOut));
  for (const { name } of workedOut)
    for (const each of entries) if (name && each.from.includes(name)) workedOut.add(each);
  if (workedOut.size > 0 && outlines.some(namesByPlace)) return "any";
  // The fields of a row come out under names that are not written.
  if ([...workedOut].some(({ isStar }) => isStar)) return "any";
  return new Set([...workedOut].map(({ name }) => name));
}

function entryOf(syntax: Syntax, item: Item): Entry {
  const isStar = syntax.outermost(item).some((at) => syntax.is(at, ".") && syntax.is(at + 1, "*"));
  const path = syntax.path(item.start);
  const plain = plainName(syntax, item);
  const from = path.isStar && path.end === item.end ? path.parts : plain;
  return {
    // An alias that the outline missed would be the last token too.
    name: fold(item.alias ?? plain?.at(-1) ?? syntax.name(item.end - 1) ?? ""),
    from: (from ?? []).map(fold),
    isStar,
    isWorkedOut: from === undefined && item.end > item.start + 1,
  };
}

/** Its expressions may read a row, and are in no select list. */
function hasLateralValues(syntax: Syntax): boolean {
  return ["lateral", "values"].every((word) => syntax.tokens.some((_, at) => syntax.is(at, word)));
}

/** Whether some columns get their names by position. Then any item may be behind any name. */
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
