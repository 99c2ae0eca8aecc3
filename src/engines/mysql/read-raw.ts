import { Refusal } from "../../errors.ts";
import { Deadline } from "../../guard/deadline.ts";
import { Locked } from "../../guard/query.ts";
import type { RawCell, RawRead } from "../engine.ts";
import { cellOfBytes, cellOfText, RAW_LOCK_WAIT_MS, RAW_ROW_FAILED, RAW_TIMEOUT_MS, rawSelect } from "../raw-rows.ts";
import { ownerExpression } from "./guard/owner-sql.ts";
import type { Catalog } from "./schema/catalog.ts";
import { BYTES, type Column, INTEGERS, type Relation } from "./schema/relation.ts";
import { quoteName, quoteText } from "./tokens.ts";
import { BIT, toCell } from "./values.ts";
import type { Connections } from "./wire/connections.ts";
import { type Field, StatementFailed, type Transaction } from "./wire/transaction.ts";

/** A migration waits for one transaction, and every query on its table waits behind the migration. */
const ROWS_PER_TRANSACTION = 100_000;
/** Their text gives back the very same value. */
const KEY_TYPES = [...INTEGERS, "char", "varchar", "binary", "varbinary", "uuid"];
/** A sort looks at only this much of a value, so a longer key would not give the parts in order. */
const LONGEST_KEY_BYTES = 1024;
/** The errors for a missing right on a table, a column and a stored function. */
const DENIED = [1142, 1143, 1370];

export async function readRaw(
  connections: Connections,
  catalog: Catalog,
  read: RawRead,
  onRow: (row: readonly RawCell[]) => void,
): Promise<string[]> {
  const relation = catalog.relationOf(read.table);
  const unreadable = read.columns.flatMap(({ name, computed }) =>
    computed === undefined && !relation.columns.get(name)?.isReadable ? name : [],
  );
  if (unreadable.length === read.columns.length) return unreadable;
  const stored = (name: string): string => {
    if (unreadable.includes(name)) return "NULL";
    const sql = `${quoteName(relation.name)}.${quoteName(name)}`;
    const isLong = /(text|blob|json)$/.test(relation.columns.get(name)?.type.base ?? "");
    return isLong && !read.groups ? `LEFT(${sql}, ${read.longestCell + 1})` : sql;
  };
  const ownerSql = (written: string): string => ownerExpression(written, relation, catalog).sql;
  const keyColumns = read.groups ? [] : keyOf(relation);
  const key = keyColumns.map(({ name }) => stored(name));
  const width = read.columns.length;

  for (let after: string[] | undefined; ; ) {
    // The server finds no range of an index in a comparison of rows, so the first column gets one of its own.
    const from =
      relation.sqlName + (after ? ` JOIN (SELECT 1) AS \`start of a part\` ON ${key[0]} >= ${after[0]}` : "");
    const select = rawSelect(read, { from, stored, ownerSql }, key.length > 0 ? { key, after } : undefined);
    let last: (Buffer | null)[] = [];
    let count = 0;
    await run(connections, (transaction) =>
      transaction.stream(key.length > 0 ? `${select} LIMIT ${ROWS_PER_TRANSACTION}` : select, (row, fields) => {
        last = row;
        count++;
        onRow(row.slice(0, width).map((bytes, at) => cellOf(bytes, fields[at] as Field, read.longestCell)));
        return true;
      }),
    );
    if (key.length === 0 || count < ROWS_PER_TRANSACTION) return unreadable;
    after = keyColumns.map((column, at) => literalOf(last[width + at] as Buffer, column));
  }
}

/** Empty unless the primary key can be read, and written back. */
function keyOf({ indexes, columns }: Relation): Column[] {
  const key = indexes.find(({ name }) => name === "PRIMARY")?.columns.map((name) => columns.get(name ?? "")) ?? [];
  const isUsable = (column: Column | undefined): column is Column =>
    !!column?.isReadable && KEY_TYPES.includes(column.type.base) && (column.type.mostBytes ?? 0) <= LONGEST_KEY_BYTES;
  return key.every(isUsable) ? key : [];
}

function literalOf(bytes: Buffer, { type }: Column): string {
  if (INTEGERS.includes(type.base)) return String(BigInt(bytes.toString()));
  return BYTES.includes(type.base) ? `x'${bytes.toString("hex")}'` : quoteText(bytes.toString());
}

async function run(connections: Connections, work: (transaction: Transaction) => Promise<unknown>): Promise<unknown> {
  for (const since = Date.now(); ; ) {
    try {
      return await Deadline.within(RAW_TIMEOUT_MS, (deadline) =>
        connections.transaction({ deadline, yieldsToLocks: true }, work),
      );
    } catch (error) {
      if (error instanceof StatementFailed) {
        const cause = DENIED.includes(error.errno)
          ? "the connected account lacks a right that it needs"
          : RAW_ROW_FAILED;
        throw new Refusal("QUERY_FAILED", `${cause} (error ${error.errno})`);
      }
      // A statement takes its locks before it gives a row.
      if (!(error instanceof Locked)) throw error;
      if (Date.now() - since > RAW_LOCK_WAIT_MS) throw new Refusal("QUERY_FAILED", "it is locked");
    }
  }
}

function cellOf(bytes: Buffer | null, field: Field, longest: number): RawCell {
  if (bytes === null) return "";
  if (field.type === BIT) return String(toCell(bytes, field, longest));
  return field.isBinary && !field.isJson ? cellOfBytes(bytes, longest) : cellOfText(bytes.toString(), longest);
}
