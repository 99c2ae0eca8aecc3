import { ConfigError } from "../../../errors.ts";
import { Deadline } from "../../../guard/deadline.ts";
import { type Row, StepFailed, statement, type Value } from "../wire/client.ts";
import type { Connections, Transaction } from "../wire/connections.ts";

/** Only a backstop: the owner can interrupt. */
const LONGEST_READ_MS = 6 * 3_600_000;

/** Reads the served database from one snapshot, in a read-only transaction. */
export function readServed<Result>(
  connections: Connections,
  work: (transaction: Transaction) => Promise<Result>,
): Promise<Result> {
  return Deadline.within(LONGEST_READ_MS, (deadline) =>
    connections.transaction({ purpose: "schema", deadline }, async (transaction) => {
      await transaction.send([...statement("SET LOCAL jit = off"), ...statement("SAVEPOINT unlocked")]);
      return work(transaction);
    }),
  );
}

/** Runs one part of the reading, and then gives up its locks and settings, so that no migration waits for the rest. */
export async function readPart<Result>(
  transaction: Transaction,
  subject: string,
  work: () => Promise<Result>,
): Promise<Result> {
  try {
    const result = await work();
    await transaction.send(statement("ROLLBACK TO unlocked"));
    return result;
  } catch (error) {
    if (!(error instanceof StepFailed)) throw error;
    throw new ConfigError(
      `Cannot read ${subject}: SQLSTATE ${error.cause.code}. The message may quote a value, and is in PostgreSQL's log.`,
    );
  }
}

export async function rowsOf(transaction: Transaction, sql: string, values?: readonly Value[]): Promise<Row[]> {
  const rows: Row[] = [];
  await transaction.send(statement(sql, (row) => rows.push(row), values));
  return rows;
}
