import { ConfigError } from "../errors.ts";
import type { Reply } from "../gateway/operation.ts";
import type { QueryData } from "../gateway/operations/query.ts";
import { BUILT_IN, present, toolsetFor } from "../mcp/tools.ts";
import type { SharedOptions } from "./options.ts";
import { callerOf, withGateway } from "./with-gateway.ts";

export interface QueryOptions extends SharedOptions {
  readonly parameters?: string;
  readonly rowLimit?: string;
}

/** `presented` is the reply in the shape that the role's tool gives it. */
export async function query(
  sql: string,
  options: QueryOptions,
): Promise<{ reply: Reply<QueryData>; presented: unknown }> {
  const parameters = parseJson(options.parameters);
  const row_limit = options.rowLimit === undefined ? undefined : Number(options.rowLimit);
  const caller = callerOf(options);
  return withGateway(options, caller, async (gateway) => {
    const { role } = await gateway.owner.admit(caller);
    // The basic tool takes neither parameters nor a row limit.
    const isBasic = toolsetFor(role, options.toolset) === "basic" && !parameters && row_limit === undefined;
    const tool = isBasic ? BUILT_IN.run_query : BUILT_IN.execute_safe_query;
    const args = tool.input.safeParse({ sql, query: sql, parameters, row_limit });
    if (!args.success) throw badArguments();
    const reply = await gateway.call({ ...caller, tool: "query" }, tool.operation(args.data));
    return { reply: reply as Reply<QueryData>, presented: present(tool, reply) };
  });
}

function parseJson(text: string | undefined): unknown {
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch {
    throw badArguments();
  }
}

function badArguments(): ConfigError {
  return new ConfigError(`--parameters takes a JSON array such as '[7, "open"]', and --row-limit a number.`);
}
