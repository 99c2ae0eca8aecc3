import * as z from "zod";

// The part of `check --json` that a diff compares. Owners keep such files, so what a release did not write is optional.

const names = z.array(z.string()).readonly();

const column = z.object({
  name: z.string(),
  type: z.string(),
  shows: z.string(),
  rule: z.string(),
  computed: z.string().optional(),
  generated_from: names.optional(),
});

const summary = z.object({
  from: z.string(),
  by: names,
  measures: z.array(z.object({ name: z.string(), aggregate: z.string(), column: z.string() })).readonly(),
  person: names,
  min_group: z.number(),
  computed: z.record(z.string(), z.string()),
});

const filter = z.object({
  rule: z.string(),
  sql: z.string().optional(),
  column: z.string().optional(),
  table: z.string().optional(),
});

const table = z.object({
  name: z.string(),
  summary: summary.optional(),
  rows: z.string().optional(),
  filters: z.array(filter).readonly().optional(),
  columns: z.array(column).readonly(),
  keys: names.optional(),
  reads: z.union([names, z.literal("unknown")]).optional(),
  inputs: z.record(z.string(), z.string()).optional(),
  sealed: z.boolean().optional(),
  searchable: z.boolean().optional(),
  row_security: z.boolean().optional(),
});

const lookup = z.object({ query: z.string(), parameter: z.string(), column: z.string(), sql: z.string().optional() });

const role = z.object({
  role: z.string().nullable(),
  fingerprint: z.string(),
  pin: z.string().nullable(),
  drifted: z.boolean(),
  tables: z.array(table).readonly(),
  denied_tables: names,
  queries: names,
  lookups: z.array(lookup).readonly().optional(),
  database_id: z.string().optional(),
  functions: names.optional(),
  extensions: names.optional(),
  on_masked_use: z.string().optional(),
  limits: z.record(z.string(), z.number()).optional(),
});

const settings = z.object({
  http: z.looseObject({ jwt: z.record(z.string(), z.unknown()).optional() }).optional(),
  error_flag: z.boolean(),
  pseudonym_key_file: z.string().optional(),
  audit_key_file: z.string().optional(),
  audit_sql: z.string(),
});

export const snapshot = z.object({ roles: z.array(role).min(1).readonly(), settings: settings.optional() });

export type Snapshot = z.infer<typeof snapshot>;
export type SettingsSnapshot = z.infer<typeof settings>;
export type RoleSnapshot = z.infer<typeof role>;
export type TableSnapshot = z.infer<typeof table>;
export type SummarySnapshot = z.infer<typeof summary>;
export type ColumnSnapshot = z.infer<typeof column>;
