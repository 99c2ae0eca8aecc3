import { messageOf } from "../../../errors.ts";
import { isWord, replaceTokens, type Token, unquote, withDepth } from "../../../sql/tokens.ts";
import { quoteName } from "../dialect.ts";
import type { Attachment, CatalogEntry } from "../file/attachment.ts";
import { isStatementFault } from "../file/driver.ts";
import { foldCase, possibleNames, tokenize } from "../tokens.ts";
import { programOf } from "./program.ts";

// An application may define collations of its own, as Android does LOCALIZED. The driver cannot, and SQLite compiles no
// view that touches one. Such a view is written out again with BINARY in their place, and replies say so.

export const BUILT_IN_COLLATIONS = ["BINARY", "NOCASE", "RTRIM"];

export const isBuiltIn = (collation: string): boolean => BUILT_IN_COLLATIONS.includes(collation.toUpperCase());

/** The part of a `Source` that tells of the owner's definitions. */
interface Definitions extends Pick<Attachment, "database" | "schemaName" | "catalog"> {
  pragma<Row>(pragma: string, name: string): Row[];
  viewTokens(name: string): Token[];
}

export interface RewrittenView {
  /** The first one that SQLite missed. */
  readonly collation: string;
  /** Gives the view's rows. Run it with no masked view in place. */
  readonly select: string;
  /** The same with RTRIM for BINARY. What differs between the two has a collation that SQLite lacks. */
  readonly contrast: string;
  /** A name that would mean something else in `select`, which then must not run. */
  readonly lostName: string | undefined;
  /** The views that it holds as CTEs, where the authorizer does not see them. */
  readonly views: readonly string[];
}

/** Undefined for a view that SQLite can compile, or that fails for another reason. */
export function rewriteView(source: Definitions, view: CatalogEntry): RewrittenView | undefined {
  const collation = missedBy(source, `SELECT * FROM ${source.schemaName}.${quoteName(view.name)}`);
  if (!collation) return undefined;
  const reached = new Set([view]);
  for (const { name } of reached) {
    for (const mentioned of possibleNames(source.viewTokens(name))) {
      const entry = source.catalog.get(mentioned);
      if (entry && entry.type !== "index") reached.add(entry);
    }
  }
  const views = [...reached].filter(({ type }) => type === "view");
  const tokens = views.flatMap(({ name }) => source.viewTokens(name));
  // An index counts too: SQLite may fail on it although the view compares none of its columns.
  const lacking = [...source.catalog.values()].filter(
    ({ rootpage, tbl_name, sql }) =>
      rootpage > 0 &&
      reached.has(source.catalog.get(foldCase(tbl_name)) ?? view) &&
      withKnownCollations(sql ?? "") !== (sql ?? ""),
  );
  const tables = [...new Set(lacking.map(({ tbl_name }) => tbl_name))];
  const selectWith = (standIn: string): string => {
    const ctes = [
      ...tables.map((table) => tableAsCte(source, table, tokens, standIn)),
      ...views.map((each) => viewAsCte(each, standIn)),
    ];
    return `WITH ${ctes} SELECT * FROM ${quoteName(view.name)}`;
  };
  return {
    collation,
    select: selectWith("BINARY"),
    contrast: selectWith("RTRIM"),
    lostName: views.map(({ name }) => nameLostIn(source, source.viewTokens(name), tables)).find(Boolean),
    views: views.map(({ name }) => name),
  };
}

/**
 * A CTE has no rowid, and renames a column that is called true or false. SQLite would silently take such a name for
 * an outer table's, an alias or a value.
 */
function nameLostIn(source: Definitions, tokens: readonly Token[], ctes: readonly string[]): string | undefined {
  const mentioned = possibleNames(tokens);
  const replaced = ctes.filter((table) => mentioned.has(foldCase(table)));
  const has = (table: string, column: string): boolean =>
    source.pragma<{ name: string }>("table_xinfo", table).some(({ name }) => foldCase(name) === column);
  const used = possibleNames(
    tokens.filter(({ kind }, at) => (kind === "string" ? tokens[at - 1]?.text === "." : !isWord(tokens[at - 1], "as"))),
  );
  // Within one SELECT, any table's real column comes before a rowid.
  const isFlat = tokens.filter((token) => isWord(token, "select")).length === 1;
  const joined = tokens.filter((_, at) => isFlat && isWord(tokens[at - 1], "from", "join")).map(unquote);
  const isReal = (name: string): boolean =>
    replaced.every((table) => has(table, name)) ||
    joined.some((table) => source.catalog.get(foldCase(table))?.type === "table" && has(table, name));
  return (
    ["rowid", "oid", "_rowid_"].find((name) => used.has(name) && !isReal(name)) ??
    ["true", "false"].find((name) => used.has(name) && replaced.some((table) => has(table, name)))
  );
}

/** The collation that a table's column has and SQLite lacks. */
export function missingCollationOf(source: Definitions, table: string, column: string): string | undefined {
  const relation = `${source.schemaName}.${quoteName(table)} NOT INDEXED`;
  return missedBy(source, `SELECT max(${quoteName(column)}, '') FROM ${relation}`);
}

/** The same SQL, with `standIn` for each collation that SQLite lacks. */
export function withKnownCollations(sql: string, standIn = "BINARY"): string {
  const tokens = tokenize(sql);
  const missing = tokens.filter((token, at) => isWord(tokens[at - 1], "collate") && !isBuiltIn(unquote(token)));
  const starts = new Set(missing.map(({ start }) => start));
  return replaceTokens(sql, tokenize, ({ start }) => (starts.has(start) ? ` ${standIn} ` : undefined));
}

/** True when a SELECT may read columns that it does not name. */
export function takesAllColumns(tokens: readonly Token[]): boolean {
  return tokens.some(
    (token, at) =>
      isWord(token, "natural") ||
      (token.text === "*" && /^(select|distinct|all|[,.])$/i.test(tokens[at - 1]?.text ?? "")),
  );
}

function missedBy(source: Definitions, select: string): string | undefined {
  try {
    programOf(source.database, select);
    return undefined;
  } catch (error) {
    if (!isStatementFault(error)) throw error;
    return /^no such collation sequence: (.*)/s.exec(messageOf(error))?.[1];
  }
}

/** With only the columns that the views may read, so that their lineage stays true. */
function tableAsCte(source: Definitions, table: string, viewTokens: readonly Token[], standIn: string): string {
  const names = possibleNames(viewTokens);
  // `x IN t` reads a column without its name too.
  const isWhole =
    takesAllColumns(viewTokens) ||
    viewTokens.some((token, at) => isWord(viewTokens[at - 1], "in") && foldCase(unquote(token)) === foldCase(table));
  const columns = source
    .pragma<{ name: string }>("table_xinfo", table)
    .filter(({ name }) => isWhole || names.has(foldCase(name)))
    .map(({ name }) => ({ sql: quoteName(name), isMissing: missingCollationOf(source, table, name) !== undefined }));
  const items = columns.map(({ sql, isMissing }) => `${sql}${isMissing ? ` COLLATE ${standIn}` : ""} AS ${sql}`);
  const relation = `${source.schemaName}.${quoteName(table)} NOT INDEXED`;
  return `${quoteName(table)} AS NOT MATERIALIZED (SELECT ${items.join() || "NULL"} FROM ${relation})`;
}

function viewAsCte({ name, sql }: CatalogEntry, standIn: string): string {
  const definition = withKnownCollations(sql ?? "", standIn);
  const tokens = withDepth(tokenize(definition));
  const as = tokens.findIndex((token) => token.depth === 0 && isWord(token, "as"));
  const header = tokens.slice(0, as).filter(({ depth, text }) => depth > 0 || text === "(" || text === ")");
  const last = tokens.at(-1);
  const body = definition.slice(tokens[as + 1]?.start, (last?.start ?? 0) + (last?.text.length ?? 0));
  return `${quoteName(name)} ${header.map(({ text }) => text).join(" ")} AS NOT MATERIALIZED (${body})`;
}
