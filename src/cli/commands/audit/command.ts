import { Option } from "commander";
import type { CliCommand } from "../../cli-command.ts";

export function addAudit(program: CliCommand): void {
  program
    .command("audit")
    .description("read the audit log; --role and the filters below choose the calls")
    .addOption(new Option("--decision <kind>", "only calls that ended so").choices(["allowed", "denied", "error"]))
    .option("--table <name>", "only calls that read this table's rows, or were refused it")
    .option("--tool <name>", "only calls of this tool")
    .option("--subject <name>", "only this caller's calls")
    .option("--since <time>", "from this time on: 2026-03-01, 2026-03-01T14:30 (UTC), or an age such as 15m, 2h, 7d")
    .option("--until <time>", "up to this time; a date includes its whole day")
    .option("--last <n>", "only the last n that match")
    .addOption(new Option("--summary", "count the calls in place of listing them").conflicts(["follow", "last"]))
    .option("-f, --follow", "go on to show calls as they are logged")
    .option("--json", "print JSON Lines, or the summary as JSON")
    .sharedOptions()
    .examples("audit --policy policy.yaml --decision denied --since 7d", "audit --audit audit.log --summary")
    .action(async (options) => (await import("./output.ts")).runAudit(options));
}
