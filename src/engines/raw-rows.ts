import { isUtf8 } from "node:buffer";
import type { RawCell, RawColumn, RawRead } from "./engine.ts";

// What every engine's `readRaw` shares.

/** For one statement. Only a backstop: the owner can interrupt. */
export const RAW_TIMEOUT_MS = 6 * 3_600_000;
export const RAW_LOCK_WAIT_MS = 10_000;
/** For a failure whose own message may quote a value. */
export const RAW_ROW_FAILED = "a view, filter or computed column failed on a row, or the table has changed";

const LONGEST_CHARACTER_BYTES = 4;

interface RawWriter {
  /** What follows FROM. */
  readonly from: string;
  stored(name: string): string;
  ownerSql(written: string): string;
  /** What to select for a row's values, if not those themselves. */
  outputs?(values: readonly string[]): string[];
}

/** Lets a table be read in parts, each in a transaction of its own. */
interface Paging {
  /** SQL for the columns of a unique key. They follow the others in each row. */
  readonly key: readonly string[];
  /** SQL for their values in the last row of the part before. */
  readonly after?: readonly string[];
}

export function rawSelect({ columns, where, groups }: RawRead, writer: RawWriter, paging?: Paging): string {
  const sqlOf = ({ name, computed }: RawColumn): string =>
    computed === undefined ? writer.stored(name) : writer.ownerSql(computed);
  const outputs = (values: string[]): string[] => writer.outputs?.(values) ?? values;
  const conditions = [
    ...(where === undefined ? [] : [writer.ownerSql(where)]),
    ...(paging?.after ? [`(${paging.key}) > (${paging.after})`] : []),
  ];
  const rows = `FROM ${writer.from}${conditions.length > 0 ? ` WHERE ${conditions.join(" AND ")}` : ""}`;
  if (!groups)
    return `SELECT ${[...outputs(columns.map(sqlOf)), ...(paging?.key ?? [])]} ${rows}${paging ? ` ORDER BY ${paging.key}` : ""}`;

  const named = [...columns, ...groups.person].map((column, at) => `${sqlOf(column)} AS part${at}`);
  const names = named.map((_, at) => `part${at}`);
  const [by, person] = [names.slice(0, columns.length), names.slice(columns.length)];
  return `SELECT ${outputs(by)} FROM (SELECT DISTINCT ${named} ${rows}) AS persons
    WHERE ${person.map((name) => `${name} IS NOT NULL`).join(" AND ")} GROUP BY ${by} HAVING count(*) >= ${groups.minGroup}`;
}

export function cellOfText(text: string, longest: number): RawCell {
  return text.length > longest ? { start: text.slice(0, longest) } : text;
}

export function cellOfBytes(bytes: Uint8Array, longest: number): RawCell {
  const isCut = bytes.length > longest;
  // The cut may fall inside a character.
  for (let dropped = 0; dropped < (isCut ? LONGEST_CHARACTER_BYTES : 1); dropped++) {
    const kept = bytes.subarray(0, longest - dropped);
    if (!isUtf8(kept)) continue;
    const text = Buffer.from(kept).toString();
    return isCut ? { start: text } : text;
  }
  return false;
}
