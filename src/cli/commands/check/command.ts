import type { Command } from "commander";
import { withExample, withSharedOptions } from "../../options.ts";

export function addCheck(program: Command): void {
  const command = program
    .command("check")
    .description("validate the policy and show what each column discloses; exit 1 on drift")
    .option("--pin", "write the fingerprint into the policy; it covers structure only, not your SQL")
    .option("--json", "print the result as JSON")
    .action(async (options) => (await import("./output.ts")).runCheck(options));
  withExample(withSharedOptions(command), "check --policy policy.yaml", "check --policy policy.yaml --pin");
}
