import type { ListedFunction } from "../../engine.ts";
import type { Catalog, Relation } from "../schema/catalog.ts";
import type { Structure } from "./structure.ts";

/** A relation, and the names that may be read of it, with * for all. */
export type Read = readonly [Relation, ReadonlySet<string>];

export function isRead(column: string, names: ReadonlySet<string>): boolean {
  return names.has(column) || names.has("*");
}

/** What a view reads, also through the functions that it calls. Nothing for a table. */
export function readBeneath(relation: Relation, catalog: Catalog, structure: Structure): Read[] {
  return [...sourcesOf(relation, catalog), ...readByCalls(callsIn(relation, catalog), catalog, structure)];
}

/** What the functions named in `sql` read. The catalog does not record that, so this goes by the words in them. */
export function readByCalls(sql: string, catalog: Catalog, { functionBodies }: Structure): Read[] {
  const words = new Set<string>();
  const named = new Set<Relation>();
  const reached = new Set(wordsIn(sql));
  for (const name of reached) {
    const found = functionBodies.get(name)?.flatMap(wordsIn) ?? [];
    if (found.length === 0) continue;
    for (const word of found) {
      words.add(word);
      reached.add(word);
    }
    for (const relation of catalog.byOid.values()) {
      if (!words.has(relation.name) || named.has(relation)) continue;
      named.add(relation);
      for (const word of wordsIn(callsIn(relation, catalog))) reached.add(word);
    }
  }
  return [...named].flatMap((relation): Read[] => [[relation, words], ...sourcesOf(relation, catalog)]);
}

export function listedFunctions(catalog: Catalog, structure: Structure): ListedFunction[] {
  return structure.listedFunctions.map((listed) => ({
    ...listed,
    reads: readByCalls(listed.sqlName, catalog, structure).map(([{ policyName, columns }, names]) => ({
      relation: policyName,
      columns: [...columns.keys()].filter((name) => isRead(name, names)),
    })),
  }));
}

function sourcesOf({ view, sources }: Relation, catalog: Catalog): Read[] {
  const relations = view ? catalog.relationsOf(sources.columns.keys()) : [];
  return relations.map((source) => [source, sources.columns.get(source.oid) ?? new Set()]);
}

function callsIn(relation: Relation, catalog: Catalog): string {
  const views = [relation, ...catalog.relationsOf(relation.sources.columns.keys())];
  return views.flatMap(({ view }) => view?.functions ?? []).join(" ");
}

/** Every name that the text may hold, also inside a string, which a function may run. */
function wordsIn(sql: string): string[] {
  const quoted = [...sql.matchAll(/"((?:[^"]|"")+)"/g)].map(([, name = ""]) => name.replaceAll('""', '"'));
  const bare = sql.match(/[\p{L}\p{N}_]+|(?<!\()\*/gu) ?? [];
  return [...quoted, ...bare, ...bare.map((word) => word.toLowerCase())];
}
