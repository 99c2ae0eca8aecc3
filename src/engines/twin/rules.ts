import type { DisclosedTable, Disclosure } from "../../disclosure/disclosure.ts";
import type { RelationRead } from "../../disclosure/source-schema.ts";
import { isPseudonym } from "../../masks/mask.ts";

// What every engine's twin leaves alone.

export const RELIED_ON = "a filter, a computed column or a listed view reads it";

/** Such a key can change only to that of another visible parent, so any of its values may be the same in both twins. */
export function maskedViaKeys({ filters, columns }: DisclosedTable): string[] {
  const followed = filters.flatMap((filter) => (filter.kind === "via" ? filter.key.pairs : []));
  return columns.flatMap(({ name, mask }) => (mask && followed.some(({ column }) => column === name) ? name : []));
}

/**
 * Whether a view or function may join this redacted or pseudonymised column to another. It then keeps its length, since only one of the
 * two may have room for more.
 */
export function mayBeJoined({ tables, functions }: Disclosure, table: string, column: string): boolean {
  const keepsEquality = (relation: string, name: string): boolean =>
    tables
      .find(relation)
      ?.columns.some((each) => each.name === name && (each.mask?.kind === "redact" || isPseudonym(each.mask))) ?? false;
  const readsItWithAnother = (reads: readonly RelationRead[]): boolean =>
    reads.some(({ relation, columns }) => relation === table && columns.includes(column)) &&
    reads.flatMap(({ relation, columns }) => columns.filter((name) => keepsEquality(relation, name))).length > 1;
  return (
    keepsEquality(table, column) &&
    (functions.length > 0 || tables.items.some(({ reads = [] }) => reads === "unknown" || readsItWithAnother(reads)))
  );
}
