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

const via = z.strictObject({
  via: z
    .union([z.string(), names.min(1, "expected a column")], { error: "expected a column, or a list of columns" })
    .describe("Keep a row if the row that this column references is visible. With a list, every one must be."),
  where: sql.optional().describe("A condition that the row must meet too."),
});
const rows = z.union([sql, via], { error: "expected a condition in SQL, { via: COLUMN }, or: all" });
const reference = z.string({ error: "expected TABLE.COLUMN" }).regex(/.\../s, "expected TABLE.COLUMN");
const database = z.string().min(1);
const schema = z.string().min(1);

const tableRule = z.strictObject({
  description: z.string().optional().describe("What the table holds, for the assistant."),
  public_columns: namesOrAll.optional().describe("Columns shown as they are. Any other column is NULL unless masked."),
  allow_sensitive: namesOrAll.optional().describe("Public columns let past the sensitive-name rule."),
  masks: z.record(z.string(), writtenMask).optional().describe("A mask for each column that is shown in part."),
  computed: z.record(z.string(), sql.nullable()).optional().describe("New public columns: SQL over the raw values."),
  references: z.record(z.string(), reference).optional().describe("Foreign keys that the database does not declare."),
  rows: rows.optional().describe("Which rows exist: a condition, which may use :variables; { via: COLUMN }; or all."),
  descriptions: z.record(z.string(), z.string()).optional().describe("What each column means, for the assistant."),
  sealed: z.boolean().optional().describe("Sort the rows by what is disclosed, which hides the order of insertion."),
});

const measure = z.union(
  [z.strictObject({ count: z.string() }), z.strictObject({ sum: z.string() }), z.strictObject({ avg: z.string() })],
  {
    error:
      "expected { count: COLUMN }, { sum: COLUMN } or { avg: COLUMN }. Others, such as max, give one person's value",
  },
);

/** A role that inherits a summary writes only what it changes, so no key is required here. */
const summaryRule = z.strictObject({
  description: z.string().optional().describe("What the summary answers, for the assistant."),
  from: z.string().optional().describe("The table or view whose raw rows are summed up. It need not be listed."),
  by: names.optional().describe("The columns that form the groups. Their raw values are shown."),
  measures: z.record(z.string(), measure).optional().describe("A name for each count, sum or average."),
  person: z.string().optional().describe("The column that tells persons apart. Default: the primary key."),
  min_group: z
    .int()
    .min(2, "expected at least 2: a group of one is one person's data")
    .optional()
    .describe("The fewest persons behind a row or a measure. Default: 5."),
  computed: z
    .record(z.string(), sql.nullable())
    .optional()
    .describe("SQL over the raw row, for by, measures or person."),
  rows: rows.optional().describe("Which rows of `from` count, besides the role's filter on that table."),
});

const limits = z.strictObject({
  max_rows: z.int().min(1).describe("Most rows in one reply."),
  timeout_ms: milliseconds.describe("Deadline for one call."),
  max_response_bytes: z.int().min(1000).describe("Most bytes of JSON in one reply."),
  max_cell_bytes: z.int().min(8).describe("Longer values are cut."),
  max_memory_mb: z.int().min(64).describe("Private memory of one query process (SQLite)."),
  max_temp_mb: z.int().min(1).describe("Temporary files of one query process, masked copies included (SQLite)."),
  max_scan_mb: z.int().min(1).describe("What one query may read from storage (Trino)."),
  workers: z.int().min(1).max(64).describe("Queries that run at once."),
  seal_timeout_ms: milliseconds.describe("Deadline for building the masked copies a query needs (SQLite)."),
  max_staleness_ms: z.int().min(0).describe("How long a masked copy is reused after the data changed (SQLite)."),
  max_lookups_per_hour: z.int().min(1).describe("Most values that one subject may have turned into pseudonyms."),
} satisfies Record<keyof Limits, z.ZodType<number>>);

const parameterType = z.enum(["integer", "number", "string", "text", "boolean"]);

const parameter = z.union(
  [
    parameterType,
    z.strictObject({ type: parameterType, description: z.string().optional() }),
    z.strictObject({
      pseudonym_of: reference.describe("The argument is turned into this column's pseudonym."),
      description: z.string().optional(),
    }),
  ],
  {
    error:
      "expected a type (integer, number, string or boolean), { type, description } or { pseudonym_of: TABLE.COLUMN }",
  },
);

const namedQuery = z.strictObject({
  description: z.string().optional().describe("What the tool answers, for the assistant."),
  sql: sql.describe("A SELECT over the disclosed tables, with :name for each parameter."),
  parameters: z.record(z.string(), parameter).optional().describe("The type of each :name in the SQL."),
});

/** What both the top level and a role take. A table, summary or query that is null drops an inherited one. */
const rules = z.strictObject({
  tables: z
    .record(z.string(), tableRule.nullable())
    .optional()
    .describe("The only tables and views that exist for the assistant."),
  summaries: z
    .record(z.string(), summaryRule.nullable())
    .optional()
    .describe("Counts, sums and averages of raw values, in fixed groups. Each is one more table for the assistant."),
  mask_by_name: z
    .record(z.string(), writtenMask)
    .optional()
    .describe(
      "Masks for columns that only `all` or the open form makes public, by a glob over column or table.column.",
    ),
  require_rows: z.boolean().optional().describe("Refuse to start unless every table and summary has `rows`."),
  denied_tables: names.optional().describe("Tables named to the assistant as off limits."),
  on_masked_use: z.enum(["warn", "refuse"]).optional().describe("What to do when a query works on a hidden column."),
  limits: limits.partial().optional().describe("Caps on time, memory and reply size."),
  queries: z.record(z.string(), namedQuery.nullable()).optional().describe("Named SQL; each becomes a typed tool."),
  functions: names.optional().describe("User-defined functions that queries may call (PostgreSQL)."),
  extensions: names.optional().describe("Extensions whose immutable functions queries may call (PostgreSQL)."),
  fingerprint: fingerprintText.optional().describe("Refuse queries once the disclosed structure differs from this."),
});

const role = z
  .strictObject({
    extends: z.string().optional().describe("The role whose rules this one starts from. base is the top level."),
    database: database.optional().describe("This role's database, if it is not the top level's."),
    schema: schema
      .optional()
      .describe("This role's default schema, if it is not the top level's (PostgreSQL, MySQL, Trino)."),
    ...rules.shape,
  })
  .refine((written) => written.tables || written.summaries || written.extends !== undefined, {
    path: ["tables"],
    error: "a role needs `tables`, or `extends`.",
  })
  .meta({ anyOf: [{ required: ["tables"] }, { required: ["summaries"] }, { required: ["extends"] }] });

/** The policy file as it is written, which only this folder reads. The published JSON Schema is generated from it. */
export const policyDocument = z.strictObject({
  $schema: z.string().optional().describe("Where an editor finds this schema."),
  version: z.literal(1, "this release reads policy version 1").optional().describe("The policy format."),
  database: database
    .optional()
    .describe("A SQLite file, or a postgres://, mysql://, mariadb:// or trino:// URL. May read the environment."),
  schema: schema
    .optional()
    .describe("What a table name without a schema means. Default: public on PostgreSQL, the URL's on MySQL and Trino."),
  error_flag: z.boolean().optional().describe("A refusal also sets MCP's isError."),
  pseudonym_key_file: z.string().min(1).optional().describe("The file holding the secret behind pseudonyms."),
  audit_key_file: z.string().min(1).optional().describe("The file holding the secret that chains the audit log."),
  audit_sql: z.enum(["verbatim", "blanked"]).optional().describe("blanked: log SQL without its literals."),
  ...rules.shape,
  roles: z.record(z.string(), role).optional().describe("Other audiences, each with rules of its own."),
  http: httpSettings.optional(),
  allowed_statements: names.optional().describe("Open form only. Must be [SELECT]."),
  masked_columns: z.record(z.string(), names).optional().describe("Open form only. Columns shown as ***."),
  max_rows: z.int().min(1).optional().describe("Open form only. Most rows in one reply."),
});

export type PolicyDocument = z.infer<typeof policyDocument>;
export type WrittenRole = z.infer<typeof role>;
export type WrittenSummary = z.infer<typeof summaryRule>;
export type WrittenTable = z.infer<typeof tableRule>;
