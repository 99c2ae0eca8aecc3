import { Refusal } from "../../errors.ts";
import { Deadline } from "../../guard/deadline.ts";
import type { RawCell, RawRead } from "../engine.ts";
import { cellOfBytes, cellOfText, RAW_ROW_FAILED, RAW_TIMEOUT_MS, rawSelect } from "../raw-rows.ts";
import { generalFailure } from "./failures.ts";
import { ownerExpression } from "./guard/owner-sql.ts";
import type { Catalog } from "./schema/catalog.ts";
import { quoteName } from "./tokens.ts";
import type { TrinoType } from "./types.ts";
import { toCell } from "./values.ts";
import { type Field, StatementFailed, type TrinoClient, type Value } from "./wire/client.ts";

/** Trino lists only the columns that the account may read, so none is unreadable. */
export async function readRaw(
  client: TrinoClient,
  catalog: Catalog,
  read: RawRead,
  onRow: (row: readonly RawCell[]) => void,
): Promise<string[]> {
  const { name: table, sqlName, columns } = catalog.relationOf(read.table);
  const stored = (name: string): string => {
    const sql = `${quoteName(table)}.${quoteName(name)}`;
    const isLong = /^var(char|binary)$/.test(columns.get(name)?.type.base ?? "");
    return isLong && !read.groups ? `substr(${sql}, 1, ${read.longestCell + 1})` : sql;
  };
  const select = rawSelect(read, {
    from: `${sqlName} AS ${quoteName(table)}`,
    stored,
    ownerSql: (written) => ownerExpression(written, catalog),
  });
  try {
    await Deadline.within(RAW_TIMEOUT_MS, async (deadline) => {
      const statement = await client.start(select, { deadline });
      await statement.read((row) => {
        onRow(row.map((value, at) => cellOf(value, (statement.fields[at] as Field).type, read.longestCell)));
        return true;
      });
    });
    return [];
  } catch (error) {
    if (!(error instanceof StatementFailed)) throw error;
    if (error.errorName === "PERMISSION_DENIED")
      throw new Refusal("QUERY_FAILED", "the connected account lacks a right that it needs");
    throw generalFailure(error) ?? new Refusal("QUERY_FAILED", `${RAW_ROW_FAILED} (${error.errorName})`);
  }
}

function cellOf(value: Value, type: TrinoType, longest: number): RawCell {
  if (value === null) return "";
  if (type.base === "varbinary") return cellOfBytes(Buffer.from(String(value), "base64"), longest);
  const cell = type.base === "json" ? String(value) : toCell(value, type);
  return cellOfText(typeof cell === "object" ? JSON.stringify(cell) : String(cell), longest);
}
