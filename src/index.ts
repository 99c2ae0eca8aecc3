import { Gateway } from "./gateway/gateway.ts";
import type { Caller, Reply } from "./gateway/operation.ts";
import { type QueryArguments, type QueryData, query } from "./gateway/operations/query.ts";
import { inspectSchema, type SchemaArguments, type SchemaDataIn } from "./gateway/operations/schema.ts";
import { statistics, type TableStatistics } from "./gateway/operations/statistics.ts";
import type { GatewayOptions } from "./gateway/settings.ts";

/** The standard tools as methods: the same guard, replies and audit log, without MCP. A refusal is `ok: false`. */
export interface PrivateDatabase {
  inspectSchema<Format extends SchemaArguments["format"] = "full">(
    args?: SchemaArguments & { readonly format?: Format },
    caller?: Caller,
  ): Promise<Reply<SchemaDataIn<Format>>>;
  query(args: QueryArguments, caller?: Caller): Promise<Reply<QueryData>>;
  statistics(table: string, caller?: Caller): Promise<Reply<TableStatistics>>;
  close(): Promise<void>;
}

/** Rejects, naming the place and cause, if the policy cannot be applied to a database, or if none can be read. */
export async function openPrivateDatabase(options: GatewayOptions): Promise<PrivateDatabase> {
  const gateway = await Gateway.open(options, "every reachable role");
  return {
    inspectSchema: (args = {}, caller) => gateway.call({ ...caller, tool: "inspect_schema" }, inspectSchema(args)),
    query: (args, caller) => gateway.call({ ...caller, tool: "execute_safe_query" }, query(args)),
    statistics: (table, caller) => gateway.call({ ...caller, tool: "get_table_statistics" }, statistics(table)),
    close: () => gateway.close(),
  };
}
