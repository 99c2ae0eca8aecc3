import { constants } from "@photostructure/sqlite";
import { outlineOf } from "../../../sql/outline.ts";
import { isWord, replaceTokens, type Token, unquote } from "../../../sql/tokens.ts";
import { quoteName } from "../dialect.ts";
import { isStatementFault, unguessableName } from "../file/driver.ts";
import { foldCase, isSameName, possibleNames, tokenize } from "../tokens.ts";
import { TABLE_FUNCTIONS } from "./allowed-functions.ts";
import { withoutCapturableNames } from "./capturable-names.ts";
import { hasSubquery, ownerExpression } from "./owner-sql.ts";
import { areSamePrograms, opensVirtualTable, programOf } from "./program.ts";
import type { Authorizer, Source } from "./source.ts";
import { type StoredTable, VIRTUAL_GENERATED } from "./storage.ts";
import { bindVariables, type Variables } from "./variables.ts";

/**
 * In place, the caller's look-ups choose the rows that a filter runs on, so a failure would point to a hidden row.
 * These fail only on a text of a gigabyte, or on a LIKE or GLOB pattern that is too long or has a bad ESCAPE.
 */
const HARMLESS_FUNCTIONS: ReadonlySet<string> = new Set(
  `coalesce if ifnull iif nullif typeof count min max avg total round floor ceil sign
  concat concat_ws glob hex instr length like lower ltrim octet_length quote replace rtrim substr substring trim upper
  current_date current_time current_timestamp date datetime julianday strftime time unixepoch`.split(/\s+/),
);

/** Within the margin of `withFixedEstimate`, which is also why likelihood() is not listed above. */
const MOST_CONDITIONS = 100;

/** A row filter as it can stand in one of our views. */
export interface FilterInPlace {
  readonly condition: string;
  /** The case-folded names of the tables that it reads, its own included. */
  readonly reads: ReadonlySet<string>;
  /** Of those tables and their indexes. */
  readonly rootPages: readonly number[];
}

/**
 * Undefined if the filter may run only to fill a copy. That follows from definitions, the policy and the variables,
 * never from a row or a plan. Call with no masked view in place.
 */
export function filterInPlace({ table, source }: StoredTable, variables: Variables): FilterInPlace | undefined {
  const written = ownerExpression(table.rows ?? "1");
  const typed = table.columns.filter(({ affinity, computed }) => computed === undefined && affinity !== "BLOB");
  const ownColumns = new Set(hasSubquery(written) ? [] : typed.map(({ name }) => foldCase(name)));
  const { sql, values, doubts } = bindVariables(written, variables, ownColumns);
  // Only a reading of every row can tell whether the doubt matters.
  if (doubts.length > 0) return undefined;
  const calls = values.map((value) => source.boundValues.variableSql(value));
  const bound = replaceTokens(sql, tokenize, ({ kind, text }) =>
    kind === "parameter" ? calls[Number(text.slice(1)) - 1] : undefined,
  );

  // A bare name would reach our masked view of that table.
  const tokens = tokenize(bound);
  const tables = bareTablesIn(tokens).filter((token) => source.catalog.has(foldCase(unquote(token))));
  const starts = new Set(tables.map(({ start }) => start));
  const qualified = replaceTokens(bound, tokenize, ({ start, text }) =>
    starts.has(start) ? `${source.schemaName}.${text}` : undefined,
  );
  const reads = new Set([foldCase(table.name), ...possibleNames(tables)]);
  const condition = withoutCapturableNames(qualified);
  // A caller can write such a name, and the plan check lets a query open what its filters read.
  if (TABLE_FUNCTIONS.some((name) => reads.has(name))) return undefined;
  const isPlain = hasPlainShape(tokens) && [...reads].every((name) => hasOnlyStoredValues(source, name));
  if (!isPlain || !isHarmlessAndSame(source, table.name, bound, condition)) return undefined;
  const entries = [...source.catalog.values()].filter(({ tbl_name }) => reads.has(foldCase(tbl_name)));
  return { condition, reads, rootPages: entries.map(({ rootpage }) => rootpage) };
}

/** A guess, which `isHarmlessAndSame` has SQLite prove. */
function bareTablesIn(filter: readonly Token[]): Token[] {
  const tokens = [...tokenize("SELECT"), ...filter];
  const { tables } = outlineOf(tokens, isSameName);
  const inFrom = new Set(tables.flatMap(({ start, parts }) => (parts.length === 1 ? start : [])));
  return tokens.filter((token, at) => inFrom.has(at) || (isWord(tokens[at - 1], "in") && token.text !== "("));
}

/** False for very many conditions, and for a LIMIT or a window's frame, which fail on a value that is no integer. */
function hasPlainShape(filter: readonly Token[]): boolean {
  const mayFail = (token: Token, at: number): boolean =>
    isWord(token, "over") ||
    (isWord(token, "limit") && !(/^\d{1,9}$/.test(filter[at + 1]?.text ?? "") && filter[at + 2]?.text === ")"));
  return !filter.some(mayFail) && filter.filter((token) => isWord(token, "and")).length < MOST_CONDITIONS;
}

/** A view runs SQL that we have not judged. So does a virtual column, even unnamed: an automatic index may hold it. */
function hasOnlyStoredValues(source: Source, table: string): boolean {
  const columns = source.pragma<{ hidden: number }>("table_xinfo", table);
  return source.catalog.get(table)?.type === "table" && columns.every(({ hidden }) => hidden !== VIRTUAL_GENERATED);
}

/**
 * The filter calls only harmless functions, and reads no virtual table. Both forms compile to one program, and the
 * rewritten one compiles also where every bare name of a table leads nowhere.
 */
function isHarmlessAndSame(source: Source, table: string, written: string, rewritten: string): boolean {
  const nowhere = `(SELECT * FROM temp.${unguessableName()})`;
  const names = [...possibleNames(tokenize(`${quoteName(table)} ${rewritten}`))].filter((name) =>
    source.catalog.has(name),
  );
  const deadEnds = `WITH ${names.map((name) => `${quoteName(name)} AS ${nowhere}`)}`;
  const select = `SELECT 1 FROM ${source.relationSql(table)} WHERE`;
  const onlyHarmless: Authorizer = (action, _, name) =>
    action !== constants.SQLITE_FUNCTION || HARMLESS_FUNCTIONS.has(name ?? "") || source.boundValues.has(name)
      ? constants.SQLITE_OK
      : constants.SQLITE_DENY;
  try {
    const program = source.authorizedBy(onlyHarmless, () => programOf(source.database, `${select} ${written}`));
    source.database.prepare(`${deadEnds} ${select} ${rewritten}`);
    return (
      !opensVirtualTable(program) && areSamePrograms(program, programOf(source.database, `${select} ${rewritten}`))
    );
  } catch (error) {
    if (isStatementFault(error)) return false;
    throw error;
  }
}
