import { keyColumnsOf, type SourceSchema } from "../disclosure/source-schema.ts";

// What every engine's twin leaves alone.

export const RELIED_ON = "a filter, a computed column or a listed view reads it";

/** Such text keeps its length: one end may have no room for more, and a view may join the two. */
export function isKeyEnd({ relations }: SourceSchema, table: string, name: string): boolean {
  return relations.some((relation) =>
    keyColumnsOf(relation).some(
      ({ column, referencedTable, referencedColumn }) =>
        (relation.name === table && column === name) || (referencedTable === table && referencedColumn === name),
    ),
  );
}
