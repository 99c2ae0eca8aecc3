import { constants } from "@photostructure/sqlite";
import type { DisclosedTable } from "../../../disclosure/disclosure.ts";
import { messageOf } from "../../../errors.ts";
import { sqlToVet } from "../../../guard/sql-to-vet.ts";
import { didYouMean } from "../../../nearest-name.ts";
import { isWord, replaceTokens } from "../../../sql/tokens.ts";
import { quoteName } from "../dialect.ts";
import { isStatementFault } from "../file/driver.ts";
import type { OwnerSqlFault } from "../messages.ts";
import { foldCase, possibleNames, tokenize } from "../tokens.ts";
import { asNameOnly } from "./capturable-names.ts";
import { ATTACHED, opensBtree, opensVirtualTable, programOf } from "./program.ts";
import type { Authorizer, Source } from "./source.ts";
import { collationsOf } from "./storage.ts";

/** A row filter or computed column, ready to embed. A misspelt "name" must fail, not become a string that passes. */
export function ownerExpression(sql: string): string {
  return `(${replaceTokens(sql, tokenize, asNameOnly)}\n)`;
}

export function hasSubquery(sql: string): boolean {
  const tokens = tokenize(sql);
  return tokens.some((token, at) => isWord(token, "select") || (isWord(token, "in") && tokens[at + 1]?.text !== "("));
}

/** Compiles each filter and computed column against the source. `source` must have no masked views in it. */
export function findOwnerSqlFault(source: Source, tables: readonly DisclosedTable[]): OwnerSqlFault | null {
  for (const { table, sql, path, advice } of tables.flatMap(sqlToVet)) {
    const cause = faultIn(source, table, sql);
    if (cause) return { path, cause: advice ? `${cause} ${advice}` : cause };
  }
  return null;
}

const CONNECTION_FUNCTIONS = ["changes", "total_changes", "last_insert_rowid"];

/** In the sqlite3 shell, the catalog and the pragmas are those of the owner's file. Here that file is not `main`. */
function connectionStateIn(source: Source, select: string): string | undefined {
  const isPragma = (name: string): boolean => /^(pragma_|dbstat$)/.test(name) && !source.catalog.has(foldCase(name));
  let found: string | undefined;
  const listen: Authorizer = (action, table, name) => {
    // In a view that the SQL reads.
    if (action === constants.SQLITE_READ && name && isPragma(table ?? "")) found ??= table ?? undefined;
    if (action === constants.SQLITE_FUNCTION && CONNECTION_FUNCTIONS.includes(name ?? "")) found ??= `${name}()`;
    return constants.SQLITE_OK;
  };
  const program = source.authorizedBy(listen, () => programOf(source.database, select));
  if (program.some(([, opcode, , , database]) => opensBtree(opcode) && database !== ATTACHED)) return "sqlite_schema";
  const names = opensVirtualTable(program, source.tableFunctions) ? [...possibleNames(tokenize(select))] : [];
  return found ?? names.find(isPragma);
}

const WRITE_COLLATE = "Only your application has it. Write COLLATE BINARY or COLLATE NOCASE after the column.";

/**
 * On a rewritten view, a comparison that needs the missing collation compiles, and compares bytes. It shows by
 * compiling to another program when the view's columns have another stand-in.
 */
function collationAssumedBy(source: Source, view: DisclosedTable, sql: string): string | undefined {
  const rewritten = source.rewrittenView(view.name);
  if (!rewritten) return undefined;
  const names = view.columns.filter(({ computed }) => computed === undefined).map(({ name }) => quoteName(name));
  // Each OFFSET keeps SQLite from flattening, so that the view's own comparisons are the same in both programs.
  const whole = (select: string): string => `(SELECT * FROM (${select}) LIMIT -1 OFFSET 0)`;
  const [own, other] = [rewritten.select, rewritten.contrast].map((select) => {
    const collations = collationsOf(source, whole(select), names);
    if (!collations) return undefined;
    const columns = names.map((name, at) => `${name} COLLATE ${collations[at]} AS ${name}`);
    const relation = whole(`SELECT ${columns} FROM ${whole(rewritten.select)}`);
    const probe = `SELECT (SELECT 1 WHERE ${ownerExpression(sql)}) FROM ${relation} AS ${view.sqlName}`;
    return JSON.stringify(programOf(source.database, probe));
  });
  return own !== undefined && own === other ? undefined : rewritten.collation;
}

function faultIn(source: Source, table: DisclosedTable, sql: string): string | undefined {
  try {
    // In WHERE, so that an aggregate or window function, which would mix rows, is an error.
    const select = `SELECT 1 FROM ${source.relationSql(table.name)} WHERE ${ownerExpression(sql)}`;
    const misread = connectionStateIn(source, select);
    if (misread) return `${misread} would describe this server's connection, not your database. Use your own tables.`;
    const collation = collationAssumedBy(source, table, sql);
    return collation && `no such collation sequence: ${collation}. ${WRITE_COLLATE}`;
  } catch (error) {
    if (!isStatementFault(error)) throw error;
    if (messageOf(error).startsWith("no such collation")) return `${messageOf(error)}. ${WRITE_COLLATE}`;
    const [, missing] = /^no such column: (.*)/.exec(messageOf(error)) ?? [];
    const columns = table.columns.filter(({ computed }) => computed === undefined).map(({ name }) => name);
    return `${messageOf(error)}.${missing ? didYouMean(missing, columns) : ""}`;
  }
}
