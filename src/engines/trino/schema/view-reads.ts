import type { RelationRead } from "../../../disclosure/source-schema.ts";
import { Refusal } from "../../../errors.ts";
import { fold, hasUnclearColumns } from "../../outlined/needed-columns.ts";
import { checkStatement, longNames } from "../guard/check-tokens.ts";
import { nameOf, quoteName, tokenize } from "../tokens.ts";
import type { Relation } from "./relation.ts";
import { outlineOfView } from "./view-outline.ts";

type Reads = readonly RelationRead[] | "unknown";

/** For each view, all that it reads through any depth of views. It errs towards too much. */
export function readsOfViews(relations: readonly Relation[]): Map<Relation, Reads> {
  const bySqlName = new Map(relations.map((relation) => [relation.sqlName, relation]));
  const found = new Map<Relation, Reads>();

  function readsOf(view: Relation): Reads {
    const known = found.get(view);
    if (known) return known;
    // Views can be made to read each other in a circle.
    found.set(view, "unknown");
    const own = ownReads(view, bySqlName);
    const beneath = [...(own?.keys() ?? [])].filter(({ kind }) => kind === "view").map(readsOf);
    if (!own || beneath.includes("unknown")) return "unknown";
    const columns = new Map([...own].map(([{ name }, names]) => [name, names]));
    for (const read of (beneath as RelationRead[][]).flat())
      columns.set(read.relation, [...new Set([...(columns.get(read.relation) ?? []), ...read.columns])]);
    const reads = [...columns].map(([relation, names]) => ({ relation, columns: names }));
    found.set(view, reads);
    return reads;
  }

  for (const relation of relations) if (relation.kind === "view") readsOf(relation);
  return found;
}

/**
 * Undefined if in doubt. Trino keeps a table's name as it was written, and does not tell which schema a bare name meant
 * then, so each table must have its whole name.
 */
function ownReads(
  { definition }: Relation,
  bySqlName: ReadonlyMap<string, Relation>,
): Map<Relation, string[]> | undefined {
  const outline = outlineOfView(definition);
  if (!outline || hasUnclearColumns(outline)) return undefined;
  const { tables, selects, syntax } = outline;
  // Not the outline's: it has words in quotes that `checkStatement` must see bare.
  const tokens = tokenize(definition ?? "");
  try {
    // A function that a caller may not call could read anything.
    checkStatement(tokens);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
  const relationCalled = (parts: readonly string[]): Relation | undefined =>
    bySqlName.get(parts.map((part) => quoteName(part.toLowerCase())).join("."));
  const read = tables.map(({ parts }) => relationCalled(parts));
  if (read.includes(undefined)) return undefined;

  const names = new Set(tokens.map((token) => fold(nameOf(token) ?? "")));
  // A hidden column, such as "$path", tells of the others.
  const takesAll =
    [...names].some((name) => name.startsWith("$")) ||
    tables.some(({ columns }) => columns) ||
    selects.some(({ items, joins }) => items.some(({ starOf }) => starOf) || joins.some(({ isNatural }) => isNatural));
  const alsoNamed = longNames(tokens).map((start) => relationCalled(syntax.path(start).parts.slice(0, 3)));
  const columnsOf = ({ columns }: Relation): string[] =>
    [...columns.keys()].filter((name) => takesAll || names.has(fold(name)));
  return new Map([...read, ...alsoNamed].flatMap((relation) => (relation ? [[relation, columnsOf(relation)]] : [])));
}
