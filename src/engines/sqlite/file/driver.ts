import { randomBytes } from "node:crypto";
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import { provideRegexp } from "./regexp.ts";

export type Database = DatabaseSyncInstance;
export type BoundValue = string | number | bigint | null;

export type Fault = "statement" | "locked" | "no room" | "cannot open" | "other";

/** By SQLite's primary result code, and by its text: the driver leaves the code off errors met while reading rows. */
const FAULTS: readonly (readonly [Fault, codes: readonly number[], text: RegExp])[] = [
  ["locked", [5, 6], /^database (table |schema )?is locked/],
  ["no room", [7, 13], /^(out of memory|database or disk is full)/],
  ["cannot open", [8, 14], /^(attempt to write a readonly|unable to open)/],
  ["other", [], /^(database disk image|disk I\/O|file is not a|malformed database|locking protocol|access permission)/],
  ["statement", [1, 18, 20, 23], /./],
];

export function faultOf(error: unknown): Fault {
  const { code, errcode, message } = error as { code?: string; errcode?: number; message: string };
  if (code !== "ERR_SQLITE_ERROR") return "other";
  // An out-of-date index has the code of a corrupt file, but other tables still work, and trying again does not help.
  if (message.startsWith("fts5: missing row ")) return "statement";
  const found = FAULTS.find(([, codes, text]) => (errcode ? codes.includes(errcode & 0xff) : text.test(message)));
  return found?.[0] ?? "other";
}

/** The statement is to blame, not the file or the machine. */
export function isStatementFault(error: unknown): boolean {
  return faultOf(error) === "statement";
}

/** An empty in-memory database. The rehearsal and the run share these settings, so they parse alike. */
export function openEmptyDatabase(): Database {
  const database = new DatabaseSync(":memory:", {
    allowExtension: false,
    defensive: true,
    enableDoubleQuotedStringLiterals: true,
    // The server waits for locks, where it knows the deadline.
    timeout: 0,
    // `length` is left alone: a low one fails on a long hidden value, and the memory cap covers it.
    limits: { attach: 1, likePatternLength: 2000, vdbeOp: 250_000 },
  });
  // The driver cannot mark a function as harmless, so a view or an index can use REGEXP only in a trusted schema.
  database.exec("PRAGMA trusted_schema = ON");
  provideRegexp(database);
  return database;
}

/** A name that no caller can write. */
export function unguessableName(): string {
  return `_${randomBytes(12).toString("hex")}`;
}

/** For `run`, which returns the last rowid. Version 2 of the driver throws if that is too large for a number. */
export function prepareCommand(database: Database, sql: string): StatementSyncInstance {
  const statement = database.prepare(sql);
  statement.setReadBigInts(true);
  return statement;
}

export function rowsOf<Row>(database: Database, sql: string, ...values: BoundValue[]): Row[] {
  return database.prepare(sql).all(...values);
}

/** For our own definitions: a defensive connection keeps names such as `docs_content` for the table `docs`. */
export function withAnyName(database: Database, define: () => void): void {
  database.enableDefensive(false);
  try {
    define();
  } finally {
    database.enableDefensive(true);
  }
}
