import type { Node } from "libpg-query";
import type { DisclosedTable } from "../../../disclosure/disclosure.ts";
import { unknownColumn } from "../../../guard/refusals.ts";
import { findAll, partsOf } from "../guard/tree.ts";
import { quoteName } from "../names.ts";
import type { Edit, SqlText } from "../sql-text.ts";
import type { Resolution } from "./resolve-columns.ts";

/** A projection's alias has no schema, so `schema.table.column` gets that alias instead, unless it is in `done`. */
export function schemaPrefixEdits(
  text: SqlText,
  tree: Node,
  { meanings, shadowed }: Resolution,
  tables: readonly DisclosedTable[],
  done: readonly Edit[],
): Edit[] {
  const rewritten = new Set(done.flatMap(({ start, end }) => (end > start ? start : [])));
  return findAll("ColumnRef", tree).flatMap((reference) => {
    const { fields = [], location } = reference;
    const { read } = meanings.get(reference) ?? {};
    const isAffected = fields.length >= 3 || (read && shadowed.has(read));
    if (!isAffected || rewritten.has(location ?? 0)) return [];
    if (!read || fields.length > 3) throw unknownColumn(partsOf(fields).join("."), tables);
    return text.replaceName(location, Math.max(1, fields.length - 1), quoteName(read.alias));
  });
}
