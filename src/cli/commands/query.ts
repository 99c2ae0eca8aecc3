import type { Command } from "commander";
import { withExample, withSharedOptions } from "../options.ts";

export function addQuery(program: Command): void {
  const command = program
    .command("query")
    .description("run one query and show exactly what the assistant would get")
    .argument("<sql>", "one SELECT")
    .option("--parameters <json>", "a JSON array with a value for each ?")
    .option("--row-limit <n>", "as the tool's row_limit")
    .option("--json", "print the tool's reply as it is")
    .action(async (sql, options) => (await import("../../owner/query.ts")).runQuery(sql, options));
  withExample(withSharedOptions(command), 'query "SELECT * FROM customers LIMIT 3" --policy policy.yaml');
}
