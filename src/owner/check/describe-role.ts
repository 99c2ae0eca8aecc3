import type { DecidingRule, RowFilter } from "../../disclosure/disclosure.ts";
import { warningsFor } from "../../disclosure/warnings.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import { hasDrifted } from "../../gateway/pin.ts";
import { databaseLabel } from "../../gateway/targets.ts";
import { maskLabel } from "../../masks/mask.ts";
import { lineOf } from "../../policy/role.ts";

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
    /** All of `filters`, as the SQL that runs. */
    readonly rows?: string;
    readonly filters: readonly FilterResult[];
    readonly columns: readonly ColumnResult[];
  }[];
  readonly denied_tables: readonly string[];
  readonly queries: readonly string[];
  readonly variables: readonly string[];
  readonly warnings: readonly string[];
}

export interface ColumnResult {
  readonly name: string;
  readonly type: string;
  readonly shows: string;
  readonly rule: DecidingRule;
  /** The role that writes the rule. */
  readonly role: string | null;
  /** The one of `mask_by_name` that decided. */
  readonly glob?: string;
}

export type FilterResult = { readonly role: string | null } & (
  | { readonly rule: "all" }
  | { readonly rule: "condition"; readonly sql: string }
  | { readonly rule: "via"; readonly column: string; readonly table: string }
);

export function describeRole(view: RoleView): RoleResult {
  const { role, disclosure, target } = view;
  const ancestors = lineOf(role).slice(0, -1).reverse();
  return {
    role: role.name ?? null,
    extends: ancestors.map((each) => each.role.name ?? null),
    database: role.database && databaseLabel(target),
    fingerprint: disclosure.fingerprint,
    pin: view.pin ?? null,
    drifted: hasDrifted(view),
    tables: disclosure.tables.items.map(({ name, rows, filters, columns }) => ({
      name,
      rows,
      filters: filters.map(describeFilter),
      columns: columns.map(({ name, type, mask, decidedBy, decidedIn, glob }) => ({
        name,
        type,
        shows: mask ? maskLabel(mask) : "public",
        rule: decidedBy,
        role: decidedIn ?? null,
        glob: decidedBy === "mask_by_name" ? glob : undefined,
      })),
    })),
    denied_tables: disclosure.restricted.names,
    queries: Object.keys(role.queries),
    variables: disclosure.variables,
    warnings: warningsFor(role, disclosure),
  };
}

function describeFilter(filter: RowFilter): FilterResult {
  const role = filter.role ?? null;
  if (filter.kind === "all") return { role, rule: "all" };
  if (filter.kind === "condition") return { role, rule: "condition", sql: filter.sql };
  return { role, rule: "via", column: filter.column, table: filter.key.referencedTable };
}
