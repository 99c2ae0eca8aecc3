import { listsBy } from "../../../lists-by-key.ts";
import { quoteName, quoteText } from "../tokens.ts";
import { declaredType } from "../types.ts";
import type { Relation } from "./relation.ts";

/** Which relations to describe. */
export interface Place {
  readonly catalog: string;
  readonly schema: string;
  /** Absent for all of the schema. */
  readonly names?: readonly string[];
  readonly wantsDefinitions: boolean;
  readonly mayHaveMaterializedViews: boolean;
}

/** One statement, since each costs the cluster about as much as a small query. */
export function relationsSql({ catalog, schema, names, wantsDefinitions, mayHaveMaterializedViews }: Place): string {
  const among = (column: string): string => (names ? ` AND ${column} IN (${names.map(quoteText)})` : "");
  const from = (table: string): string =>
    `FROM ${quoteName(catalog)}.information_schema.${table} WHERE table_schema = ${quoteText(schema)}${among("table_name")}`;
  return [
    `SELECT table_name, 'column', ordinal_position, ARRAY[column_name, data_type, is_nullable, extra_info, comment] ${from("columns")}`,
    `SELECT table_name, table_type, 0, ARRAY[NULL] ${from("tables")}`,
    wantsDefinitions && `SELECT table_name, 'definition', 0, ARRAY[view_definition] ${from("views")}`,
    mayHaveMaterializedViews &&
      `SELECT name, 'VIEW', 0, ARRAY[NULL] FROM system.metadata.materialized_views WHERE catalog_name = ${quoteText(catalog)} AND schema_name = ${quoteText(schema)}${among("name")}`,
  ]
    .filter(Boolean)
    .join(" UNION ALL ");
}

type Row = readonly [relation: string, about: string, position: number, texts: readonly (string | null)[]];

/** From the rows of `relationsSql`, by name. */
export function relationsIn(rows: readonly unknown[], { catalog, schema }: Place): Relation[] {
  const relations = [...listsBy(rows as readonly Row[], ([name]) => name)].map(([name, own]): Relation => {
    const about = listsBy(own, ([, what]) => what);
    const columns = (about.get("column") ?? [])
      .sort((one, other) => one[2] - other[2])
      .map(([, , , [name, declared, nullable, extra, comment]]) => ({
        name: name as string,
        declared: declared as string,
        type: declaredType(declared as string),
        nullable: nullable !== "NO",
        isPartitionKey: extra === "partition key",
        comment: comment || undefined,
      }));
    return {
      name,
      sqlName: [catalog, schema, name].map(quoteName).join("."),
      kind: about.has("BASE TABLE") && !about.has("VIEW") ? "table" : "view",
      columns: new Map(columns.map((column) => [column.name, column])),
      definition: about.get("definition")?.[0]?.[3][0] ?? undefined,
    };
  });
  return relations.sort((one, other) => (one.name < other.name ? -1 : 1));
}

/** Differs whenever the relation does. */
export function textOf({ columns, ...rest }: Relation): string {
  return JSON.stringify([rest, [...columns.values()]]);
}
