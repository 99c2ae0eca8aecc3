import type { PolicyPath } from "../errors.ts";
import { ignoresValue, type Mask } from "../masks/mask.ts";
import type { Aggregate } from "../policy/role.ts";
import type { NameIndex } from "./name-index.ts";
import type { ForeignKey, FullTextIndex, RelationRead, SourceColumn, SourceRelation } from "./source-schema.ts";
import type { Warning } from "./warning.ts";

/** What one role may see. Replies, reports and engines all read this value, and nothing else of the policy's tables. */
export interface Disclosure {
  /** The `SourceSchema.version` it was made from. An engine runs nothing under an outdated disclosure. */
  readonly sourceVersion: string;
  readonly tables: NameIndex<DisclosedTable>;
  readonly restricted: NameIndex<{ readonly name: string }>;
  readonly functions: readonly string[];
  readonly extensions: readonly string[];
  /** Those that its row filters use. */
  readonly variables: readonly string[];
  readonly usesPseudonyms: boolean;
  readonly fingerprint: string;
  /** For the owner: those of `warningsOf` that take the whole schema to find. */
  readonly ruleWarnings: readonly Warning[];
}

export interface DisclosedTable
  extends Pick<
    SourceRelation,
    "name" | "sqlName" | "withoutHeirs" | "reads" | "fullText" | "withholdsRows" | "shadowedBy"
  > {
  readonly kind: SourceRelation["kind"] | "summary";
  /** Set on a summary, which the database does not have. Its `filters` and `rows` are those of its input. */
  readonly summary?: Summary;
  /** Where the role's rules have it, to point errors there. */
  readonly path: PolicyPath;
  readonly description?: string;
  /** Every source column in its own order, then the computed ones. */
  readonly columns: readonly DisclosedColumn[];
  /** Only those that lead to a disclosed table. */
  readonly foreignKeys: readonly ForeignKey[];
  /** What the policy says of its rows, the inherited rules first. */
  readonly filters: readonly RowFilter[];
  /** The row filter: all of `filters` as one condition. Absent if they leave no row out. */
  readonly rows?: string;
  readonly sealed: boolean;
  /** Set on a full-text table that can be searched. */
  readonly searchModule?: FullTextIndex["module"];
}

/** How a summary's rows are worked out. It may name hidden things. */
export interface Summary {
  /** The `from` table with its filters, and with only the columns that the summary reads, all raw. No caller reads it. */
  readonly input: DisclosedTable;
  /** The tables whose filters the input's `via` follows, each after its own parents. */
  readonly followed: readonly DisclosedTable[];
  /** The tables behind a view, or above and below a partition, with their filters. Those do not apply to the input. */
  readonly related: readonly DisclosedTable[];
  readonly by: readonly SummaryInput[];
  /** One column, or the primary key. */
  readonly person: readonly SummaryInput[];
  /** `person` is the primary key, by default. */
  readonly isRowPerson: boolean;
  readonly minGroup: number;
  readonly measures: readonly Measure[];
}

export interface SummaryInput {
  /** One of the input's. */
  readonly column: DisclosedColumn;
  /** Where the role's rules name it. */
  readonly path: PolicyPath;
}

/** Without a column, it counts rows. */
export interface Measure extends Partial<SummaryInput> {
  readonly name: string;
  readonly aggregate: Aggregate;
  readonly path: PolicyPath;
}

/** `role` is the one that writes it, and undefined for the top level. */
export type RowFilter = { readonly role: string | undefined; readonly path: PolicyPath } & (
  | { readonly kind: "all" }
  | { readonly kind: "condition"; readonly sql: string }
  | {
      readonly kind: "via";
      readonly column: string;
      readonly key: ForeignKey;
      readonly sql: string;
      /** The two sides of `sql`: the row's own key, and a subquery for the keys of the parent's visible rows. */
      readonly ownKey: string;
      readonly visibleKeys: string;
    }
);

export interface DisclosedColumn extends Omit<SourceColumn, "comment">, Decision {
  readonly description?: string;
  /** The owner's SQL, on a computed column. */
  readonly computed?: string;
  /** On a masked column: the columns of summaries that are worked out from it, as `summary.column`. */
  readonly summarisedIn?: readonly string[];
  /** Where the role's rules have `computed`. */
  readonly path?: PolicyPath;
}

export interface Decision {
  /** Absent on a public column. */
  readonly mask?: Mask;
  readonly decidedBy: DecidingRule;
  /** The role that writes the deciding rule. Undefined for the top level. */
  readonly decidedIn?: string;
  /** The one of `mask_by_name` that matched. */
  readonly glob?: string;
}

export type DecidingRule =
  | "public_columns"
  | "allow_sensitive"
  | "masks"
  | "mask_by_name"
  | "computed"
  | "summaries"
  | "not listed"
  | "sensitive name"
  | "generated from a masked column"
  | "masked_columns"
  | "open form";

/** A source column that the caller reads as it is stored. */
export function isPublic(column: DisclosedColumn): boolean {
  return column.mask === undefined && column.computed === undefined;
}

/** False for a column whose mask gives the same value in every row. */
export function readsValue({ mask }: DisclosedColumn): boolean {
  return !(mask && ignoresValue(mask));
}

export function hasMasks({ columns }: DisclosedTable): boolean {
  return columns.some(({ mask }) => mask);
}

/** The policy, or the database itself, may leave rows out. */
export function hidesRows({ rows, withholdsRows }: DisclosedTable): boolean {
  return rows !== undefined || !!withholdsRows;
}

/** What an engine reads for it: a table or view of the database. */
export function sourceOf(table: DisclosedTable): DisclosedTable {
  return table.summary?.input ?? table;
}

/** What is known of the relations that it derives from. */
export function tracedReads({ reads }: Pick<SourceRelation, "reads">): readonly RelationRead[] {
  return reads === "unknown" ? [] : (reads ?? []);
}

/** A row filter, or a computed column's expression. */
export interface OwnerSql {
  readonly table: DisclosedTable;
  /** Absent for the row filter. */
  readonly column?: DisclosedColumn;
  readonly sql: string;
  /** Where the role's rules have it. */
  readonly path: PolicyPath;
  /** What to add to the engine's message if it does not compile. */
  readonly advice?: string;
}

/** All the SQL that the policy runs over a table's raw rows, other than masks. */
export function ownerSqlOf(table: DisclosedTable): OwnerSql[] {
  if (table.summary) return ownerSqlOf(table.summary.input);
  const computed = table.columns.flatMap((column) =>
    column.computed === undefined ? [] : { table, column, sql: column.computed, path: column.path ?? table.path },
  );
  const { path } = table.filters.findLast(({ kind }) => kind !== "all") ?? table;
  return table.rows === undefined ? computed : [{ table, sql: table.rows, path }, ...computed];
}
