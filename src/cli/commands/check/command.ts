import type { CliCommand } from "../../cli-command.ts";

export function addCheck(program: CliCommand): void {
  program
    .command("check")
    .description("validate the policy and show what each column discloses; exit 1 on drift")
    .option("--pin", "write the fingerprint into the policy; it covers structure only, not your SQL")
    .option("--risky", "show only what needs a person's eye: public text, doubtful guesses and warnings")
    .option("--json", "print the result as JSON")
    .sharedOptions()
    .examples("check --policy policy.yaml", "check --policy policy.yaml --risky", "check --policy policy.yaml --pin")
    .action(async (options) => (await import("./output.ts")).runCheck(options));
}
