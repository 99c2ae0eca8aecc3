import * as z from "zod";
import type { Operation, Reply } from "../gateway/operation.ts";
import { describeTable, listTables } from "../gateway/operations/listings.ts";
import { namedQuery } from "../gateway/operations/named-query.ts";
import { DEFAULT_ROW_LIMIT, type QueryData, query } from "../gateway/operations/query.ts";
import { inspectSchema, SCHEMA_FORMATS, verifySchema } from "../gateway/operations/schema.ts";
import { statistics } from "../gateway/operations/statistics.ts";
import type { Parameter } from "../guard/query.ts";
import type { NamedQuery, QueryParameter, Role } from "../policy/role.ts";
import type { BuiltInTool, Toolset } from "../policy/tool-names.ts";
import { type ObjectSchema, OUTPUT_SCHEMAS } from "./output-schemas.ts";

export interface Tool<Input extends z.ZodObject = z.ZodObject, Data = unknown> {
  readonly description: string;
  readonly input: Input;
  readonly output: ObjectSchema;
  operation(args: z.infer<Input>): Operation<Data>;
  /** For the basic tools, whose replies are not wrapped in `{ ok, data, error }`. */
  toPlain?(data: Data): object;
}

const tool = <Input extends z.ZodObject, Data>(definition: Tool<Input, Data>): Tool => definition as unknown as Tool;
const asItIs = (data: object): object => data;
const cursor = z.string().optional().describe("next_cursor of the previous reply");
const sql = z.string().describe("One SELECT");

export const BUILT_IN: Readonly<Record<BuiltInTool, Tool>> = {
  inspect_schema: tool({
    description:
      'Call this first, with format "compact". Lists the tables you may query, with columns, masks, keys and the ' +
      "SQL dialect. A large schema comes as an index of names: then pass `tables` or `search`.",
    input: z.object({
      format: z
        .enum(SCHEMA_FORMATS)
        .optional()
        .describe("compact: a line for each table. full (default): JSON and a Mermaid diagram, several times as long"),
      tables: z.array(z.string()).optional().describe("Only these tables"),
      search: z.string().optional().describe("Words to find in names and descriptions. The best match is first"),
      cursor,
    }),
    output: OUTPUT_SCHEMAS.inspect_schema,
    operation: inspectSchema,
  }),
  execute_safe_query: tool({
    description:
      "Runs one read-only SELECT (joins, CTEs, aggregates, windows). Masked columns hold masked values, in filters " +
      "and joins too. Rows are capped, so aggregate in SQL. Read `notes` before you conclude.",
    input: z.object({
      query: sql,
      parameters: z
        .array(z.union([z.string(), z.number(), z.boolean(), z.null()]))
        .optional()
        .describe("A value for each ?"),
      row_limit: z
        .number()
        .optional()
        .meta({ type: "integer", description: `Default ${DEFAULT_ROW_LIMIT}; the owner sets the maximum` }),
    }),
    output: OUTPUT_SCHEMAS.execute_safe_query,
    operation: (args) => query(args),
  }),
  get_table_statistics: tool({
    description: "A table's row count and, for each unmasked column, its nulls, distinct values, range and top values.",
    input: z.object({ table: z.string() }),
    output: OUTPUT_SCHEMAS.get_table_statistics,
    operation: ({ table }) => statistics(table),
  }),
  verify_schema: tool({
    description: "Tells whether the visible schema still has a fingerprint that inspect_schema gave. Structure only.",
    input: z.object({ expected_fingerprint: z.string() }),
    output: OUTPUT_SCHEMAS.verify_schema,
    operation: ({ expected_fingerprint }) => verifySchema(expected_fingerprint),
  }),
  list_tables: tool({
    description: "Call this first. Lists the tables, and whether you may query each.",
    input: z.object({ cursor }),
    output: OUTPUT_SCHEMAS.list_tables,
    operation: (args) => listTables(args.cursor),
    toPlain: asItIs,
  }),
  describe_table: tool({
    description: "Lists a table's columns, with their types and whether each is masked.",
    input: z.object({ table_name: z.string(), cursor }),
    output: OUTPUT_SCHEMAS.describe_table,
    operation: (args) => describeTable(args.table_name, args.cursor),
    toPlain: asItIs,
  }),
  run_query: tool({
    description:
      "Runs one read-only SELECT. Masked columns hold placeholders, not real values. Rows are capped, so aggregate " +
      "in SQL. Read `notes` before you conclude.",
    input: z.object({ sql }),
    output: OUTPUT_SCHEMAS.run_query,
    operation: (args) => query({ query: args.sql, row_limit: Number.MAX_SAFE_INTEGER }, true),
    toPlain: ({ effective_limit, masked_columns, ...data }: QueryData) => data,
  }),
};

const PARAMETER_TYPES = { integer: z.int, number: z.number, string: z.string, text: z.string, boolean: z.boolean };

const LOOK_UP = "Pass the real value: it is matched by its pseudonym. Such look-ups are limited per hour.";

function parameterSchema({ type, description, pseudonym_of }: QueryParameter): z.ZodType {
  if (pseudonym_of === undefined) return PARAMETER_TYPES[type]().meta({ description });
  const owners = description?.trim().replace(/[\p{L}\p{N}]$/u, "$&.");
  return z
    .union([z.string(), z.int()], { error: "expected a string or an integer" })
    .meta({ description: owners ? `${owners} ${LOOK_UP}` : LOOK_UP });
}

export function namedQueryTool(name: string, written: NamedQuery): Tool {
  const parameters = Object.entries(written.parameters).map(([name, parameter]) => [name, parameterSchema(parameter)]);
  return {
    description: written.description ?? "A query written by the database's owner.",
    input: z.object(Object.fromEntries(parameters)),
    output: OUTPUT_SCHEMAS.execute_safe_query,
    operation: (args) => namedQuery(name, args as Record<string, Parameter>),
  };
}

export function toolsetFor(role: Role | undefined, chosen: Toolset | undefined): Toolset {
  return chosen ?? (role?.openForm ? "basic" : "standard");
}

/** What the tool sends for a reply. */
export function present(definition: Tool, reply: Reply<unknown>): object {
  if (!definition.toPlain) return reply;
  if (reply.ok) return definition.toPlain(reply.data);
  const { message, hint } = reply.error;
  return { error: message, ...(hint && { hint }) };
}
