import { randomBytes } from "node:crypto";
import type { DisclosedColumn, DisclosedTable, Disclosure } from "../../../disclosure/disclosure.ts";
import type { QueryRequest } from "../../../guard/query.ts";
import { catalogRefused, unknownTable } from "../../../guard/refusals.ts";
import { outlineOf, type TableReference } from "../../../sql/outline.ts";
import { isWord, type Token } from "../../../sql/tokens.ts";
import { Edits } from "../../outlined/edit-tokens.ts";
import { type Resolution, resolveColumns } from "../../outlined/resolve-columns.ts";
import type { CheckedTokens } from "../../outlined/statement.ts";
import { cannotCompile, trinoDialect } from "../dialect.ts";
import type { Catalog } from "../schema/catalog.ts";
import { isSameName, nameOf, quoteName, tokenize } from "../tokens.ts";
import { checkStatement, checkTokens, longNames } from "./check-tokens.ts";
import { namesOf } from "./projection.ts";
import { writeTokens } from "./write-tokens.ts";

// The outline finds the tables, and each becomes a CTE. That is a convenience. A table that it misses cannot be read:
// our queries have no catalog, so only a name of three parts leads to one, and no such name is sent.

/** Starts the name of each of our CTEs. It is random so that it clashes with no other, and need not stay secret. */
export const UNIQUE_NAME = `q${randomBytes(12).toString("hex")}`;

/** A query in which every name that we found is allowed. */
export interface CheckedQuery extends CheckedTokens {
  readonly catalog: Catalog;
  readonly tableOf: ReadonlyMap<TableReference, DisclosedTable>;
  readonly tables: readonly DisclosedTable[];
  readonly resolution: Resolution;
}

/** What stands in for one mention of a table. They come in the order of `tableOf`. */
export interface Cte {
  readonly columns: readonly DisclosedColumn[];
  readonly select: string;
}

/** Pure. Throws a `Refusal`. */
export function checkQuery({ sql, parameters, scope }: QueryRequest, catalog: Catalog): CheckedQuery {
  const checked = checkTokens(sql, parameters);
  const outline = outlineOf(checked.tokens, isSameName);
  const tableOf = new Map(outline.tables.map((each) => [each, tableCalled(each.parts, scope.disclosure, catalog)]));
  const resolution = resolveColumns(checked.tokens, outline, tableOf);
  return { ...checked, catalog, tableOf, tables: [...new Set(tableOf.values())], resolution };
}

export function cteName(at: number): string {
  return `${UNIQUE_NAME}_${at}`;
}

/** The caller's tokens, with one of our CTEs in the place of each table. */
export function withTablesReplaced({ tokens, tableOf, catalog, tables }: CheckedQuery): Token[] {
  const edits = new Edits(tokens, tokenize);
  for (const [at, reference] of [...tableOf.keys()].entries()) {
    const needsAlias = reference.takesAlias && reference.alias === undefined;
    edits.drop(reference);
    edits.add(reference.start, `${cteName(at)}${needsAlias ? ` AS ${quoteName(reference.parts.at(-1) ?? "")}` : ""}`);
  }
  // `shop.orders.id` becomes `orders.id`, since a CTE has no schema.
  for (const start of tokens.keys()) {
    const hasThreeParts =
      tokens[start - 1]?.text !== "." && tokens[start + 1]?.text === "." && tokens[start + 3]?.text === ".";
    if (!hasThreeParts || edits.isDropped(start)) continue;
    const schemaAt = nameOf(tokens[start]) === catalog.name && tokens[start + 5]?.text === "." ? start + 2 : start;
    const isOurs =
      nameOf(tokens[schemaAt]) === catalog.schemaName &&
      tables.some(({ name }) => name === nameOf(tokens[schemaAt + 2]));
    if (isOurs) edits.drop({ start, end: schemaAt + 2 });
  }
  return withoutLongNames(edits.tokens);
}

/** What is sent. Nothing in it rests on the outline, or on the edits being right. Throws a `Refusal`. */
export function withCtes(tokens: readonly Token[], ctes: readonly Cte[]): string {
  checkStatement(tokens);
  if (longNames(tokens).length > 0) throw cannotCompile("a name has too many parts");
  if (ctes.length === 0) return writeTokens(tokens);
  // RECURSIVE wants the names of every CTE's columns.
  const ours = ctes.map(({ columns, select }, at) => `${cteName(at)} (${namesOf(columns)}) AS (${select})`);
  // They come first in the outermost WITH, where no name of the caller's is in scope.
  if (!isWord(tokens[0], "with")) return `WITH ${ours} ${writeTokens(tokens)}`;
  const start = isWord(tokens[1], "recursive") ? 2 : 1;
  return `${writeTokens(tokens.slice(0, start))} ${ours}, ${writeTokens(tokens.slice(start))}`;
}

/** `t.address.city` becomes `(t.address).city`, which can be a row's field and cannot be a table. */
function withoutLongNames(tokens: readonly Token[]): Token[] {
  const edits = new Edits(tokens, tokenize);
  for (const start of longNames(tokens)) {
    edits.drop({ start, end: start + 1 });
    edits.add(start, `( ${tokens[start]?.text}`);
    edits.add(start + 2, ")");
  }
  return edits.tokens;
}

/** A hidden table, and one of another schema or catalog, are answered like one that does not exist. */
function tableCalled(parts: readonly string[], disclosure: Disclosure, catalog: Catalog): DisclosedTable {
  const [name = "", schema = catalog.schemaName, catalogName = catalog.name] = parts.toReversed();
  const isOurs = parts.length <= 3 && isSameName(schema, catalog.schemaName) && isSameName(catalogName, catalog.name);
  const table = isOurs && disclosure.tables.find(name);
  if (table) return table;
  const written = isOurs ? name : parts.join(".");
  throw trinoDialect.isCatalog(written) ? catalogRefused() : unknownTable(written, disclosure);
}
