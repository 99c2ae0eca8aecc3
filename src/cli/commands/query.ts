import type { QueryOptions } from "../../owner/query.ts";
import type { CliCommand } from "../cli-command.ts";
import { EXIT, printJson } from "../terminal.ts";

export function addQuery(program: CliCommand): void {
  program
    .command("query")
    .description("run one query and show exactly what the assistant would get")
    .argument("<sql>", "one SELECT")
    .option("--parameters <json>", "a JSON array with a value for each ?")
    .option("--row-limit <n>", "as the tool's row_limit")
    .option("--json", "print the tool's reply as it is")
    .sharedOptions()
    .examples('query "SELECT * FROM customers LIMIT 3" --policy policy.yaml')
    .action(async (sql: string, options: QueryOptions & { json?: boolean }) => {
      const { reply, presented } = await (await import("../../owner/query.ts")).query(sql, options);
      if (options.json) printJson(presented, 0);
      else (await import("../reply.ts")).printReply(reply);
      if (!reply.ok) process.exitCode = EXIT.failed;
    });
}
