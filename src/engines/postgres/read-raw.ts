import { primaryKeyOf } from "../../disclosure/source-schema.ts";
import { Refusal } from "../../errors.ts";
import { Deadline } from "../../guard/deadline.ts";
import type { RawCell, RawRead } from "../engine.ts";
import { cellOfBytes, cellOfText, RAW_LOCK_WAIT_MS, RAW_ROW_FAILED, RAW_TIMEOUT_MS, rawSelect } from "../raw-rows.ts";
import { ownerExpression } from "./guard/owner-sql.ts";
import { quoteName } from "./names.ts";
import type { Catalog, Column, Relation } from "./schema/catalog.ts";
import { type ColumnType, DATES, INTEGERS, scalarOf, TEXTS } from "./schema/types.ts";
import { toCell } from "./values.ts";
import { type Field, type Row, type Step, StepFailed, statement } from "./wire/client.ts";
import { type Connections, LOCK_NOT_AVAILABLE } from "./wire/connections.ts";

/** A migration waits for one transaction, and every query on its table waits behind the migration. */
const ROWS_PER_TRANSACTION = 100_000;
/** Their text gives back the very same value. */
const KEY_TYPES = [...INTEGERS, ...TEXTS, ...DATES, "uuid", "numeric", "bytea"];
const MOST_BYTES_PER_CHARACTER = 3;
const NOT_READY = "55000";
const CAUSES: Readonly<Record<string, string>> = {
  "42501": "the connected role lacks a right that it needs",
  [NOT_READY]: "something that it reads is not ready, such as a materialised view that was never refreshed",
  "57014": "the server cancelled the query",
  "40001": "the replica cancelled the query",
  [LOCK_NOT_AVAILABLE]: "it is locked",
};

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
  const stored = (name: string): string =>
    unreadable.includes(name) ? "NULL" : `${quoteName(relation.name)}.${quoteName(name)}`;
  const ownerSql = (written: string): string => ownerExpression(written, relation, catalog, () => "NULL").sql;
  const key = read.groups ? [] : keyOf(relation, catalog).map(stored);
  const width = read.columns.length;

  for (let after: Row | undefined; ; ) {
    const paging = key.length > 0 ? { key, after: after?.map((_, at) => `$${at + 1}`) } : undefined;
    const select = rawSelect(read, { from: relation.sqlName, stored, ownerSql }, paging);
    let types: ColumnType[] = [];
    let last: Row = [];
    let count = 0;
    const onFields = (fields: Field[]): void => {
      types = fields.slice(0, width).map(({ dataTypeID }) => catalog.typeOf(dataTypeID));
    };
    // The socket is not read meanwhile, so the server waits for us.
    const take = (row: Row): void => {
      last = row;
      count++;
      const cells: RawCell[] = [];
      for (let at = 0; at < width; at++) cells.push(cellOf(row[at] ?? null, types[at] as ColumnType, read.longestCell));
      onRow(cells);
    };
    await run(connections, relation, read, [
      ...catalog.path.enter,
      { kind: "parse", text: paging ? `${select} LIMIT ${ROWS_PER_TRANSACTION}` : select, onFields },
      { kind: "bind", values: after },
      { kind: "execute", onRow: take, isBulk: true },
    ]);
    if (!paging || count < ROWS_PER_TRANSACTION) return unreadable;
    after = last.slice(width);
  }
}

/** Empty unless the primary key holds for every row, heirs included, and can be read. */
function keyOf({ policyName, columns }: Relation, { schema }: Catalog): string[] {
  const source = schema.relations.find(({ name }) => name === policyName);
  const key = primaryKeyOf(source?.columns ?? []).map(({ name }) => columns.get(name) as Column);
  const isUsable = key.every(({ isReadable, type }) => isReadable && KEY_TYPES.includes(scalarOf(type)));
  return isUsable && !source?.withoutHeirs ? key.map(({ name }) => name) : [];
}

async function run(
  connections: Connections,
  { kind }: Relation,
  { longestCell }: RawRead,
  steps: readonly Step[],
): Promise<void> {
  const settings = ["jit = off", `lock_timeout = ${RAW_LOCK_WAIT_MS}`].flatMap((each) =>
    statement(`SET LOCAL ${each}`),
  );
  try {
    await Deadline.within(RAW_TIMEOUT_MS, (deadline) =>
      connections.transaction({ purpose: "schema", deadline }, (transaction) =>
        // What the wire clips is still longer than `longestCell`, so it is marked as cut.
        transaction.finish([...settings, ...steps], (longestCell + 2) * MOST_BYTES_PER_CHARACTER),
      ),
    );
  } catch (error) {
    if (!(error instanceof StepFailed)) throw error;
    const { code = "" } = error.cause;
    // Before its first refresh, a materialised view has no rows.
    if (code === NOT_READY && kind === "m") return;
    throw new Refusal("QUERY_FAILED", `${CAUSES[code] ?? RAW_ROW_FAILED} (SQLSTATE ${code})`);
  }
}

function cellOf(text: string | null, type: ColumnType, longest: number): RawCell {
  if (text === null) return "";
  if (type.isArray && text.length <= longest) return JSON.stringify(toCell(text, type));
  return scalarOf(type) === "bytea"
    ? cellOfBytes(Buffer.from(text.slice(2), "hex"), longest)
    : cellOfText(text, longest);
}
