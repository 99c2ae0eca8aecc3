import type { SharedOptions } from "../cli/options.ts";
import { printTable } from "../cli/table.ts";
import { EXIT, print, printJson } from "../cli/terminal.ts";
import { ConfigError } from "../errors.ts";
import type { Reply } from "../gateway/operation.ts";
import type { QueryData } from "../gateway/operations/query.ts";
import { BUILT_IN, present, toolsetFor } from "../mcp/tools.ts";
import { callerOf, withGateway } from "./with-gateway.ts";

interface QueryOptions extends SharedOptions {
  readonly parameters?: string;
  readonly rowLimit?: string;
  readonly json?: boolean;
}

export async function runQuery(sql: string, options: QueryOptions): Promise<void> {
  const parameters = parseJson(options.parameters);
  const row_limit = options.rowLimit === undefined ? undefined : Number(options.rowLimit);
  const caller = callerOf(options);
  await withGateway(options, caller, async (gateway) => {
    const { role } = await gateway.admit(caller);
    // The basic tool takes neither parameters nor a row limit.
    const isBasic = toolsetFor(role, options.toolset) === "basic" && !parameters && row_limit === undefined;
    const tool = isBasic ? BUILT_IN.run_query : BUILT_IN.execute_safe_query;
    const args = tool.input.safeParse({ sql, query: sql, parameters, row_limit });
    if (!args.success) throw badArguments();
    const reply = await gateway.call({ ...caller, tool: "query" }, tool.operation(args.data));
    if (options.json) printJson(present(tool, reply), 0);
    else printReply(reply as Reply<QueryData>);
    if (!reply.ok) process.exitCode = EXIT.failed;
  });
}

export function printReply({ ok, data, error }: Reply<QueryData>, indent = ""): void {
  if (!ok) {
    print(`${indent}${error.code}: ${error.message}`);
    if (error.hint) print(indent + error.hint);
    return;
  }
  printTable(data.columns, data.rows, indent);
  print(`${indent}(${data.row_count} row${data.row_count === 1 ? "" : "s"})`);
  if (data.masked_columns.length > 0) print(`${indent}Masked: ${data.masked_columns.join(", ")}`);
  for (const note of data.notes ?? []) print(`${indent}Note: ${note}`);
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
