import type { CliCommand } from "../../cli-command.ts";

export function addDiff(program: CliCommand): void {
  program
    .command("diff")
    .description("show what each role gains and loses since an older policy; exit 1 on a gain")
    .argument("<old>", "the older policy, or saved output of check --json; - reads standard input")
    .option("--json", "print the result as JSON")
    .sharedOptions()
    .examples("diff old-policy.yaml --policy policy.yaml", "diff approved.json --policy policy.yaml")
    .action(async (old, options) => (await import("./output.ts")).runDiff(old, options));
}
