import type { StatementSyncInstance } from "@photostructure/sqlite";
import { Refusal } from "../../../errors.ts";
import type { RawCell, RawRead } from "../../engine.ts";
import { cellOfBytes, cellOfText, RAW_ROW_FAILED, rawSelect } from "../../raw-rows.ts";
import { quoteName } from "../dialect.ts";
import { faultOf, rowsOf } from "../file/driver.ts";
import { ownerExpression } from "../guard/owner-sql.ts";
import type { Source } from "../guard/source.ts";
import type { RawJob } from "../messages.ts";
import { isPackedRow, type PackedRows, SEPARATOR } from "../packed-rows.ts";
import { foldCase } from "../tokens.ts";

/** In characters. */
const BATCH_SIZE = 100_000;
/** A function takes 1,000 arguments. */
const MOST_PACKED_COLUMNS = 500;
/** Outside WAL mode, a writer waits for as long as one transaction reads. */
const TRANSACTION_MS = 100;
/** Each transaction works out a filter's subqueries anew. It reads for this many times as long as that took. */
const READING_PER_START = 3;

/** Sends a table's rows to the server, and is never more than one batch ahead of it. */
export class RawRows {
  readonly #send: (rows: PackedRows) => void;
  #taken = Promise.resolve();
  onTaken = (): void => {};

  constructor(send: (rows: PackedRows) => void) {
    this.#send = send;
  }

  /** Gives the rowid after which the next transaction goes on, or null at the end. */
  async read(source: Source, job: RawJob): Promise<string | null> {
    try {
      return await this.#readPart(source, job);
    } catch (error) {
      // The driver would report this failure again when the statement is next used.
      source.file.forgetStatements();
      const fault = faultOf(error);
      if (fault === "locked") throw error;
      const cause = fault === "statement" ? RAW_ROW_FAILED : "SQLite failed on a row. The file may be damaged";
      throw new Refusal("QUERY_FAILED", cause);
    }
  }

  async #readPart(source: Source, { read, after }: RawJob): Promise<string | null> {
    const { columns, longestCell, table } = read;
    const rowid = rowidOf(source, read);
    const packs = rowid && columns.length <= MOST_PACKED_COLUMNS && isUtf8Database(source);
    // With an index, each part would sort all the rows that are left.
    const from = source.relationSql(table.name) + (rowid ? " NOT INDEXED" : "");
    const writer = { from, stored: quoteName, ownerSql: ownerExpression, outputs: cellByCell };
    const paging = rowid ? { key: [rowid], after: after === undefined ? undefined : [after] } : undefined;
    const rows = prepare(source, rawSelect(read, packs ? { ...writer, outputs: packed } : writer, paging));
    const oneRow = packs && prepare(source, `${rawSelect({ ...read, where: undefined }, writer)} WHERE ${rowid} = ?`);

    const startedAt = performance.now();
    let endsAt: number | undefined;
    let batch = emptyBatch();
    for (const row of rows.iterate() as Iterable<unknown[]>) {
      endsAt ??= performance.now() + Math.max(TRANSACTION_MS, READING_PER_START * (performance.now() - startedAt));
      const line = row[0] as string;
      // Bytes that are no text come as U+FFFD, and a NUL ends the line early.
      if (packs && line.length <= longestCell && !line.includes("\uFFFD") && isPackedRow(line, columns.length)) {
        batch.text += line;
        batch.size += line.length;
      } else {
        const values: unknown[] = oneRow ? oneRow.all(row[1])[0] : row;
        const cells = columns.map((_, at) => cellOf(values[at], longestCell));
        batch.others.push(cells);
        for (const cell of cells) batch.size += 1 + (typeof cell === "string" ? cell.length : cell ? longestCell : 0);
      }
      if (batch.size < BATCH_SIZE) continue;
      await this.#pass(batch);
      batch = emptyBatch();
      if (rowid && performance.now() > endsAt) return String(row.at(-1));
    }
    await this.#pass(batch);
    return null;
  }

  async #pass(rows: PackedRows): Promise<void> {
    await this.#taken;
    this.#taken = new Promise((resolve) => {
      this.onTaken = resolve;
    });
    this.#send(rows);
  }
}

const emptyBatch = (): { text: string; others: RawCell[][]; size: number } => ({ text: "", others: [], size: 0 });

/** The attachment keeps it. The driver's iterator does not, and crashes if its statement is garbage-collected. */
function prepare(source: Source, sql: string): StatementSyncInstance {
  const statement = source.file.prepare(sql);
  statement.setReturnArrays(true);
  statement.setReadBigInts(true);
  return statement;
}

/** The driver takes much longer over many values than over one. */
function packed(values: readonly string[]): string[] {
  return [`concat(${values.map((sql) => `${sql}, '${SEPARATOR}'`)})`];
}

/** The driver ends a text at a NUL, though a caller can read on. As JSON, the text has none. */
function cellByCell(values: readonly string[]): string[] {
  return values.map((sql) => `iif(typeof(${sql}) = 'text' AND instr(${sql}, char(0)), json_quote(${sql}), ${sql})`);
}

function isUtf8Database({ database }: Source): boolean {
  return rowsOf<{ encoding: string }>(database, "PRAGMA encoding")[0]?.encoding === "UTF-8";
}

function cellOf(value: unknown, longest: number): RawCell {
  if (typeof value === "string") return cellOfText(value, longest);
  if (value instanceof Uint8Array) return cellOfBytes(value, longest);
  return value === null ? "" : String(value);
}

/** A name for the rowid that no column has taken. */
function rowidOf(source: Source, { table, groups }: RawRead): string | undefined {
  const [listed] = source.pragma<{ type: string; wr: number }>("table_list", table.name);
  if (groups || listed?.type !== "table" || listed.wr) return undefined;
  const taken = source.pragma<{ name: string }>("table_xinfo", table.name).map(({ name }) => foldCase(name));
  return ["rowid", "_rowid_", "oid"].find((name) => !taken.includes(name));
}
