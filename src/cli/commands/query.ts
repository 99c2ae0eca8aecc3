import type { Command } from "commander";
import type { QueryOptions } from "../../owner/query.ts";
import { withExample, withSharedOptions } from "../options.ts";
import { EXIT, printJson, tell } from "../terminal.ts";

export function addQuery(program: Command): void {
  const command = program
    .command("query")
    .description("run one query and show exactly what the assistant would get")
    .argument("<sql>", "one SELECT")
    .option("--parameters <json>", "a JSON array with a value for each ?")
    .option("--row-limit <n>", "as the tool's row_limit")
    .option("--json", "print the tool's reply as it is")
    .action(async (sql: string, options: QueryOptions & { json?: boolean }) => {
      const { reply, presented } = await (await import("../../owner/query.ts")).query(sql, options, tell);
      if (options.json) printJson(presented, 0);
      else (await import("../reply.ts")).printReply(reply);
      if (!reply.ok) process.exitCode = EXIT.failed;
    });
  withExample(withSharedOptions(command), 'query "SELECT * FROM customers LIMIT 3" --policy policy.yaml');
}
