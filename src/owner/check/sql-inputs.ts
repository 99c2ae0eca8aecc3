import { namedIn } from "../../disclosure/named-in-sql.ts";
import type { SourceColumn, SourceRelation, SourceSchema } from "../../disclosure/source-schema.ts";
import type { Dialect } from "../../sql/dialect.ts";

/** What `check --json` says of a table's rules. */
interface Rules {
  readonly name: string;
  readonly rows?: string;
  readonly columns: readonly { readonly computed?: string }[];
  readonly summary?: {
    readonly from: string;
    readonly by: readonly string[];
    readonly person: readonly string[];
    readonly measures: readonly { readonly column: string }[];
    readonly computed: Readonly<Record<string, string>>;
  };
}

/**
 * How the database defines each table and column that a table's filter, computed columns or summary name. A migration
 * that changes one can make the same SQL show more. It goes by names alone, and so lists too many.
 */
export function inputsOf(
  { name, rows, columns, summary }: Rules,
  schema: SourceSchema,
  { tokenize, quoteName }: Dialect,
): Record<string, string> | undefined {
  const summed = summary ? [...summary.by, ...summary.person, ...summary.measures.map(({ column }) => column)] : [];
  const computed = [...columns.flatMap((column) => column.computed ?? []), ...Object.values(summary?.computed ?? {})];
  const pieces = [...(rows === undefined ? [] : [rows]), ...computed, ...summed.map(quoteName)];
  const own = schema.relations.find((relation) => relation.name === (summary?.from ?? name));
  if (!own || pieces.length === 0) return undefined;
  const reads = pieces.flatMap((sql) => namedIn(tokenize(sql), own, schema).reads);
  return Object.fromEntries(
    reads.flatMap(({ relation, columns }) => [
      [relation.name, [relation.kind, readsOf(relation) ?? []].flat().join(" ")],
      ...columns.map((column) => [`${relation.name}.${column.name}`, definitionOf(column)]),
    ]),
  );
}

function definitionOf({ type, comparedAs, generatedFrom = [] }: SourceColumn): string {
  return [withoutLength(type), comparedAs ?? [], generatedFrom].flat().join(" ");
}

export const withoutLength = (type: string): string => type.replace(/\([\d, ]*\)/, "");

/** For a view: each table and `table.column` behind it. */
export function readsOf({
  kind,
  reads = [],
}: Pick<SourceRelation, "reads"> & { readonly kind: string }): string[] | "unknown" | undefined {
  if (kind !== "view") return undefined;
  if (reads === "unknown") return reads;
  return reads.flatMap(({ relation, columns }) => [relation, ...columns.map((each) => `${relation}.${each}`)]).sort();
}
