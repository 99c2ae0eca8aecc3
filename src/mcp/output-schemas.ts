import { ERROR_CODES } from "../errors.ts";

// Written as JSON Schema, not generated: every byte here is sent to the model in each conversation.

export type JsonSchema = Readonly<Record<string, unknown>>;
export type ObjectSchema = JsonSchema & { readonly type: "object" };

const text = { type: "string" };
const integer = { type: "integer" };
const boolean = { type: "boolean" };
const anything = {};
const list = (items: JsonSchema): JsonSchema => ({ type: "array", items });
const orNull = (schema: JsonSchema): JsonSchema => ({ anyOf: [schema, { type: "null" }] });

type Properties = Record<string, JsonSchema>;

function object(required: Properties, optional: Properties = {}): ObjectSchema {
  const names = Object.keys(required);
  return { type: "object", properties: { ...required, ...optional }, ...(names.length > 0 && { required: names }) };
}

const error = object({ code: { ...text, enum: ERROR_CODES }, message: text }, { hint: text });
const enveloped = (data: JsonSchema): ObjectSchema => object({ ok: boolean, data: orNull(data), error: orNull(error) });
/** A refusal has none of the fields, so none is required. */
const plain = (fields: Properties): ObjectSchema => object({}, { ...fields, notes, error: text, hint: text });

const notes = list(text);
const rows = { columns: list(text), rows: list(list(anything)), row_count: integer, truncated: boolean };
const enumValues = { values: list(text), values_note: text };
const column = object(
  { name: text, type: text, affinity: text, nullable: boolean, primary_key_position: integer, masked: boolean },
  { partition_key: boolean, mask: text, summarised_in: list(text), description: text, ...enumValues },
);
const foreignKey = object({ column: text, referenced_table: text, referenced_column: text });
const table = object(
  { name: text },
  { description: text, summary: boolean, row_filtered: boolean, columns: list(column), foreign_keys: list(foreignKey) },
);
const columnStatistics = object(
  { column: text, masked: boolean, null_count: orNull(integer) },
  {
    distinct_count: integer,
    min: anything,
    max: anything,
    top_values: list(object({ value: anything, count: integer })),
  },
);

export const OUTPUT_SCHEMAS = {
  inspect_schema: enveloped(
    object(
      { restricted_tables: list(text), dialect: text, fingerprint: text },
      { text, tables: list(table), mermaid: text, next_cursor: text, notes },
    ),
  ),
  execute_safe_query: enveloped(object({ ...rows, effective_limit: integer, masked_columns: list(text) }, { notes })),
  get_table_statistics: enveloped(
    object({ table: text, row_count: integer, columns: list(columnStatistics) }, { has_more_rows: boolean, notes }),
  ),
  verify_schema: enveloped(object({ matches: boolean, actual_fingerprint: text })),
  list_tables: plain({ tables: list(object({ name: text, accessible: boolean })), next_cursor: text }),
  describe_table: plain({
    table: text,
    description: text,
    columns: list(object({ name: text, type: text, masked: boolean }, enumValues)),
    next_cursor: text,
  }),
  run_query: plain(rows),
};
