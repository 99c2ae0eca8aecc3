import { randomBytes } from "node:crypto";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";

export type Database = DatabaseSyncInstance;
export type BoundValue = string | number | bigint | null;

/** SQLite's primary result codes. */
export const RESULT = { ERROR: 1, BUSY: 5, LOCKED: 6, NOMEM: 7, READONLY: 8, FULL: 13, CANTOPEN: 14 } as const;
/** The codes that blame the statement, not the file: ERROR, TOOBIG, MISMATCH and AUTH. */
const STATEMENT_FAULTS = [1, 18, 20, 23];

const LOCK_WAIT_MS = 1000;

export function resultCode(error: unknown): number | undefined {
  const extended = (error as { errcode?: number }).errcode;
  return extended === undefined ? undefined : extended & 0xff;
}

export function isStatementFault(error: unknown): boolean {
  return STATEMENT_FAULTS.includes(resultCode(error) ?? 0);
}

/** An empty in-memory database. The rehearsal and the run share these settings, so they parse alike. */
export function openEmptyDatabase(): Database {
  const database = new DatabaseSync(":memory:", {
    allowExtension: false,
    defensive: true,
    enableDoubleQuotedStringLiterals: true,
    timeout: LOCK_WAIT_MS,
    // `length` is left alone: a low one fails on a long hidden value, and the memory cap covers it.
    limits: { attach: 1, likePatternLength: 2000, vdbeOp: 250_000 },
  });
  database.exec("PRAGMA trusted_schema = OFF");
  return database;
}

/** A name that no caller can write. */
export function unguessableName(): string {
  return `_${randomBytes(12).toString("hex")}`;
}

export function rowsOf<Row>(database: Database, sql: string, ...values: BoundValue[]): Row[] {
  return database.prepare(sql).all(...values);
}
