import {
  type DecidingRule,
  type DisclosedTable,
  type RowFilter,
  type Summary,
  sourceOf,
} from "../../disclosure/disclosure.ts";
import { maskLabel } from "../../masks/mask.ts";
import type { Aggregate } from "../../policy/role.ts";
import { readsOf } from "./sql-inputs.ts";

export interface TableResult {
  readonly name: string;
  readonly summary?: SummaryResult;
  /** All of `filters`, as the SQL that runs. */
  readonly rows?: string;
  readonly filters: readonly FilterResult[];
  readonly columns: readonly ColumnResult[];
  /** The primary key and the foreign keys, in words. */
  readonly keys: readonly string[];
  readonly sealed: boolean;
  /** Only on a view, or a summary of one: each table and `table.column` behind it. */
  readonly reads?: readonly string[] | "unknown";
  /** What the owner's SQL reads. Absent if there is none. */
  readonly inputs?: Readonly<Record<string, string>>;
  /** These two are absent unless true. */
  readonly searchable?: boolean;
  readonly row_security?: boolean;
}

interface SummaryResult {
  readonly from: string;
  readonly by: readonly string[];
  /** `*` counts rows. */
  readonly measures: readonly { readonly name: string; readonly aggregate: Aggregate; readonly column: string }[];
  readonly person: readonly string[];
  readonly each_row_is_a_person: boolean;
  readonly min_group: number;
  /** The SQL of each computed column that the others name. */
  readonly computed: Readonly<Record<string, string>>;
}

interface ColumnResult {
  readonly name: string;
  readonly type: string;
  /** `public`, `summary` or its mask. */
  readonly shows: string;
  readonly rule: DecidingRule;
  /** The role that writes the rule. */
  readonly role: string | null;
  /** The one of `mask_by_name` that decided. */
  readonly glob?: string;
  /** On a masked column: the columns of summaries that its real values go into. */
  readonly feeds?: readonly string[];
  /** The owner's SQL. */
  readonly computed?: string;
  readonly generated_from?: readonly string[];
}

export type FilterResult = { readonly role: string | null } & (
  | { readonly rule: "all" }
  | { readonly rule: "condition"; readonly sql: string }
  | { readonly rule: "via"; readonly column: string; readonly table: string }
);

export function describeTable(table: DisclosedTable): TableResult {
  const { name, summary, rows, filters, columns, sealed, searchModule, withholdsRows } = table;
  return {
    name,
    summary: summary && describeSummary(summary),
    rows,
    filters: filters.map(describeFilter),
    columns: columns.map(({ name, type, mask, decidedBy, decidedIn, glob, summarisedIn, computed, generatedFrom }) => ({
      name,
      type,
      shows: mask ? maskLabel(mask) : summary ? "summary" : "public",
      rule: decidedBy,
      role: decidedIn ?? null,
      glob: decidedBy === "mask_by_name" ? glob : undefined,
      feeds: summarisedIn,
      computed,
      generated_from: generatedFrom,
    })),
    keys: keysOf(table),
    sealed,
    reads: readsOf(sourceOf(table)),
    searchable: searchModule !== undefined || undefined,
    row_security: withholdsRows || undefined,
  };
}

function keysOf({ columns, foreignKeys }: DisclosedTable): string[] {
  const primary = columns.flatMap(({ name, primaryKeyPosition }) => (primaryKeyPosition > 0 ? name : []));
  const foreign = foreignKeys.map(
    ({ pairs, referencedTable }) => `a key from ${pairs.map(({ column }) => column).join(", ")} to ${referencedTable}`,
  );
  return [...(primary.length > 0 ? [`the primary key ${primary.join(", ")}`] : []), ...foreign];
}

function describeSummary({ input, by, measures, person, isRowPerson, minGroup }: Summary): SummaryResult {
  return {
    from: input.name,
    by: by.map(({ column }) => column.name),
    measures: measures.map(({ name, aggregate, column }) => ({ name, aggregate, column: column?.name ?? "*" })),
    person: person.map(({ column }) => column.name),
    each_row_is_a_person: isRowPerson,
    min_group: minGroup,
    computed: Object.fromEntries(input.columns.flatMap(({ name, computed }) => (computed ? [[name, computed]] : []))),
  };
}

function describeFilter(filter: RowFilter): FilterResult {
  const role = filter.role ?? null;
  if (filter.kind === "all") return { role, rule: "all" };
  if (filter.kind === "condition") return { role, rule: "condition", sql: filter.sql };
  return { role, rule: "via", column: filter.column, table: filter.key.referencedTable };
}
