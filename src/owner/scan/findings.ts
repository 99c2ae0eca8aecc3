import type { PatternName } from "./patterns.ts";
import type { Place, RoleName } from "./plan.ts";
import type { Match } from "./table-search.ts";

/** Invariant: it is made of names, fixed words and counts, and never of a value. */
export interface Finding {
  readonly table: string;
  readonly column: string;
  readonly kind: "hidden values" | PatternName;
  /** Whose values. Two columns are the parts of a name. */
  readonly source?: { readonly table: string; readonly columns: readonly string[] };
  readonly rows: number;
  /** Roles found it through different filters or masks, and `rows` is the largest of their counts. */
  readonly at_least: boolean;
  /** Those that can read it. Null is the top level. */
  readonly roles: readonly RoleName[];
  readonly advice: string;
}

/** One for each column and what it holds, whichever roles read it. The columns keep their order. */
export function findingsOf(matches: readonly Match[]): Finding[] {
  const byColumn = new Map<string, Map<string, Finding>>();
  const exact = new Set<string>();
  for (const match of matches) {
    const { place, holds, rows } = match;
    const what =
      typeof holds === "string"
        ? { kind: holds }
        : { kind: "hidden values" as const, source: { table: holds.table, columns: holds.columns } };
    const [columnKey, key] = [JSON.stringify([place.table, place.column.name]), JSON.stringify(what)];
    const ofColumn = byColumn.get(columnKey) ?? new Map<string, Finding>();
    const known = ofColumn.get(key);
    if (match.isOfWholeColumn) exact.add(columnKey + key);
    ofColumn.set(key, {
      table: place.table,
      column: place.column.name,
      ...what,
      rows: Math.max(rows, known?.rows ?? 0),
      at_least: known !== undefined && !exact.has(columnKey + key),
      roles: [...new Set([...(known?.roles ?? []), ...match.roles])],
      advice: known?.advice ?? adviceFor(place, what.kind),
    });
    byColumn.set(columnKey, ofColumn);
  }
  return [...byColumn.values()].flatMap((ofColumn) => {
    const all = [...ofColumn.values()];
    return all.filter((one) => !all.some((other) => covers(other, one))).sort((left, right) => right.rows - left.rows);
  });
}

/** Where a whole name was found, its parts are no news. */
function covers(whole: Finding, part: Finding): boolean {
  const [outer, inner] = [whole.source, part.source];
  if (!outer || !inner || outer.table !== inner.table || outer.columns.length <= inner.columns.length) return false;
  const isPart = inner.columns.every((column) => outer.columns.includes(column));
  return isPart && whole.rows >= part.rows && part.roles.every((role) => whole.roles.includes(role));
}

function adviceFor(place: Place, kind: Finding["kind"]): string {
  const change = changeTo(place, kind);
  if (kind === "key") return `${change} Replace the keys if a caller may have read them.`;
  return kind === "hidden values" ? `${change} If the values are no secret, make their own column public.` : change;
}

function changeTo({ column: { mask, computed, family }, isSummary }: Place, kind: Finding["kind"]): string {
  if (isSummary) return "Take it out of the summary's `by`.";
  if (computed !== undefined) return "Change the computed column's SQL, or take it out.";
  if (mask?.kind === "json_keys") return "They are under a path that json_keys shows. Take that path out.";
  if (mask) return `Its mask, ${mask.kind}, leaves them in. Change it to hide, or clean those rows.`;
  if (family === "structure") return "Mask it with hide, or with json_keys if it is a JSON object.";
  return `Mask it with hide${kind === "email" || kind === "card" ? " or scrub" : ""}, or clean those rows.`;
}
