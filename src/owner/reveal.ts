import type { DisclosedColumn, DisclosedTable } from "../disclosure/disclosure.ts";
import { NameIndex } from "../disclosure/name-index.ts";
import type { Dialect } from "../engines/engine.ts";
import { ConfigError } from "../errors.ts";
import type { RoleView } from "../gateway/enforcer.ts";
import type { RawReader } from "../gateway/raw-reader.ts";
import { didYouMean } from "../policy/nearest-name.ts";

const MOST_MATCHES = 20;

export interface Pseudonymised {
  readonly table: DisclosedTable;
  readonly column: DisclosedColumn;
}

export interface Match {
  readonly pseudonym: string;
  readonly value: string;
}

/** Either name may hold a dot, so every split is tried. */
export function findPseudonymised(written: string, views: readonly RoleView[], dialect: Dialect): Pseudonymised {
  const candidates = views
    .flatMap(({ disclosure }) => disclosure.tables.items)
    .flatMap((table) =>
      table.columns.filter(({ mask }) => mask?.kind === "pseudonym").map((column) => ({ table, column })),
    );
  const splits = [...written.matchAll(/\./g)].map(
    ({ index }) => [written.slice(0, index), written.slice(index + 1)] as const,
  );
  const isNamed = (named: { name: string }, name: string): boolean => !!new NameIndex([named], dialect).find(name);
  const found = candidates.find(({ table, column }) =>
    splits.some(([t, c]) => isNamed(table, t) && isNamed(column, c)),
  );
  if (found) return found;
  const names = candidates.map(({ table, column }) => `${table.name}.${column.name}`);
  throw new ConfigError(`The policy pseudonymises no column "${written}".${didYouMean(written, names)}`);
}

/** Searches every row, whatever the row filters, with the engine's own mask, so both sides of a match are its own. */
export async function lookUp(
  reader: RawReader,
  { table, column }: Pseudonymised,
  key: string,
  sought: { readonly value: string } | { readonly pseudonymStart: string },
): Promise<Match[]> {
  const masked = reader.dialect.quoteName(column.name);
  const raw = "value behind the pseudonym";
  const computed = { [raw]: `CAST(${masked} AS TEXT)` };
  reader.lookThrough({ [table.writtenAs]: { masks: { [column.name]: "pseudonym" }, computed } }, key);
  const value = reader.dialect.quoteName(raw);
  const [condition, parameter] =
    "value" in sought ? [`${value} = ?`, sought.value] : [`${masked} LIKE ?`, `${sought.pseudonymStart}%`];
  const sql = `SELECT DISTINCT ${masked}, ${value} FROM ${table.sqlName} WHERE ${condition} ORDER BY 1`;
  const { rows } = await reader.query(sql, [parameter], { max_rows: MOST_MATCHES, max_cell_bytes: 100_000 });
  return rows.map(([pseudonym, found]) => ({ pseudonym: String(pseudonym), value: String(found) }));
}
