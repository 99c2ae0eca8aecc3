import type { DecidingRule, RowFilter, Summary } from "../../disclosure/disclosure.ts";
import { lookupsOf } from "../../disclosure/lookups.ts";
import { warningsFor } from "../../disclosure/warnings.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import { hasDrifted } from "../../gateway/pin.ts";
import { databaseLabel } from "../../gateway/targets.ts";
import { maskLabel } from "../../masks/mask.ts";
import { type Aggregate, lineOf } from "../../policy/role.ts";
import { notesOn } from "../role-notes.ts";

/** Wherever a role is named, null is the policy's top level. */
export interface RoleResult {
  readonly role: string | null;
  /** Its parent, then that one's, and so on. */
  readonly extends: readonly (string | null)[];
  /** Without its password. Absent if it is the top level's. */
  readonly database?: string;
  readonly fingerprint: string;
  readonly pin: string | null;
  readonly drifted: boolean;
  readonly tables: readonly {
    readonly name: string;
    readonly summary?: SummaryResult;
    /** All of `filters`, as the SQL that runs. */
    readonly rows?: string;
    readonly filters: readonly FilterResult[];
    readonly columns: readonly ColumnResult[];
  }[];
  readonly denied_tables: readonly string[];
  readonly queries: readonly string[];
  /** This and the limit are absent without a look-up. */
  readonly lookups?: readonly { readonly query: string; readonly parameter: string; readonly column: string }[];
  readonly max_lookups_per_hour?: number;
  readonly variables: readonly string[];
  /** Absent if there is none. */
  readonly notes?: readonly string[];
  readonly warnings: readonly string[];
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

export interface ColumnResult {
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
}

export type FilterResult = { readonly role: string | null } & (
  | { readonly rule: "all" }
  | { readonly rule: "condition"; readonly sql: string }
  | { readonly rule: "via"; readonly column: string; readonly table: string }
);

export function describeRole(view: RoleView): RoleResult {
  const { role, disclosure, target } = view;
  const ancestors = lineOf(role).slice(0, -1).reverse();
  const lookups = lookupsOf(role, disclosure, view.dialect);
  const notes = notesOn(view, (sql) => sql);
  return {
    role: role.name ?? null,
    extends: ancestors.map((each) => each.role.name ?? null),
    database: role.database && databaseLabel(target),
    fingerprint: disclosure.fingerprint,
    pin: view.pin ?? null,
    drifted: hasDrifted(view),
    tables: disclosure.tables.items.map(({ name, summary, rows, filters, columns }) => ({
      name,
      summary: summary && describeSummary(summary),
      rows,
      filters: filters.map(describeFilter),
      columns: columns.map(({ name, type, mask, decidedBy, decidedIn, glob, summarisedIn }) => ({
        name,
        type,
        shows: mask ? maskLabel(mask) : summary ? "summary" : "public",
        rule: decidedBy,
        role: decidedIn ?? null,
        glob: decidedBy === "mask_by_name" ? glob : undefined,
        feeds: summarisedIn,
      })),
    })),
    denied_tables: disclosure.restricted.names,
    queries: Object.keys(role.queries),
    ...(lookups.length > 0 && {
      lookups: lookups.map(({ query, parameter, name }) => ({ query, parameter, column: name })),
      max_lookups_per_hour: view.limits.max_lookups_per_hour,
    }),
    variables: disclosure.variables,
    notes: notes.length > 0 ? notes : undefined,
    warnings: warningsFor(role, disclosure),
  };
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
