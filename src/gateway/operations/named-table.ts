import type { DisclosedTable, Disclosure } from "../../disclosure/disclosure.ts";
import { unknownTable } from "../../guard/refusals.ts";

/** The table that a tool's argument names. The compact schema puts an odd name in quotes, and a model passes that on. */
export function namedTable(written: string, disclosure: Disclosure): DisclosedTable {
  const unquoted = /^".*"$/s.test(written) ? written.slice(1, -1).replaceAll('""', '"') : written;
  const table = disclosure.tables.find(written) ?? disclosure.tables.find(unquoted);
  if (!table) throw unknownTable(written, disclosure);
  return table;
}
