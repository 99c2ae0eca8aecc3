import type { Access, Operation } from "../operation.ts";
import { budgetOf, mostThatFit } from "./budget.ts";
import { fromCursor, toCursor } from "./cursor.ts";
import { namedTable } from "./named-table.ts";
import { descriptionOf, withShownTypes } from "./schema-format.ts";
import { type EnumValues, enumValuesOf } from "./schema-full.ts";

// The schema in the plain form of the basic toolset.

export interface Continued {
  readonly next_cursor?: string;
  readonly notes?: readonly string[];
}

export function listTables(
  cursor?: string,
): Operation<Continued & { tables: { name: string; accessible: boolean }[] }> {
  return {
    perform(access) {
      const { tables, restricted } = access.disclosure;
      const listed = [
        ...tables.names.map((name) => ({ name, accessible: true })),
        ...restricted.names.map((name) => ({ name, accessible: false })),
      ];
      return pageOf(listed, cursor, access, (page) => ({ tables: page }));
    },
  };
}

export function describeTable(
  written: string,
  cursor?: string,
): Operation<
  Continued & {
    table: string;
    description?: string;
    columns: ({ name: string; type: string; masked: boolean } & EnumValues)[];
  }
> {
  return {
    perform(access) {
      const table = withShownTypes(namedTable(written, access.disclosure), access.dialect);
      access.facts.tables = [table.name];
      const longestText = Math.floor(budgetOf(access.limits) / 8);
      const columns = table.columns.map((column) => ({
        name: column.name,
        type: column.type,
        masked: column.mask !== undefined,
        ...enumValuesOf(column, longestText),
      }));
      // Without it, a summary would pass for a table that has every group.
      const described = table.summary && { description: descriptionOf(table, longestText) };
      return pageOf(columns, cursor, access, (page) => ({ table: table.name, ...described, columns: page }));
    },
  };
}

function pageOf<Item, Data>(
  items: readonly Item[],
  cursor: string | undefined,
  { disclosure, limits }: Access,
  wrap: (page: Item[]) => Data,
): Data & Continued {
  const from = cursor ? fromCursor(cursor, disclosure).from : 0;
  const build = (count: number): Data & Continued => ({
    ...wrap(items.slice(from, from + count)),
    ...(from + count < items.length && {
      next_cursor: toCursor({ from: from + count }, disclosure),
      notes: ["This list is incomplete. For the rest, pass next_cursor as `cursor`."],
    }),
  });
  return build(mostThatFit(items.length - from, budgetOf(limits), build) || 1);
}
