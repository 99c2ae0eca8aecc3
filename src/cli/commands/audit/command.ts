import { Option } from "commander";
import { ConfigError } from "../../../errors.ts";
import { type CliCommand, collect } from "../../cli-command.ts";

const FILTERS = ["decision", "table", "column", "tool", "role", "subject", "var", "since", "until", "last"];

export function addAudit(program: CliCommand): void {
  program
    .command("audit")
    .description("read or verify the audit log; --role, --var and the filters below choose the calls")
    .argument("[files...]", "with --verify: rotated logs to check together")
    .addOption(new Option("--decision <kind>", "only calls that ended so").choices(["allowed", "denied", "error"]))
    .option("--table <name>", "only calls that read this table's rows, or were refused it")
    .option("--column <table.column>", "only calls that read this column, or one that is worked out from it")
    .option("--tool <name>", "only calls of this tool")
    .option("--subject <name>", "only this caller's calls")
    .option("--since <time>", "from this time on: 2026-03-01, 2026-03-01T14:30 (UTC), or an age such as 15m, 2h, 7d")
    .option("--until <time>", "up to this time; a date includes its whole day")
    .option("--last <n>", "only the last n that match")
    .addOption(new Option("--summary", "count the calls in place of listing them").conflicts(["follow", "last"]))
    .option("-f, --follow", "go on to show calls as they are logged")
    .addOption(
      new Option("--verify", "check that no chained line was changed, removed, moved or added").conflicts([
        ...FILTERS,
        "summary",
        "follow",
      ]),
    )
    .option("--key-file <file>", "with --verify: a key, in place of the policy's audit_key_file; repeatable", collect)
    .option(
      "--expect <hash>",
      "with --verify: an earlier last hash, whose line must still be there; repeatable",
      collect,
    )
    .option("--json", "print JSON Lines, or the summary or verdict as JSON")
    .sharedOptions()
    .examples(
      "audit --policy policy.yaml --decision denied --since 7d",
      "audit --audit audit.log --summary",
      "audit --policy policy.yaml --column customers.email",
      "audit --policy policy.yaml --verify audit.log.1 audit.log",
    )
    .action(async (files: string[], options) => {
      if (options.verify) return (await import("./verdict-output.ts")).runVerify({ ...options, files });
      if (files.length > 0)
        throw new ConfigError("A list of files goes with --verify. Name the log to read with --audit FILE.");
      if (options.keyFile || options.expect) throw new ConfigError("--key-file and --expect go with --verify.");
      return (await import("./output.ts")).runAudit(options);
    });
}
