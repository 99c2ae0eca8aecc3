import type { RangeVar } from "libpg-query";
import type { DisclosedTable } from "../../../disclosure/disclosure.ts";
import { Refusal } from "../../../errors.ts";
import { catalogRefused, unknownTable } from "../../../guard/refusals.ts";
import { looksLikeCatalog, quoteName } from "../names.ts";
import type { Relation } from "../schema/catalog.ts";
import { type Edit, isWord, type SqlText } from "../sql-text.ts";
import type { RoleAccess } from "./access.ts";
import type { TableReferences } from "./table-references.ts";

/** One place where the query names a disclosed table. */
export interface TableRead {
  readonly node: RangeVar;
  readonly table: DisclosedTable;
  readonly relation: Relation;
  /** What it is called in the rewritten query. */
  alias: string;
}

/** Refuses any name that is neither a CTE nor a disclosed table. */
export function resolveTables(references: TableReferences, access: RoleAccess): TableRead[] {
  return [...references].flatMap(([node, cte]) => {
    if (cte) return [];
    const { catalogname, schemaname, relname = "", alias } = node;
    const name = access.catalog.names.of(schemaname, relname);
    const table = access.disclosure.tables.get(name);
    if (!table) throw missingTable(name, access);
    if (catalogname !== undefined) {
      throw new Refusal("QUERY_FAILED", "A table cannot be named with its database.", {
        hint: `Write ${table.sqlName}.`,
      });
    }
    return { node, table, relation: access.catalog.relationOf(table), alias: alias?.aliasname ?? relname };
  });
}

function missingTable(name: string, { disclosure, catalog }: RoleAccess): Refusal {
  if (disclosure.restricted.find(name)) return unknownTable(name, disclosure);
  if (looksLikeCatalog(name)) return catalogRefused();
  const meant = disclosure.tables.items.find((table) =>
    [table.name, catalog.relationOf(table).name].some((each) => each.toLowerCase() === name.toLowerCase()),
  );
  if (!meant) return unknownTable(name, disclosure);
  return new Refusal("QUERY_FAILED", `There is no table "${name}".`, {
    hint: `Write ${meant.sqlName}, with the quotes.`,
  });
}

/** Puts `projection` in place of any spelling of the table: `s.t`, `t *`, `ONLY t`, `ONLY (t)`, `TABLE t`. */
export function replaceTable(text: SqlText, { node, alias }: TableRead, projection: string): Edit {
  const { tokens } = text;
  let first = text.indexAt(node.location);
  let last = text.endOfName(first, node.schemaname === undefined ? 1 : 2);
  if (node.inh) last += Number(tokens[last + 1]?.text === "*");
  else if (tokens[first - 1]?.text === "(") [first, last] = [first - 2, last + 1];
  else first--;
  const named = node.alias ? projection : `${projection} AS ${quoteName(alias)}`;
  const isTableCommand = isWord(tokens[first - 1], "table");
  return isTableCommand ? text.replace(first - 1, last, `SELECT * FROM ${named}`) : text.replace(first, last, named);
}
