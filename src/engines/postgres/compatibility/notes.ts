import type { Analysis } from "../../../guard/session.ts";
import type { RoleAccess } from "../guard/access.ts";
import { sortingOf } from "../guard/row-order.ts";
import { typeOffPath } from "../schema/types.ts";

/** Where the answer may differ from what the caller expects of these tables. */
export function notesOn(tables: Analysis["tables"], uses: Analysis["uses"], access: RoleAccess): string[] {
  const { catalog } = access;
  const reordered = tables
    .filter((table) => sortingOf(table, access)?.dropsOwnOrder)
    .map(({ name }) => `${name}: the view's own order is not kept, since it could tell of hidden data. Use ORDER BY.`);
  const comparedOtherwise = uses.flatMap(({ table, column }) => {
    const type = typeOffPath(catalog.relationOf(table).columns.get(column.name)?.type, catalog.path);
    if (!type || column.mask) return [];
    const name = `${table.name}.${column.name}`;
    return type.name === "citext"
      ? `${name} is citext, but operators here compare it with regard to case. Use lower() or ILIKE.`
      : `${name} is ${type.name}, whose own operators are not available here.`;
  });
  return [...reordered, ...comparedOtherwise];
}
