import type { Disclosure } from "../disclosure/disclosure.ts";
import { NameIndex } from "../disclosure/name-index.ts";
import type { Naming } from "../sql/dialect.ts";

/** Only the tables that the database has, for what follows keys or counts people. */
export function withoutSummaries(disclosure: Disclosure, naming: Naming): Disclosure {
  const tables = disclosure.tables.items.filter(({ summary }) => !summary);
  return { ...disclosure, tables: new NameIndex(tables, naming) };
}
