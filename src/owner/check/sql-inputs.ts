import type { SourceColumn, SourceRelation, SourceSchema } from "../../disclosure/source-schema.ts";
import type { Tokenizer } from "../../sql/tokens.ts";
import { unquote } from "../../sql/tokens.ts";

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
  { relations }: SourceSchema,
  tokenize: Tokenizer,
): Record<string, string> | undefined {
  const sql = [rows, ...columns.map(({ computed }) => computed), ...Object.values(summary?.computed ?? {})];
  const summed = summary ? [...summary.by, ...summary.person, ...summary.measures.map(({ column }) => column)] : [];
  const words = [...summed, ...sql.flatMap((each) => (each === undefined ? [] : tokenize(each).map(unquote)))];
  if (words.length === 0) return undefined;
  const named = new Set(words.map((word) => word.toLowerCase()));
  const isNamed = (relation: SourceRelation): boolean =>
    relation.name === (summary?.from ?? name) ||
    [relation.name, relation.name.replace(/^.*?\./, "")].some((each) => named.has(each.toLowerCase()));
  return Object.fromEntries(
    relations
      .filter(isNamed)
      .flatMap((relation) => [
        [relation.name, [relation.kind, ...[readsOf(relation) ?? []].flat()].join(" ")],
        ...relation.columns
          .filter((column) => named.has(column.name.toLowerCase()))
          .map((column) => [`${relation.name}.${column.name}`, definitionOf(column)]),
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
