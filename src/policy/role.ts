import type { ErrorAt, PolicyPath } from "../errors.ts";
import type { Mask } from "../masks/mask.ts";
import { isPseudonym } from "../masks/mask.ts";
import type { Limits } from "./limits.ts";

export const FINGERPRINT = /^[0-9a-fA-F]{64}$/;

/**
 * The rules for one audience, with what it inherits and the defaults filled in. Rules that name tables are its own
 * alone: only a database can tell whether two names mean one table, so `disclosure/` merges those.
 */
export interface Role {
  /** Undefined for the policy's top level. */
  readonly name: string | undefined;
  /** The role that it extends. */
  readonly parent: Role | undefined;
  /** By each table's name as the policy writes it. Empty in the open form. */
  readonly tables: Readonly<Record<string, TableRule>>;
  /** Inherited tables that it gives up. */
  readonly droppedTables: readonly string[];
  readonly deniedTables: readonly string[];
  readonly summaries: Readonly<Record<string, SummaryRule>>;
  /** Set in the open form, which shows every table that is not denied. */
  readonly openForm?: { readonly maskedColumns: Readonly<Record<string, readonly string[]>> };
  /** Each `mask_by_name` that applies: the top level's, those of the roles that it extends, and its own. */
  readonly masksByName: readonly MasksByName[];
  readonly requiresRows: boolean;
  /** Undefined if the top level's holds. It may hold `${VARIABLES}`. */
  readonly database: string | undefined;
  readonly schema: string | undefined;
  readonly onMaskedUse: "warn" | "refuse";
  readonly limits: Limits;
  readonly queries: Readonly<Record<string, NamedQuery>>;
  readonly functions: readonly string[];
  readonly extensions: readonly string[];
  readonly fingerprint: string | undefined;
  /** Takes a path inside this role. For what is inherited, the error has the line where that is written. */
  readonly errorAt: ErrorAt;
}

/** The keys are the policy's, so that an error can point at one. */
export interface TableRule {
  readonly description?: string;
  readonly public_columns?: "all" | readonly string[];
  readonly allow_sensitive: "all" | readonly string[];
  readonly masks: Readonly<Record<string, Mask>>;
  /** Null drops an inherited one. */
  readonly computed: Readonly<Record<string, string | null>>;
  /** To `table.column`. */
  readonly references: Readonly<Record<string, string>>;
  readonly rows?: RowRule;
  readonly descriptions: Readonly<Record<string, string>>;
  readonly sealed?: boolean;
}

/** With what it inherits. Each `path` is for the `errorAt` of the role that has the summary. */
export interface SummaryRule {
  readonly description?: string;
  readonly from: Placed<string>;
  readonly by: Placed<readonly string[]>;
  readonly measures: Placed<Readonly<Record<string, MeasureRule>>>;
  readonly person?: Placed<string>;
  readonly minGroup: number;
  /** Each role's `computed` and `rows`, the oldest ancestor's first. They merge as a table's do. */
  readonly layers: readonly (Placed<TableRule> & { readonly role: string | undefined })[];
}

/** A value, and where it is written. */
export interface Placed<Value> {
  readonly value: Value;
  readonly path: PolicyPath;
}

export type Aggregate = "count" | "sum" | "avg";

export interface MeasureRule {
  readonly aggregate: Aggregate;
  /** `*` counts rows. */
  readonly column: string;
}

export type RowRule =
  | { readonly kind: "all" }
  | { readonly kind: "condition"; readonly sql: string }
  | { readonly kind: "via"; readonly columns: readonly string[]; readonly sql?: string };

export interface MasksByName {
  /** The role that writes them. */
  readonly role: string | undefined;
  readonly globs: readonly { readonly glob: string; readonly mask: Mask }[];
}

export interface NamedQuery {
  readonly description?: string;
  readonly sql: string;
  readonly parameters: Readonly<Record<string, QueryParameter>>;
}

export interface QueryParameter {
  readonly type: ParameterType;
  readonly description?: string;
  /** `table.column`. The argument is turned into that column's pseudonym before it is bound. */
  readonly pseudonym_of?: string;
}

type ParameterType = "integer" | "number" | "string" | "text" | "boolean";

/** What `extends` calls the top level, unless a role has that name. */
export const BASE = "base";

/** A role in a sentence for the owner. */
export function labelOf(role: string | undefined): string {
  return role === undefined ? "the top level" : `role ${role}`;
}

/** A role's ancestors, the oldest first, and then itself. Each `path` leads the role's own `errorAt` to that one. */
export function lineOf(role: Role): { role: Role; path: PolicyPath }[] {
  const line = [{ role, path: [] as string[] }];
  for (let { parent } = role; parent; parent = parent.parent) {
    line.unshift({ role: parent, path: line.map(() => "extends") });
  }
  return line;
}

// For commands that have no database, and so no disclosure to ask.

/** As far as the policy's text tells. */
export function sharesDatabase(one: RoleDatabase, other: RoleDatabase): boolean {
  return one.database === other.database && one.schema === other.schema;
}

type RoleDatabase = Pick<Role, "database" | "schema">;

/** Takes names that differ only in case for one table, which is right unless the database has both. */
export function rowFiltersOf(role: Role): string[] {
  const inherited = new Map<string, string[]>();
  for (const { tables, droppedTables, deniedTables } of lineOf(role).map((each) => each.role)) {
    for (const name of [...droppedTables, ...deniedTables]) inherited.delete(name.toLowerCase());
    for (const [name, { rows }] of Object.entries(tables)) {
      const key = name.toLowerCase();
      if (rows?.kind !== "all" && rows?.sql) inherited.set(key, [...(inherited.get(key) ?? []), rows.sql]);
    }
  }
  const ofSummaries = Object.values(role.summaries).flatMap(({ from, layers }) => [
    ...everWritten(role, from.value),
    ...layers.map(({ value }) => value),
  ]);
  return [
    ...[...inherited.values()].flat(),
    ...ofSummaries.flatMap(({ rows }) => (rows?.kind !== "all" && rows?.sql) || []),
  ];
}

/** A summary keeps the filters on its table, even where the role has dropped that. */
function everWritten(role: Role, table: string): TableRule[] {
  return lineOf(role)
    .flatMap((each) => Object.entries(each.role.tables))
    .flatMap(([name, rule]) => (name.toLowerCase() === table.toLowerCase() ? rule : []));
}

/** Also true if the only pseudonyms are in inherited rules that the role overrules. */
export function hasPseudonyms(role: Role): boolean {
  const rules = lineOf(role).flatMap((each) => Object.values(each.role.tables));
  const byName = role.masksByName.flatMap(({ globs }) => globs.map(({ mask }) => mask));
  return [...rules.flatMap(({ masks }) => Object.values(masks)), ...byName].some(isPseudonym);
}

export function withMasksChanged(role: Role, change: (mask: Mask) => Mask): Role {
  return {
    ...role,
    parent: role.parent && withMasksChanged(role.parent, change),
    tables: mapValues(role.tables, (rule) => ({ ...rule, masks: mapValues(rule.masks, change) })),
    masksByName: role.masksByName.map((each) => ({
      ...each,
      globs: each.globs.map(({ glob, mask }) => ({ glob, mask: change(mask) })),
    })),
  };
}

export function mapValues<From, To>(
  record: Readonly<Record<string, From>>,
  map: (value: From) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value)]));
}
