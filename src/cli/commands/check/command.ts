import { type CliCommand, collect } from "../../cli-command.ts";

export function addCheck(program: CliCommand): void {
  program
    .command("check")
    .description("validate the policy and show what each column discloses; exit 1 on drift, or on a finding of --scan")
    .option("--pin", "write the fingerprint into the policy; it covers structure only, not your SQL")
    .option("--risky", "show only what needs a person's eye: public text, doubtful guesses and warnings")
    .option("--scan", "read every row for hidden values, e-mail addresses, cards and keys in public columns")
    .option("--accept <column[=what]>", "with --scan: a finding that is known and fine; a glob, repeatable", collect)
    .option("--json", "print the result as JSON")
    .sharedOptions()
    .examples(
      "check --policy policy.yaml",
      "check --policy policy.yaml --risky",
      "check --policy policy.yaml --scan",
      "check --policy policy.yaml --pin",
    )
    .action(async (options) => {
      if (options.scan || options.accept) await (await import("./scan-output.ts")).runScan(options);
      else await (await import("./output.ts")).runCheck(options);
    });
}
