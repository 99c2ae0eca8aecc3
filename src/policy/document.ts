import * as z from "zod";
import { writtenMask } from "../masks/syntax.ts";
import { httpSettings } from "./http-settings.ts";
import type { Limits } from "./limits.ts";
import { FINGERPRINT } from "./role.ts";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

const names = z.array(z.string());
const namesOrAll = z.union([z.literal("all"), names], { error: "expected a list of column names, or: all" });
const sql = z.string().trim().min(1, "expected SQL, found nothing");
const milliseconds = z.int().min(1).max(LONGEST_TIMER_MS);

const fingerprintText = z.string().regex(FINGERPRINT, "expected a fingerprint of 64 hex digits");

const tableRule = z.strictObject({
  description: z.string().optional().describe("What the table holds, for the assistant."),
  public_columns: namesOrAll.optional().describe("Columns shown as they are. Any other column is NULL unless masked."),
  allow_sensitive: namesOrAll.optional().describe("Public columns let past the sensitive-name rule."),
  masks: z.record(z.string(), writtenMask).optional().describe("A mask for each column that is shown in part."),
  computed: z.record(z.string(), sql).optional().describe("New public columns: SQL over the raw values."),
  rows: sql.optional().describe("A condition over raw values; only rows that meet it exist. May use :variables."),
  descriptions: z.record(z.string(), z.string()).optional().describe("What each column means, for the assistant."),
  sealed: z.boolean().optional().describe("Sort the rows by what is disclosed, which hides the order of insertion."),
});

const limits = z.strictObject({
  max_rows: z.int().min(1).describe("Most rows in one reply."),
  timeout_ms: milliseconds.describe("Deadline for one call."),
  max_response_bytes: z.int().min(1000).describe("Most bytes of JSON in one reply."),
  max_cell_bytes: z.int().min(8).describe("Longer values are cut."),
  max_memory_mb: z.int().min(64).describe("Private memory of one query process (SQLite)."),
  max_temp_mb: z.int().min(1).describe("Temporary files of one query process, masked copies included (SQLite)."),
  workers: z.int().min(1).max(64).describe("Queries that run at once."),
  seal_timeout_ms: milliseconds.describe("Deadline for building the masked copies a query needs (SQLite)."),
  max_staleness_ms: z.int().min(0).describe("How long a masked copy is reused after the data changed (SQLite)."),
} satisfies Record<keyof Limits, z.ZodType<number>>);

const parameterType = z.enum(["integer", "number", "string", "text", "boolean"]);

const namedQuery = z.strictObject({
  description: z.string().optional().describe("What the tool answers, for the assistant."),
  sql: sql.describe("A SELECT over the disclosed tables, with :name for each parameter."),
  parameters: z
    .record(
      z.string(),
      z.union([parameterType, z.strictObject({ type: parameterType, description: z.string().optional() })], {
        error: "expected a type (integer, number, string or boolean), or { type, description }",
      }),
    )
    .optional()
    .describe("The type of each :name in the SQL."),
});

const role = z.strictObject({
  tables: z.record(z.string(), tableRule).describe("The only tables and views that exist for the assistant."),
  denied_tables: names.optional().describe("Tables named to the assistant as off limits."),
  on_masked_use: z.enum(["warn", "refuse"]).optional().describe("What to do when a query works on a hidden column."),
  limits: limits.partial().optional().describe("Caps on time, memory and reply size."),
  queries: z.record(z.string(), namedQuery).optional().describe("Named SQL; each becomes a typed tool."),
  functions: names.optional().describe("User-defined functions that queries may call (PostgreSQL)."),
  extensions: names.optional().describe("Extensions whose immutable functions queries may call (PostgreSQL)."),
  fingerprint: fingerprintText.optional().describe("Refuse queries once the disclosed structure differs from this."),
});

/** The policy file as it is written, which only this folder reads. The published JSON Schema is generated from it. */
export const policyDocument = z.strictObject({
  $schema: z.string().optional().describe("Where an editor finds this schema."),
  version: z.literal(1, "this release reads policy version 1").optional().describe("The policy format."),
  database: z.string().min(1).optional().describe("A SQLite file or a postgres:// URL. May read the environment."),
  schema: z
    .string()
    .min(1)
    .optional()
    .describe("What a table name without a schema means (PostgreSQL). Default: public."),
  error_flag: z.boolean().optional().describe("A refusal also sets MCP's isError."),
  pseudonym_key_file: z.string().min(1).optional().describe("The file holding the secret behind pseudonyms."),
  audit_sql: z.enum(["verbatim", "blanked"]).optional().describe("blanked: log SQL without its literals."),
  ...role.partial().shape,
  roles: z.record(z.string(), role).optional().describe("Other audiences. A role inherits limits only."),
  http: httpSettings.optional(),
  allowed_statements: names.optional().describe("Open form only. Must be [SELECT]."),
  masked_columns: z.record(z.string(), names).optional().describe("Open form only. Columns shown as ***."),
  max_rows: z.int().min(1).optional().describe("Open form only. Most rows in one reply."),
});

export type PolicyDocument = z.infer<typeof policyDocument>;
export type WrittenRole = z.infer<typeof role>;
export type WrittenTable = z.infer<typeof tableRule>;
