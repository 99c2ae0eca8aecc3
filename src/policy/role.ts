import type { ErrorAt } from "../errors.ts";
import type { Mask } from "../masks/mask.ts";
import { isPseudonym } from "../masks/mask.ts";
import type { Limits } from "./limits.ts";

export const FINGERPRINT = /^[0-9a-fA-F]{64}$/;

/** The rules for one audience, resolved: all that applies to it, wherever the policy says so, with defaults filled in. */
export interface Role {
  /** Undefined for the policy's top level. */
  readonly name: string | undefined;
  /** By each table's name as the policy writes it. Empty in the open form. */
  readonly tables: Readonly<Record<string, TableRule>>;
  /** Set in the open form, which shows every table that is not denied. */
  readonly openForm?: { readonly maskedColumns: Readonly<Record<string, readonly string[]>> };
  readonly deniedTables: readonly string[];
  readonly onMaskedUse: "warn" | "refuse";
  readonly limits: Limits;
  readonly queries: Readonly<Record<string, NamedQuery>>;
  readonly functions: readonly string[];
  readonly extensions: readonly string[];
  readonly fingerprint: string | undefined;
  /** Takes a path inside this role. */
  readonly errorAt: ErrorAt;
}

/** The keys are the policy's, so that an error can point at one. */
export interface TableRule {
  readonly description?: string;
  readonly public_columns: "all" | readonly string[];
  readonly allow_sensitive: "all" | readonly string[];
  readonly masks: Readonly<Record<string, Mask>>;
  readonly computed: Readonly<Record<string, string>>;
  readonly rows?: string;
  readonly descriptions: Readonly<Record<string, string>>;
  readonly sealed: boolean;
}

export interface NamedQuery {
  readonly description?: string;
  readonly sql: string;
  readonly parameters: Readonly<Record<string, { readonly type: ParameterType; readonly description?: string }>>;
}

type ParameterType = "integer" | "number" | "string" | "text" | "boolean";

// For commands that have no database, and so no disclosure to ask.

export function rowFiltersOf({ tables }: Role): string[] {
  return Object.values(tables).flatMap(({ rows }) => rows ?? []);
}

export function hasPseudonyms({ tables }: Role): boolean {
  return Object.values(tables).some(({ masks }) => Object.values(masks).some(isPseudonym));
}

export function withMasksChanged(role: Role, change: (mask: Mask) => Mask): Role {
  return { ...role, tables: mapValues(role.tables, (rule) => ({ ...rule, masks: mapValues(rule.masks, change) })) };
}

export function mapValues<From, To>(
  record: Readonly<Record<string, From>>,
  map: (value: From) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value)]));
}
